"""A stand-in for X's API on loopback, and a harness that reads a source from it. Every post here is made up."""

import json
import select
import threading
import time
import zlib
from collections import deque
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from queue import Empty, SimpleQueue
from urllib.parse import parse_qsl, urlsplit

import pytest

from tipwire.core.errors import TipwireError
from tipwire.ingest.sources.base import Backoff
from tipwire.ingest.sources.x import open_x
from tipwire.ingest.sources.x.api import Api
from tipwire.ingest.sources.x.budget import Ledger

TOKEN = "AAAA%2Fsecret-token"
STREAM, RULES, SEARCH = "/2/tweets/search/stream", "/2/tweets/search/stream/rules", "/2/tweets/search/recent"
END, CUT = "end the stream cleanly", "cut the stream in mid-chunk"

_serial = count()


def tweet(text="Flood in Oban", age=0.0, **fields):
    at = time.time() - age
    snowflake = (int(at * 1000) - 1288834974657 << 22) + next(_serial)
    return {"id": str(snowflake), "text": text, "created_at": datetime.fromtimestamp(at, UTC).isoformat()} | fields


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


class StandIn(ThreadingHTTPServer):
    """Put messages, raw bytes, END or CUT in `lines`. `faults[path]` holds (status, body, headers) to answer first."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.rules, self.archive, self.requests = [], [], []
        self.lines = SimpleQueue()
        self.faults = {path: deque() for path in (STREAM, RULES, SEARCH)}
        self.open_streams, self.clock_ahead, self.new_spelling, self.gzip = 0, 0, False, False
        self.silent = False  # or else a stream opens with a heartbeat
        self.searchable = threading.Event()
        self.searchable.set()

    def send(self, *lines):
        for line in lines:
            self.lines.put(line)

    def asked(self, path):
        return [params for asked, params in self.requests if asked == path]

    def fail(self, path, status, body=None, times=1, **headers):
        self.faults[path] += [(status, body or {}, headers)] * times


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def date_time_string(self, timestamp=None):
        return formatdate(time.time() + self.server.clock_ahead, usegmt=True)

    def do_GET(self):
        x, url = self.server, urlsplit(self.path)
        params = dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        x.requests.append((url.path, params | body))
        with suppress(OSError):
            if self.headers["authorization"] != f"Bearer {TOKEN}":
                self._answer(401, {"title": "Unauthorized", "detail": self.headers["authorization"]})
            elif x.faults[url.path]:
                self._answer(*x.faults[url.path].popleft())
            elif x.new_spelling and "tweet.fields" in params:
                self._answer(400, {"errors": [{"message": "The query parameter [tweet.fields] is not known"}]})
            else:
                {STREAM: self._stream, RULES: self._rules, SEARCH: self._search}[url.path](params | body)

    def do_POST(self):
        self.do_GET()

    def _answer(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in ({"content_length": len(data)} | (headers or {})).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def _rules(self, asked):
        rules = self.server.rules
        if "delete" in asked:
            rules[:] = [rule for rule in rules if rule["id"] not in asked["delete"]["ids"]]
            return self._answer(200, {"meta": {}})
        if "add" not in asked:
            return self._answer(200, {"data": rules} if rules else {"meta": {"result_count": 0}})
        if any(len(new["value"]) > 1024 or new["value"] in [old["value"] for old in rules] for new in asked["add"]):
            return self._answer(200, {"errors": [{"title": "DuplicateRule"}]})
        rules += (added := [rule | {"id": str(next(_serial))} for rule in asked["add"]])
        return self._answer(201, {"data": added})

    def _search(self, asked):
        self.server.searchable.wait(20)
        start, end = (datetime.fromisoformat(asked[name]) for name in ("start_time", "end_time"))
        size, before = int(asked["max_results"]), asked.get("next_token", "a")
        if (
            len(asked["query"]) > 512
            or not 10 <= size <= 100
            or not time.time() - 7 * 86400 < start.timestamp() < end.timestamp()
        ):
            return self._answer(400, {"title": "Invalid Request"})
        found = [t for t in self.server.archive if start <= datetime.fromisoformat(t["created_at"]) < end]
        found = sorted((t for t in found if t["id"] < before), key=lambda t: t["id"], reverse=True)
        page, more = found[:size], {"next_token": found[size - 1]["id"]} if found[size:] else {}
        users = [{"id": t["author_id"], "username": "ana"} for t in page if "author_id" in t]
        return self._answer(200, {"meta": more} | ({"data": page, "includes": {"users": users}} if page else {}))

    def _stream(self, asked):
        x = self.server
        if not x.rules:
            return self._answer(409, {"title": "ConnectionException", "connection_issue": "RuleConfigurationIssue"})
        x.open_streams += 1
        try:
            self.send_response(200)
            self.send_header("transfer-encoding", "chunked")
            self.send_header("content-encoding", "gzip" if x.gzip else "identity")
            packer = zlib.compressobj(wbits=31)
            self.end_headers()
            self.close_connection = True
            line = self._next_line() if x.silent else b"\r\n"
            while line not in (END, CUT):
                data = line if isinstance(line, bytes) else json.dumps(line).encode() + b"\r\n"
                data = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if x.gzip else data
                self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
                line = self._next_line()
            self.wfile.write(b"0\r\n\r\n" if line == END else b'ff\r\n{"data":')
        finally:
            x.open_streams -= 1

    def _next_line(self):
        while not select.select([self.connection], [], [], 0)[0]:  # readable means that the client has hung up
            with suppress(Empty):
                return self.server.lines.get(timeout=0.005)
        return CUT


@contextmanager
def standing_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.searchable.set()
            server.shutdown()


class Reading:
    """A source that is read in a thread, and its sink."""

    def __init__(self, kind="x", track=("flood",), cursor=None, cap=None, feed="x"):
        self.records, self.gaps, self.unread, self.drops = [], [], [], []
        self.cursor, self.connects, self.error = cursor, 0, None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read, args=(open_x(kind, track, ["en"], feed, cap),), daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *exception):
        self._stop.set()
        self._thread.join(10)
        assert not self._thread.is_alive()

    def _read(self, source):
        try:
            source.read(self.cursor, self, self._stop)
        except TipwireError as error:
            self.error = str(error)

    @property
    def texts(self):
        return [record.text for record in self.records]

    @property
    def waits(self):
        return [wait for _, wait in self.drops]

    def put(self, records, cursor=None):
        self.cursor = cursor
        self.records += records

    def gap(self, cause, missed=None):
        self.gaps.append(cause)

    def unreadable(self, cause):
        self.unread.append(cause)

    def connected(self):
        self.connects += 1

    def disconnected(self, cause, retry_in):
        self.drops.append((cause, retry_in))


def cursor_from(seconds_ago):
    return f"x1:{int((time.time() - seconds_ago) * 1000)}"


def spent():
    return -Ledger(Api.from_environment().account, 0).room()


@pytest.fixture
def x(monkeypatch, tmp_path):
    """The stand-in, with the environment pointing at it and a ledger of its own."""
    with standing_in() as server:
        monkeypatch.setenv("TIPWIRE_X_URL", server.url)
        monkeypatch.setenv("TIPWIRE_X_TOKEN", TOKEN)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
        monkeypatch.setattr("platformdirs.user_state_path", lambda name: tmp_path / name)
        monkeypatch.setattr("tipwire.ingest.sources.x.search.INDEX_DELAY", -1.0)
        monkeypatch.setattr("tipwire.ingest.sources.x.budget.CHECK_CAP_EVERY", 0.02)
        yield server


@pytest.fixture
def hurried(monkeypatch):
    """X's waits, a thousand times shorter."""
    pause = Backoff.pause
    monkeypatch.setattr(Backoff, "pause", lambda backoff, failures: pause(backoff, failures) / 1000)
