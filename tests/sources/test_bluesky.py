"""The websockets client against a Jetstream stand-in that misbehaves."""

import json
import time
from threading import Barrier

import pytest

from tests.sources import jetstream
from tests.sources.following import Following
from tests.sources.jetstream import PROFILE, AppView, Jetstream, did, microseconds
from tests.streams import FERRY, START, deletion, post, posts, varied
from tipwire import Deletion, Post, TipwireError
from tipwire.core.posts import Purge
from tipwire.ingest.sources import base, bluesky, handles
from tipwire.ingest.sources import feed as buffer


@pytest.fixture(params=[1, 2])
def server(request, trusted):
    with Jetstream(version=request.param, certified="127.0.0.1") as server:
        yield server


@pytest.fixture
def v1():
    with Jetstream() as server:
        yield server


def texts(*feeds):
    return [item.text for feed in feeds for item in feed.bodies(Post)]


def about(kind, **fields):
    return {"did": "did:plc:ana", "time_us": microseconds(START), "kind": kind, kind: fields}


def test_posts_deletions_purges_and_handles_pass_through(server):
    first = post(FERRY[0])
    accounts = [about("account", active=status is None, status=status) for status in (None, "throttled", "takendown")]
    server.publish([first, about("identity", handle="ana.example"), *accounts, deletion(first, 5)])
    with Following(server.source) as feed:
        feed.until(posts=1, deletions=2, connected=True)
    assert [(item.id, item.created_at) for item in feed.bodies(Post)] == [(server.uri(first.id), START)]
    assert feed.bodies(Purge) == [Purge("did:plc:ana", START)]
    assert feed.bodies(Deletion)[0].post_id == server.uri(first.id)
    assert feed.live.handles.shown("did:plc:ana") == "ana.example"


def test_a_reconnection_overlaps_and_finds_a_straggler(v1):
    v1.publish(posts(FERRY[:8]))
    with Following(v1.source) as feed:
        feed.until(posts=8)
        v1.drop()
        v1.publish([post(FERRY[8], 4), post(FERRY[9], 9)])
        feed.until(posts=10, repeats=6)
    assert v1.requests[1]["cursor"] == [str(microseconds(START) + 2_000_000)]
    assert feed.status.gaps == 0


def test_a_restart_counts_nothing_twice(server):
    stream = varied(400)
    server.publish(stream[:290] + stream[291:300])
    with Following(server.source) as first:
        first.until(posts=299)
    server.publish([stream[290], *stream[300:]])
    with Following(server.source, first.bookmark) as second:
        second.until(lambda: stream[-1].text in texts(second))
    assert sorted(texts(first, second)) == sorted(item.text for item in stream)
    assert second.status.gaps == 0
    assert len(second.bookmark) < 1000


def test_a_cursor_that_is_too_old_is_a_gap(server):
    server.publish([post(FERRY[0])])
    with Following(server.source) as first:
        first.until(posts=1)
    server.publish([post(FERRY[1], 3600), late := post(FERRY[2], 7200)])
    server.kept_from = microseconds(late.created_at)
    with Following(server.source, first.bookmark) as second:
        second.until(posts=1, gaps=1)


def test_silence_changes_the_host(monkeypatch, v1):
    monkeypatch.setattr(bluesky, "SILENCE_SECONDS", 0.3)
    v1.silent = True
    with Jetstream(posts(FERRY)) as other, Following(bluesky.Jetstream([v1.url, other.url])) as feed:
        feed.until(posts=10)
    assert v1.requests


def test_bad_frames_are_passed_over(v1):
    nested = json.dumps(v1.event(post("deep"))).replace('"facets": []', '"x": ' + "[" * 400_000 + "]" * 400_000)
    absurd = json.dumps(v1.event(post("late")) | {"time_us": 10**30})
    v1.publish([nested, "{not json", "[]", absurd, post("half an emoji \ud83d"), post(FERRY[0])])
    with Following(v1.source) as feed:
        feed.until(posts=2, unreadable=4)
    assert len(v1.requests) == 1


