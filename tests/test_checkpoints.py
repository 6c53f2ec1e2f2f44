"""Checkpoints and bookmarks: those of 0.2.0 still open, damage is noticed, and a start does no needless work.

The fixture is the file that 0.2.0's `watch` left in a crash. Its checkpoint has the ferry open and five posts on
Norway's rates, and its journal has a sixth and a story of a volcano.
"""

import json
import random
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
from redis import Redis

import tipwire
from tests.daemons.conftest import redis, tools  # noqa: F401
from tests.streams import RATES, post
from tipwire import Settings, TipwireError
from tipwire.cluster import Cluster
from tipwire.cluster.snapshot import is_intact
from tipwire.core import zstd
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.kafka.checkpoints import Checkpoint, Header
from tipwire.runtime.kafka.recovery import History, fingerprint

FIXTURE = Path(__file__).parent / "fixtures" / "watch-0.2.0.db.zst"


class Resuming:
    name = "scripted"

    def __init__(self, *records):
        self._records = records

    def read(self, cursor, sink, stop):
        self.cursor = cursor
        sink.put(self._records, cursor)


@pytest.fixture
def db(tmp_path):
    (path := tmp_path / "w.db").write_bytes(zstd.decompress(FIXTURE.read_bytes()))
    return path


def watched(db, source=None, **options):
    with tipwire.Watch(source or Resuming(), db=db, port=None, **options) as run:
        return list(run)


def sql(db, statement, *values):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement, values).fetchall()


@pytest.fixture(params=["0.2.0", "present"])
def snapshot(db, request):
    if request.param == "present":
        watched(db)
    return sql(db, "SELECT snapshot FROM checkpoints")[0][0]


def flipped(data, bit):
    damaged = bytearray(data)
    damaged[bit // 8] ^= 1 << bit % 8
    return bytes(damaged)


def live_stories(snapshot):
    cluster = Cluster(Settings())
    cluster.restore(snapshot)
    return sum(cluster.live_stories().values())


def test_watch_carries_on_from_0_2_0(db):
    source = Resuming(post(RATES[6], 50, id="new", user="newcomer"))
    assert [(event.type, event.posts, "Norway" in event.headline.text) for event in watched(db, source)] == [
        ("opened", 7, True)
    ]
    assert source.cursor == "second"
    ((snapshot,),) = sql(db, "SELECT snapshot FROM checkpoints")
    assert live_stories(snapshot) == 3
    with pytest.raises(zstd.ZstdError):  # it is not compressed again
        zstd.decompress(snapshot)


def test_any_damage_to_a_snapshot_is_noticed(db):
    watched(db)
    ((snapshot,),) = sql(db, "SELECT snapshot FROM checkpoints")
    bits = 8 * len(snapshot)
    chosen = [*range(800), *range(bits - 200, bits), *random.Random(0).sample(range(bits), 200)]
    assert is_intact(snapshot)
    assert not any(is_intact(flipped(snapshot, bit)) for bit in chosen)
    assert not any(map(is_intact, (b"", snapshot[:-1], snapshot + b"\0")))


def test_watch_refuses_a_damaged_checkpoint(db, snapshot):
    sql(db, "UPDATE checkpoints SET snapshot = ?", flipped(snapshot, 4 * len(snapshot)))
    with pytest.raises(TipwireError, match="checkpoint of feed scripted is damaged"):
        watched(db)


def test_redis_gives_an_intact_checkpoint_and_drops_a_damaged_one(redis, snapshot):  # noqa: F811
    header = {"format": 1, "offset": 9, "fingerprint": {"MIN_UNIQUES": 7}, "live_stories": {"a/en": 1}, "saved_at": 1.0}
    with Redis.from_url(redis.url) as client:
        checkpoint, key = Checkpoint(client, "topics", 0), "tipwire:checkpoint:topics:0"
        client.hset(key, mapping={"offset": 9, "header": json.dumps(header), "state": snapshot})
        loaded, state = checkpoint.load()
        assert (loaded.offset, live_stories(state) > 0) == (9, True)
        assert checkpoint.save(Header(offset=10, live_stories={}), flipped(snapshot, 4 * len(snapshot)))
        assert (checkpoint.load(), client.exists(key)) == (None, 0)
        client.hset(key, "header", json.dumps(header | {"format": 99}))
        with pytest.raises(TipwireError, match="format 99"):
            checkpoint.load()


LIVE = {"source": "bluesky", "feed": "f", "run": "r", "seq": 3, "clock": 2.5, "cursor": "c"}
KAFKA = {"format": 1, "seq": 0, "clock": None, "lanes": [], "checksum": 0, "ended": False, "live": None}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (LIVE | {"format": 1, "lanes": ["f/en"]}, Bookmark(**LIVE, lanes=("f/en",), followed=("f/en",))),
        (
            KAFKA
            | {"source": "live:bluesky", "lanes": ["f/fr", "f/en"], "live": json.dumps(LIVE | {"lanes": ["f/en"]})},
            Bookmark(**LIVE, lanes=("f/fr", "f/en"), followed=("f/en",)),
        ),
        (KAFKA | {"source": "files", "seq": 5, "checksum": 7}, Bookmark(source="files", feed="f", seq=5, checksum=7)),
        (
            KAFKA | {"source": "kafka:raw", "seq": 5, "clock": 1.5, "lanes": ["f/en"]},
            Bookmark(source="kafka:raw", feed="f", seq=5, clock=1.5, lanes=("f/en",), followed=("f/en",)),
        ),
    ],
)
def test_the_bookmarks_of_0_2_0_open(stored, expected):
    assert Bookmark.decode(json.dumps(stored), expected.source, "f") == expected
    assert Bookmark.decode(expected.encode(), expected.source, "f") == expected


def test_a_start_after_a_clean_stop_restores_once_and_takes_no_snapshot(db, monkeypatch):
    watched(db)
    restored = []
    monkeypatch.setattr(Cluster, "restore", lambda _, snapshot: restored.append(snapshot))
    monkeypatch.delattr(Cluster, "snapshot")
    watched(db, settings={"MIN_UNIQUES": 3})
    ((settings, snapshot),) = sql(db, "SELECT settings, snapshot FROM checkpoints")
    assert (restored, json.loads(settings)["min_uniques"]) == ([snapshot], 3)


def test_a_fingerprint_fits_beside_a_kafka_offset_and_comes_back_equal():
    history = History(0, fingerprint(Settings()), 0)
    stored = msgspec.json.encode(history)
    assert len(stored) < 4096
    assert msgspec.json.decode(stored, type=History) == history


def test_a_warm_cluster_worker_has_nothing_left_to_load_or_compile():
    """Even if its own settings would never open a story."""
    script = """
import gc, numba, spacy, tipwire
from msgspec.structs import replace
from tests import synthetic
from tipwire.runtime.kafka.recovery import warm_up

def kernels():
    return sum(len(it.signatures) for it in gc.get_objects() if issubclass(type(it), numba.core.dispatcher.Dispatcher))

warm_up(tipwire.Settings(min_uniques=1000, min_story_news=1))
before, spacy.load = kernels(), None
run = tipwire.Replay([*tipwire.read_posts(tipwire.DEMO)], settings={"QUIET_WINDOWS": 20})
day = tipwire.Replay([replace(post, links=("https://example.org/",)) for post, event in synthetic.day(2, 12) if event])
print(before > 0, any(run), bool(list(run) and list(day)), kernels() - before)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["True", "True", "True", "0"]
