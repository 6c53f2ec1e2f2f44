"""A stand-in for X's API on loopback, and a harness that reads a source from it. Every post here is made up."""

import json
import re
import select
import threading
import time
import zlib
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import formatdate
from itertools import count
from queue import Empty, SimpleQueue
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.sources.serving import Handler, Server
from tipwire.core.errors import TipwireError
from tipwire.ingest.sources.base import Backoff
from tipwire.ingest.sources.x import open_x
from tipwire.ingest.sources.x.api import Api
from tipwire.ingest.sources.x.budget import Ledger

TOKEN = "AAAA%2Fsecret-token"
STREAM, RULES, SEARCH = "/2/tweets/search/stream", "/2/tweets/search/stream/rules", "/2/tweets/search/recent"
END, CUT = "end the stream cleanly", "cut the stream in mid-chunk"

# The values that each list takes, in X's guides and in its OpenAPI 2.167.
_FIELDS = {"created_at", "lang", "entities", "geo", "attachments"}
_EXPANSIONS = {"author_id", "geo.place_id", "attachments.media_keys"}
_EITHER = {
    "user.fields": {"created_at", "location", "public_metrics", "verified"},
    "place.fields": {"full_name", "country", "country_code", "geo"},
}
GUIDES = _EITHER | {
    "tweet.fields": _FIELDS | {"author_id", "referenced_tweets", "note_tweet"},
    "expansions": _EXPANSIONS | {"referenced_tweets.id"},
}
OPENAPI = _EITHER | {"post.fields": _FIELDS | {"note_post"}, "expansions": _EXPANSIONS | {"referenced_posts"}}
OPENAPI_STREAM = {name.replace("post.", "tweet."): values for name, values in OPENAPI.items()}
_OTHERS = {STREAM: set(), SEARCH: {"query", "max_results", "start_time", "end_time", "next_token", "since_id"}}
_LANGUAGE = re.compile("ar|bn|de|en|es|fa|fr|hi|in|it|iw|ja|ko|nl|pt|ru|th|tr|uk|zh-CN|zh-TW")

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


def _is_valid(query, most):
    """A language is one of X's, and needs a term beside it."""
    return len(query) <= most and '"' in query and all(map(_LANGUAGE.fullmatch, re.findall(r"lang:([\w-]+)", query)))


class StandIn(Server):
    """Put messages, raw bytes, END or CUT in `lines`. `faults[path]` holds (status, body, headers) to answer first."""

    def __init__(self):
        super().__init__(_Handler)
        self.rules, self.archive, self.requests = [], [], []
        self.lines = SimpleQueue()
        self.faults = {path: deque() for path in (STREAM, RULES, SEARCH)}
        self.open_streams, self.clock_ahead, self.gzip = 0, 0, False
        self.spelling = {STREAM: GUIDES, SEARCH: GUIDES}
        self.places = []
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