def test_a_frame_over_the_limit_is_not_met_again(monkeypatch, v1):
    monkeypatch.setattr(bluesky, "MAX_FRAME_BYTES", 2000)
    v1.heeds_size = False
    v1.publish([post(FERRY[0]), post("long " * 1000, 1)])
    with Following(v1.source) as feed:
        feed.until(lambda: len(v1.requests) > 1 and feed.status.gaps)
    assert "cursor" not in v1.requests[1]


def test_imported_posts_are_left_out_and_times_are_the_servers(server):
    old = post(FERRY[0])
    events = [server.event(item) for item in (old, post(FERRY[1], edit_of=old.id), post(FERRY[2]))]
    for event, claimed in zip(events, ["2015-03-01T10:00:00Z"] * 2 + ["2099-01-01T00:00:00Z"], strict=True):
        event["commit"]["record"]["createdAt"] = claimed
    server.publish(events)
    with Following(server.source) as feed:
        feed.until(posts=1, deletions=1, old=1)
    assert [(item.text, item.created_at) for item in feed.bodies(Post)] == [(FERRY[2], START)]


def test_a_long_catch_up_waits_for_room_and_loses_nothing(monkeypatch, v1):
    monkeypatch.setattr(buffer, "CAPACITY", 50_000)
    v1.publish(stream := varied(250, gap=1))
    with Following(v1.source) as feed:
        feed.until(posts=250)
    assert texts(feed) == [item.text for item in stream]
    assert (feed.status.gaps, len(v1.requests) > 1) == (0, True)


def test_errors_of_the_server_are_retried(monkeypatch, caplog):
    monkeypatch.setattr(base, "HTTP_ERROR", base.Backoff(0.01, 1))
    with Jetstream([post(FERRY[0]), '{"$type": "error", "error": "ConsumerTooSlow"}'], version=2) as server:
        server.refusals = [503]
        with Following(server.source) as feed:
            feed.until(lambda: len(server.requests) > 2, posts=1)
    causes = [record.cause for record in caplog.records if record.message == "reconnecting"]
    assert "HTTP 503" in causes[0]
    assert "ConsumerTooSlow" in causes[1]


def test_a_wrong_path_stops_at_once(v1):
    with pytest.raises(TipwireError, match=r"HTTP 404.*/subscribe"):
        Following(f"{v1.source}s").until(lambda: False)


@pytest.mark.parametrize("version", [1, 2])
def test_the_start_of_the_servers_segment_lets_in_no_old_post(version):
    earlier, stream = [post(text, -seconds) for text, seconds in zip(FERRY, (3000, 60, 2), strict=False)], varied(3)
    with Jetstream(stream[:1], version=version, earlier=earlier) as server:
        with Following(server.source) as first:
            first.until(posts=1)
            server.drop()
            server.publish(stream[1:2])
            first.until(lambda: stream[1].text in texts(first), repeats=1)
        server.publish(stream[2:])
        with Following(server.source, first.bookmark) as second:
            second.until(posts=1, gaps=0)
    assert texts(first, second) == [item.text for item in stream]


def test_a_host_that_was_working_may_answer_404_for_a_while(monkeypatch, v1):
    monkeypatch.setattr(base, "HTTP_ERROR", base.Backoff(0.01, 1))
    v1.publish([post(FERRY[0])])
    with Following(v1.source) as first:
        first.until(posts=1)
        v1.refusals = [404, 403, 404]
        v1.drop()
        v1.publish([post(FERRY[1], 1)])
        first.until(lambda: not v1.refusals, posts=2, connected=True)
    v1.refusals = [404]
    with Following(v1.source, first.bookmark) as second:
        second.until(connected=True)


def test_a_restart_returns_to_the_host_that_was_read(monkeypatch, v1):
    monkeypatch.setattr(base, "HTTP_ERROR", base.Backoff(0.01, 1))
    v1.refusals = [503]
    with Jetstream([post(FERRY[0])]) as other:
        with Following(bluesky.Jetstream([v1.url, other.url])) as first:
            first.until(posts=1)
        with Following(bluesky.Jetstream([v1.url, other.url]), first.bookmark) as second:
            second.until(lambda: len(other.requests) == 2)
    assert len(v1.requests) == 1


def test_a_certificate_for_another_name_is_refused(trusted):
    with Jetstream(posts(FERRY), certified="other.example") as server, Following(server.source) as feed:
        feed.until(lambda: feed.status.cause)
    assert ("certificate" in feed.status.cause, server.requests) == (True, [])


