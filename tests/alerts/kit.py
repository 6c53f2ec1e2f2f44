"""Invented story events, and receivers on loopback."""

import base64
import json
import time
from datetime import timedelta
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from types import SimpleNamespace

from tests.streams import FERRY, START
from tipwire.core.events import Credibility, Excerpt, StoryEvent

SECRET = "whsec_" + base64.b64encode(b"a key that is long enough to sign").decode()


def event(story="a", revision=1, text=FERRY[0], verdict="not enough evidence", fake=0.1, minute=0, **fields):
    at = START + timedelta(minutes=minute)
    headline = Excerpt(f"post-{story}", text, "harbour_watch", None, at) if text else None
    usual = {"type": "opened" if revision == 1 else "updated", "lane": "replay/en", "at": at, "first_seen": at}
    usual |= {"headline": headline, "alternatives": [], "first_post": None, "links": [], "entities": []}
    usual |= {"post_ids": [f"post-{story}"], "posts": 9, "authors": 9, "sources": 9, "merged_into": None}
    return StoryEvent(story_id=story, revision=revision, credibility=Credibility(fake, fake, verdict), **usual | fields)


def merged(story, into, revision=9):
    return event(story, revision, type="merged", merged_into=into)


def hook(receiver, path="/hook"):
    return f'{{ url = "{receiver.url}{path}", secret = "${{HOOK_SECRET}}" }}'


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Served:
    daemon_threads = True

    def __enter__(self):
        self.address = f"127.0.0.1:{self.server_address[1]}"
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up on the receivers that misbehave."""


class Receiver(Served, ThreadingHTTPServer):
    """`answer` is given each request, and returns a status, or a status and headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.accepted = [], []
        self.answer = lambda request: 200

    def heard(self):
        return [(request.json["data"]["story"]["story_id"], request.json["data"]["why"]) for request in self.accepted]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        request = SimpleNamespace(path=self.path, headers=self.headers, body=body, json=json.loads(body))
        request.at, request.socket = time.monotonic(), self.connection
        self.server.requests.append(request)
        answer = self.server.answer(request)
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        if status == 200:
            self.server.accepted.append(request)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


class Mailbox(Served, ThreadingTCPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Smtp)
        self.mails = []


class _Smtp(StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                mail = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(message_from_bytes(mail, policy=policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")
