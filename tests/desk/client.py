"""A running desk, as another program sees it."""

import json
import socket
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests

from tipwire.desk.server import serving


class Client(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **{"timeout": 20} | options)

    def ids(self, **query):
        return [story["event"]["story_id"] for story in self.get("/api/stories", params=query).json()["stories"]]

    @contextmanager
    def events(self, **options):
        """Gives the stream's frames as dicts, past the one that opens it."""
        with self.get("/api/events", stream=True, **options) as response:
            assert response.headers["content-type"].startswith("text/event-stream"), response.text
            frames = _frames(response.iter_lines(chunk_size=None, delimiter=b"\n\n"))
            assert "retry" in next(frames)
            yield frames

    def stalled_reader(self):
        """A socket that has asked for every event, and reads none."""
        connection = socket.socket()
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.connect(("127.0.0.1", urlsplit(self.url).port))
        connection.sendall(b"GET /api/events?after=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        return connection


@contextmanager
def desk_over(store, **options):
    with serving(store, port=0, **options) as url, Client(url) as client:
        yield client


def _frames(blocks):
    for block in filter(None, blocks):
        fields = dict(line.split(": ", 1) for line in block.decode().split("\n"))
        yield fields | {"data": json.loads(fields.get("data", "null"))}
