from contextlib import closing

import pytest
from redis import Redis, RedisError

from tests.daemons.rig import wait_for
from tests.desk.client import desk_over
from tests.stores.samples import event, ids, story_post
from tipwire import Deployment, TipwireError
from tipwire.core.posts import Deletion
from tipwire.desk.board import Board
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.runtime.kafka.serve import redis_store


@pytest.fixture
def reopen(redis, tmp_path):
    """As another desk on the same machine would."""
    return lambda name="one": redis_store(
        Deployment(redis=redis.url, namespace=name, index_folder=str(tmp_path / "index"))
    )


@pytest.fixture
def store(reopen):
    return reopen()


@pytest.fixture
def client(redis):
    with Redis.from_url(redis.url) as client:
        yield client


def test_keys_stay_within_the_namespace(store, reopen, client):
    store.put([event()])
    store.write_notes({"shelf": {"a": b""}})
    store.lease("job", "a", 60)
    assert all(key.startswith(b"one.tipwire-desk:") for key in client.scan_iter())
    assert reopen("two").get("s1") is None


def test_an_outage_is_explained_and_then_over(store, redis):
    store.put([event()])
    redis.stop()
    with pytest.raises(
        TipwireError, match=r"cannot use Redis \(TIPWIRE_REDIS\): (nothing listens|it hung up)"
    ) as raised:
        store.put([event("s2")])
    assert isinstance(raised.value, RedisError)  # so that a daemon waits it out
    redis.start()
    assert store.get("s1")


@pytest.mark.parametrize(
    ("setting", "value", "cause"),
    [
        ("maxmemory", 1, "out of memory"),
        ("requirepass", "secret", "refuses the user or password"),
    ],
)
def test_a_refusal_is_explained(store, client, setting, value, cause):
    client.config_set(setting, value)
    with pytest.raises(TipwireError, match=cause):
        store.put([event()])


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


def test_a_desk_that_missed_more_deletions_than_are_remembered_copies_again(store, reopen, monkeypatch):
    monkeypatch.setattr("tipwire.desk.store.redis.MOST_DROPS", 2)
    board = Board(reopen())
    store.put_posts(story_post(name, f"Post {name}") for name in "abcd")
    assert board.posts("s1").total == 4
    store.redact(map(Deletion, "abc"))
    assert [post.post_id for post in board.posts("s1").posts] == ["d"]


def post_ids(store):
    return [post.post_id for post in Board(store).posts("s1").posts]


def on_disk(folder):
    return b"".join(file.read_bytes() for file in (folder / "index").glob("*/*"))


def test_a_desk_that_starts_again_copies_only_what_it_missed(reopen, tmp_path, monkeypatch):
    with closing(reopen()) as first:
        first.put([event()])
        first.put_posts(story_post(name, f"Post {name}") for name in "abc")
        assert post_ids(first) == ["a", "b", "c"]
        with closing(reopen()) as beside:  # the index is taken, so this one has its own
            beside.redact([Deletion("b")])
            beside.put_posts([story_post("d", "Post d")])
    assert b"Post b" in on_disk(tmp_path)

    copied, copy = [], SqliteStore.copy
    monkeypatch.setattr(SqliteStore, "copy", lambda *given: (copied.extend([*given[1], *given[2]]), copy(*given)))
    with closing(reopen()) as again:
        assert (post_ids(again), ids(Board(again).find().stories)) == (["a", "c", "d"], ["s1"])
        assert copied == [("replay/en", "b"), ("replay/en", "d")]
        assert b"Post b" not in on_disk(tmp_path)


@pytest.mark.parametrize("mishap", ["emptied", "restored", "damaged"])
def test_an_index_that_no_longer_fits_is_built_anew(reopen, client, tmp_path, mishap):
    with closing(reopen()) as first:
        first.put_posts([story_post("a", "Post a")])
        first.catalog()
        snapshot = {key: client.dump(key) for key in client.scan_iter()}
        first.put_posts([story_post("b", "Post b")])
        first.catalog()
    if mishap == "damaged":
        next(tmp_path.glob("index/*/*.sqlite")).write_bytes(b"junk" * 1000)
    else:
        client.flushall()
    for key in snapshot if mishap == "restored" else ():
        client.restore(key, 0, snapshot[key])
    with closing(reopen()) as again:
        assert post_ids(again) == {"emptied": [], "restored": ["a"], "damaged": ["a", "b"]}[mishap]
    assert (b"Post b" in on_disk(tmp_path)) == (mishap == "damaged")


def test_a_desk_works_where_it_cannot_keep_its_index(store, tmp_path, caplog):
    (tmp_path / "index").touch()
    store.put_posts([story_post("a", "Post a")])
    assert post_ids(store) == ["a"]
    assert "TIPWIRE_INDEX_FOLDER" in caplog.records[0].cause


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
