"""The SQLite tables that hold a store's posts and answer searches."""

from collections.abc import Iterable, Iterator
from threading import Lock
from typing import NamedTuple, get_args

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from tipwire.core.display import topic_of
from tipwire.core.events import ENDINGS
from tipwire.core.messages import lane_language
from tipwire.core.story_posts import StoryPost, Tag
from tipwire.desk.linking import links_of
from tipwire.desk.queries import PostPage, PostQuery
from tipwire.desk.store import PostId, StoredPost, StoreError, Story, active_at
from tipwire.desk.store.database import ANY_OF, Database, listed
from tipwire.desk.store.keys import as_number, hashed, post_key
from tipwire.desk.store.terms import copy_key, has_same_terms, post_terms, searching, story_terms

MOST_READ = 200_000  # matching posts, in one search
SEARCHES_KEPT = 16  # as a page searches several times, and again at each refresh
MERGED_PAGES = 200  # of the full-text index, in one write

# A post's entry in the full-text index is numbered by the post and then its story, so a search needs no join.
_STORY_BITS = 26
_STORY_MASK = (1 << _STORY_BITS) - 1
_STORIES, _POSTS = 1, 2  # the rows of the table that counts drops
_TAG_BITS = {tag: 1 << place for place, tag in enumerate(get_args(Tag))}
_ORDERS = {"time": "first, number", "newest": "first DESC, number DESC", "priority": "priority DESC, first, number"}
_FULL_TEXT = "USING fts5(terms, content='', detail=none, columnsize=0, tokenize=ascii)"

CATALOG_SCHEMA = (
    "CREATE TABLE cards (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, change INTEGER, ended REAL, card BLOB)",
    "CREATE INDEX cards_by_change ON cards (change)",
    f"CREATE VIRTUAL TABLE story_terms {_FULL_TEXT}",
    """CREATE TABLE posts (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL, story INTEGER NOT NULL, copy INTEGER NOT NULL,
        created_at REAL NOT NULL, priority REAL NOT NULL, tags INTEGER NOT NULL, stored_at REAL NOT NULL
    )""",
    "CREATE INDEX posts_by_key ON posts (key)",
    "CREATE INDEX posts_by_story ON posts (story, copy, created_at, priority, tags)",
    "CREATE INDEX posts_by_age ON posts (stored_at)",
    # When SQLite moves a row between pages it may leave a copy behind. These rows stay where they are written: a
    # deleted post's is overwritten in place, and only the oldest are ever dropped.
    "CREATE TABLE post_bodies (number INTEGER PRIMARY KEY, body BLOB NOT NULL)",
    f"CREATE VIRTUAL TABLE post_terms {_FULL_TEXT}",
    "CREATE TABLE languages (code TEXT PRIMARY KEY)",
    "CREATE TABLE drops (count INTEGER NOT NULL)",
    "INSERT INTO drops VALUES (0)",
)
_STORED = "SELECT body, number, stored_at FROM posts JOIN post_bodies USING (number)"

Numbers = NDArray[np.int64]


class Card(Struct, array_like=True, gc=False):
    """What a story is filtered and sorted by. Times are in seconds."""

    story_id: str
    topic_id: str
    links: list[str]  # to stories in other languages
    lane: str
    type: str
    category: str | None
    verdict: str
    severity: str
    country: str | None
    lat: float | None
    lon: float | None
    rank: float
    posts: int
    sources: float
    first_seen: float
    opened_at: float
    active_at: float
    at: float

    @staticmethod
    def of(story: Story) -> "Card":
        event, place = story.event, story.event.place
        return Card(
            story_id=event.story_id,
            topic_id=topic_of(event),
            links=list(links_of(event).values()),
            lane=event.lane,
            type=event.type,
            category=event.category,
            verdict=event.credibility.verdict,
            severity=event.severity,
            country=place.country if place else None,
            lat=place.lat if place else None,
            lon=place.lon if place else None,
            rank=float(event.rank),
            posts=event.posts,
            sources=float(event.sources),
            first_seen=event.first_seen.timestamp(),
            opened_at=story.opened_at.timestamp(),
            active_at=active_at(story).timestamp(),
            at=event.at.timestamp(),
        )


