"""Enough of every story to filter, search and sort by: a row of numbers, and its words."""

import sys
from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache, partial
from math import inf, log2
from typing import Any, Literal, get_args

import numpy as np
import Stemmer
from msgspec import Struct
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from tipwire.core.events import Category, Severity, StoryEvent, Verdict
from tipwire.core.messages import lane_feed
from tipwire.core.posts import account
from tipwire.desk.mutes import Hidden, marks, words_asked, words_in
from tipwire.desk.store import Story
from tipwire.desk.store.base import excerpts
from tipwire.ingest.sources.handles import is_did, is_handle
from tipwire.language.gazetteer import gazetteer

# An inverted index: for each word, the rows that have it.


HEAD = 3  # words that begin alike are filed together, which finds their endings and inflections
SHORTEST_PREFIX = 4  # "war" should not find "warning"


class Postings:
    def __init__(self) -> None:
        self._rows: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._words: dict[int, tuple[str, ...]] = {}
        self._by_head: defaultdict[str, set[str]] = defaultdict(set)
        self.stemmer = Stemmer.Stemmer("en", 0)

    def set(self, row: int, words: set[str]) -> None:
        before = self._words.get(row, ())
        for word in before:
            if word not in words:
                self._remove(row, word)
        for word in words.difference(before):
            if not (rows := self._rows[word]):
                self._by_head[word[:HEAD]].add(word)
            if rows and rows[-1] > row:
                insort(rows, row)
            else:
                rows.append(row)
        self._words[row] = tuple(words)

    def with_any(self, words: Iterable[str], size: int) -> NDArray[np.bool_]:
        found = np.zeros(size, np.bool_)
        found[np.frombuffer(b"".join(self._rows[word] for word in words if word in self._rows), np.intc)] = True
        return found

    def with_all(self, words: Iterable[str]) -> NDArray[np.intc]:
        rarest, *others = sorted((np.array(self._rows.get(word, ()), np.intc) for word in words), key=len)
        for rows in others:
            rarest = rarest[np.isin(rarest, rows)]
        return rarest

    def like(self, word: str) -> list[str]:
        """The known words that have its English stem, or that begin with it."""
        stem = self.stemmer.stemWord(word)
        prefix = word if len(word) >= SHORTEST_PREFIX and not word.isdigit() else " "
        return [
            known
            for known in self._by_head.get(word[:HEAD], ())
            if known.startswith(prefix) or (known.startswith(stem[:-1]) and self.stemmer.stemWord(known) == stem)
        ]

    def _remove(self, row: int, word: str) -> None:
        rows = self._rows[word]
        del rows[bisect_left(rows, row)]
        if not rows:
            del self._rows[word]
            self._by_head[word[:HEAD]].remove(word)


# What a search of the desk or of a report looks through.


def searched(event: StoryEvent) -> list[str]:
    """A DID has no words: it is among the `whole_names`."""
    texts = [excerpt.text for excerpt in (event.headline, *event.alternatives) if excerpt]
    authors = [user for user in _authors(event) if not is_did(user)]
    place = event.place
    where = (place.name, place.region or "", _countries().get(place.country, "")) if place else ()
    return [*texts, *authors, *(entity.name for entity in event.entities), *where]


def whole_names(event: StoryEvent) -> set[str]:
    """The authors that are named as Bluesky names them."""
    return {name for name in map(account, _authors(event)) if is_did(name) or is_handle(name)}


def _authors(event: StoryEvent) -> list[str]:
    return [excerpt.user for excerpt in (event.headline, *event.alternatives) if excerpt and excerpt.user]


@cache
def _countries() -> dict[str, str]:
    return {code: gazetteer().sites[number].name for code, number in gazetteer().countries.items()}


# What a reader can ask of the board.


MAX_LIMIT = 1000
MAX_WORDS = 32


