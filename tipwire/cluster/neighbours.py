"""A post's nearest neighbour among the latest posts, by random-hyperplane LSH or by a link that they share.

The method is that of Petrović, Osborne and Lavrenko, "Streaming first story detection with application to Twitter"
(2010): compare the posts that share most buckets, and scan the most recent ones if none of those is close.
"""

import re
from functools import cache
from zlib import crc32

import numpy as np

from tipwire.cluster.buckets import Buckets, elect, put, vote
from tipwire.cluster.layout import NONE
from tipwire.cluster.storage import ITEMS, blank
from tipwire.cluster.vectors import overlap
from tipwire.core.compiled import Floats, Record, Records, bound, prefetch, routine
from tipwire.core.messages import MAX_TERMS
from tipwire.core.settings import Settings

CAPACITY = ITEMS  # posts
PLANE_DIMENSIONS = 2048  # terms share the hyperplanes' coordinates, which only adds a few candidates
LINK_BUCKETS = 1 << 16
NO_LINK = 0

_BARE_LINK = re.compile(r"(?:https?://(?:www\.)?)?((?:[^?&#]++|[?&](?!utm_|fbclid=))*+)")
_POST = np.dtype([("length", "i4"), ("terms", "i4", MAX_TERMS), ("weights", "f4", MAX_TERMS)])
_RING = np.dtype([
    ("bits", "i8"), ("recent", "i8"), ("least_cosine", "f8"),  # the settings
    ("added", "i8"),  # posts so far; each takes the next row, round and round
    ("sides", "f4", 64 * 16), ("keys", "i8", 64),  # to work in, for the largest tables
    ("by_link", "i4", LINK_BUCKETS),  # the row of the latest post with each
    ("stories", "i2", CAPACITY), ("generations", "u4", CAPACITY),  # each row's slot, or NONE, and its generation
    ("ids", "u4", CAPACITY), ("links", "u4", CAPACITY),  # digests
    ("posts", _POST, CAPACITY),
])  # fmt: skip


class Neighbours:
    def __init__(self, stories: Records, settings: Settings) -> None:
        bits, tables = settings.lsh_bits, settings.lsh_tables
        self._ring = ring = blank((1,), _RING)
        ring["bits"], ring["recent"] = bits, settings.recent_posts
        ring["least_cosine"] = settings.min_cossim_for_existing
        self._tables: Buckets = blank((tables << bits, settings.lsh_bucket_size), np.int16)
        self.tables_name = f"lsh_{tables}x{bits}x{settings.lsh_bucket_size}"
        self.memory = ring, self._tables, _hyperplanes(tables * bits)
        self.move = bound(_move, ring, stories)  # the posts of one slot to another

    def arrays(self, *, whole: bool = False) -> dict[str, Records]:
        """As far as they have been used."""
        ring = self._ring
        rows = CAPACITY if whole else ring["added"][0]
        by_row = {name: ring[name][0][:rows] for name in ("stories", "generations", "ids", "links", "posts")}
        arrays = by_row | {"added": ring["added"], "by_link": ring["by_link"][0]}
        return {f"ring_{name}": array for name, array in arrays.items()} | {self.tables_name: self._tables}

    def reindex(self) -> None:
        """Fill empty tables from the ring, oldest post first."""
        bound(_reindex, *self.memory)()

    def forget(self, post_id: str, slot: int) -> None:
        stories = self._ring["stories"][0]
        rows = np.flatnonzero(self._ring["ids"][0] == digest(post_id))
        stories[rows[stories[rows] == slot]] = NONE


