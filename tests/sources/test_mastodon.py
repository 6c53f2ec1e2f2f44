"""The requests client against a Mastodon stand-in that misbehaves."""

import logging
import threading

import pytest

from tests.sources.following import Following
from tests.sources.mastodon_server import HANG_UP, INSTANCE, NOW, STREAM, TIMELINE, TOKEN, Mastodon, event, status
from tests.streams import FERRY
from tipwire import Deletion, Post, TipwireError
from tipwire.desk.top_bar import signal
from tipwire.ingest.sources import base, mastodon

LONG_AGO = "2019-03-01T00:00:00Z"


@pytest.fixture(autouse=True)
def _token(monkeypatch, caplog, trusted):
    monkeypatch.setenv(mastodon.TOKEN, TOKEN)
    for module in (base, mastodon):
        monkeypatch.setattr(module, "HTTP_ERROR", base.Backoff(0.01, 1))
    caplog.set_level(logging.DEBUG)
    yield
    assert TOKEN not in str([vars(record) for record in caplog.get_records("call")])


def ids(*feeds):
    return [int(item.id) for feed in feeds for item in feed.bodies(Post)]


def test_statuses_edits_and_deletes_come_from_the_streaming_host():
    edit = event(1, "status.update", content="Correction", edited_at=NOW)
    script = [event(1)[:40], event(1)[40:], ":thump\n", event(1), event(2, uri="tag:1"), edit]
    with (
        Mastodon([*script, "event: delete\r\ndata: 1\r\n\r\n"]) as streaming,
        Mastodon(urls={"streaming": f"wss://127.0.0.1:{streaming.server_port}"}) as instance,
        Following(instance.source) as feed,
    ):
        feed.until(posts=2, deletions=1, repeats=1)
    assert [(item.text, item.edit_of) for item in feed.bodies(Post)] == [(FERRY[1], None), ("Correction", "1")]
    assert feed.bodies(Deletion) == [Deletion("1")]
    assert (instance.paths, streaming.paths) == ([INSTANCE], [STREAM])
    assert (feed.live.name, feed.status.gaps) == ("mastodon-127.0.0.1", 0)
    assert feed.live.name not in [thread.name for thread in threading.enumerate()]


def test_a_cut_and_a_silence_are_each_a_gap(monkeypatch, caplog):
    monkeypatch.setattr(mastodon, "SILENCE_SECONDS", 0.6)
    scripts = [event(1), event(2)[:50], HANG_UP], 502, [event(3)], [event(4)]
    with Mastodon(*scripts) as server, Following(server.source) as feed:
        feed.until(posts=3, gaps=2, unreadable=0)
    causes = [record.cause for record in caplog.records if record.message == "reconnecting"]
    assert "HTTP 502" in causes[1]
    assert "sent nothing" in causes[2]


def test_bad_events_are_passed_over():
    bad = ["{", '{"x":' + "[" * 100_000, "{}", "x" * 3_000_000]
    script = [*(f"event: update\ndata: {data}\n\n" for data in bad), event(1)]
    with Mastodon(script, certified=None) as server, Following(server.source) as feed:
        feed.until(posts=1, unreadable=4, gaps=0)


@pytest.mark.parametrize(("token", "fix"), [("", "read:statuses"), ("wrong", "refused the token"), (TOKEN, "HTTP 404")])
def test_what_no_retry_can_mend_stops_at_once(monkeypatch, token, fix):
    monkeypatch.setenv(mastodon.TOKEN, token)
    with Mastodon(404) as server:
        with pytest.raises(TipwireError, match=fix):
            Following(server.source).until(lambda: False)
        assert len(server.paths) <= 2


@pytest.mark.parametrize(
    ("local", "remote", "permitted", "expected", "said"),
    [
        ("disabled", "disabled", True, [1, 2], ""),
        ("disabled", "disabled", False, [], "no post has come"),
        ("authenticated", "disabled", False, [1], "only local posts come"),
        ("disabled", "public", False, [2], "only remote posts come"),
    ],
)
def test_a_disabled_feed_is_tried_and_what_is_missing_is_said(caplog, local, remote, permitted, expected, said):
    access = {"live_feeds": {"local": local, "remote": remote}}
    with Mastodon([status(1), status(2, "bo@far.example")], timelines_access=access) as server:
        server.may_view_feeds = permitted
        with Following(server.source) as feed:
            feed.until(connected=True, posts=len(expected))
            banners = signal(feed.status).troubles
    assert ids(feed) == expected
    assert [said in banner for banner in banners] == ([True] if said else [])
    assert any(said in getattr(record, "cause", "") for record in caplog.records)


def test_a_server_that_sends_only_its_own_posts_is_noticed():
    with Mastodon([status(number) for number in range(50)]) as server, Following(server.source) as feed:
        feed.until(posts=50)
    assert "only local posts" in feed.status.limit


def test_the_posts_of_a_break_and_of_a_stop_are_fetched_once_and_in_order():
    with Mastodon([status(1), HANG_UP], [status(94), status(96)], [status(99)]) as server:
        server.timeline = [status(number) for number in range(1, 96)]
        with Following(server.source) as first:
            first.until(posts=96)
        server.timeline += [status(number) for number in (96, 97, 98)]
        with Following(server.source, first.bookmark) as second:
            second.until(posts=3)
    assert ids(first, second) == list(range(1, 100))


def test_a_server_that_was_working_may_refuse_for_a_while(caplog):
    with Mastodon([status(1)]) as server:
        with Following(server.source) as first:
            first.until(posts=1)
        server.scripts = [404, 403, [status(2), HANG_UP], 404, [status(3)]]
        server.faults = {INSTANCE: [(404,), (200, b"<p>Back soon")], TIMELINE: [(404,)]}
        with Following(server.source, first.bookmark) as second:
            second.until(posts=2)
    assert any("could not all be fetched" in getattr(record, "cause", "") for record in caplog.records)


def test_the_token_is_not_sent_to_a_server_with_anothers_certificate():
    with Mastodon(certified="other.example") as server, Following(server.source) as feed:
        feed.until(lambda: feed.status.cause)
    assert ("certificate" in feed.status.cause, server.paths) == (True, [])


def test_a_card_and_alt_text_are_read():
    card = status(1, content="", card={"url": "https://port.example/a", "title": FERRY[1]})
    picture = status(2, content="", media_attachments=[{"type": "image", "description": FERRY[2]}])
    with Mastodon([card, picture]) as server, Following(server.source) as feed:
        feed.until(posts=2)
    assert [item.text for item in feed.bodies(Post)] == FERRY[1:3]


def test_only_loopback_may_be_unencrypted():
    """This checks addresses, and connects to none."""
    assert mastodon.private_url("mastodon.example").geturl() == "https://mastodon.example"
    assert mastodon.private_url("wss://streaming.example").scheme == "https"
    for address in ("http://mastodon.example", "ws://127.0.0.1.example"):
        with pytest.raises(TipwireError, match="unencrypted"):
            mastodon.private_url(address)


def test_old_statuses_are_no_news_but_one_that_was_read_takes_a_late_edit():
    edits = [event(number, "status.update", created_at=LONG_AGO, edited_at=NOW) for number in (1, 2)]
    with Mastodon([event(1, created_at=LONG_AGO), event(2), *edits]) as server, Following(server.source) as feed:
        feed.until(posts=2, deletions=1, old=1)
    assert [(item.id, item.edit_of) for item in feed.bodies(Post)] == [("2", None), ("2", "2")]
    assert [item.post_id for item in feed.bodies(Deletion)] == ["1"]
