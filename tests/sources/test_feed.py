"""What every live source gets: a buffer, a clock, a bookmark and patience."""

import json
from datetime import UTC, datetime
from threading import Event
from unittest.mock import Mock

import pytest

from tests.sources.following import Following, Scripted
from tests.streams import FERRY, deletion, post, posts, varied
from tipwire import Deletion, Post, TipwireError
from tipwire.core.messages import Tick
from tipwire.ingest import live
from tipwire.ingest.sources import is_live
from tipwire.ingest.sources.base import DroppedError, stay_connected
from tipwire.ingest.sources.feed import LiveFeed


def test_repeats_are_dropped_and_arrival_order_is_kept():
    stream = posts(FERRY)[::-1]
    with Following(Scripted.of([*stream, *stream[:3]])) as feed:
        feed.until(posts=10, repeats=3)
    assert feed.bodies(Post) == stream


def test_a_post_is_never_later_than_its_receipt():
    with Following(Scripted.of([post(FERRY[0], 3e9)])) as feed:
        feed.until(posts=1)
    assert feed.messages[0].at <= feed.bodies(Post)[0].created_at.timestamp() <= datetime.now(UTC).timestamp()


def test_the_first_post_after_days_of_rest_moves_the_clock():
    stream = [post(FERRY[0]), post(FERRY[1], 3 * 86400)]
    with Following(Scripted.of(stream)) as feed:
        feed.until(posts=2)
    assert [m.at for m in feed.messages if m.body in stream] == [item.created_at.timestamp() for item in stream]


def test_a_burst_overflows_into_one_counted_gap_and_spares_deletions(monkeypatch, caplog):
    monkeypatch.setattr("tipwire.ingest.sources.feed.CAPACITY", 50_000)
    monkeypatch.setattr("tipwire.ingest.sources.feed.open_source", lambda given, *_: given)  # a user's would wait
    stream = varied(1000)
    source = Scripted(lambda sink: [sink.put([record]) for record in (*stream, deletion(stream[0], 20))])
    with Following(source) as feed:
        feed.step()
        assert source.done.wait(10)  # with nothing taken
    assert (feed.status.gaps, feed.status.posts + feed.status.missed) == (1, 1000)
    assert 100 < feed.status.posts < 125
    assert len(feed.bodies(Deletion)) == 1
    assert [record.cause for record in caplog.records if "buffer is full" in getattr(record, "cause", "")]


@pytest.mark.parametrize("connected", [True, False])
def test_time_runs_on_in_silence_unless_a_cursor_will_fill_it(monkeypatch, connected):
    monkeypatch.setattr(live, "QUIET_SECONDS", 0.1)
    source = Scripted(
        lambda sink: (connected or sink.disconnected("down", 1), sink.put([post(FERRY[0], 59.9)], "cursor"))
    )
    with Following(source) as feed:
        feed.until(posts=1)
        for _ in range(3):
            feed.step()
    assert len(feed.bodies(Tick)) == connected


def test_what_was_read_comes_out_before_a_fatal_error():
    def script(sink):
        sink.put(posts(FERRY))
        raise TipwireError("the token was revoked")

    feed = Following(Scripted(script))
    with pytest.raises(TipwireError, match="revoked"):
        feed.until(lambda: False)
    assert len(feed.bodies(Post)) == 10


def test_a_restart_carries_on_and_counts_a_gap_without_a_cursor():
    with Following(Scripted.of([post(FERRY[0], 30)])) as first:
        first.until(posts=1)
    with Following(Scripted.of([post(FERRY[1], 10)]), first.bookmark) as second:
        second.until(posts=1, gaps=1)
    assert second.messages[0].seq == 2
    assert second.messages[0].at >= first.messages[0].at


@pytest.mark.parametrize(
    ("change", "cause"), [({"source": "x"}, "made from x"), ({"format": 99}, "upgrade"), ({"seq": "?"}, "damaged")]
)
def test_a_foreign_bookmark_is_refused(change, cause):
    bookmark = json.dumps({"source": "scripted", "feed": "scripted"} | change).encode()
    with pytest.raises(TipwireError, match=cause):
        Following(Scripted.of([]), bookmark).step()


def test_names_and_options_are_checked():
    assert all(map(is_live, ["bluesky", "x", "x-search", "mastodon:127.0.0.1"]))
    assert not any(map(is_live, ["./x", "bluesky.jsonl", "kafka:x"]))
    for name, options, cause in [
        ("twitter", {}, "choose bluesky"),
        ("mastodon", {}, "mastodon:"),
        ("bluesky:", {}, "not a server's address"),
        ("bluesky:ws://me:secret@127.0.0.1", {}, "no user name"),
        ("bluesky:ws://127.0.0.1", {"daily_cap": 5}, "is for X"),
    ]:
        with pytest.raises(TipwireError, match=cause):
            LiveFeed(name, window=60, **options)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (None, [0, 0.25, 0.5, 0.75]),
        (DroppedError.of_status("host", 503), [5, 10, 20, 40, 80, 160, 320, 320]),
        (DroppedError.of_status("host", 429), [60, 120, 240]),
    ],
)
def test_pauses_grow(error, expected):
    stop, pauses = Event(), []
    stop.wait = lambda pause: pauses.append(pause) or (len(pauses) == len(expected) and stop.set())
    stay_connected(Mock(side_effect=error), Mock(), stop)
    assert pauses == expected
