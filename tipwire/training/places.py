"""Builds the gazetteer, and learns which of its names are mostly words."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from tipwire.summarize.geo import lexicon
from tipwire.summarize.geo.gazetteer import BIG, Gazetteer, Site, Trust
from tipwire.summarize.geo.spelling import key, spans, split
from tipwire.training.atlas import gathered
from tipwire.training.corpora import Corpora

TEXTS = ["news_filter/account_timelines", "news_filter/humour_accounts"]


def train(corpora: Corpora, path: Path) -> None:
    known = gathered()
    _weigh_names(known, (row["text"] for name in TEXTS for row in corpora.rows(name)))
    for alias in lexicon.ALIASES:
        known.names[key(alias)].trust = Trust.SURE
    known.save(path)


def _weigh_names(known: Gazetteer, texts: Iterable[str]) -> None:
    """Set each name's trust by how these texts use it: in lower case, or after a word such as "in"."""
    seen, lower, led = Counter[str](), Counter[str](), Counter[str]()
    for words in map(split, texts):
        lowered = [word.lower() for word in words]
        for start, _, name in spans(lowered, known):
            seen[name] += 1
            lower[name] += words[start].islower()
            led[name] += start > 0 and lowered[start - 1] in lexicon.BEFORE["en"] and not words[start].islower()
    for name, entry in known.names.items():
        if entry.trust == Trust.PLAIN:
            site = known.sites[(entry.sites or entry.lesser)[0]] if entry.sites or led[name] > 1 else None
            entry.trust = _trust(name, site, seen[name], lower[name], led[name])


def _trust(name: str, site: Site | None, seen: int, lower: int, led: int) -> Trust:
    people = site.population if site else 0
    if site and site.kind == "country":
        return Trust.SURE if led * 20 >= seen - 8 or people > 2e7 else Trust.PLAIN
    if len(name) < 3 or (lower > 1 and lower * 3 > seen) or (len(name) == 3 and people < 1e6):
        return Trust.WORD
    if seen >= 8 and led * 25 < seen:
        return Trust.PLAIN if people >= BIG else Trust.WORD
    return Trust.SURE if people >= BIG and (led * 10 >= seen > 0 or (seen < 8 and len(name) > 5)) else Trust.PLAIN
