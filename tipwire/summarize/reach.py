"""Where a story's authors are: each one as a site of the gazetteer, and all taken together."""

from collections import Counter
from functools import cache, lru_cache
from itertools import repeat
from math import dist
from operator import itemgetter
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from tipwire.core.events import Reach
from tipwire.core.messages import Member
from tipwire.core.posts import Location, Post
from tipwire.language.gazetteer import Trust, arc_km, distance_km, gazetteer, point, spans, split
from tipwire.language.local_names import local_names
from tipwire.language.resolution import Reading, resolve
from tipwire.language.toponyms import COMPASS, Toponym, entry_of, meanings

NEAR_KM = 200  # a point further than this from every city is nowhere
LIKELY = 0.6
CITY = 50_000  # people: alone in a profile, the name of a smaller place is too often a joke
FEWEST = 5  # located authors
NATIONAL = 0.7  # the share of them that one country must hold
LOCAL_KM = 100
STEP_KM = 10
CENTRES = 5  # the commonest sites are tried as the centre


def reach(sample: list[Member]) -> Reach | None:
    """One vote an author, from the newest of their posts that says where they are."""
    homes = {member.post.author: site for member in sample if (site := whereabouts(member.post)) is not None}
    if len(homes) < FEWEST:
        return None
    sites = gazetteer().sites
    counted = Counter([sites[site].country for site in homes.values()])
    countries = dict(sorted(sorted(counted.items()), key=itemgetter(1), reverse=True))
    # "Canada" says little about distance, so a whole country counts only where little else is known.
    exact = [site for site in homes.values() if sites[site].kind != "country"]
    precise = len(exact) >= FEWEST
    spread = _spread_km(exact if precise else list(homes.values()))
    return Reach(len(homes), countries, spread, _scale(max(counted.values()) / len(homes), precise, spread))


