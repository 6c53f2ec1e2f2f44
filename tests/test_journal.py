"""A checkpoint is stored in steps, with batches and crashes between them."""

import sqlite3
from contextlib import closing
from itertools import count, islice

import pytest

import tipwire
from tests.streams import FERRY, RATES, posts
from tipwire import Settings
from tipwire.cluster import Cluster
from tipwire.cluster.snapshot import unpack
from tipwire.core.messages import Message, Tick
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.journal import Journal


@pytest.fixture(autouse=True)
def _small_steps(monkeypatch):
    monkeypatch.setattr("tipwire.runtime.journal.STEP_BYTES", 2000)


def snapshot_of(texts):
    cluster = Cluster(Settings())
    cluster.process(Filter(Settings()).process(Feed("f", "en", 60).extend(posts(texts))))
    return cluster.snapshot()


def append(journal, seq):
    journal.append([Message("f/en", seq, 0.0, Tick())] * 20, Bookmark(source="s", feed="f"))


def state(journal):
    return journal.checkpoint()[1], [batch[0].seq for batch in journal.batches()]


def test_a_crash_after_any_step_leaves_one_whole_checkpoint_and_the_batches_since():
    old, new, outcomes = snapshot_of(FERRY), snapshot_of(RATES), []
    for steps in count(1):
        with closing(SqliteStore(None)) as store:
            journal, other, later = Journal(store, "f"), Journal(store, "other"), []
            journal.start_from(Settings(), old)
            other.start_from(Settings(), old)
            for seq in 1, 2, 3:
                append(journal, seq)
            append(other, 9)
            for _ in islice(journal.starting_from(Settings(), [new]), steps):
                later.append(10 + len(later))
                append(journal, later[-1])
            found = state(journal)
            assert found in [(old, [1, 2, 3, *later]), (new, later)]
            journal.erase_leftovers()
            assert (state(journal), state(other)) == (found, (old, [9]))
            with store.transaction() as connection:
                stored = connection.execute("SELECT sum(length(part)) FROM parts WHERE feed = 'f'").fetchone()[0]
                batches = connection.execute("SELECT count(*) FROM journal WHERE feed = 'f'").fetchone()[0]
            assert (stored, batches) == (len(found[0]) - 2000, len(found[1]))
            outcomes.append(found[0] == new)
        if len(later) < steps:
            break
    assert outcomes == sorted(outcomes)
    assert min(outcomes.count(False), outcomes.count(True)) > 2


class Ferry:
    name = "ferry"

    def read(self, cursor, sink, stop):
        sink.put(posts(FERRY), "end")


def test_a_stop_in_the_middle_of_a_checkpoint_completes_one(tmp_path, monkeypatch):
    monkeypatch.setattr("tipwire.runtime.watch.CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr("tipwire.runtime.watch.CHECKPOINT_SLICE", 0)
    with tipwire.Watch(Ferry(), db=tmp_path / "w.db", port=None) as run:
        assert next(iter(run)).type == "opened"
        list(run)
    with closing(SqliteStore(tmp_path / "w.db")) as store:
        ((_, lane),) = unpack(Journal(store, "ferry").checkpoint()[1])
    assert sum(story.size for story in lane.stories) == len(FERRY)
    with closing(sqlite3.connect(tmp_path / "w.db")) as connection:
        assert not connection.execute("SELECT 1 FROM journal").fetchall()