def digest(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def link_digest(link: str) -> int:
    return digest(_BARE_LINK.match(link)[1])  # type: ignore[index]


@cache
def _hyperplanes(count: int) -> Floats:
    return np.random.RandomState(0).standard_normal((PLANE_DIMENSIONS, count)).astype(np.float32)


@routine
def find_original(search: Record, ring: Record, tables: Buckets, planes: Floats, stories: Record, post: Record) -> int:
    """The story of the nearest earlier post, if that is similar enough. The post has been marked, and is next."""
    row, poll = ring.added % CAPACITY, search.poll
    ring.stories[row] = NONE
    keys = _find_keys(ring, planes, post)
    for table in range(keys):
        vote(poll, tables, ring.keys[table], 1.0)
        put(tables, ring.keys[table], row)
    story = _nearest(search, ring, stories, post, elect(poll, 3 * keys), ring.least_cosine)
    if story == NONE:
        for age in range(ring.recent):
            poll.items[age] = (row - 1 - age) % CAPACITY
        story = _nearest(search, ring, stories, post, ring.recent, ring.least_cosine)
    return story


@routine
def find_sharer(search: Record, ring: Record, stories: Record, post: Record, link: int) -> int:
    """The story of the last post with this link, if the two are at all alike."""
    latest = search.poll.items[0] = ring.by_link[link % LINK_BUCKETS]
    ring.by_link[link % LINK_BUCKETS] = ring.added % CAPACITY
    count = 1 if ring.links[latest] == link else 0
    return _nearest(search, ring, stories, post, count, search.parameters.story_link)


@routine
def remember(ring: Record, stories: Record, post: Record, post_id: int, link: int, story: int) -> None:
    row = ring.added % CAPACITY
    ring.ids[row], ring.links[row], ring.stories[row] = post_id, link, story
    ring.generations[row] = stories.generations[story]
    kept = ring.posts[row]
    kept.length = post.length
    for place in range(post.length):
        kept.terms[place], kept.weights[place] = post.terms[place], post.weights[place]
    ring.added += 1


@routine
def _find_keys(ring: Record, planes: Floats, post: Record) -> int:
    """One key a table: the table's number, then a bit for each of its hyperplanes, telling the post's side."""
    sides, count, bits = ring.sides, planes.shape[1], ring.bits
    for plane in range(count):
        sides[plane] = 0
    for place in range(post.length):
        dimension, weight = post.terms[place] % PLANE_DIMENSIONS, post.weights[place]
        for plane in range(count):
            sides[plane] += weight * planes[dimension, plane]
    tables: int = count // bits
    for table in range(tables):
        key = table
        for plane in range(table * bits, (table + 1) * bits):
            key = 2 * key + (sides[plane] > 0)
        ring.keys[table] = key
    return tables


@routine
def _nearest(search: Record, ring: Record, stories: Record, post: Record, count: int, least_cosine: float) -> int:
    """The story of the nearest of the rows that lead the poll."""
    rows = search.poll.items
    for index in range(count):
        prefetch(ring.posts, rows[index])
        prefetch(ring.posts[rows[index]].terms, 12)
        prefetch(ring.posts[rows[index]].weights, 0)
    story, best = NONE, max(least_cosine - 1e-6, 0.0)  # rounding must not part equal posts
    for index in range(count):
        row = rows[index]
        cosine, _ = overlap(search, post, ring.posts[row])
        slot = ring.stories[row]
        if cosine > best and slot != NONE and ring.generations[row] == stories.generations[slot]:
            story, best = slot, cosine
    return story


def _move(rings: Records, indexes: Records, slot: int, to: int) -> None:
    slots, generations, current = rings[0].stories, rings[0].generations, indexes[0].generations
    old, new = current[slot], current[to]
    for row in range(CAPACITY):
        moves = (slots[row] == slot) & (generations[row] == old)
        slots[row] = to if moves else slots[row]
        generations[row] = new if moves else generations[row]


def _reindex(rings: Records, tables: Buckets, planes: Floats) -> None:
    ring = rings[0]
    for number in range(max(ring.added - CAPACITY, 0), ring.added):
        row = number % CAPACITY
        if ring.stories[row] != NONE:
            for table in range(_find_keys(ring, planes, ring.posts[row])):
                put(tables, ring.keys[table], row)
