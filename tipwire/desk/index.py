"""Filters and sorts the stories. It holds a row of numbers for each, and leaves their words to the store's catalog."""

from collections.abc import Iterable
from math import inf, log2, nan
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from tipwire.core.events import Severity
from tipwire.core.messages import lane_feed, lane_language
from tipwire.core.story_posts import StoryPost
from tipwire.desk.mutes import Hidden, Mute, with_mentions
from tipwire.desk.queries import Query
from tipwire.desk.store import Store, terms
from tipwire.desk.store.catalog import Card, Catalog, Hits
from tipwire.desk.topics import Topics
from tipwire.language.gazetteer import EARTH_KM

BATCH = 5000
FEW_CHANGES = 200  # up to so many stories are held against the mutes one by one
TOPIC_STORIES = 4

HALF_LIFE_SECONDS = 6 * 3600
LEAST_RANK = 0.01

_SEVERITIES = get_args(Severity)
_STATES = {"live": 1, "opened": 1, "updated": 1, "closed": 2, "merged": 0}
_LABELS = ("category", "verdict", "country", "feed", "lang")
_NUMBERS = ("rank", "newest", "updated", "posts", "severity", "state", "sources", "first_seen", "lat", "lon")
_COLUMNS = (*_NUMBERS, *_LABELS, "topic", "muted")

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Found(NamedTuple):
    rows: Rows
    change: int  # the store's, from before the search
    hits: Hits | None

    @property
    def total(self) -> int:
        return len(self.rows)

    @property
    def partial(self) -> bool:
        return bool(self.hits and self.hits.partial)


class Group(NamedTuple):
    topic_id: str
    story_ids: list[str]
    total: int


