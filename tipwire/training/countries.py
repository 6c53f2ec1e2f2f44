"""Finds the names that point to one country, by which the cluster stage keeps distant events apart.

They are the gazetteer's names of countries, their people and large places, less those that news outlets mostly use for
something else. Being made from the gazetteer, the file is under the ODbL too.
"""

import calendar
from collections import Counter
from collections.abc import Container, Iterator
from functools import cache
from pathlib import Path

from tipwire.language import language
from tipwire.language.gazetteer import Trust, distance_km, gazetteer, key
from tipwire.language.tokens import stemmer, terms_of
from tipwire.models import countries
from tipwire.training.corpora import Corpora

DOMINANT = 5  # a name's largest place has this many times the people of any abroad
KNOWN = 100_000  # people
FAMOUS = 1_000_000
METROPOLIS_KM = 40
LARGE = 150_000  # people: such a place owns its name, though others bear it
OTHER_SHARE = 0.5
SHORT = {"uk", "usa", "uae", "nyc"}
SPELLINGS = {"U.S.": "US", "Türkiye": "TR"}  # that the gazetteer's keys do not give


def train(corpora: Corpora, path: Path) -> None:
    """A name counts by its last two terms, and the largest place keeps a name."""
    known = gazetteer()
    places = sorted(_places(), key=lambda place: known.sites[place[1]].population if place[1] is not None else 0)
    named = dict(places) | {name: known.countries[code] for name, code in SPELLINGS.items()}
    ordinary, table = _ordinary_terms(corpora, named), {}
    for name, site in named.items():
        terms = terms_of(language("en").tokenise(name))
        pair = countries.last_terms(name, terms)
        if pair and (not ordinary.issuperset(terms[-2:]) or _is_famous(name, site)):
            table[pair] = (countries.NOWHERE,) * countries.LEVELS if site is None else levels(site)
    countries.save(table, path)


def _is_famous(name: str, number: int | None) -> bool:
    """Such a name is a place, whatever else outlets have used it for."""
    if number is None:
        return " " in name
    site = gazetteer().sites[number]
    if name in SPELLINGS or (site.population >= FAMOUS and len(name.split()) == 2):
        return True
    is_own_name = name == key(site.name) and stemmer("en")(name) == name
    return is_own_name and site.population >= FAMOUS and site.kind == "city"


def levels(number: int) -> tuple[int, ...]:
    """The numbers of a site's country, region and city, each from 1."""
    known = gazetteer()
    site = known.sites[number]
    country = sorted(known.countries).index(site.country) + 1
    if site.kind == "country":
        return country, countries.NOWHERE, countries.NOWHERE
    if site.kind == "city":
        number = _metropolis(number)
    regions = [held for held in known.lineage(number) if known.sites[held].kind == "region"]
    region = regions[-1] + 1 if regions else countries.NOWHERE
    return country, region, number + 1 if site.kind == "city" else countries.NOWHERE


@cache
def _metropolis(number: int) -> int:
    """The largest city nearby, so that Brooklyn is in New York."""
    sites, city = gazetteer().sites, gazetteer().sites[number]
    near = (other for other in _cities(city.country) if distance_km(city.lat, city.lon, sites[other]) < METROPOLIS_KM)
    return next(near, number)


@cache
def _cities(country: str) -> list[int]:
    """The largest first."""
    sites = gazetteer().sites
    cities = [number for number, site in enumerate(sites) if site.country == country and site.kind == "city"]
    return sorted(cities, key=lambda number: -sites[number].population)


def _places() -> Iterator[tuple[str, int | None]]:
    """The names of well-known places and their people, and those of no place that contain one."""
    known = gazetteer()
    for name, entry in known.names.items():
        numbers = entry.sites or entry.lesser
        if not numbers:
            yield name, None
        elif (number := dominant(numbers)) is not None and (len(name) > 3 or name in SHORT):
            least = Trust.PLAIN if known.sites[number].population >= LARGE or " " in name else Trust.DEMONYM
            if entry.trust >= least:
                yield name, number


def dominant(numbers: tuple[int, ...]) -> int | None:
    sites = gazetteer().sites
    number = max(numbers, key=lambda number: sites[number].population)
    top = sites[number]
    rivals = [sites[other] for other in numbers if sites[other].country != top.country]
    if any(DOMINANT * rival.population > top.population for rival in rivals):
        return None
    return number if top.population >= KNOWN or top.kind == "country" else None


def _ordinary_terms(corpora: Corpora, places: Container[str]) -> set[int]:
    """Those that news outlets often use for something else: "turkey" in lower case, or "Queen" beside "Queens"."""
    uses: Counter[int] = Counter()
    other_uses: Counter[int] = Counter()
    for row in corpora.rows("news_filter/account_timelines"):
        for word in filter(str.isalpha, row["text"].split() if row["group"].startswith("news") else ()):
            terms = terms_of(language("en").tokenise(word))
            uses.update(terms)
            is_place = not word.islower() and (key(word) in places or key(word).removesuffix("s") in places)
            other_uses.update(() if is_place else terms)
    months = terms_of(language("en").tokenise(" ".join(calendar.month_name)))
    return set(months) | {term for term, count in other_uses.items() if count > max(OTHER_SHARE * uses[term], 1)}
