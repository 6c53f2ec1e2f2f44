"""Finds the stories that tell one event in different languages. The lanes never meet, so their reader does this."""

from collections import Counter, OrderedDict
from datetime import timedelta
from functools import cached_property

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tipwire.core.events import StoryEvent
from tipwire.core.messages import lane_language
from tipwire.language import SUPPORTED
from tipwire.language.subwords import meaning

MOST_REMEMBERED = 2000  # stories
APART = timedelta(hours=12)  # between one story's last post and the other's first
SURE = 0.5  # the cosine of their meanings; benchmarks/linking.py fits it
LOCAL = ("disaster", "conflict")  # these are told in the same words wherever they happen


class Linker:
    """Give it every event in turn. While they are all in one language, it loads no model."""

    def __init__(self, sure: float = SURE) -> None:
        self._sure = sure
        self._recent: OrderedDict[str, _Telling] = OrderedDict()
        self._languages: Counter[str] = Counter()

    def linked(self, event: StoryEvent) -> StoryEvent:
        """The event with its `same_as`, if there is one."""
        before = self._recent.get(event.story_id)
        self.note(event)
        telling = self._recent[event.story_id]
        is_changed = before is None or before.texts != telling.texts
        if is_changed and not telling.same_as and len(+self._languages) > 1:
            telling.same_as = self._closest(telling)
        first = self._first(event.story_id)
        return event if first == event.story_id or event.merged_into else replace(event, same_as=first)

    def note(self, event: StoryEvent) -> None:
        """Takes in an event, which may have been linked already."""
        before = self._recent.get(event.story_id)
        if before and before.event.revision > event.revision:
            return
        telling = self._recent[event.story_id] = _Telling(event, before)
        self._recent.move_to_end(event.story_id)
        self._languages[telling.language] += before is None
        if event.merged_into and telling.same_as and (successor := self._recent.get(event.merged_into)):
            successor.same_as = successor.same_as or telling.same_as
        telling.same_as = event.merged_into or telling.same_as
        if len(self._recent) > MOST_REMEMBERED:
            self._languages[self._recent.popitem(last=False)[1].language] -= 1

    def _closest(self, telling: "_Telling") -> str | None:
        """The event that it fits best. An event has one story in each language, so that a follow-up stays news."""
        if not telling.is_readable:
            return None
        events: dict[str, list[_Telling]] = {}
        for story_id, other in self._recent.items():
            if other.is_readable:
                events.setdefault(self._first(story_id), []).append(other)
        own = events.pop(telling.event.story_id)
        fits = {first: _fit(own, others) for first, others in events.items() if _may_be_one(own, others)}
        best = max(fits, key=fits.__getitem__, default=None)
        return best if best and fits[best] >= self._sure else None

    def _first(self, story_id: str) -> str:
        """The story that this one's event goes by."""
        passed = {story_id}
        while (telling := self._recent.get(story_id)) and telling.same_as and telling.same_as not in passed:
            story_id = telling.same_as
            passed.add(story_id)
        return story_id


class _Telling:
    """A story, as its latest event tells it."""

    def __init__(self, event: StoryEvent, before: "_Telling | None") -> None:
        self.event = event
        self.language = lane_language(event.lane)
        self.same_as: str | None = event.same_as or (before.same_as if before else None)
        quoted = (event.headline, *event.alternatives, event.first_post, *(step.post for step in event.developments))
        self.texts = frozenset(post.text for post in quoted if post)
        self.is_readable = bool(self.texts) and self.language in SUPPORTED and not event.merged_into

    @cached_property
    def vector(self) -> NDArray[np.float32]:
        return meaning(sorted(self.texts), self.language)


def _may_be_one(some: list[_Telling], others: list[_Telling]) -> bool:
    if not {it.language for it in some}.isdisjoint(it.language for it in others):
        return False
    one, other = some[0].event, others[0].event
    if max(one.first_seen, other.first_seen) - min(one.last_post_at or one.at, other.last_post_at or other.at) > APART:
        return False
    is_local = one.category in LOCAL or other.category in LOCAL
    return not (is_local and one.place and other.place and one.place.country != other.place.country)


def _fit(some: list[_Telling], others: list[_Telling]) -> float:
    return float(np.mean([one.vector @ other.vector for one in some for other in others]))
