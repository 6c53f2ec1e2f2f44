"""X's filtered stream, through tweepy, from a stand-in that misbehaves."""

import json
import logging
import socket
import time
from contextlib import closing
from itertools import islice
from threading import Event

import pytest

from tests.sources import x_server
from tests.sources.x_server import CUT, END, RULES, SEARCH, STREAM, TOKEN, Reading, spent, tweet, until
from tipwire.core.errors import TipwireError
from tipwire.core.posts import Deletion
from tipwire.ingest.sources.feed import LiveFeed
from tipwire.ingest.sources.x import api, open_x

x, hurried = x_server.x, x_server.hurried

DISCONNECT = {"errors": [{"title": "operational-disconnect", "disconnect_type": "UpstreamOperationalDisconnect"}]}
TOO_MANY = {"title": "ConnectionException", "connection_issue": "TooManyConnections"}


def read_one(x, line):
    x.send(line)
    with Reading() as reading:
        until(lambda: reading.records)
    [record] = reading.records
    return record


@pytest.mark.parametrize("spelling", ["tweet", "post"])
def test_a_truncated_retweet_has_its_originals_text_and_links(x, spelling):
    link = {"urls": [{"start": 22, "end": 33, "expanded_url": "https://port.example/a"}]}
    original = tweet("Flood…", note_tweet={"text": "Flood &amp; gale #Oban https://t.co", "entities": link})
    data = tweet("RT @port: Flo…", author_id="7", referenced_tweets=[{"type": "retweeted", "id": original["id"]}])
    line = {"data": data, "includes": {"tweets": [original], "users": [{"id": "7", "username": "ana"}]}}
    post = read_one(
        x, json.loads(json.dumps(line).replace("_tweet", f"_{spelling}").replace('"tweets', f'"{spelling}s'))
    )
    assert (post.text, post.links) == ("Flood & gale #Oban https://t.co", ("https://port.example/a",))
    assert (post.id, post.user, post.repost_of) == (data["id"], "ana", original["id"])
    assert int(post.id) > 2**53
    assert spent() == 4


def test_a_compressed_stream_is_read_as_it_comes(x):
    x.gzip = True
    assert read_one(x, {"data": tweet("Packed")}).text == "Packed"


def test_a_reply_to_a_deleted_tweet_keeps_the_reference_and_invents_no_post(x):
    data = tweet(referenced_tweets=[{"type": "replied_to", "id": "5"}])
    assert read_one(x, {"data": data, "errors": [{"title": "Not Found Error", "resource_id": "5"}]}).reply_to == "5"


@pytest.mark.parametrize(
    "notice",
    [
        {"data": {"delete": {"tweet": {"id": "5", "author_id": "7"}}}},
        {"data": {"delete": {"post": {"id": "5"}}}},
        {"data": {"drop": {"tweet": {"id": "5"}}}},
        {"delete": {"status": {"id_str": "5"}}},
    ],
)
def test_deletions_pass_through_and_are_free(x, notice):
    assert read_one(x, notice) == Deletion("5")
    assert spent() == 0


def test_bad_lines_are_passed_over_on_the_same_connection(x):
    bad = [
        b'{"data": {"id\r\n',
        b"\xff\r\n",
        b"[" * 100_000 + b"\r\n",
        [1],
        {"data": {"id": 1.5e18, "text": "Rounded"}},
    ]
    x.send(*bad, {"errors": [{"title": "Odd\x1b[2J"}]}, b"\r\n", b'{"data": {"id": "1600000000000000000",')
    x.send(b' "text": "In two \\ud83d"}}\r\n')
    with Reading() as reading:
        until(lambda: reading.records)
    assert (reading.texts, len(reading.unread), reading.connects) == (["In two ?"], 6, 1)
    assert "\x1b" not in reading.unread[-1]


@pytest.mark.parametrize(
    ("ending", "cause"),
    [(END, "ended"), (CUT, "to X failed"), (DISCONNECT, "operational-disconnect"), (b"x" * (2 << 20), "1 MB")],
    ids=["clean", "cut", "operational", "endless line"],
)
def test_a_dropped_stream_is_reopened(x, hurried, ending, cause):
    with Reading() as reading:
        x.send({"data": tweet("Before")}, ending)
        until(lambda: reading.connects == 2 and x.open_streams == 1)
        x.send({"data": tweet("After")})
        until(lambda: reading.texts == ["Before", "After"])
    [(said, _)] = reading.drops
    assert cause in said


def test_streams_that_end_cleanly_are_not_reopened_in_a_tight_loop(x):
    x.send(*[END] * 10)
    with Reading() as reading:
        until(lambda: len(reading.drops) == 2)
    assert (reading.waits, len(x.asked(STREAM))) == ([0, 5], 2)


