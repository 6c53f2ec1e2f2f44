"""Bounded buckets: the index behind both the LSH tables and the search for stories by term.

A bucket is a row of item numbers, the latest first. When it is full, the least recently put item falls out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.compiled import Floats, Ints, kernel

EMPTY = -1


class Buckets(NamedTuple):
    rows: NDArray[np.int16]
    tally: Floats  # scratch space for votes, all zero between calls


def empty_buckets(count: int, size: int, items: int) -> Buckets:
    return Buckets(np.full((count, size), EMPTY, np.int16), np.zeros(items, np.float32))


@kernel
def put(buckets: Buckets, key: int, item: int) -> None:
    row, moving = key % len(buckets.rows), item
    for place in range(buckets.rows.shape[1]):
        buckets.rows[row, place], moving = moving, buckets.rows[row, place]
        if moving in (item, EMPTY):
            break


@kernel
def drop(buckets: Buckets, key: int, item: int) -> None:
    row, kept = key % len(buckets.rows), 0
    for place in range(buckets.rows.shape[1]):
        held, buckets.rows[row, place] = buckets.rows[row, place], EMPTY
        if held != item:
            buckets.rows[row, kept] = held
            kept += 1


@kernel
def most_voted(buckets: Buckets, keys: Ints, votes: Floats, limit: int) -> Ints:
    """Each key gives its vote to the items in its bucket. Returns the leaders."""
    rows, tally = buckets
    items, count = np.empty(len(keys) * rows.shape[1], np.int32), 0
    for index in range(len(keys)):
        row = keys[index] % len(rows)
        for place in range(rows.shape[1]):
            item = rows[row, place]
            if item == EMPTY:
                break
            items[count] = item
            count += tally[item] == 0
            tally[item] += votes[index]
    leaders = _leaders(items[:count], tally, limit)
    for item in items[:count]:
        tally[item] = 0
    return leaders


@kernel
def _leaders(items: Ints, tally: Floats, limit: int) -> Ints:
    """The `limit` items with the highest tallies, by insertion. Ties keep their order."""
    leaders, count = np.empty(limit + 1, np.int32), 0
    for item in items:
        place = count
        while place and tally[leaders[place - 1]] < tally[item]:
            leaders[place] = leaders[place - 1]
            place -= 1
        leaders[place] = item
        count = min(count + 1, limit)
    return leaders[:count]
