"""Bounded buckets: the index behind both the LSH tables and the search for stories by term.

A bucket is a row of item numbers, the latest first. When it is full, the least recently put item falls out.
Each is stored plus one, so that an empty bucket is zeros.
"""

import numpy as np
from numpy.typing import NDArray

from tipwire.cluster.storage import ITEMS
from tipwire.core.compiled import Record, routine

EMPTY = 0

Buckets = NDArray[np.int16]

# A poll of some buckets. `items` holds those that have votes, and once they are counted, the leaders.
POLL = np.dtype([("count", "i8"), ("items", "i4", ITEMS), ("votes", "f4", ITEMS)])


@routine
def put(buckets: Buckets, row: int, item: int) -> None:
    moving = item + 1
    for place in range(buckets.shape[1]):
        held = buckets[row, place]
        buckets[row, place] = moving
        if held == item + 1 or held == EMPTY:
            break
        moving = held


@routine
def drop(buckets: Buckets, row: int, item: int) -> None:
    kept = 0
    for place in range(buckets.shape[1]):
        held = buckets[row, place]
        buckets[row, place] = EMPTY
        buckets[row, kept] = held * (held != item + 1)
        kept += held != item + 1


@routine
def vote(poll: Record, buckets: Buckets, row: int, weight: float) -> None:
    """For each item in a bucket."""
    items, votes, count = poll.items, poll.votes, poll.count
    for place in range(buckets.shape[1]):
        if buckets[row, place] == EMPTY:
            break
        item = items[count] = buckets[row, place] - 1
        count += votes[item] == 0
        votes[item] += weight
    poll.count = count


@routine
def elect(poll: Record, seats: int) -> int:
    """Ends a poll, and returns the number of its leaders. Ties keep their order."""
    items, votes, leaders = poll.items, poll.votes, 0
    for index in range(poll.count):
        item, place = items[index], leaders
        while place and votes[items[place - 1]] < votes[item]:
            items[place] = items[place - 1]
            place -= 1
        items[place] = item
        if leaders < seats:
            leaders += 1
        else:
            votes[items[seats]] = 0
    for place in range(leaders):
        votes[items[place]] = 0
    poll.count = 0
    return leaders
