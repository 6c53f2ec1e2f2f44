import pytest
from redis import Redis, RedisError

from tests.daemons.rig import wait_for
from tests.desk.client import desk_over
from tests.stores.samples import event, ids, story_post
from tipwire import Deployment, TipwireError
from tipwire.core.posts import Deletion
from tipwire.desk.board import Board
from tipwire.runtime.kafka.serve import redis_store


@pytest.fixture
def store(redis):
    return redis_store(Deployment(redis=redis.url, namespace="one"))


@pytest.fixture
def client(redis):
    with Redis.from_url(redis.url) as client:
        yield client


def test_keys_stay_within_the_namespace(store, redis, client):
    store.put([event()])
    store.write_notes({"shelf": {"a": b""}})
    store.lease("job", "a", 60)
    assert all(key.startswith(b"one.tipwire-desk:") for key in client.scan_iter())
    assert redis_store(Deployment(redis=redis.url, namespace="two")).get("s1") is None


def test_an_outage_is_explained_and_then_over(store, redis):
    store.put([event()])
    redis.stop()
    with pytest.raises(TipwireError, match=r"cannot use Redis \(TIPWIRE_REDIS\)") as raised:
        store.put([event("s2")])
    assert isinstance(raised.value, RedisError)  # so that a daemon waits it out
    redis.start()
    assert store.get("s1")


def test_a_newer_format_is_refused(store, client):
    client.hset("one.tipwire-desk:counters", "format", 3)
    with pytest.raises(TipwireError, match=r"has format 3.*upgrade"):
        store.put([event()])


def test_a_board_starts_again_when_redis_is_emptied(store, client):
    board = Board(store)
    store.put([event("a"), event("b")])
    before = board.find()
    client.flushall()
    store.put([event("c")])
    assert (ids(board.find().stories), board.find().total) == (["c"], 1)
    assert store.last_change() > before.change


def test_no_number_is_used_twice_after_redis_goes_back_to_a_snapshot(store, client):
    store.put([event("a")])
    snapshot = {key: client.dump(key) for key in client.scan_iter()}
    store.put([event("b")])
    seen = store.last_change()
    client.flushall()
    for key, value in snapshot.items():
        client.restore(key, 0, value)
    store.put([event("c")])
    assert ids(store.changes(seen)) == ["c"]


def test_a_desk_that_missed_more_deletions_than_are_remembered_copies_again(store, redis, monkeypatch):
    monkeypatch.setattr("tipwire.desk.store.redis.MOST_DROPS", 2)
    board = Board(redis_store(Deployment(redis=redis.url, namespace="one")))
    store.put_posts(story_post(name, f"Post {name}") for name in "abcd")
    assert board.posts("s1").total == 4
    store.redact(map(Deletion, "abc"))
    assert [post.post_id for post in board.posts("s1").posts] == ["d"]


def test_an_outage_ends_the_event_stream_and_it_resumes_afterwards(store, redis):
    store.put([event("a")])
    with desk_over(store) as desk:
        with desk.events() as frames:
            last = store.last_change()
            redis.stop()
            assert list(frames) == []
        redis.start()
        store.put([event("b")])
        assert wait_for(lambda: first_after(desk, last))["data"]["event"]["story_id"] == "b"


def first_after(desk, change):
    with desk.events(params={"after": change}) as frames:
        return next(frames, None)
