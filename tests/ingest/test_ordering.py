"""One order and no repeats, whatever the order of the input."""

import random
from datetime import UTC, datetime

import pytest

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Deletion, Post
from tipwire.ingest import ordering
from tipwire.ingest.stats import ReadStats


def at(second):
    return datetime(2023, 5, 4, 12, 0, second, tzinfo=UTC)


KEPT = [
    Post("9", at(1), "ana", "Fog"),
    Post("9", at(1), "ana", "Thick fog", edit_of="9"),
    Deletion("9", at(1)),
    Post("10", at(1), "bo", "Rain", lang="en"),
    Post("2", at(2), "cy", "Sun"),
    Post("9", at(3), "ana", "Very thick fog", edit_of="9"),
    Post("11", at(4), "bo", "Heavy rain", edit_of="10"),
    Deletion("2"),
]
REPEATS = [
    *KEPT,
    Post("10", at(0), None, "Rain"),
    Post("2", at(5), "cy", "Sun"),
    Post("2", at(2), "cy", "Wet"),
    Deletion("9"),
    Deletion("9", at(6)),
]


@pytest.mark.parametrize("seed", range(10))
def test_order_and_choice_among_repeats(seed):
    records, stats = KEPT + REPEATS, ReadStats()
    random.Random(seed).shuffle(records)
    assert list(ordering.in_order(records, stats)) == KEPT
    assert (stats.posts, stats.deletions, stats.repeats) == (6, 2, len(REPEATS))


@pytest.mark.parametrize("run_size", [1, 150_000, ordering.RUN_SIZE])
def test_overlapping_shuffled_files_equal_one_sorted_file(load, rows, monkeypatch, run_size):
    expected = load(rows)
    monkeypatch.setattr(ordering, "RUN_SIZE", run_size)
    assert load(rows[:100:-1], random.Random(1).sample(rows[:200], 200), rows[::3]) == expected
    assert [post.id for post in expected] == [row["id"] for row in rows]


def test_a_full_disk_is_a_clear_error(load, rows, monkeypatch):
    def full():
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(ordering, "RUN_SIZE", 1)
    monkeypatch.setattr(ordering, "TemporaryFile", full)
    with pytest.raises(TipwireError, match=r"TMPDIR.*No space left"):
        load(rows)
