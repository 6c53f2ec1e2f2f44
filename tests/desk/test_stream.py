from contextlib import ExitStack
from itertools import islice

import pytest

from tests.daemons.rig import wait_for
from tests.desk.client import desk_over
from tests.stores.samples import event, merger
from tipwire.desk import stream
from tipwire.desk.store.sqlite import SqliteStore


@pytest.fixture
def store():
    return SqliteStore(None)


@pytest.fixture
def desk(store):
    with desk_over(store) as client:
        yield client


def received(frames, number):
    return [frame["data"]["event"]["story_id"] for frame in islice(frames, number)]


def flood(store):
    """More than the sockets' buffers hold."""
    store.put(event(str(number), "a" * 20_000) for number in range(600))
    return [str(number) for number in range(600)]


def readers(desk):
    return desk.get("/api/status").json()["readers"]


def test_every_reader_gets_what_changes_after_it_connects(store, desk):
    store.put([event("before")])
    with desk.events() as first, desk.events() as second:
        store.put([event("a"), merger("before", into="a")])
        assert received(first, 2) == received(second, 2) == ["a", "before"]
    wait_for(lambda: readers(desk) == 0)


def test_it_resumes_with_nothing_missed_or_repeated(store, desk):
    with desk.events() as frames:
        store.put([event("seen")])
        last = next(frames)["id"]
    store.put(event(str(number)) for number in range(450))
    with desk.events(headers={"Last-Event-ID": last}, params={"after": 0}) as frames:
        store.put([event("new")])
        assert received(frames, 451) == [*map(str, range(450)), "new"]


def test_readers_are_told_when_to_list_again(store, desk):
    store.put([event()])
    with desk.events(headers={"Last-Event-ID": "999"}) as frames:
        assert next(frames)["event"] == "reset"
        desk.put("/api/dismissed/s1")
        assert next(frames)["event"] == "choices"
        store.forget(["s1"])
        assert next(frames)["event"] == "reset"


def test_a_quiet_stream_has_heartbeats(desk, monkeypatch):
    monkeypatch.setattr(stream, "HEARTBEAT_SECONDS", 0.05)
    with desk.events() as frames:
        assert next(frames)[""] == "still here"


def test_a_stalled_reader_holds_up_nobody_and_loses_its_place(store, desk, monkeypatch):
    monkeypatch.setattr(stream, "STUCK_SECONDS", 1.5)
    with desk.stalled_reader():
        with desk.events() as frames:
            assert flood(store) == received(frames, 600)
        wait_for(lambda: readers(desk) == 0)


def test_readers_are_limited(desk, monkeypatch):
    monkeypatch.setattr(stream, "MAX_READERS", 1)
    with desk.events():
        assert desk.get("/api/events").status_code == 503


def test_it_shuts_down_cleanly_with_readers_connected(store, caplog):
    with ExitStack() as connections:
        with desk_over(store) as desk:
            flood(store)
            connections.enter_context(desk.stalled_reader())
            frames = connections.enter_context(desk.events())
            wait_for(lambda: readers(desk) == 2)
        assert list(frames) == []
    assert caplog.records == []
