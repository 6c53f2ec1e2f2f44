"""A post's nearest neighbour among the latest posts, by random-hyperplane LSH.

The method is that of Petrović, Osborne and Lavrenko, "Streaming first story detection with application to Twitter"
(2010): compare the posts that share most buckets, and scan the most recent ones if none of those is close.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec import Struct, field

from tipwire.cluster.buckets import Buckets, empty_buckets, most_voted, put
from tipwire.cluster.vectors import dot
from tipwire.compiled import Floats, Ints, Records, kernel
from tipwire.messages import MAX_TERMS
from tipwire.settings import Settings

CAPACITY = 1 << 14  # posts
PLANE_DIMENSIONS = 2048  # terms share the hyperplanes' coordinates, which only adds a few candidates
NOBODY = -1

_POST = np.dtype([("length", "i4"), ("terms", "i4", MAX_TERMS), ("weights", "f4", MAX_TERMS)])


class _Index(NamedTuple):
    posts: Records  # a ring
    tables: Buckets
    planes: Floats
    bits: int
    recent: int
    least_cosine: float


class Ring(Struct):
    """Which post is in which row."""

    ids: list[str] = field(default_factory=lambda: [""] * CAPACITY)
    rows: dict[str, int] = {}
    next_row: int = 0


class Neighbours:
    def __init__(self, settings: Settings) -> None:
        bits, tables = settings.lsh_bits, settings.lsh_tables
        self._index = _Index(
            np.zeros(CAPACITY, _POST),
            empty_buckets(tables << bits, settings.lsh_bucket_size, CAPACITY),
            _hyperplanes(tables * bits),
            bits,
            settings.recent_posts,
            float(settings.min_cossim_for_existing),
        )
        self.arrays = {
            "posts": self._index.posts,
            f"lsh_{tables}x{bits}x{settings.lsh_bucket_size}": self._index.tables.rows,
        }
        self._lengths = self._index.posts["length"].data
        self.ring = Ring()

    def add(self, post_id: str, terms: Ints, weights: Floats) -> str | None:
        """Index a post. Returns the id of its nearest earlier post, if that is similar enough."""
        ring, row = self.ring, self.ring.next_row
        nearest = _find_and_add(self._index, row, terms, weights)
        ring.rows.pop(ring.ids[row], None)
        ring.ids[row], ring.rows[post_id], ring.next_row = post_id, row, (row + 1) % CAPACITY
        return None if nearest == NOBODY else ring.ids[nearest]

    def reindex(self) -> None:
        """Fill empty tables from the ring, oldest post first."""
        for row in self.ring.rows.values():
            post = self._index.posts[row]
            terms, weights = post["terms"][: post["length"]].copy(), post["weights"][: post["length"]].copy()
            _find_and_add(self._index, row, terms, weights)

    def forget(self, post_id: str) -> None:
        if (row := self.ring.rows.pop(post_id, None)) is not None:
            self.ring.ids[row], self._lengths[row] = "", 0


@cache
def _hyperplanes(count: int) -> Floats:
    return np.random.RandomState(0).standard_normal((PLANE_DIMENSIONS, count)).astype(np.float32)


@kernel
def _find_and_add(index: _Index, row: int, terms: Ints, weights: Floats) -> int:
    post = index.posts[row]
    post["length"] = 0
    keys = _bucket_keys(index, terms, weights)
    colliding = most_voted(index.tables, keys, np.ones(len(keys), np.float32), 3 * len(keys))
    nearest = _nearest(index, colliding, terms, weights)
    if nearest == NOBODY:
        recent = (row - np.arange(1, index.recent + 1)) % CAPACITY
        nearest = _nearest(index, recent.astype(np.int32), terms, weights)
    post["length"] = len(terms)
    for place in range(len(terms)):
        post["terms"][place], post["weights"][place] = terms[place], weights[place]
    for key in keys:
        put(index.tables, key, row)
    return nearest


@kernel
def _bucket_keys(index: _Index, terms: Ints, weights: Floats) -> Ints:
    """One key a table: the table's number, then a bit for each of its hyperplanes, telling the post's side."""
    sides = np.zeros(index.planes.shape[1], np.float32)
    for place in range(len(terms)):
        coordinates = index.planes[terms[place] % PLANE_DIMENSIONS]
        for plane in range(len(sides)):
            sides[plane] += weights[place] * coordinates[plane]
    keys = np.empty(len(sides) // index.bits, np.int32)
    for table in range(len(keys)):
        key = table
        for plane in range(table * index.bits, (table + 1) * index.bits):
            key = 2 * key + (sides[plane] > 0)
        keys[table] = key
    return keys


@kernel
def _nearest(index: _Index, rows: Ints, terms: Ints, weights: Floats) -> int:
    nearest, best = NOBODY, max(index.least_cosine - 1e-6, 0.0)  # rounding must not part equal posts
    for row in rows:
        post = index.posts[row]
        cosine = dot(terms, weights, post["terms"][: post["length"]], post["weights"][:])
        if cosine > best:
            nearest, best = row, cosine
    return nearest
