"""What a watchlist asks of a story and its posts, and how the areas that it covers are found by name."""

from collections.abc import Sequence
from difflib import get_close_matches
from typing import get_args

from msgspec import Struct

from tipwire.alerts.targets import Target
from tipwire.core.display import DOUBTING_VERDICTS
from tipwire.core.errors import TipwireError
from tipwire.core.events import Category, Credibility, Excerpt, Place, Severity, StoryEvent, Verdict
from tipwire.core.messages import lane_language
from tipwire.core.story_posts import StoryPost, Tag
from tipwire.desk.store import excerpts
from tipwire.language.gazetteer import Site, distance_km, gazetteer, key
from tipwire.language.matching import matcher

USUAL_RADIUS_KM = 50.0
WIDE_KM = 500  # a story that is placed only in a country may be anywhere in it, so a smaller circle leaves it out
LISTED = 8
DOUBTED = 0.5

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the mildest first
UNSCORED = Credibility().verdict
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


class Area(Struct, frozen=True):
    """A circle, the whole of a country or region, or both."""

    centre: Site
    radius_km: float | None
    whole: bool = False

    def holds(self, place: Place | None) -> bool:
        return place is not None and ((self.whole and self._contains(place)) or self._reaches(place))

    def _contains(self, place: Place) -> bool:
        site = self.centre
        return place.country == site.country and (site.kind == "country" or place.region == site.name)

    def _reaches(self, place: Place) -> bool:
        if self.radius_km is None or (place.kind == "country" and self.radius_km < WIDE_KM):
            return False
        return distance_km(place.lat, place.lon, self.centre) <= self.radius_km


class Watchlist(Struct, frozen=True):
    """A story must meet every condition that is given, and any one item of a list."""

    name: str
    terms: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    categories: tuple[Category, ...] = ()
    places: tuple[Area, ...] = ()
    min_severity: Severity = "low"
    min_fake_probability: float = 0
    max_fake_probability: float = 1
    verdicts: tuple[str, ...] = ()
    targets: tuple[Target, ...] = ()
    first_of_topic: bool = False  # of the stories that match, a later one is sent only if it is graver
    min_priority: float = 0
    tags: tuple[Tag, ...] = ()

    @property
    def sends_posts(self) -> bool:
        """Whether each post that it wants is a notice, and not each story."""
        return bool(self.min_priority or self.tags)

    def matches(self, event: StoryEvent) -> bool:
        """By the event alone, with the posts that it cites."""
        return self.admits(event) and not self.sends_posts and (not self.terms or self.cited(event) is not None)

    def wants(self, post: StoryPost) -> bool:
        """Whether the post meets the conditions on posts, if there are any."""
        if post.priority < self.min_priority or (self.tags and set(self.tags).isdisjoint(post.tags)):
            return False
        return self._has_terms(post.text, post.lane) if self.terms else self.sends_posts

    def cited(self, event: StoryEvent) -> Excerpt | None:
        """The first post in the event that has one of the terms. The headline comes first."""
        cited = excerpts(event) if self.terms else []
        return next((post for post in cited if self._has_terms(post.text, event.lane)), None)

    def admits(self, event: StoryEvent) -> bool:
        """Whether the story meets the conditions that are not on its posts."""
        return (
            SEVERITIES.index(event.severity) >= SEVERITIES.index(self.min_severity)
            and (not self.categories or event.category in self.categories)
            and self._credits(event.credibility)
            and (not self.places or any(area.holds(event.place) for area in self.places))
            and (not self.entities or _has_any([entity.name for entity in event.entities], self.entities, None))
        )

    def _has_terms(self, text: str, lane: str) -> bool:
        return _has_any([text], self.terms, lane_language(lane))

    def _credits(self, credibility: Credibility) -> bool:
        """A story that has no score goes by its verdict."""
        probability = credibility.fake_probability
        if probability is None:
            probability = DOUBTED if credibility.verdict in DOUBTING_VERDICTS else 0
        within = self.min_fake_probability <= probability <= self.max_fake_probability
        return within and (not self.verdicts or credibility.verdict in self.verdicts)


def area_around(lat: float, lon: float, radius_km: float | None = None) -> Area:
    return Area(Site("", "city", "", None, lat, lon, 0), radius_km or USUAL_RADIUS_KM)


def area_named(name: str, radius_km: float | None = None, kind: str | None = None) -> Area:
    """The one place that a name such as "Lyon", "Paris, FR" or "Paris, Texas, US" means."""
    known = gazetteer()
    candidates = _candidates(name, kind)
    if not candidates:
        raise TipwireError(f"the gazetteer has no {name!r}: {_hint(name)} lat and lon")
    if len(candidates) > 1:
        raise TipwireError(f"{name!r} could be {_listing(candidates)}: write one of these, or give lat and lon")
    number = candidates[0]
    site = known.sites[number]
    whole = site.kind != "city" and len(known.lineage(number)) <= 2  # a story names no region below the first level
    return Area(site, radius_km or (None if whole else USUAL_RADIUS_KM), whole)


def _has_any(texts: list[str], phrases: tuple[str, ...], lang: str | None) -> bool:
    return bool(matcher(phrases, lang, in_a_row=True).found_in(texts))


def _candidates(name: str, kind: str | None) -> list[int]:
    """A place's own name beats another's second name, and a country beats the towns that are named after it."""
    known = gazetteer()
    first, *holders = name.split(",")
    within = [{number for tier in _meanings(holder) for number in tier} for holder in holders]
    for tier in _meanings(first):
        found = [
            number
            for number in tier
            if kind in (None, known.sites[number].kind)
            and all(sites.intersection(known.lineage(number)) for sites in within)
        ]
        if found:
            lands = [number for number in found if known.sites[number].kind != "city"]
            return lands if any(known.sites[number].kind == "country" for number in lands) else found
    return []


def _meanings(name: str) -> tuple[Sequence[int], Sequence[int]]:
    """The sites that have this name or code, and those that have it as a second name."""
    known = gazetteer()
    entry = known.names.get(key(name))
    country = known.countries.get(name.strip().upper())
    own = [*([] if country is None else [country]), *(entry.sites if entry else ())]
    return list(dict.fromkeys(own)), entry.lesser if entry else ()


def _hint(name: str) -> str:
    first = name.partition(",")[0]
    spellings = [first] if any(_meanings(first)) else get_close_matches(key(first), gazetteer().names, 3, 0.8)
    near = [number for spelling in spellings for number in _candidates(spelling, None)]
    return f"did you mean {_listing(near)}? If not, give" if near else "give"


def _listing(numbers: list[int]) -> str:
    sites = gazetteer().sites
    largest = sorted(dict.fromkeys(numbers), key=lambda number: -sites[number].population)
    more = f" or {len(largest) - LISTED} more" if len(largest) > LISTED else ""
    return " or ".join(map(_address, largest[:LISTED])) + more


def _address(number: int) -> str:
    """How to write the site so that it means no other."""
    known = gazetteer()
    site = known.sites[number]
    regions = [known.sites[holder].name for holder in known.lineage(number)[1:-1]]
    for name in (f"{site.name}, {site.country}", ", ".join([site.name, *regions, site.country])):
        if _candidates(name, None) == [number]:
            return f'"{name}"'
    return f"{{lat = {site.lat:.2f}, lon = {site.lon:.2f}}} ({name})"
