"""The delivery log, on both stores."""

import socket
import subprocess
import sys
from threading import Event
from types import SimpleNamespace

import pytest

from tests.alerts.kit import Receiver, event, hook, merged, until
from tests.streams import RATES
from tipwire import Deletion, TipwireError
from tipwire.alerts import delivering, delivery, dispatcher, outbox
from tipwire.core.events import Excerpt
from tipwire.desk.mutes import Mute, Mutes


def put(store, deliveries, *events):
    for one in events:
        store.put([one])
        assert deliveries.drain(20) == 0


def queue(store, deliveries, *events):
    for one in events:
        store.put([one])
        deliveries.drain(0)


def test_a_story_is_sent_once_and_then_on_change_across_restarts(store, hooked, receiver):
    with delivering(store, hooked) as deliveries:
        put(store, deliveries, event(), event(revision=2), event("b", text=RATES[0]))
    store.put([event("c")])
    with delivering(store, hooked) as deliveries:
        put(store, deliveries, event(revision=3), event(revision=4, severity="high"))
        put(store, deliveries, event(revision=5, verdict="disputed"))
        [status] = deliveries.status()
    assert receiver.heard() == [("a", "new"), ("c", "new"), ("a", "escalated"), ("a", "verdict")]
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 4
    assert (status.pending, status.sent, status.failed, status.cause) == (0, 4, 0, None)


def test_the_notices_that_wait_for_a_wrong_url_go_to_the_corrected_one(store, load, receiver):
    receiver.answer = lambda request: 404 if request.path == "/typo" else 200
    with delivering(store, load(f"webhooks = [{hook(receiver, '/typo')}, {hook(receiver, '/other')}]")) as deliveries:
        queue(store, deliveries, event())
        until(lambda: [status.pending for status in deliveries.status()] == [1, 0])
    with delivering(store, load(f"webhooks = [{hook(receiver, '/other')}, {hook(receiver, '/right')}]")) as deliveries:
        put(store, deliveries, event(revision=2))
    assert [request.path for request in receiver.accepted] == ["/other", "/right"]
    assert receiver.heard() == [("a", "new")] * 2


def test_history_is_not_sent_even_when_a_deletion_touches_it(store, hooked, receiver):
    cited = {"first_post": Excerpt("gone", "The ferry is late", "someone", None, event().at)}
    store.put([event("old"), event("old", 2, type="closed", minute=5, **cited), event("live", minute=6)])
    with delivering(store, hooked) as deliveries:
        assert store.redact([Deletion("gone")]) == 1
        store.put([event("brief", minute=7), event("brief", 2, type="closed", minute=8)])
        put(store, deliveries, event("live", 2, minute=9))
    assert receiver.heard() == [("brief", "new"), ("live", "new")]


def test_more_changes_than_a_batch_are_all_read(store, hooked, receiver, monkeypatch):
    monkeypatch.setattr(dispatcher, "BATCH", 4)
    with delivering(store, hooked) as deliveries:
        store.put(event(str(number)) for number in range(21))
        assert deliveries.drain(20) == 0
    assert receiver.heard() == [(str(number), "new") for number in range(21)]


def test_a_successor_is_not_announced_anew(store, hooked, receiver):
    with delivering(store, hooked) as deliveries:
        put(store, deliveries, event(), event("b", text=RATES[0]))
        store.put([event("b", 2), merged("a", "b")])
    with delivering(store, hooked) as deliveries:
        put(store, deliveries, event("b", 3), event("b", 4, severity="high"))
    assert receiver.heard() == [("a", "new"), ("b", "escalated")]


def test_stories_that_merge_while_they_wait_are_announced_as_one(store, hooked, receiver):
    receiver.answer = lambda request: 503
    with delivering(store, hooked) as deliveries:
        queue(store, deliveries, event(), event("b"), event("c", text=RATES[0]))
        queue(store, deliveries, merged("a", "b"), merged("b", "c"), event("c", 2))
    receiver.answer = lambda request: 200
    with delivering(store, hooked) as deliveries:
        assert deliveries.drain(20) == 0
    assert receiver.heard() == [("c", "new")]


def test_a_merge_does_not_swallow_a_severity_that_was_never_delivered(store, hooked, receiver):
    receiver.answer = lambda request: 503 if request.json["data"]["story"]["story_id"] == "a" else 200
    with delivering(store, hooked) as deliveries:
        put(store, deliveries, event("b"))
        queue(store, deliveries, event(severity="critical"), merged("a", "b"))
        put(store, deliveries, event("b", 2, severity="critical"))
    assert receiver.heard() == [("b", "new"), ("b", "escalated")]


def test_waiting_notices_survive_a_restart_with_their_ids_and_order(store, hooked, receiver):
    receiver.answer = lambda request: 500
    with delivering(store, hooked) as deliveries:
        queue(store, deliveries, event(), event(revision=2, severity="high"))
        until(lambda: len(receiver.requests) >= 3)
        assert deliveries.drain(0.05) == 2
        assert deliveries.status()[0].cause == "HTTP 500"
    receiver.answer = lambda request: 200
    with delivering(store, hooked) as deliveries:
        assert deliveries.drain(20) == 0
    assert receiver.heard() == [("a", "new"), ("a", "escalated")]
    assert len({request.headers["webhook-id"] for request in receiver.requests[:-1]}) == 1