def test_a_connection_that_lasted_resets_the_backoff(x, monkeypatch):
    monkeypatch.setattr("tipwire.ingest.sources.base.STEADY_SECONDS", 0)
    x.send(END, END, END)
    with Reading() as reading:
        until(lambda: reading.connects == 4)
    assert reading.waits == [0, 0, 0]


@pytest.mark.parametrize(("status", "waits"), [(503, [5, 10, 20, 40, 80, 160, 320, 320]), (429, [60, 120, 240])])
def test_the_documented_backoff(x, hurried, status, waits):
    x.fail(STREAM, status, times=len(waits))
    with Reading() as reading:
        until(lambda: reading.connects)
    assert [round(wait * 1000) for wait in reading.waits] == waits


@pytest.mark.parametrize(
    ("path", "status", "body", "wait"),
    [(STREAM, 503, b"<html>", 5), (STREAM, 429, TOO_MANY, 60), (STREAM, 204, b"", 5), (RULES, 200, b"<html>", 5)],
)
def test_each_status_has_its_wait_and_stop_cuts_it_short(x, path, status, body, wait):
    x.fail(path, status, body, x_rate_limit_remaining=49, x_rate_limit_reset=int(time.time()) + 900)
    with Reading() as reading:
        until(lambda: reading.drops)
    assert (reading.waits, reading.error) == ([wait], None)


def test_the_connection_is_closed_before_waiting(x):
    x.send(TOO_MANY)
    with Reading() as reading:
        until(lambda: reading.drops and not x.open_streams)
        assert reading.waits == [60]


def test_a_redirect_is_not_followed(x):
    x.fail(STREAM, 302, location=x.url + SEARCH)
    with Reading() as reading:
        until(lambda: reading.drops)
    assert not x.asked(SEARCH)


def test_a_refused_connection_is_retried(x, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TIPWIRE_X_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with Reading() as reading:
            until(lambda: len(reading.drops) >= 2)
    assert reading.waits[:2] == [0, 0.25]
    assert reading.drops[0][0] == "X refused the connection"


def test_silence_times_out(x, monkeypatch):
    monkeypatch.setattr(api, "SILENCE", 0.3)
    x.silent = True
    with Reading() as reading:
        until(lambda: len(reading.drops) >= 2)
    assert not reading.connects
    assert reading.drops[0][0] == "X sent nothing for 0.3 seconds"


def test_stop_hangs_up_a_silent_stream(x):
    with Reading() as reading:
        until(lambda: reading.connects)
    until(lambda: not x.open_streams)
    assert not reading.drops


@pytest.mark.parametrize(("kind", "path"), [("x", RULES), ("x", STREAM), ("x-search", SEARCH)])
@pytest.mark.parametrize("status", [401, 402, 403])
def test_bad_credentials_stop_at_once_with_the_fix(x, caplog, kind, path, status):
    caplog.set_level(logging.DEBUG)
    x.fail(path, status, {"detail": f"{TOKEN} will not do"})
    with Reading(kind) as reading:
        until(lambda: reading.error)
    assert "TIPWIRE_X_TOKEN" in reading.error
    assert "will not do" in reading.error
    assert TOKEN not in reading.error + caplog.text
    assert (len(x.asked(path)), spent()) == (1, 0)


@pytest.mark.parametrize("spelling", [x_server.GUIDES, x_server.OPENAPI, x_server.OPENAPI_STREAM])
def test_fields_are_spelt_as_the_stream_wants(x, spelling):
    x.spelling[STREAM] = spelling
    assert read_one(x, {"data": tweet()})


@pytest.mark.parametrize(
    ("name", "value"),
    [("TIPWIRE_X_TOKEN", token) for token in ("", "Bearer abc", "a\nb")]
    + [
        ("TIPWIRE_X_URL", url)
        for url in ("http://x.example", "http://127.0.0.1@x.example", "ftp://x.example", "https://[")
    ],
)
def test_a_bad_environment_is_refused_before_any_request(x, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(TipwireError, match=name):
        open_x("x", ["flood"], ["en"], "x", None)


def test_posts_reach_a_live_feed(x):
    x.send({"data": tweet("Flood in Oban", lang="en")})
    with closing(LiveFeed("x", window=60, track="flood").batches(None, Event())) as batches:
        posts = (message.body for batch in islice(batches, 100) for message in batch.messages)
        assert next(posts).text == "Flood in Oban"


def test_the_default_host(x, monkeypatch):
    monkeypatch.delenv("TIPWIRE_X_URL")
    assert api.Api.from_environment().url == "https://api.x.com"