class Index:
    """A story's row is its number in the catalog. Refresh it before use. Not safe to share between threads."""

    _catalog: Catalog

    def __init__(self, store: Store) -> None:
        self._store = store
        self._source: tuple[Catalog, int] | None = None
        self._store_change = 0
        self._clear()

    def refresh(self) -> None:
        self._store_change = self._store.last_change()
        self._catalog = self._store.catalog()
        if (source := (self._catalog, self._catalog.drops())) != self._source:
            self._source = source
            self._clear()
        changed: list[str] = []
        regrouped: list[str] = []
        while cards := self._catalog.cards(self._change, BATCH):
            regrouped += self._add(cards)
            changed += [card.story_id for _, _, card in cards]
        self._regroup(list(dict.fromkeys(regrouped)))
        self._check_mutes(changed)

    def find(self, query: Query, hidden: Hidden) -> Found:
        passed = self._filtered(query) & (self._hidden(hidden) == query.hidden)
        hits = None
        if query.q:
            expression = terms.searching(query.q, [query.lang] if query.lang else self._catalog.languages())
            hits = self._catalog.find_posts(expression)
            passed &= self._mask(self._catalog.find_stories(expression)) | self._mask(hits.stories)
        return Found(np.flatnonzero(passed), self._store_change, hits)

    def page(self, found: Found, query: Query) -> list[str]:
        return [
            self._ids[row] for row in self._first(found.rows, query.sort, query.offset + query.limit)[query.offset :]
        ]

    def topic_page(self, found: Found, query: Query) -> tuple[list[Group], int]:
        """A topic stands where its first story would. Gives the number of topics too."""
        topics = self._column("topic")[found.rows].astype(np.int64)
        keys = self._keys(found.rows, query.sort)
        best = np.full(len(self._codes), inf)
        np.minimum.at(best, topics, keys)
        is_best = keys == best[topics]
        _, firsts = np.unique(topics[is_best], return_index=True)
        leads = np.sort(found.rows[is_best][firsts])
        shown = self._first(leads, query.sort, query.offset + query.limit)[query.offset :]
        return [self._group(lead, found.rows[topics == int(self._column("topic")[lead])]) for lead in shown], len(leads)

    def matches(self, found: Found, story_ids: Iterable[str]) -> dict[str, StoryPost]:
        """For each of these stories, the newest post that the search found in it."""
        if not found.hits:
            return {}
        wanted = np.isin(found.hits.stories, np.array(self._rows_of(story_ids), np.int64), kind="table")
        _, firsts = np.unique(found.hits.stories[wanted], return_index=True)
        posts = self._catalog.numbered_posts(found.hits.posts[wanted][firsts].tolist())
        return {post.story_id: post for post in posts.values()}

    def quotes(self, user: str) -> bool:
        """Whether a story quotes the author with this id or display name."""
        return self._store.catalog().has_story(terms.quoting(user))

    def has_ids(self) -> bool:
        """Whether any story's author is given by an id."""
        return self._catalog.has_story(terms.ANY_ID)

    def counts(self) -> tuple[int, int]:
        """Of all the stories, and of the live ones."""
        states = self._column("state")
        return int(np.count_nonzero(states)), int(np.count_nonzero(states == _STATES["live"]))

    def labels(self, name: str) -> list[str]:
        used = np.flatnonzero(np.bincount(self._column(name)[self._column("state") > 0].astype(np.int64)))
        return sorted(filter(None, (self._labels[code] for code in used)))

    def _clear(self) -> None:
        self._change = 0  # the catalog's
        self._ids: dict[int, str] = {}
        self._rows: dict[str, int] = {}
        self._table = np.zeros((len(_COLUMNS), 1))
        self._codes: dict[str | None, int] = {}
        self._labels: list[str | None] = []  # by code
        self._mutes: Hidden | None = None  # by which the column "muted" is filled
        self.topics = Topics()
        self.latest = -inf  # event time

    def _add(self, cards: list[tuple[int, int, Card]]) -> list[str]:
        """Gives the ids of the stories that are new to their topics."""
        rows = [row for row, _, _ in cards]
        if (lacking := max(rows) + 1 - self._table.shape[1]) > 0:
            self._table = np.pad(self._table, [(0, 0), (0, lacking + BATCH)])
        self._table[: len(_NUMBERS) + len(_LABELS), rows] = np.array([self._numbers(it) for _, _, it in cards]).T
        regrouped = []
        for row, change, card in cards:
            self._change = change
            before = self.topics.current(card.story_id) if row in self._ids else None
            self._ids[row], self._rows[card.story_id] = card.story_id, row
            self.topics.put(card.story_id, card.topic_id, card.links)
            if before is None or before != self.topics.current(card.story_id):
                regrouped.append(card.story_id)
            self.latest = max(self.latest, card.at)
        return regrouped

    def _numbers(self, card: Card) -> list[float]:
        """In the order of the columns."""
        # The logarithm of a rank that halves with age. Its order is the same whatever the time is now.
        faded = log2(max(LEAST_RANK, card.rank)) + card.active_at / HALF_LIFE_SECONDS
        sorts = [faded, card.opened_at, card.active_at, card.posts, _SEVERITIES.index(card.severity)]
        point = [nan if degrees is None else degrees for degrees in (card.lat, card.lon)]
        labels = [card.category, card.verdict, card.country, lane_feed(card.lane), lane_language(card.lane)]
        return [*sorts, _STATES[card.type], card.sources, card.first_seen, *point, *map(self._code, labels)]

    def _code(self, label: str | None) -> int:
        if label not in self._codes:
            self._codes[label] = len(self._labels)
            self._labels.append(label)
        return self._codes[label]

    def _regroup(self, story_ids: list[str]) -> None:
        """A story may have taken others along to its new topic."""
        if len(story_ids) < len(self._rows):
            topic_ids = set(map(self.topics.current, story_ids))
            story_ids = [name for topic_id in topic_ids for name in self.topics.members(topic_id) if name in self._rows]
        self._column("topic")[self._rows_of(story_ids)] = [self._code(self.topics.current(it)) for it in story_ids]

    def _check_mutes(self, story_ids: list[str]) -> None:
        if len(story_ids) > FEW_CHANGES:
            self._mutes = None
        if story_ids and self._mutes and self._mutes.mutes:
            mutes, self._mutes = self._mutes, None  # in case the store fails
            for story in self._store.many(story_ids):
                self._column("muted")[self._rows[story.event.story_id]] = mutes.is_muted(story.event)
            self._mutes = mutes

    def _filtered(self, query: Query) -> Mask:
        states = self._column("state")
        passed = states > 0 if query.state == "all" else states == _STATES[query.state]
        for name in _LABELS:
            if given := getattr(query, name):
                labels = given if isinstance(given, tuple) else [given]
                passed &= np.isin(self._column(name), [self._codes.get(label, -1) for label in labels])
        if query.severity:
            passed &= self._column("severity") >= _SEVERITIES.index(query.severity)
        if query.min_sources:
            passed &= self._column("sources") >= query.min_sources
        if query.topic:
            passed &= self._mask(self._rows_of(self.topics.members(query.topic)))
        if query.since:
            passed &= self._column("updated") >= query.since.timestamp()
        if query.until:
            passed &= self._column("first_seen") <= query.until.timestamp()
        if query.near:
            passed &= self._near(*query.near)
        if query.bbox:
            passed &= self._inside(*query.bbox)
        return passed

    def _near(self, lat: float, lon: float, km: float) -> Mask:
        """By the haversine formula."""
        lats, east = np.radians(self._column("lat")), np.radians(self._column("lon") - lon)
        north = np.radians(lat)
        haversine = np.sin((lats - north) / 2) ** 2 + np.cos(lats) * np.cos(north) * np.sin(east / 2) ** 2
        within: Mask = haversine <= np.sin(min(km / EARTH_KM, np.pi) / 2) ** 2
        return within

    def _inside(self, west: float, south: float, east: float, north: float) -> Mask:
        """A box whose west is the greater crosses the 180th meridian."""
        lats, lons = self._column("lat"), self._column("lon")
        between = (lons >= west) & (lons <= east) if west <= east else (lons >= west) | (lons <= east)
        return between & (lats >= south) & (lats <= north)

    def _hidden(self, hidden: Hidden) -> Mask:
        if not self._mutes or self._mutes.mutes != hidden.mutes:
            self._column("muted")[:] = self._muted_by(hidden.mutes)
            self._mutes = hidden
        return (self._column("muted") > 0) | self._mask(self._rows_of(hidden.dismissed))

    def _muted_by(self, mutes: Iterable[Mute]) -> Mask:
        muted = self._mask([])
        languages = self._catalog.languages()
        for mute in mutes:
            is_term = mute.kind == "term"
            expression = terms.muting(with_mentions(mute.value), languages) if is_term else terms.only_by(mute.value)
            muted |= self._mask(self._catalog.find_stories(expression))
        return muted

    def _group(self, lead: int, rows: Rows) -> Group:
        others = rows[rows != lead]
        picks = [lead, *self._first(others, "severity", 1), *self._first(others, "newest", TOPIC_STORIES - 1)]
        story_ids = [self._ids[row] for row in dict.fromkeys(picks)][:TOPIC_STORIES]
        return Group(self.topics.current(self._ids[lead]), story_ids, len(rows))

    def _first(self, rows: Rows, sort: str, count: int) -> list[int]:
        """So many of these rows, in this order."""
        keys = self._keys(rows, sort)
        if count < len(rows):
            leading = keys <= np.partition(keys, count)[count]
            rows, keys = rows[leading], keys[leading]
        first: list[int] = rows[np.argsort(keys, kind="stable")[:count]].tolist()
        return first

    def _keys(self, rows: Rows, sort: str) -> NDArray[np.float64]:
        """The least comes first. Within one severity, stories go by their rank, which is far less than the step."""
        keys = self._column(sort)[rows]
        return -(keys * 1e8 + self._column("rank")[rows]) if sort == "severity" else -keys

    def _mask(self, rows: Rows | list[int]) -> Mask:
        """The catalog may know of stories that have not been taken in yet."""
        mask = np.zeros(self._table.shape[1], np.bool_)
        rows = np.asarray(rows, np.int64)
        mask[rows[rows < len(mask)]] = True
        return mask

    def _column(self, name: str) -> NDArray[np.float64]:
        column: NDArray[np.float64] = self._table[_COLUMNS.index(name)]
        return column

    def _rows_of(self, story_ids: Iterable[str]) -> list[int]:
        return [self._rows[story_id] for story_id in story_ids if story_id in self._rows]
