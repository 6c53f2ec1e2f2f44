"""A post's nearest neighbour among the latest posts, by random-hyperplane LSH.

The method is that of Petrović, Osborne and Lavrenko, "Streaming first story detection with application to Twitter"
(2010): compare the posts that share most buckets, and scan the most recent ones if none of those is close.
"""

from functools import cache, partial

import numpy as np
from msgspec import Struct, field

from tipwire.cluster.buckets import ITEMS, Buckets, empty_buckets, most_voted, put
from tipwire.cluster.vectors import Places, overlap, places_of
from tipwire.core.compiled import Floats, Ints, Records, kernel
from tipwire.core.messages import MAX_TERMS
from tipwire.core.settings import Settings

CAPACITY = ITEMS  # posts
PLANE_DIMENSIONS = 2048  # terms share the hyperplanes' coordinates, which only adds a few candidates
NOBODY = -1

_POST = np.dtype([("length", "i4"), ("terms", "i4", MAX_TERMS), ("weights", "f4", MAX_TERMS)])


class Ring(Struct):
    """Which post is in which row."""

    ids: list[str] = field(default_factory=lambda: [""] * CAPACITY)
    rows: dict[str, int] = {}
    next_row: int = 0


class Neighbours:
    def __init__(self, settings: Settings) -> None:
        bits, tables = settings.lsh_bits, settings.lsh_tables
        self._posts = np.zeros(CAPACITY, _POST)  # a ring
        self._tables = empty_buckets(tables << bits, settings.lsh_bucket_size)
        search = _hyperplanes(tables * bits), bits, settings.recent_posts, float(settings.min_cossim_for_existing)
        self._find_and_add = partial(_find_and_add, self._posts, self._tables, *search)
        self._lengths = self._posts["length"].data
        self.arrays = {"posts": self._posts, f"lsh_{tables}x{bits}x{settings.lsh_bucket_size}": self._tables}
        self.ring = Ring()

    def add(self, post_id: str, terms: Ints, weights: Floats) -> str | None:
        """Index a post. Returns the id of its nearest earlier post, if that is similar enough."""
        ring, row = self.ring, self.ring.next_row
        nearest = self._find_and_add(row, terms, weights)
        ring.rows.pop(ring.ids[row], None)
        ring.ids[row], ring.rows[post_id], ring.next_row = post_id, row, (row + 1) % CAPACITY
        return None if nearest == NOBODY else ring.ids[nearest]

    def reindex(self) -> None:
        """Fill empty tables from the ring, oldest post first."""
        for row in self.ring.rows.values():
            post = self._posts[row]
            terms, weights = post["terms"][: post["length"]].copy(), post["weights"][: post["length"]].copy()
            self._find_and_add(row, terms, weights)

    def forget(self, post_id: str) -> None:
        if (row := self.ring.rows.pop(post_id, None)) is not None:
            self.ring.ids[row], self._lengths[row] = "", 0


@cache
def _hyperplanes(count: int) -> Floats:
    return np.random.RandomState(0).standard_normal((PLANE_DIMENSIONS, count)).astype(np.float32)


@kernel
def _find_and_add(
    posts: Records, tables: Buckets, planes: Floats, bits: int, recent: int, least_cosine: float,
    row: int, terms: Ints, weights: Floats,
) -> int:  # fmt: skip
    post = posts[row]
    post["length"] = 0
    keys, places = _bucket_keys(planes, bits, terms, weights), places_of(terms)
    colliding = most_voted(tables, keys, np.ones(len(keys), np.float32), 3 * len(keys))
    nearest = _nearest(posts, colliding, least_cosine, places, terms, weights)
    if nearest == NOBODY:
        nearest = _nearest(posts, _rows_before(row, recent), least_cosine, places, terms, weights)
    post["length"] = len(terms)
    for place in range(len(terms)):
        post["terms"][place], post["weights"][place] = terms[place], weights[place]
    for key in keys:
        put(tables, key, row)
    return nearest


@kernel
def _rows_before(row: int, count: int) -> Ints:
    rows = np.empty(count, np.int32)
    for age in range(count):
        rows[age] = (row - 1 - age) % CAPACITY
    return rows


@kernel
def _bucket_keys(planes: Floats, bits: int, terms: Ints, weights: Floats) -> Ints:
    """One key a table: the table's number, then a bit for each of its hyperplanes, telling the post's side."""
    sides = np.zeros(planes.shape[1], np.float32)
    for place in range(len(terms)):
        coordinates = planes[terms[place] % PLANE_DIMENSIONS]
        for plane in range(len(sides)):
            sides[plane] += weights[place] * coordinates[plane]
    keys = np.empty(len(sides) // bits, np.int32)
    for table in range(len(keys)):
        key = table
        for plane in range(table * bits, (table + 1) * bits):
            key = 2 * key + (sides[plane] > 0)
        keys[table] = key
    return keys


@kernel
def _nearest(posts: Records, rows: Ints, least_cosine: float, places: Places, terms: Ints, weights: Floats) -> int:
    nearest, best = NOBODY, max(least_cosine - 1e-6, 0.0)  # rounding must not part equal posts
    for row in rows:
        cosine, _ = overlap(places, terms, weights, posts[row])
        if cosine > best:
            nearest, best = row, cosine
    return nearest