class _Handler(Handler):
    def date_time_string(self, timestamp=None):
        return formatdate(time.time() + self.server.clock_ahead, usegmt=True)

    def route(self):
        x, url = self.server, urlsplit(self.path)
        params = dict(parse_qsl(url.query))
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
        x.requests.append((url.path, params | body))
        with suppress(OSError):
            if self.headers["authorization"] != f"Bearer {TOKEN}":
                self.answer(401, {"title": "Unauthorized", "detail": self.headers["authorization"]})
            elif x.faults[url.path]:
                self.answer(*x.faults[url.path].popleft())
            elif url.path in _OTHERS and (errors := self._invalid(url.path, params)):
                self.answer(400, {"title": "Invalid Request", "errors": [{"message": error} for error in errors]})
            else:
                {STREAM: self._stream, RULES: self._rules, SEARCH: self._search}[url.path](params | body)

    def _invalid(self, path, params):
        lists = self.server.spelling[path]
        unknown = [
            f"The query parameter [{name}] is not known" for name in params.keys() - lists.keys() - _OTHERS[path]
        ]
        return unknown + [
            f"The `{name}` query parameter value [{value}] is not allowed"
            for name in params.keys() & lists.keys()
            for value in set(params[name].split(",")) - lists[name]
        ]

    def _places(self, asked):
        """They come only by expansion, and with only the fields that were asked for."""
        if "geo.place_id" not in asked.get("expansions", "").split(","):
            return []
        wanted = {"id", "full_name", *asked.get("place.fields", "").split(",")}
        return [{name: place[name] for name in wanted & place.keys()} for place in self.server.places]

    def _rules(self, asked):
        rules = self.server.rules
        if "delete" in asked:
            rules[:] = [rule for rule in rules if rule["id"] not in asked["delete"]["ids"]]
            return self.answer(200, {"meta": {}})
        if "add" not in asked:
            return self.answer(200, {"data": rules} if rules else {"meta": {"result_count": 0}})
        if not all(_is_valid(new["value"], 1024) for new in asked["add"]):
            return self.answer(200, {"errors": [{"title": "UnprocessableEntity"}]})
        if any(new["value"] in [old["value"] for old in rules] for new in asked["add"]):
            return self.answer(200, {"errors": [{"title": "DuplicateRule"}]})
        rules += (added := [rule | {"id": str(next(_serial))} for rule in asked["add"]])
        return self.answer(201, {"data": added})

    def _search(self, asked):
        self.server.searchable.wait(20)
        start, end = (datetime.fromisoformat(asked[name]) for name in ("start_time", "end_time"))
        size, before = int(asked["max_results"]), asked.get("next_token", "a")
        if (
            not _is_valid(asked["query"], 512)
            or not 10 <= size <= 100
            or not time.time() - 7 * 86400 < start.timestamp() < end.timestamp()
        ):
            return self.answer(400, {"title": "Invalid Request"})
        found = [t for t in self.server.archive if start <= datetime.fromisoformat(t["created_at"]) < end]
        found = sorted((t for t in found if t["id"] < before), key=lambda t: t["id"], reverse=True)
        page, more = found[:size], {"next_token": found[size - 1]["id"]} if found[size:] else {}
        users = [{"id": t["author_id"], "username": "ana"} for t in page if "author_id" in t]
        includes = {"users": users, "places": self._places(asked)}
        return self.answer(200, {"meta": more} | ({"data": page, "includes": includes} if page else {}))

    def _stream(self, asked):
        x = self.server
        if not x.rules:
            return self.answer(409, {"title": "ConnectionException", "connection_issue": "RuleConfigurationIssue"})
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
                self.send_chunk(data)
                line = self._next_line()
            self.wfile.write(b"0\r\n\r\n" if line == END else b'ff\r\n{"data":')
        finally:
            x.open_streams -= 1

    def _next_line(self):
        while not select.select([self.connection], [], [], 0)[0]:  # readable means that the client has hung up
            with suppress(Empty):
                return self.server.lines.get(timeout=0.005)
        return CUT


class Reading:
    """A source that is read in a thread, and its sink."""

    def __init__(self, kind="x", track=("flood",), cursor=None, cap=None, feed="x", lang=("en",)):
        self.records, self.gaps, self.unread, self.drops = [], [], [], []
        self.cursor, self.connects, self.error = cursor, 0, None
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._read, args=(open_x(kind, track, lang, feed, cap),), daemon=True)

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
def x(monkeypatch, tmp_path, trusted):
    """The stand-in, with the environment pointing at it and a ledger of its own."""
    with StandIn() as server:
        monkeypatch.setenv("TIPWIRE_X_URL", server.url)
        monkeypatch.setenv("TIPWIRE_X_TOKEN", TOKEN)
        monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
        monkeypatch.setattr("platformdirs.user_state_path", lambda name: tmp_path / name)
        monkeypatch.setattr("tipwire.ingest.sources.x.search.INDEX_DELAY", -1.0)
        monkeypatch.setattr("tipwire.ingest.sources.x.budget.CHECK_CAP_EVERY", 0.02)
        yield server
        server.searchable.set()


@pytest.fixture
def hurried(monkeypatch):
    """X's waits, a thousand times shorter."""
    pause = Backoff.pause
    monkeypatch.setattr(Backoff, "pause", lambda backoff, failures: pause(backoff, failures) / 1000)
