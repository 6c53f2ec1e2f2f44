"""A post's nearest neighbour among the latest posts, by random-hyperplane LSH or by a link that they share.

The method is that of Petrović, Osborne and Lavrenko, "Streaming first story detection with application to Twitter"
(2010): compare the posts that share most buckets, and scan the most recent ones if none of those is close.
"""

import re
from functools import cache, partial
from zlib import crc32

import numpy as np
from msgspec import Struct

from tipwire.cluster.buckets import Buckets, empty_buckets, most_voted, put
from tipwire.cluster.storage import ITEMS, blank, blank_rows
from tipwire.cluster.vectors import Positions, overlap, positions_of
from tipwire.core.compiled import Floats, Ints, Records, kernel
from tipwire.core.messages import MAX_TERMS
from tipwire.core.settings import Settings

CAPACITY = ITEMS  # posts
PLANE_DIMENSIONS = 2048  # terms share the hyperplanes' coordinates, which only adds a few candidates
LINK_BUCKETS = 1 << 16
NOBODY = -1

_DECORATION = re.compile(r"^https?://(?:www\.)?|[?&](?:utm_|fbclid=).*|#.*")
_POST = np.dtype([("length", "i4"), ("terms", "i4", MAX_TERMS), ("weights", "f4", MAX_TERMS)])


class Ring(Struct):
    """Which post is in which row."""

    ids: list[str] = []  # of the rows that have been used
    rows: dict[str, int] = {}
    next_row: int = 0


class Neighbours:
    def __init__(self, settings: Settings) -> None:
        bits, tables = settings.lsh_bits, settings.lsh_tables
        self._posts = blank_rows(_POST)  # a ring
        self._tables = empty_buckets(tables << bits, settings.lsh_bucket_size)
        search = _hyperplanes(tables * bits), bits, settings.recent_posts, float(settings.min_cossim_for_existing)
        self._find_and_add = partial(_find_and_add, self._posts, self._tables, *search)
        self._lengths = self._posts["length"].data
        self._links = np.zeros(CAPACITY, np.uint32)  # by row
        self._by_link = blank((LINK_BUCKETS,), np.int32)  # the row of the latest post with each
        self._row_links = self._links.data
        self._link_cosine = settings.detector.story_link
        self.tables_name = f"lsh_{tables}x{bits}x{settings.lsh_bucket_size}"
        self.ring = Ring()

    def arrays(self) -> dict[str, Records]:
        """As far as they have been used."""
        rows = len(self.ring.ids)
        return {
            "posts": self._posts[:rows],
            self.tables_name: self._tables,
            "links": self._links[:rows],
            "by_link": self._by_link,
        }

    def add(self, post_id: str, terms: Ints, weights: Floats) -> str | None:
        """Index a post. Returns the id of its nearest earlier post, if that is similar enough."""
        ring, row = self.ring, self.ring.next_row
        nearest = self._find_and_add(row, terms, weights)
        self._row_links[row] = 0
        if row == len(ring.ids):
            ring.ids.append("")
        ring.rows.pop(ring.ids[row], None)
        ring.ids[row], ring.rows[post_id], ring.next_row = post_id, row, (row + 1) % CAPACITY
        return None if nearest == NOBODY else ring.ids[nearest]

    def add_link(self, link: str, terms: Ints, weights: Floats) -> str | None:
        """Index the link of the post just added. Returns the id of the last post with it, if at all alike."""
        digest, row = crc32(_bare(link).encode(errors="replace")), (self.ring.next_row - 1) % CAPACITY
        sharer = _share_link(self._posts, self._links, self._by_link, self._link_cosine, row, digest, terms, weights)
        return None if sharer == NOBODY else self.ring.ids[sharer]

    def reindex(self) -> None:
        """Fill empty tables from the ring, oldest post first."""
        for row in self.ring.rows.values():
            post = self._posts[row]
            terms, weights = post["terms"][: post["length"]].copy(), post["weights"][: post["length"]].copy()
            self._find_and_add(row, terms, weights)

    def forget(self, post_id: str) -> None:
        if (row := self.ring.rows.pop(post_id, None)) is not None:
            self.ring.ids[row], self._lengths[row] = "", 0


def _bare(link: str) -> str:
    return _DECORATION.sub("", link)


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
    keys, positions = _bucket_keys(planes, bits, terms, weights), positions_of(terms)
    colliding = most_voted(tables, keys, np.ones(len(keys), np.float32), 3 * len(keys))
    nearest = _nearest(posts, colliding, least_cosine, positions, terms, weights)
    if nearest == NOBODY:
        nearest = _nearest(posts, _rows_before(row, recent), least_cosine, positions, terms, weights)
    post["length"] = len(terms)
    for place in range(len(terms)):
        post["terms"][place], post["weights"][place] = terms[place], weights[place]
    for key in keys:
        put(tables, key, row)
    return nearest


@kernel
def _share_link(
    posts: Records,
    links: Records,
    by_link: Ints,
    least_cosine: float,
    row: int,
    link: int,
    terms: Ints,
    weights: Floats,
) -> int:
    bucket = link % LINK_BUCKETS
    latest, nearest = by_link[bucket : bucket + 1], NOBODY
    if links[latest[0]] == link:
        nearest = _nearest(posts, latest, least_cosine, positions_of(terms), terms, weights)
    links[row], by_link[bucket] = link, row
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
def _nearest(
    posts: Records, rows: Ints, least_cosine: float, positions: Positions, terms: Ints, weights: Floats
) -> int:
    nearest, best = NOBODY, max(least_cosine - 1e-6, 0.0)  # rounding must not part equal posts
    for row in rows:
        cosine, _ = overlap(positions, terms, weights, posts[row], posts[row], 0.0)
        if cosine > best:
            nearest, best = row, cosine
    return nearest