def test_what_is_deleted_dismissed_or_muted_while_it_waits_is_not_sent(store, hooked, receiver):
    receiver.answer = lambda request: 500
    with delivering(store, hooked) as deliveries:
        queue(store, deliveries, event("deleted"), event("dismissed"), event("muted", text="Ferry race"), event("kept"))
    store.redact([Deletion("post-deleted")])
    Mutes(store).dismiss("dismissed")
    Mutes(store).mute(Mute("term", "race"))
    receiver.answer = lambda request: 200
    with delivering(store, hooked) as deliveries:
        assert deliveries.drain(20) == 0
    assert receiver.heard() == [("kept", "new")]
    Mutes(store).unmute(Mute("term", "race"))
    with delivering(store, hooked) as deliveries:
        put(store, deliveries, event("muted", 2, text="Ferry race"))
    assert receiver.heard()[1:] == [("muted", "new")]


def test_a_failure_is_no_longer_shown_once_its_story_is_dismissed_but_the_next_is(store, hooked, receiver):
    receiver.answer = lambda _: 503
    with delivering(store, hooked) as deliveries:
        for story_id in "a", "b":
            store.put([event(story_id)])
            until(lambda: deliveries.status()[0].cause == "HTTP 503")
            Mutes(store).dismiss(story_id)
            until(lambda: deliveries.status()[0].cause is None)
    with delivering(store, hooked) as deliveries:
        assert deliveries.status()[0].cause is None


def test_a_target_that_hangs_or_is_gone_holds_up_no_other(store, load, receiver):
    with socket.socket() as deaf, Receiver() as stuck:
        deaf.bind(("127.0.0.1", 0))  # it refuses connections, and no other test can take its port
        gone = SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        released = Event()
        stuck.answer = lambda request: released.wait(20) and 200
        with delivering(store, load(f"webhooks = [{hook(stuck)}, {hook(gone)}, {hook(receiver)}]")) as deliveries:
            store.put([event(), event("b")])
            until(lambda: deliveries.status()[2].sent == 2 and deliveries.status()[1].cause)
            states = [(status.pending, status.cause) for status in deliveries.status()]
            released.set()
    assert states == [(2, None), (2, "Connection refused"), (0, None)]


def test_a_notice_that_is_always_refused_holds_up_no_other(sqlite_store, hooked, receiver):
    receiver.answer = lambda request: 422 if request.json["data"]["story"]["story_id"] == "a" else 200
    with delivering(sqlite_store, hooked):
        sqlite_store.put([event(), event("b"), event("c")])
        until(lambda: receiver.heard() == [("b", "new"), ("c", "new")])


def test_notices_are_given_up_when_too_many_or_too_old(store, hooked, receiver, monkeypatch, caplog):
    monkeypatch.setattr(outbox, "MOST_WAITING", 2)
    receiver.answer = lambda request: 500
    with delivering(store, hooked) as deliveries:
        queue(store, deliveries, event(), event("b"), event("c"))
    with delivering(store, hooked) as deliveries:
        assert [(status.pending, status.failed) for status in deliveries.status()] == [(2, 1)]
        monkeypatch.setattr(delivery, "PATIENCE_SECONDS", 0)
        assert deliveries.drain(20) == 0
        assert deliveries.status()[0].failed == 3
    assert "gave up on 2" in caplog.text


def test_two_desks_send_once_and_either_carries_on_alone(store, hooked, receiver, monkeypatch):
    monkeypatch.setattr(dispatcher, "RENEW_SECONDS", 0.05)
    first = delivering(store, hooked)
    first.__enter__()
    with delivering(store, hooked) as second:
        put(store, second, *map(event, "abc"))
        until(lambda: second.status()[0].sent == 3)
        first.__exit__(None, None, None)
        put(store, second, event("c", 2), event("d"))
    assert receiver.heard() == [(story, "new") for story in "abcd"]


DESK = """
import sys, time, redis
from tipwire.alerts import delivering, dispatcher, load_watchlists
from tipwire.desk.store.redis import RedisStore
from tipwire.desk.store.sqlite import SqliteStore
dispatcher.LEASE_SECONDS, dispatcher.RENEW_SECONDS = 1, 0.2
store = RedisStore(redis.from_url(sys.argv[1])) if sys.argv[1:] else SqliteStore("desk.db")
with delivering(store, load_watchlists("watchlists.toml")):
    print(flush=True)
    time.sleep(60)
"""


def test_a_kill_loses_nothing_and_repeats_only_the_id_under_way(store, hooked, receiver, tmp_path, request):
    where = [request.getfixturevalue("redis").url] if "redis_store" in request.fixturenames else []
    with subprocess.Popen([sys.executable, "-c", DESK, *where], cwd=tmp_path, stdout=subprocess.PIPE) as desk:
        receiver.answer = lambda _: (len(receiver.requests) == 2 and desk.kill()) or 200
        desk.stdout.readline()
        store.put(map(event, "abc"))
    with delivering(store, hooked) as deliveries:
        assert deliveries.drain(20) == 0
    ids = [sent.headers["webhook-id"] for sent in receiver.requests]
    assert receiver.heard() == [(story, "new") for story in "abbc"]
    assert ids[1] == ids[2]


def test_redis_going_down_during_a_send_neither_loses_nor_repeats(redis_store, redis, hooked, receiver):
    receiver.answer = lambda _: (len(receiver.requests) == 1 and redis.stop()) or 200
    with delivering(redis_store, hooked) as deliveries:
        redis_store.put([event(), event("b")])
        until(lambda: receiver.accepted and "Redis" in (deliveries.status()[0].cause or ""))
        assert deliveries.drain(0.1) > 0
        redis.start()
        assert deliveries.drain(20) == 0
    assert receiver.heard() == [("a", "new"), ("b", "new")]


def test_a_log_from_a_newer_tipwire_is_refused(sqlite_store, hooked):
    sqlite_store.write_notes({dispatcher.SHELF: {"desk": b'{"format": 2}'}})
    with pytest.raises(TipwireError, match="upgrade tipwire"), delivering(sqlite_store, hooked):
        pass
