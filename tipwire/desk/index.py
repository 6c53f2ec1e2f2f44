"""Queries of the stories, and the index that answers them: for each story, a row of numbers and its words."""

from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cache, partial
from math import inf, log2
from typing import Any, Literal, get_args

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from tipwire.core.events import Category, Severity, StoryEvent, Verdict
from tipwire.core.messages import lane_feed, lane_language
from tipwire.core.posts import account
from tipwire.desk import Names, is_id
from tipwire.desk.mutes import Hidden, card_texts, sole_author, with_mentions
from tipwire.desk.store import Story
from tipwire.desk.store.base import excerpts
from tipwire.desk.topics import Topics
from tipwire.language.gazetteer import gazetteer
from tipwire.language.matching import Vocabulary, spellings, words_in

MAX_LIMIT = 1000
MAX_WORDS = 32

HALF_LIFE_SECONDS = 6 * 3600
LEAST_RANK = 0.01

_SEVERITIES = get_args(Severity)
_STATES = {"live": 1, "opened": 1, "updated": 1, "closed": 2, "merged": 0}
_SORTS = ("rank", "newest", "updated", "posts")
_LABELS = ("category", "verdict", "country", "feed")
_COLUMNS = (*_SORTS, *_LABELS, "severity", "state")

Rows = NDArray[np.intc]
Mask = NDArray[np.bool_]