def test_labels_in_the_stream_are_honoured(server):
    labels = {"values": [{"val": "!no-unauthenticated"}]}
    profile = about("commit", operation="update", collection=PROFILE, rkey="self", record={"labels": labels})
    adult = server.event(post(FERRY[1], 1))
    adult["commit"]["record"]["labels"] = {"values": [{"val": "porn"}]}
    server.publish([profile, post(FERRY[0], user="ana"), adult, post(FERRY[2], 2)])
    with Following(server.source) as feed:
        feed.until(posts=1, withheld=2)
    assert (texts(feed), feed.bodies(Purge)) == ([FERRY[2]], [Purge("did:plc:ana", START)])


def test_no_post_passes_before_its_authors_profile_is_known(monkeypatch, trusted, v1):
    monkeypatch.setattr(handles.DroppedError, "of_status", lambda host, status: base.DroppedError(f"HTTP {status}"))
    monkeypatch.setattr(bluesky, "GATHER_SECONDS", 0.1)
    stream = [post(item.text, number, user=f"u{number % 30}") for number, item in enumerate(varied(60))]
    hidden = {"handle": "u7.example", "labels": [{"val": "!no-unauthenticated"}]}
    with AppView({did("u7"): hidden, did("u8"): {"handle": "u8.example"}}) as appview:
        monkeypatch.setenv(bluesky.OWN_APPVIEW, appview.url)
        appview.refusals = [503]
        v1.publish(stream[:5])
        with Following(v1.source) as feed:
            feed.until(posts=5)
            appview.refusals = [503, 429]
            v1.publish(stream[5:])
            feed.until(posts=58, withheld=2, gaps=0)
    assert texts(feed) == [item.text for item in stream if item.user != "u7"]
    assert (len(appview.asked), len(v1.requests)) == (30, 4)
    assert v1.requests[1]["cursor"] == [str(microseconds(START))]
    assert feed.live.handles.shown(did("u8")) == "u8.example"


def test_a_backlog_of_new_authors_is_looked_up_several_pages_at_once(monkeypatch, trusted, v1):
    together, route = Barrier(handles.AT_ONCE), jetstream._Profiles.route
    monkeypatch.setattr(jetstream._Profiles, "route", lambda handler: (together.wait(10), route(handler)))
    monkeypatch.setattr(bluesky, "GATHER_SECONDS", 60)
    v1.publish([post(f"Gauge {number}", number, user=f"u{number}") for number in range(200)])
    with AppView({}) as appview:
        monkeypatch.setenv(bluesky.OWN_APPVIEW, appview.url)
        with Following(v1.source) as feed:
            feed.until(posts=200)
    assert (len(appview.asked), len(v1.requests)) == (200, 1)


def test_bluesky_is_asked_about_authors_if_it_is_the_host():
    """This checks addresses, and connects to none."""
    hosts = [None, ["jetstream.us-east.bsky.network"], ["jetstream.example"]]
    assert [bluesky.Jetstream(given).appview for given in hosts] == [handles.APPVIEW, handles.APPVIEW, None]


def test_handles_are_looked_up_in_the_background_once(monkeypatch, trusted):
    monkeypatch.setattr(handles, "PAUSE_SECONDS", 0.05)
    known = {"did:plc:a": "ana.example", "did:plc:b": "handle.invalid", "did:plc:c": "<b>.example"}
    with AppView({user: {"handle": handle} for user, handle in known.items()}) as server:
        names = handles.Handles(server.url)
        users, deadline = ["did:plc:c", "did:plc:b", "someone", "did:plc:a"], time.monotonic() + 10
        assert list(map(names.shown, users)) == users
        while names.shown("did:plc:a") != "ana.example" and time.monotonic() < deadline:
            time.sleep(0.02)
        assert list(map(names.shown, users)) == [*users[:3], "ana.example"]
    assert sorted(server.asked) == sorted(known)


def test_an_own_host_means_no_look_ups(monkeypatch, v1):
    monkeypatch.setattr(handles, "Thread", None)
    assert bluesky.Jetstream([v1.url]).handles.shown("did:plc:a") == "did:plc:a"
