"""Bounded buckets: the index behind both the LSH tables and the search for stories by term.

A bucket is a row of item numbers, the latest first. When it is full, the least recently put item falls out.
Each is stored plus one, so that an empty bucket is zeros.
"""

import numpy as np
from numpy.typing import NDArray

from tipwire.cluster.storage import ITEMS, blank
from tipwire.core.compiled import Floats, Ints, kernel

EMPTY = 0

Buckets = NDArray[np.int16]


def empty_buckets(count: int, size: int) -> Buckets:
    return blank((count, size), np.int16)


@kernel
def put(buckets: Buckets, key: int, item: int) -> None:
    row, moving = key % len(buckets), item + 1
    for place in range(buckets.shape[1]):
        buckets[row, place], moving = moving, buckets[row, place]
        if moving in (item + 1, EMPTY):
            break


@kernel
def drop(buckets: Buckets, key: int, item: int) -> None:
    row, kept = key % len(buckets), 0
    for place in range(buckets.shape[1]):
        held, buckets[row, place] = buckets[row, place], EMPTY
        if held != item + 1:
            buckets[row, kept] = held
            kept += 1


@kernel
def most_voted(buckets: Buckets, keys: Ints, weights: Floats, limit: int) -> Ints:
    """Each key gives the square of its weight to the items in its bucket. Returns the leaders."""
    items, votes = _ballots(buckets, keys, weights)
    tally = np.empty(ITEMS, np.float32)
    for item in items:
        tally[item] = 0
    distinct = 0
    for ballot in range(len(items)):
        item = items[distinct] = items[ballot]
        distinct += tally[item] == 0
        tally[item] += votes[ballot]
    return _leaders(items[:distinct], tally, limit)


@kernel
def _ballots(buckets: Buckets, keys: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """No branch depends on what a bucket holds, so the waits for memory overlap."""
    most, count = len(keys) * buckets.shape[1], 0
    items, votes = np.empty(most, np.int32), np.empty(most, np.float32)
    for index in range(len(keys)):
        row = keys[index] % len(buckets)
        for place in range(buckets.shape[1]):
            items[count], votes[count] = buckets[row, place] - 1, weights[index] * weights[index]
            count += buckets[row, place] != EMPTY
    return items[:count], votes[:count]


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