class Query(BaseModel):
    """A story must pass every filter. An empty value, as a form sends, is no filter."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    q: str = Field(default="", max_length=200, description="Words that the story must all have")
    category: Category | None = None
    severity: Severity | None = Field(default=None, description="This severe, or more")
    verdict: Verdict | None = None
    country: str | None = Field(default=None, pattern="^[A-Za-z]{2}$", description="Of its place: ISO 3166-1 alpha-2")
    feed: str | None = Field(default=None, max_length=100)
    topic: str | None = Field(default=None, max_length=200, description="The id of a topic, or of any story in it")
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
        if any(len(set(words)) > MAX_WORDS for words in spellings(with_mentions(q))):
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


class Index:
    """Not safe to share between threads."""

    def __init__(self, names: Names | None) -> None:
        self._names = names
        self._ids: list[str] = []
        self._rows: dict[str, int] = {}
        self._table = np.zeros((len(_COLUMNS), 1024))
        self._codes: dict[str | None, int] = {}
        self._searched: dict[str, Postings] = {}  # by language
        self._on_cards: dict[str, Postings] = {}
        self._quoted = Postings(None)  # the authors that are given by an id or a display name
        self._sole_authors = Postings(None)
        self.topics = Topics()
        self.latest = -inf  # event time
        self.has_ids = False

    def add(self, story: Story) -> None:
        row = self._row(story.event.story_id)
        self._table[:, row] = self._numbers(story)
        self._add_words(row, story.event)
        self._add_authors(row, story.event)
        self.topics.put(story.event)
        self.latest = max(self.latest, story.event.at.timestamp())

    def find(self, query: Query, hidden: Hidden) -> tuple[list[str], int]:
        """The ids on the page, and the number that match."""
        rows = np.flatnonzero(self._filtered(query) & self._found(query.q) & (self._hidden(hidden) == query.hidden))
        total = len(rows)
        end = query.offset + query.limit
        keys = -self._column(query.sort)[rows]
        if end < total:
            leading = keys <= np.partition(keys, end)[end]
            rows, keys = rows[leading], keys[leading]
        page = rows[np.argsort(keys, kind="stable")[query.offset : end]]
        return [self._ids[row] for row in page], total

    def quotes(self, user: str) -> bool:
        """Whether a story quotes the author with this id or display name."""
        return bool(self._quoted.with_any([user]).size)

    def counts(self) -> tuple[int, int]:
        """Of all the stories, and of the live ones."""
        states = self._column("state")
        return int(np.count_nonzero(states)), int(np.count_nonzero(states == _STATES["live"]))

    def labels(self, name: str) -> list[str]:
        used = set(np.unique(self._column(name)[self._column("state") > 0]).tolist())
        return sorted(label for label, code in self._codes.items() if label and code in used)

    def _numbers(self, story: Story) -> list[float]:
        """In the order of the columns."""
        event = story.event
        active = active_at(story).timestamp()
        # The logarithm of a rank that halves with age. Its order is the same whatever the time is now.
        faded = log2(max(LEAST_RANK, event.rank)) + active / HALF_LIFE_SECONDS
        sorts = [faded, story.opened_at.timestamp(), active, event.posts]
        country = event.place.country if event.place else None
        labels = [event.category, event.credibility.verdict, country, lane_feed(event.lane)]
        codes = [self._codes.setdefault(label, len(self._codes)) for label in labels]
        return [*sorts, *codes, _SEVERITIES.index(event.severity), _STATES[event.type]]

    def _add_words(self, row: int, event: StoryEvent) -> None:
        lang = lane_language(event.lane)
        if lang not in self._searched:
            self._searched[lang] = Postings(lang, prefixes=True)
            self._on_cards[lang] = Postings(lang)
        self._searched[lang].put(row, searched_words(event))
        self._on_cards[lang].put(row, words_in(card_texts(event)))

    def _add_authors(self, row: int, event: StoryEvent) -> None:
        authors = set(map(account, _authors(event)))
        ids = set(filter(is_id, authors))
        self._quoted.put(row, ids.union(filter(self._names.is_name, authors)) if self._names else ids)
        self.has_ids = self.has_ids or bool(ids)
        author = sole_author(event)
        self._sole_authors.put(row, {author} if author else set())

    def _filtered(self, query: Query) -> Mask:
        states = self._column("state")
        passed = states > 0 if query.state == "all" else states == _STATES[query.state]
        for name in _LABELS:
            if label := getattr(query, name):
                passed &= self._column(name) == self._codes.get(label, -1)
        if query.severity:
            passed &= self._column("severity") >= _SEVERITIES.index(query.severity)
        if query.topic:
            passed &= self._mask([self._rows_of(self.topics.members(query.topic))])
        if query.since:
            passed &= self._column("updated") >= query.since.timestamp()
        return passed

    def _found(self, q: str) -> Mask:
        """What has no word, such as an emoji, finds nothing."""
        found = np.ones(len(self._ids), np.bool_)
        for user in filter(is_id, map(account, q.split())):
            found &= self._mask([self._quoted.with_any([user])])
        term = with_mentions(" ".join(chunk for chunk in q.split() if not is_id(account(chunk))))
        if term:
            found &= self._mask(rows for it in self._searched.values() for rows in it.with_term(term))
        return found

    def _hidden(self, hidden: Hidden) -> Mask:
        dismissed = self._rows_of(hidden.dismissed)
        by_term = (rows for it in self._on_cards.values() for term in hidden.terms for rows in it.with_term(term))
        return self._mask([dismissed, self._sole_authors.with_any(hidden.accounts), *by_term])

    def _mask(self, parts: Iterable[Rows | list[int]]) -> Mask:
        mask = np.zeros(len(self._ids), np.bool_)
        for rows in parts:
            mask[rows] = True
        return mask

    def _column(self, name: str) -> NDArray[np.float64]:
        return self._table[_COLUMNS.index(name), : len(self._ids)]

    def _rows_of(self, story_ids: Iterable[str]) -> list[int]:
        return [self._rows[story_id] for story_id in story_ids if story_id in self._rows]

    def _row(self, story_id: str) -> int:
        row = self._rows.setdefault(story_id, len(self._ids))
        if row == len(self._ids):
            self._ids.append(story_id)
            if row == self._table.shape[1]:
                self._table = np.hstack([self._table, np.zeros_like(self._table)])
        return row


class Postings:
    """An inverted index of one language: for each word, the rows that have it."""

    def __init__(self, lang: str | None, *, prefixes: bool = False) -> None:
        self._rows: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._words: dict[int, tuple[str, ...]] = {}
        self._vocabulary = Vocabulary(lang, prefixes=prefixes)

    def put(self, row: int, words: set[str]) -> None:
        before = self._words.pop(row, ())
        for word in before:
            if word not in words:
                self._remove(row, word)
        for word in words.difference(before):
            rows = self._rows[word]
            if not rows:
                self._vocabulary.add(word)
            if rows and rows[-1] > row:
                insort(rows, row)
            else:
                rows.append(row)
        if words:
            self._words[row] = tuple(words)

    def with_any(self, words: Iterable[str]) -> Rows:
        return np.frombuffer(b"".join(self._rows[word] for word in words if word in self._rows), np.intc)

    def with_term(self, term: str) -> Iterator[Rows]:
        """For each spelling of the term, the rows with all its words."""
        for spelling in spellings(term):
            alternatives = map(self._vocabulary.found_by, spelling)
            rarest, *others = sorted(map(self.with_any, alternatives), key=len)
            for rows in others:
                rarest = rarest[np.isin(rarest, rows)]
            yield rarest

    def _remove(self, row: int, word: str) -> None:
        rows = self._rows[word]
        del rows[bisect_left(rows, row)]
        if not rows:
            del self._rows[word]
            self._vocabulary.remove(word)


def active_at(story: Story) -> datetime:
    """When it last had news: its newest post, or its opening. For an event without `last_post_at` it is inferred."""
    event = story.event
    if event.last_post_at:
        return max(story.opened_at, event.last_post_at)
    if event.type != "closed":
        return event.at
    grew = (at for at, _ in story.growth[:-1])
    return min(event.at, max(story.opened_at, *grew, *(it.created_at for it in excerpts(event)), event.first_seen))


def searched_words(event: StoryEvent) -> set[str]:
    """What a search of the desk or of a report looks through. An author's id has no words."""
    texts = [excerpt.text for excerpt in (event.headline, *event.alternatives) if excerpt]
    texts += [user for user in _authors(event) if not is_id(user)]
    texts += [entity.name for entity in event.entities]
    if event.place:
        texts += [event.place.name, event.place.region or "", _countries().get(event.place.country, "")]
    return words_in([with_mentions(" ".join(texts))])


def _authors(event: StoryEvent) -> list[str]:
    return [excerpt.user for excerpt in (event.headline, *event.alternatives) if excerpt and excerpt.user]


@cache
def _countries() -> dict[str, str]:
    return {code: gazetteer().sites[number].name for code, number in gazetteer().countries.items()}