class Query(BaseModel):
    """A story must pass every filter. An empty value, as a form sends, is no filter."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    q: str = Field(default="", max_length=200, description="Words that the story must all have")
    category: Category | None = None
    severity: Severity | None = Field(default=None, description="This severe, or more")
    verdict: Verdict | None = None
    country: str | None = Field(default=None, pattern="^[A-Za-z]{2}$", description="Of its place: ISO 3166-1 alpha-2")
    feed: str | None = Field(default=None, max_length=100)
    state: Literal["live", "closed", "all"] = "all"
    since: datetime | None = Field(default=None, description="Active at or after this time. With no zone, it is UTC")
    sort: Literal["rank", "newest", "updated", "posts"] = "rank"
    limit: int = Field(default=50, ge=1, le=MAX_LIMIT)
    offset: int = Field(default=0, ge=0, le=10**9)
    hidden: bool = Field(default=False, description="Give the dismissed and muted stories instead")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if value not in ("", None)}

    @field_validator("q")
    @classmethod
    def _few_words(cls, q: str) -> str:
        if len(words_asked(q)) > MAX_WORDS:
            raise ValueError(f"search for at most {MAX_WORDS} words")
        return q

    @field_validator("country")
    @classmethod
    def _upper(cls, country: str | None) -> str | None:
        return country and country.upper()

    @field_validator("since")
    @classmethod
    def _zoned(cls, since: datetime | None) -> datetime | None:
        return since and since.replace(tzinfo=since.tzinfo or UTC)


class Page(Struct):
    stories: list[Story]
    total: int  # that match, on every page
    offset: int
    limit: int
    change: int  # the event stream carries on from here


HALF_LIFE_SECONDS = 6 * 3600
LEAST_RANK = 0.01

_SEVERITIES = get_args(Severity)
_STATES = {"opened": 1, "updated": 1, "closed": 2, "merged": 0}
_SORTS = ("rank", "newest", "updated", "posts")
_LABELS = ("category", "verdict", "country", "feed")
_COLUMNS = (*_SORTS, *_LABELS, "severity", "state")


def active_at(story: Story) -> datetime:
    """When it last had news. A story closes long after that."""
    event = story.event
    if event.type != "closed":
        return event.at
    grew = (at for at, _ in story.growth[:-1])
    return min(event.at, max(story.opened_at, *grew, *(it.created_at for it in excerpts(event)), event.first_seen))


class Index:
    """Not safe to share between threads."""

    def __init__(self) -> None:
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._table = np.zeros((len(_COLUMNS), 1024))
        self._codes: dict[str | None, int] = {}
        self._postings = Postings()
        self.latest = -inf  # event time
        self.has_dids = False

    def add(self, story: Story) -> None:
        event, row = story.event, self._row(story.event.story_id)
        active = active_at(story).timestamp()
        # The logarithm of a rank that halves with age. Its order is the same whatever the time is now.
        faded = log2(max(LEAST_RANK, event.rank)) + active / HALF_LIFE_SECONDS
        labels = (
            event.category,
            event.credibility.verdict,
            event.place.country if event.place else None,
            lane_feed(event.lane),
        )
        self._table[:, row] = (
            *(faded, story.opened_at.timestamp(), active, event.posts),
            *(self._codes.setdefault(label, len(self._codes)) for label in labels),
            *(_SEVERITIES.index(event.severity), _STATES[event.type]),
        )
        names = whole_names(event)
        self._postings.set(row, words_in(searched(event)).union(map(sys.intern, marks(event)), map(_by, names)))
        self.has_dids = self.has_dids or any(map(is_did, names))
        self.latest = max(self.latest, event.at.timestamp())

    def find(self, query: Query, chosen: Hidden) -> tuple[list[str], int]:
        """The ids on the page, and the number that match."""
        rows = np.flatnonzero(self._matching(query) & (self._hidden(chosen) == query.hidden))
        total, end = len(rows), query.offset + query.limit
        keys = -self._column(query.sort)[rows]
        if end < total:
            leading = keys <= np.partition(keys, end)[end]
            rows, keys = rows[leading], keys[leading]
        return [self._ids[row] for row in rows[np.argsort(keys, kind="stable")[query.offset : end]]], total

    def quotes(self, name: str) -> bool:
        """Whether a story has this among its `whole_names`."""
        return bool(self._postings.with_all([_by(name)]).size)

    def counts(self) -> tuple[int, int]:
        """Of all the stories, and of the live ones."""
        states = self._column("state")
        return int(np.count_nonzero(states)), int(np.count_nonzero(states == _STATES["opened"]))

    def labels(self, name: str) -> list[str]:
        used = set(np.unique(self._column(name)[self._column("state") > 0]).tolist())
        return sorted(label for label, code in self._codes.items() if label and code in used)

    def _matching(self, query: Query) -> NDArray[np.bool_]:
        states = self._column("state")
        found = (
            states > 0 if query.state == "all" else states == _STATES["opened" if query.state == "live" else "closed"]
        )
        for name in _LABELS:
            if label := getattr(query, name):
                found &= self._column(name) == self._codes.get(label, -1)
        if query.severity:
            found &= self._column("severity") >= _SEVERITIES.index(query.severity)
        if query.since:
            found &= self._column("updated") >= query.since.timestamp()
        for did in filter(is_did, map(account, query.q.split())):
            found &= self._postings.with_any([_by(did)], len(found))
        rest = [chunk for chunk in query.q.split() if not is_did(account(chunk))]
        for word in words_asked(" ".join(rest)) or rest:  # what has no word, such as an emoji, finds nothing
            found &= self._postings.with_any(self._postings.like(word), len(found))
        return found

    def _hidden(self, chosen: Hidden) -> NDArray[np.bool_]:
        hidden = np.zeros(len(self._ids), np.bool_)
        hidden[[self._rows[story_id] for story_id in chosen.dismissed if story_id in self._rows]] = True
        for needed in chosen.mutes.values():
            hidden[self._postings.with_all(needed)] = True
        return hidden

    def _column(self, name: str) -> NDArray[np.float64]:
        return self._table[_COLUMNS.index(name), : len(self._ids)]

    def _row(self, story_id: str) -> int:
        if (row := self._rows.setdefault(story_id, len(self._ids))) == len(self._ids):
            self._ids.append(story_id)
            if row == self._table.shape[1]:
                self._table = np.hstack([self._table, np.zeros_like(self._table)])
        return row


def _by(name: str) -> str:
    return f"by {name}"  # no word has a space
