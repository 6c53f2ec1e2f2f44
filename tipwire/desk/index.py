"""Enough of every story to filter, search and sort by: a row of numbers, and its words."""

import sys
from datetime import datetime
from math import inf, log2
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from tipwire.desk.postings import Postings
from tipwire.desk.query import Query
from tipwire.desk.searched import searched, whole_names
from tipwire.events import Severity
from tipwire.messages import lane_feed
from tipwire.posts import account
from tipwire.sources.handles import is_did
from tipwire.stores.choices import Chosen, marks
from tipwire.stores.citations import excerpts
from tipwire.stores.store import Story
from tipwire.stores.words import words_asked, words_in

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

    def find(self, query: Query, chosen: Chosen) -> tuple[list[str], int]:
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

    def _hidden(self, chosen: Chosen) -> NDArray[np.bool_]:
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
