"""Finds the terms that point to one country, by which the cluster stage keeps distant events apart."""

from collections import Counter
from collections.abc import Container, Iterator
from pathlib import Path

import numpy as np

from tipwire.models.weights import Weights
from tipwire.summarize.geo.gazetteer import BIG, Site, Trust, gazetteer
from tipwire.summarize.geo.spelling import key
from tipwire.text import TOKENS, terms_of, tokeniser
from tipwire.training.corpora import Corpora

DOMINANT = 5  # a name's largest place has this many times the people of any abroad
HUGE = 5_000_000  # people: such a place owns its name, though others bear it
OTHER_SHARE = 0.5
SHORT = {"uk", "usa", "uae", "nyc"}
ENDINGS = {"zealand", "lanka", "rica", "rico", "arabia", "leone", "salvador", "faso", "kong", "york"}


def train(corpora: Corpora, path: Path) -> None:
    """Each such term gets its country's number, from 1."""
    numbers = {code: number for number, code in enumerate(sorted(gazetteer().countries), 1)}
    places = dict(sorted(_place_words(), key=lambda pair: pair[1].population))  # the largest place keeps a word
    table, ordinary = np.zeros(TOKENS, np.float32), _ordinary_terms(corpora, places)
    for word, site in sorted(places.items(), key=lambda pair: pair[1].population):
        if len(terms := terms_of(tokeniser("en")(word))) == 1 and terms[0] not in ordinary:
            table[terms[0]] = numbers.get(site.country, 0)
    Weights(table, 0).save(path)


def _place_words() -> Iterator[tuple[str, Site]]:
    """The names of well-known places and their people. A longer name counts only by a telling last word."""
    known = gazetteer()
    for name, entry in known.names.items():
        *start, word = name.split()
        site = _dominant([known.sites[number] for number in entry.sites])
        telling = word in ENDINGS if start else len(word) > 3 or word in SHORT
        if site and telling and entry.trust >= (Trust.PLAIN if site.population >= HUGE else Trust.DEMONYM):
            yield word, site


def _dominant(sites: list[Site]) -> Site | None:
    if not sites:
        return None
    top = max(sites, key=lambda site: (site.kind == "country", site.population))
    if top.kind == "country":
        return top
    rivalled = any(DOMINANT * site.population > top.population for site in sites if site.country != top.country)
    return top if top.population >= BIG and not rivalled else None


def _ordinary_terms(corpora: Corpora, places: Container[str]) -> set[int]:
    """Those that news outlets often use for something else: "turkey" in lower case, or "Queen" beside "Queens"."""
    uses: Counter[int] = Counter()
    other_uses: Counter[int] = Counter()
    for row in corpora.rows("news_filter/account_timelines"):
        for word in filter(str.isalpha, row["text"].split() if row["group"].startswith("news") else ()):
            terms = terms_of(tokeniser("en")(word))
            uses.update(terms)
            is_place = not word.islower() and (key(word) in places or key(word).removesuffix("s") in places)
            other_uses.update(() if is_place else terms)
    return {term for term, count in other_uses.items() if count > max(OTHER_SHARE * uses[term], 1)}
