"""0.2.0's stores open whole. Each holds the demo, with one post deleted, one story dismissed and one mute."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from redis import Redis

from tests.stores.samples import event, ids, story_post
from tipwire.core import zstd
from tipwire.core.posts import Deletion
from tipwire.desk.board import Board
from tipwire.desk.mutes import Mute
from tipwire.desk.queries import Query
from tipwire.desk.store import Story
from tipwire.desk.store.catalog import Catalog
from tipwire.desk.store.sqlite import SqliteStore

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRE, BRIDGE, QUAKE = "dbab7605134fdadf", "b450e9d5a6bbd061", "0050f71b11458015"


def fixture(name):
    return zstd.decompress((FIXTURES / f"desk-0.2.0.{name}.zst").read_bytes())


def stories_in(path):
    with closing(sqlite3.connect(path)) as connection:
        return [body for (body,) in connection.execute("SELECT body FROM stories")]


@pytest.fixture
def stored(request, reopen, tmp_path):
    """Puts the old data where `reopen` looks, and gives its stories."""
    if request.node.callspec.params["reopen"] == "sqlite":
        (tmp_path / "desk.db").write_bytes(fixture("db"))
        bodies = stories_in(tmp_path / "desk.db")
    else:
        keys = msgspec.msgpack.decode(fixture("redis.msgpack"))
        with Redis.from_url(request.getfixturevalue("redis").url) as client:
            for key, (kind, values) in keys.items():
                client.hset(key, mapping=values) if kind == "hash" else client.zadd(key, values)
        bodies = keys[b"tipwire-desk:stories"][1].values()
    return sorted((msgspec.json.decode(body, type=Story) for body in bodies), key=lambda story: story.change)


def test_stories_and_choices_are_all_there_and_can_be_searched(stored, reopen):
    board = Board(reopen())
    assert (len(stored), board.store.changes(0), reopen().changes(0)) == (6, stored, stored)
    assert (board.find().total, ids(board.find(Query(hidden=True)).stories)) == (5, [FIRE])
    assert board.mutes.current().mutes == (Mute("account", "nobody"),)
    assert ids(board.find(Query(q="earthquakes", country="CL")).stories) == [QUAKE]
    assert ([it.type for it in board.history(QUAKE)], board.posts(QUAKE).total) == (["closed"], 0)


def test_deletions_old_and_new_hold_and_it_takes_more(stored, reopen):
    store = reopen()
    lane = stored[0].event.lane
    assert store.redact([Deletion("demo-0166")]) == 1
    store.put([event("new")])
    store.put_posts(story_post(name, f"Post {name}", FIRE, lane=lane) for name in ("demo-0038", "demo-0166", "other"))
    assert ids(store.changes(stored[-1].change)) == [BRIDGE, "new"]
    assert [post.post_id for post in Board(store).posts(FIRE).posts] == ["other"]


def test_an_upgrade_that_is_interrupted_leaves_the_file_to_be_upgraded_again(tmp_path, monkeypatch):
    path = tmp_path / "desk.db"
    path.write_bytes(fixture("db"))
    with monkeypatch.context() as patch:
        patch.setattr(Catalog, "put_story", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            SqliteStore(path)
    with closing(SqliteStore(path)) as store:
        assert Board(store).totals().stories == 6
