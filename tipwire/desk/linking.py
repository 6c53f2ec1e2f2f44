"""Links the stories that tell one event in different languages. The lanes never meet, so their reader does this."""

from collections import Counter, OrderedDict
from datetime import timedelta
from functools import cached_property
from itertools import combinations
from math import log1p

from msgspec.structs import replace

from tipwire.core.events import Place, StoryEvent
from tipwire.core.messages import lane_language
from tipwire.language import SUPPORTED
from tipwire.language.gazetteer import distance_km
from tipwire.language.subwords import meaning
from tipwire.language.toponyms import without_places
from tipwire.models.vectors import Vector

# The fit that each field of an event needs. A wrong `same_as` would cost a notice, so it needs more.
# benchmarks/linking.py measures both.
BARS = {"related_to": 0.24, "same_as": 0.45}
OTHER_COUNTRY, OTHER_BEAT, LATE = 0.07, 0.05, 0.04
SAME_PLACE, SAME_TOLL = 0.15, 0.1
LEAST_COSINE = 0.15
HOUR = timedelta(hours=1)
MOST_REMEMBERED = 2000  # stories
APART = timedelta(hours=12)  # between one story's last post and the other's first
LOCAL = ("disaster", "conflict")  # these are told in the same words wherever they happen
APART_KM, REGIONS_APART_KM = 150, 400  # a region's point is only its middle


class Linker:
    """Give it every event in turn. While they are all in one language, it loads no model."""

    def __init__(self, bars: dict[str, float] = BARS) -> None:
        self._bars = bars
        self._recent: OrderedDict[str, _Telling] = OrderedDict()
        self._languages: Counter[str] = Counter()

    def linked(self, event: StoryEvent) -> StoryEvent:
        """The event with those of its links that it has."""
        before = self._recent.get(event.story_id)
        self.note(event)
        if event.merged_into or len(+self._languages) < 2:
            return event
        telling = self._recent[event.story_id]
        if telling.is_readable and (before is None or before.texts != telling.texts):
            self._link(telling)
        firsts = {kind: self._first(event.story_id, kind) for kind in telling.links}
        return replace(event, **{kind: first for kind, first in firsts.items() if first != event.story_id})

    def note(self, event: StoryEvent) -> None:
        """Takes in an event, which may have been linked already."""
        before = self._recent.get(event.story_id)
        if before and before.event.revision > event.revision:
            return
        telling = self._recent[event.story_id] = _Telling(event, before)
        self._recent.move_to_end(event.story_id)
        self._languages[telling.language] += before is None
        if event.merged_into:
            self._hand_over(telling, event.merged_into)
        if len(self._recent) > MOST_REMEMBERED:
            self._languages[self._recent.popitem(last=False)[1].language] -= 1

    def _hand_over(self, absorbed: "_Telling", successor_id: str) -> None:
        """The successor takes its links, and the stories that were linked to it now lead there."""
        if successor := self._recent.get(successor_id):
            successor.links = {kind: to for kind, to in absorbed.links.items() if to != successor_id} | successor.links
        absorbed.links = dict.fromkeys(self._bars, successor_id)

    def _link(self, telling: "_Telling") -> None:
        """To the closest story that may be about its event."""
        wanted = [kind for kind in self._bars if kind not in telling.links]
        others = [it for it in self._recent.values() if it.language != telling.language] if wanted else []
        close = (other for other in others if other.is_readable and _cosine(telling, other) >= LEAST_COSINE)
        fits = {other: _fit(telling, other) for other in close if _may_be_one(telling.event, other.event)}
        best = max(fits, key=fits.__getitem__, default=None)
        if best is None:
            return
        is_unplaced = _are_local(telling.event, best.event) and not (telling.event.place and best.event.place)
        for kind in wanted:
            if fits[best] >= self._bars[kind] and not (kind == "same_as" and is_unplaced):
                self._join(telling, best, kind)

    def _join(self, telling: "_Telling", other: "_Telling", kind: str) -> None:
        """An event has one story in each language, so that a follow-up stays news."""
        own, first = telling.event.story_id, self._first(other.event.story_id, kind)
        told = [it for name, it in self._recent.items() if it.is_readable and self._first(name, kind) in (own, first)]
        pairs = combinations(told, 2)  # one that names only the country must not join two of its cities
        if first != own and not any(a.language == b.language or _are_elsewhere(a.event, b.event) for a, b in pairs):
            telling.links[kind] = first

    def _first(self, story_id: str, kind: str) -> str:
        """The story at the end of this one's links."""
        passed = set()
        while story_id not in passed and (telling := self._recent.get(story_id)):
            passed.add(story_id)
            story_id = telling.links.get(kind, story_id)
        return story_id


class _Telling:
    """A story, as its latest event tells it."""

    def __init__(self, event: StoryEvent, before: "_Telling | None") -> None:
        self.event = event
        self.language = lane_language(event.lane)
        self.links: dict[str, str] = (before.links if before else {}) | links_of(event)
        quoted = (event.headline, *event.alternatives, event.first_post, *(step.post for step in event.developments))
        self.texts = frozenset(post.text for post in quoted if post)
        self.is_readable = bool(self.texts) and self.language in SUPPORTED and not event.merged_into

    @cached_property
    def vector(self) -> Vector:
        return meaning(sorted(self.texts), self.language)

    @cached_property
    def placeless_vector(self) -> Vector:
        return meaning([without_places(text, self.language) for text in sorted(self.texts)], self.language)


def links_of(event: StoryEvent) -> dict[str, str]:
    return {kind: story_id for kind in BARS if (story_id := getattr(event, kind))}


def _cosine(one: _Telling, other: _Telling) -> float:
    """Of local events, only what happened counts: a city's name would make its fire and its flood alike."""
    if _are_local(one.event, other.event):
        return float(one.placeless_vector @ other.placeless_vector)
    return float(one.vector @ other.vector)


def _fit(telling: _Telling, rival: _Telling) -> float:
    """The cosine of their meanings, moved by the facts that they share or differ in."""
    one, other = telling.event, rival.event
    fit = _cosine(telling, rival) - LATE * log1p(abs(one.first_seen - other.first_seen) / HOUR)
    if one.place and other.place and one.place.country != other.place.country:
        fit -= OTHER_COUNTRY
    if one.category and other.category and one.category != other.category:
        fit -= OTHER_BEAT
    elif one.category in LOCAL:
        fit += SAME_PLACE * bool(one.place and one.place.kind == "city" and one.place == other.place)
        fit += SAME_TOLL * bool(one.toll.dead and other.toll.dead and one.toll.dead.count == other.toll.dead.count > 1)
    return fit


def _may_be_one(one: StoryEvent, other: StoryEvent) -> bool:
    gap = max(one.first_seen, other.first_seen) - min(one.last_post_at or one.at, other.last_post_at or other.at)
    return gap <= APART and not _are_elsewhere(one, other)


def _are_elsewhere(one: StoryEvent, other: StoryEvent) -> bool:
    return bool(_are_local(one, other) and one.place and other.place and _are_apart(one.place, other.place))


def _are_local(one: StoryEvent, other: StoryEvent) -> bool:
    """A story with no category is taken to have the other's."""
    return (one.category or other.category) in LOCAL and (other.category or one.category) in LOCAL


def _are_apart(one: Place, other: Place) -> bool:
    km = distance_km(one.lat, one.lon, other)
    if one.kind == other.kind == "city":
        return km > APART_KM
    in_other_regions = bool(one.region and other.region) and one.region != other.region
    return one.country != other.country or (in_other_regions and km > REGIONS_APART_KM)
