"""The requests client against a Mastodon stand-in that misbehaves."""

import json
import logging
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.sources.following import Following
from tests.streams import FERRY
from tipwire import Deletion, Post, TipwireError
from tipwire.ingest.sources import base, mastodon

TOKEN, HANG_UP = "s3cret-token", None
NOW, LONG_AGO = datetime.now(UTC).isoformat(), "2019-03-01T00:00:00Z"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.paths.append(self.path)
        self.close_connection = True
        if self.path == "/api/v2/instance":
            self.answer(200, json.dumps({"configuration": self.server.configuration}).encode())
        elif self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.answer(401)
        elif isinstance(script := self.server.scripts.pop(0) if self.server.scripts else [], int):
            self.answer(script)
        else:
            with suppress(OSError):
                self.stream(script)

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, script):
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for text in [":)\n", *script]:
            if text is HANG_UP:
                return
            self.wfile.write(b"%x\r\n%b\r\n" % (len(text.encode()), text.encode()))
        self.rfile.read(1)

    def log_message(self, *_):
        pass


@contextmanager
def serving(*scripts, **configuration):
    """A script for each connection: an HTTP status, or the texts to send before falling silent."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.scripts, server.configuration, server.paths = list(scripts), configuration, []
        server.source = f"mastodon:http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def _token(monkeypatch, caplog):
    monkeypatch.setenv(mastodon.TOKEN, TOKEN)
    caplog.set_level(logging.DEBUG)
    yield
    assert TOKEN not in str([vars(record) for record in caplog.get_records("call")])


def event(number, name="update", **fields):
    status = {"id": str(number), "uri": f"tag:{number}", "created_at": NOW, "account": {"acct": "ana"}}
    return f"event: {name}\ndata: {json.dumps(status | {'content': f'<p>{FERRY[number]}</p>'} | fields)}\n\n"


def test_statuses_edits_and_deletes_come_from_the_streaming_host():
    edit = event(1, "status.update", content="Correction", edited_at=NOW)
    script = [event(1)[:40], event(1)[40:], ":thump\n", event(1), event(2, uri="tag:1"), edit]
    with (
        serving([*script, "event: delete\r\ndata: 1\r\n\r\n"]) as streaming,
        serving(urls={"streaming": f"ws://127.0.0.1:{streaming.server_port}"}) as instance,
        Following(instance.source) as feed,
    ):
        feed.until(posts=2, deletions=1, repeats=1)
    assert [(item.text, item.edit_of) for item in feed.bodies(Post)] == [(FERRY[1], None), ("Correction", "1")]
    assert feed.bodies(Deletion) == [Deletion("1")]
    assert (instance.paths, streaming.paths) == (["/api/v2/instance"], ["/api/v1/streaming/public"])
    assert (feed.live.name, feed.status.gaps) == ("mastodon-127.0.0.1", 0)
    assert feed.live.name not in [thread.name for thread in threading.enumerate()]


def test_a_cut_and_a_silence_are_each_a_gap(monkeypatch, caplog):
    monkeypatch.setattr(mastodon, "SILENCE_SECONDS", 0.6)
    monkeypatch.setattr(base, "HTTP_ERROR", base.Backoff(0.01, 1))
    scripts = [event(1), event(2)[:50], HANG_UP], 502, [event(3)], [event(4)]
    with serving(*scripts) as server, Following(server.source) as feed:
        feed.until(posts=3, gaps=2, unreadable=0)
    causes = [record.cause for record in caplog.records if record.message == "reconnecting"]
    assert "HTTP 502" in causes[1]
    assert "sent nothing" in causes[2]


def test_bad_events_are_passed_over():
    bad = ["{", '{"x":' + "[" * 100_000, "{}", "x" * 3_000_000]
    script = [*(f"event: update\ndata: {data}\n\n" for data in bad), event(1)]
    with serving(script) as server, Following(server.source) as feed:
        feed.until(posts=1, unreadable=4, gaps=0)


@pytest.mark.parametrize(
    ("token", "feeds", "fix"),
    [("", "public", "read:statuses"), ("wrong", "public", "refused the token"), (TOKEN, "disabled", "another server")],
)
def test_what_no_retry_can_mend_stops_at_once(monkeypatch, token, feeds, fix):
    monkeypatch.setenv(mastodon.TOKEN, token)
    with serving(timelines_access={"live_feeds": {"local": feeds, "remote": feeds}}) as server:
        with pytest.raises(TipwireError, match=fix):
            Following(server.source).until(lambda: False)
        assert len(server.paths) <= 2


def test_only_loopback_may_be_unencrypted():
    """This checks addresses, and connects to none."""
    assert mastodon.private_url("mastodon.example").geturl() == "https://mastodon.example"
    assert mastodon.private_url("wss://streaming.example").scheme == "https"
    for address in ("http://mastodon.example", "ws://127.0.0.1.example"):
        with pytest.raises(TipwireError, match="unencrypted"):
            mastodon.private_url(address)


def test_old_statuses_are_no_news_but_one_that_was_read_takes_a_late_edit():
    edits = [event(number, "status.update", created_at=LONG_AGO, edited_at=NOW) for number in (1, 2)]
    with serving([event(1, created_at=LONG_AGO), event(2), *edits]) as server, Following(server.source) as feed:
        feed.until(posts=2, deletions=1)
    assert [(item.id, item.edit_of) for item in feed.bodies(Post)] == [("2", None), ("2", "2")]
    assert [item.post_id for item in feed.bodies(Deletion)] == ["1"]