def _spread_km(numbers: list[int]) -> int:
    """The median distance from the most central of the commonest sites."""
    points, counts = list(map(_point, numbers)), Counter(numbers)
    centres = map(_point, sorted(counts, key=counts.__getitem__, reverse=True)[:CENTRES])
    chord = min([sorted(map(dist, points, repeat(centre)))[len(points) // 2] for centre in centres])
    return STEP_KM * round(arc_km(chord) / STEP_KM)


@lru_cache(1 << 13)
def _point(number: int) -> tuple[float, float, float]:
    site = gazetteer().sites[number]
    return point(site.lat, site.lon)


def _scale(top_share: float, precise: bool, spread: int) -> Literal["local", "national", "global"]:
    if top_share < NATIONAL:
        return "global"
    return "local" if precise and spread <= LOCAL_KM else "national"


def whereabouts(post: Post) -> int | None:
    """By the post's coordinates or place tag, or else the author's profile."""
    site = _sent_from(post.location) if post.location else None
    if site is None and post.profile and post.profile.location:
        text = post.profile.location[:100]
        site = _described(text)
        return _described_locally(text, post.lang) if site is None and post.lang else site
    return site


def _sent_from(location: Location) -> int | None:
    known, site = gazetteer(), None
    country = known.countries.get((location.country or "").upper())
    if country is None and location.country:
        country = _described(location.country[:100])
    country = None if country is None else known.lineage(country)[-1]
    if location.lat is not None and location.lon is not None and (location.lat or location.lon):
        site = _nearest(round(location.lat, 1), round(location.lon, 1))
    if site is not None and country in (None, known.lineage(site)[-1]):
        return site
    site = _described(location.place[:100], country) if location.place else None
    return country if site is None else site


@lru_cache(1 << 13)
def _nearest(lat: float, lon: float) -> int | None:
    numbers, lats, lons = _cities()
    south, north = np.searchsorted(lats, (lat - NEAR_KM / 111, lat + NEAR_KM / 111))
    if south == north or not np.isfinite(lon):
        return None
    east = ((lons[south:north] - lon + 180) % 360 - 180) * np.cos(np.radians(lat))
    site = int(numbers[south + np.argmin(east**2 + (lats[south:north] - lat) ** 2)])
    return site if distance_km(lat, lon, gazetteer().sites[site]) <= NEAR_KM else None


@cache
def _cities() -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.float64]]:
    """Every city's number, latitude and longitude, from south to north."""
    cities = [(number, site.lat, site.lon) for number, site in enumerate(gazetteer().sites) if site.kind == "city"]
    numbers, lats, lons = np.array(sorted(cities, key=itemgetter(1))).T.copy()
    return numbers.astype(np.intp), lats, lons


@lru_cache(1 << 14)
def _described(text: str, country: int | None = None) -> int | None:
    """The site that free text such as "Leeds, UK" names, within the country if that is known."""
    words = list(filter(str.isalnum, split(text)))
    found = spans(list(map(str.lower, words)), gazetteer())
    named = [
        (name, words[start]) for start, _, name in found if _may_be_place(name, words[start], name == found[-1][2])
    ]
    names = [name for name, _ in named]
    if not names or 2 * (" ".join(names).count(" ") + 1) < len(words):  # a sentence, not an address
        return _described(text.rpartition(",")[2], country) if "," in text else None
    toponym = _pinned(names)
    if country is not None or toponym[1]:
        return _likeliest(toponym, country)
    return _agreed(tuple([name for name, written in named if _stands_alone(name, written)]))


@lru_cache(1 << 13)
def _described_locally(text: str, lang: str) -> int | None:
    """The site that a profile names in its own language, if sure names are most of what it says."""
    local = local_names(lang)
    if local is None:
        return None
    found = local.spans([word.key for word in local.split(text)])
    names = [name for _, _, name in found if entry_of(name, lang).trust == Trust.SURE]
    is_address = 2 * sum(map(len, names)) >= sum(map(str.isalpha, text))
    return _agreed(tuple(names), lang) if is_address else None


@lru_cache(1 << 12)
def _likeliest(toponym: Toponym, country: int | None) -> int | None:
    if country is None:
        return resolve({toponym: 1})[toponym][0].site
    known = gazetteer()
    inside = [site for site in meanings(*toponym) if known.lineage(site)[-1] == country]
    return max(inside, key=lambda site: known.sites[site].population, default=None)


def _may_be_place(name: str, written: str, last: bool) -> bool:
    """A common word needs a capital, unless it ends the text as the code does in "austin, tx"."""
    trust = gazetteer().names[name].trust
    if not meanings(name) or trust == Trust.DEMONYM or name in COMPASS:
        return False
    return trust != Trust.WORD or last or not written.islower()


def _pinned(names: list[str]) -> Toponym:
    """The first name, and a later one that holds it."""
    return names[0], next((other for other in names[1:] if meanings(names[0], other)), ""), "en"


def _stands_alone(name: str, written: str) -> bool:
    entry = gazetteer().names[name]
    known = entry.trust >= Trust.SURE or (entry.trust == Trust.PLAIN and bool(entry.sites))
    return known and (len(name) > 2 or written.isupper() or name == "uk")


@lru_cache(1 << 12)
def _agreed(names: tuple[str, ...], lang: str = "en") -> int | None:
    """The narrowest of the sites, if they are all in one country."""
    known = gazetteer()
    sites = [
        readings[0].site
        for readings in resolve({(name, "", lang): 1 for name in names}).values()
        if _is_clear(readings)
    ]
    if len({known.sites[site].country for site in sites}) != 1:
        return None
    return max(sites, key=lambda site: len(known.lineage(site)))


def _is_clear(readings: list[Reading]) -> bool:
    """Whether the likeliest reading is of some size, and its country is in little doubt."""
    sites = gazetteer().sites
    best = sites[readings[0].site]
    chance = sum(reading.chance for reading in readings if sites[reading.site].country == best.country)
    return chance >= LIKELY and (readings[0].backed or best.kind == "country" or best.population >= CITY)
