"""Finds the names that point to one country, by which the cluster stage keeps distant events apart."""

from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path

from tipwire.language import language
from tipwire.language.gazetteer import BIG, Site, Trust, gazetteer, key
from tipwire.language.tokens import terms_of
from tipwire.models import countries
from tipwire.training.corpora import Corpora

DOMINANT = 5  # a name's largest place has this many times the people of any abroad
HUGE = 2_000_000  # people: such a place owns its name, though others bear it
OTHER_SHARE = 0.5
SHORT = {"uk", "usa", "uae", "nyc"}
SPELLINGS = {"U.S.": "US", "Türkiye": "TR"}  # that the gazetteer's keys do not give


def train(corpora: Corpora, path: Path) -> None:
    """A name counts by its last two terms. Countries are numbered from 1, and the largest place keeps a name."""
    numbers = {code: number for number, code in enumerate(sorted(gazetteer().countries), 1)}
    places = sorted(_places(), key=lambda place: place[1].population if place[1] else 0)
    named = {name: site and site.country for name, site in places} | SPELLINGS
    ordinary, table = _ordinary_terms(corpora, named), {}
    for name, country in named.items():
        terms = terms_of(language("en").tokenise(name))
        if len(terms) > 1 or (terms and " " not in name and (terms[0] not in ordinary or name in SPELLINGS)):
            first, last = [countries.ALONE, *terms][-2:]
            table[first, last] = numbers.get(country or "", countries.NOWHERE)
    countries.save(table, path)


def _places() -> Iterator[tuple[str, Site | None]]:
    """The names of well-known places and their people, and those of no place that contain one."""
    known = gazetteer()
    for name, entry in known.names.items():
        sites = [known.sites[number] for number in (*entry.sites, *(entry.lesser if not entry.sites else ()))]
        if not sites:
            yield name, None
        elif (site := _dominant(sites)) and (len(name) > 3 or name in SHORT):
            least = Trust.PLAIN if site.population >= HUGE or " " in name else Trust.DEMONYM
            if entry.trust >= least:
                yield name, site


def _dominant(sites: list[Site]) -> Site | None:
    top = max(sites, key=lambda site: site.population)
    rivalled = any(DOMINANT * site.population > top.population for site in sites if site.country != top.country)
    return top if (top.population >= BIG or top.kind == "country") and not rivalled else None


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
    return {term for term, count in other_uses.items() if count > max(OTHER_SHARE * uses[term], 1)}