class Hits(NamedTuple):
    """The posts that a search found, newest first."""

    posts: Numbers
    stories: Numbers  # the story of each
    partial: bool


class _Search(NamedTuple):
    """What a search found up to this post, which holds until a post is dropped."""

    drops: int
    last_post: int
    entries: Numbers


_cards = msgspec.msgpack.Decoder(Card)
_posts = msgspec.json.Decoder(StoryPost)


class Catalog:
    """Stories and posts are known here by their numbers. Write within a transaction."""

    def __init__(self, database: Database) -> None:
        self._rows = database.rows
        self._run = database.run
        self._transaction = database.transaction
        self._searches: dict[str, _Search] = {}  # by expression, the latest last
        self._searching = Lock()

    def put_story(self, story: Story, before: Story | None) -> None:
        event = story.event
        number = self._numbered(event.story_id, event.lane)
        ended = event.at.timestamp() if event.type in ENDINGS else None
        row = (story.change, ended, msgspec.msgpack.encode(Card.of(story)), number)
        self._run("UPDATE cards SET change = ?, ended = ?, card = ? WHERE number = ?", [row])
        if before and has_same_terms(before.event, event):
            return
        old, new = story_terms(before.event) if before else None, story_terms(event)
        if old != new:
            self._unfile("story_terms", [] if old is None else [(number, old)])
            self._run("INSERT INTO story_terms (rowid, terms) VALUES (?, ?)", [(number, new)])

    def drop_story(self, story: Story) -> None:
        """Its posts must have gone."""
        self._unfile("story_terms", [(self._number(story.event.story_id), story_terms(story.event))])
        self._run("DELETE FROM cards WHERE id = ?", [(story.event.story_id,)])
        self._count_drop(_STORIES)

    def add_posts(self, posts: list[StoredPost]) -> None:
        """They get the next numbers."""
        lanes = {stored.post.story_id: stored.post.lane for stored in posts}
        stories = {story_id: self._numbered(story_id, lane) for story_id, lane in lanes.items()}
        rows, bodies, entries = [], [], []
        for number, stored in enumerate(posts, self.last_post() + 1):
            post, story = stored.post, stories[stored.post.story_id]
            key, copy = as_number(post_key(post.post_id)), as_number(hashed(copy_key(post.text)))
            tags = sum(_TAG_BITS[tag] for tag in set(post.tags))
            rows.append((number, key, story, copy, post.created_at.timestamp(), post.priority, tags, stored.stored_at))
            bodies.append((number, msgspec.json.encode(post)))
            entries.append((number << _STORY_BITS | story, post_terms(post)))
        self._run("INSERT INTO posts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
        self._run("INSERT INTO post_bodies VALUES (?, ?)", bodies)
        self._run("INSERT INTO post_terms (rowid, terms) VALUES (?, ?)", entries)

    def drop_posts(self, post_ids: Iterable[PostId]) -> None:
        if not (posts := self.stored_posts(post_ids)):
            return
        numbers = listed(stored.number for stored in posts)
        stories = dict(self._rows(f"SELECT number, story FROM posts WHERE number {ANY_OF}", numbers))
        entries = [(it.number << _STORY_BITS | stories[it.number], post_terms(it.post)) for it in posts]
        self._unfile("post_terms", sorted(entries))
        self._run(f"DELETE FROM posts WHERE number {ANY_OF}", [(numbers,)])
        self._run(f"UPDATE post_bodies SET body = zeroblob(length(body)) WHERE number {ANY_OF}", [(numbers,)])
        oldest = "coalesce((SELECT min(number) FROM posts), ?)"
        self._run(f"DELETE FROM post_bodies WHERE number < {oldest}", [(self.last_post() + 1,)])
        self._count_drop(_POSTS)

    def compact(self) -> Iterator[None]:
        """Rewrites the full-text index without what has been deleted, a little at each step."""
        for table in ("story_terms", "post_terms"):
            pages = -MERGED_PAGES  # a negative number begins a merge of everything
            while self._merged(table, pages):
                pages = MERGED_PAGES
                yield

    def last_post(self) -> int:
        return int(self._rows("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'posts'")[0][0])

    def stored_posts(self, post_ids: Iterable[PostId]) -> list[StoredPost]:
        wanted = set(post_ids)
        keys = listed(as_number(post_key(post_id)) for _, post_id in wanted)
        return [stored for stored in self._stored(f"WHERE key {ANY_OF}", keys) if stored.id in wanted]

    def posts_after(self, number: int, limit: int) -> list[StoredPost]:
        return self._stored("WHERE number > ? ORDER BY number LIMIT ?", number, limit)

    def posts_of(self, story_id: str) -> list[StoredPost]:
        return self._stored("WHERE story = ? ORDER BY number", self._number(story_id))

    def posts_before(self, stored_at: float, limit: int) -> list[StoredPost]:
        return self._stored("WHERE stored_at < ? ORDER BY stored_at LIMIT ?", stored_at, limit)

    def posts_with(self, keys: Iterable[bytes]) -> list[StoredPost]:
        """Those that a deletion or purge with one of these keys names."""
        found = f"SELECT post_terms.rowid >> {_STORY_BITS} FROM json_each(?) JOIN post_terms ON post_terms MATCH value"
        return self._stored(f"WHERE number IN ({found})", listed(map(bytes.hex, keys)))

    def numbered_posts(self, numbers: Iterable[int]) -> dict[int, StoryPost]:
        return {stored.number: stored.post for stored in self._stored(f"WHERE number {ANY_OF}", listed(numbers))}

    def page(self, story_id: str, query: PostQuery) -> PostPage:
        story = self._number(story_id)
        matching = self._matching(story, query)
        counted = f"SELECT *, count(*) OVER () FROM ({matching[0]}) ORDER BY {_ORDERS[query.sort]} LIMIT ? OFFSET ?"
        rows = self._rows(counted, *matching[1], query.limit, query.offset)
        total = rows[0][-1] if rows else self._rows(f"SELECT count(*) FROM ({matching[0]})", *matching[1])[0][0]
        return PostPage(self._with_copies(rows), total, self._tags(story))

    def every_page(self, story_id: str, query: PostQuery) -> Iterator[list[StoryPost]]:
        """All the posts from the query's offset on, in pages of its limit."""
        select, values = self._matching(self._number(story_id), query)
        rows = self._rows(f"{select} ORDER BY {_ORDERS[query.sort]}", *values)
        for start in range(query.offset, len(rows), query.limit):
            yield self._with_copies(rows[start : start + query.limit])

    def cards(self, after: int, limit: int) -> list[tuple[int, int, Card]]:
        """Those that have changed, in that order, each after its number and its change."""
        rows = self._rows("SELECT number, change, card FROM cards WHERE change > ? ORDER BY 2 LIMIT ?", after, limit)
        return [(number, change, _cards.decode(card)) for number, change, card in rows]

    def drops(self) -> int:
        """Rises when a story is dropped, which `cards` cannot tell."""
        return self._drops(_STORIES)

    def ended_before(self, at: float) -> list[str]:
        return [story_id for (story_id,) in self._rows("SELECT id FROM cards WHERE ended < ?", at)]

    def languages(self) -> list[str]:
        return [code for (code,) in self._rows("SELECT code FROM languages")]

    def find_stories(self, expression: str) -> Numbers:
        return self._numbers("SELECT rowid AS found FROM story_terms WHERE story_terms MATCH ?", expression)

    def has_story(self, expression: str) -> bool:
        return bool(self._rows("SELECT 1 FROM story_terms WHERE story_terms MATCH ? LIMIT 1", expression))

    def find_posts(self, expression: str) -> Hits:
        with self._searching:
            search = self._brought_up_to_date(expression, self._searches.pop(expression, None))
            self._searches[expression] = search
            if len(self._searches) > SEARCHES_KEPT:
                del self._searches[next(iter(self._searches))]
        return Hits(search.entries >> _STORY_BITS, search.entries & _STORY_MASK, len(search.entries) == MOST_READ)

    def _brought_up_to_date(self, expression: str, earlier: _Search | None) -> _Search:
        drops, last = self._drops(_POSTS), self.last_post()
        if earlier is None or earlier.drops != drops:
            earlier = _Search(drops, 0, np.empty(0, np.int64))
        newest = """SELECT rowid AS found FROM post_terms
            WHERE post_terms MATCH ? AND rowid >= ? AND rowid < ? ORDER BY rowid DESC LIMIT ?"""
        bounds = ((number + 1) << _STORY_BITS for number in (earlier.last_post, last))
        new = self._numbers(newest, expression, *bounds, MOST_READ)
        return _Search(drops, last, np.concatenate([new, earlier.entries[: MOST_READ - len(new)]]))

    def _drops(self, kind: int) -> int:
        return int(self._rows("SELECT coalesce(max(count), 0) FROM drops WHERE rowid = ?", kind)[0][0])

    def _count_drop(self, kind: int) -> None:
        self._run("REPLACE INTO drops (rowid, count) VALUES (?, ?)", [(kind, self._drops(kind) + 1)])

    def _matching(self, story: int, query: PostQuery) -> tuple[str, list[object]]:
        """A statement with its values. Beside `min`, SQLite takes the other columns from the earliest copy."""
        conditions = ["story = ?"]
        values: list[object] = [story]
        if query.tag:
            conditions.append(f"tags & {_TAG_BITS[query.tag]}")
        if query.q.strip():
            conditions.append(f"+number {ANY_OF}")
            values.append(listed(self._found_in(story, query.q)))
        columns = "count(*), min(created_at)" if query.fold else "1, created_at"
        select = f"SELECT number, {columns} AS first, priority FROM posts WHERE {' AND '.join(conditions)}"
        return f"{select} GROUP BY copy" if query.fold else select, values

    def _found_in(self, story: int, q: str) -> list[int]:
        ((first, last),) = self._rows("SELECT min(number), max(number) + 1 FROM posts WHERE story = ?", story)
        if first is None:
            return []
        select = f"""SELECT rowid >> {_STORY_BITS} FROM post_terms
            WHERE post_terms MATCH ? AND rowid BETWEEN ? AND ? AND rowid & {_STORY_MASK} = ?"""
        rows = self._rows(select, searching(q, self.languages()), first << _STORY_BITS, last << _STORY_BITS, story)
        return [number for (number,) in rows]

    def _with_copies(self, rows: list[tuple[int, ...]]) -> list[StoryPost]:
        posts = self.numbered_posts(number for number, *_ in rows)
        return [replace(posts[number], copies=copies) for number, copies, *_ in rows if number in posts]

    def _tags(self, story: int) -> dict[Tag, int]:
        rows = self._rows("SELECT DISTINCT copy, tags FROM posts WHERE story = ? AND tags", story)
        counts = {tag: len({copy for copy, tags in rows if tags & bit}) for tag, bit in _TAG_BITS.items()}
        return {tag: count for tag, count in counts.items() if count}

    def _stored(self, clauses: str, *values: object) -> list[StoredPost]:
        return [StoredPost(decoded_post(body), *rest) for body, *rest in self._rows(f"{_STORED} {clauses}", *values)]

    def _numbers(self, select: str, *values: object) -> Numbers:
        """As one text, which is far quicker than row by row."""
        ((joined,),) = self._rows(f"SELECT group_concat(found, ' ') FROM ({select})", *values)
        return np.fromstring(joined or "", np.int64, sep=" ")

    def _number(self, story_id: str) -> int:
        """0, which no story has, for an unknown one."""
        return int(self._rows("SELECT coalesce(max(number), 0) FROM cards WHERE id = ?", story_id)[0][0])

    def _numbered(self, story_id: str, lane: str) -> int:
        """A story's posts may come before it does."""
        self._run("INSERT OR IGNORE INTO cards (id) VALUES (?)", [(story_id,)])
        self._run("INSERT OR IGNORE INTO languages VALUES (?)", [(lane_language(lane),)])
        return self._number(story_id)

    def _merged(self, table: str, pages: int) -> bool:
        with self._transaction() as connection:
            before = connection.total_changes
            connection.execute(f"INSERT INTO {table} ({table}, rank) VALUES ('merge', ?)", (pages,))
            return connection.total_changes - before > 1  # as FTS5's manual has it

    def _unfile(self, table: str, entries: list[tuple[int, str]]) -> None:
        self._run(f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", entries)


def decoded_post(body: bytes) -> StoryPost:
    try:
        return _posts.decode(body)
    except ValueError as error:
        raise StoreError(f"a stored post is damaged ({error}): restore the store from a copy") from None
