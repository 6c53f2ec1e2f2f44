"""Finds the place names in one post, and how firmly its wording makes each a place."""

from collections.abc import Mapping
from functools import lru_cache

from tipwire.summarize.geo import lexicon
from tipwire.summarize.geo.gazetteer import BIG, Trust, gazetteer
from tipwire.summarize.geo.spelling import spans, split

CUED, BARE, ADJECTIVE = 1.0, 0.5, 0.25  # the weights of "in Peru", "Peru" and "Peruvian"
MOST_BETWEEN = 2  # marks between a name and the one that holds it: a hashtag's end and a comma

Toponym = tuple[str, str]  # a name, and the name that it is said to be within: "texas" in "Paris, Texas"; mostly empty


@lru_cache(1 << 13)
def mentions(text: str, lang: str) -> Mapping[Toponym, float]:
    """The weight of each name, by its firmest use."""
    wording = _Wording(text, lang)
    found = wording.spans()
    kept: dict[Toponym, float] = {}
    holder = ""
    for place, (start, end, name) in enumerate(found):
        qualifies, holder = bool(holder), ""
        if place + 1 < len(found) and found[place + 1][0] - end <= MOST_BETWEEN:
            holder = wording.holder(found[place], found[place + 1])
        if weight := CUED if holder else BARE if qualifies else wording.weight(start, end, name):
            kept[name, holder] = max(weight, kept.get((name, holder), 0))
    return kept


@lru_cache(1 << 12)
def meanings(name: str, within: str = "") -> tuple[int, ...]:
    """The sites of this name, or those of them that lie within a site of another."""
    known = gazetteer()
    sites = known.names[name].sites + known.names[name].lesser
    if not within:
        return sites
    holders = set(meanings(within))
    return tuple(site for site in sites if holders.intersection(known.lineage(site)[1:]))


def _is_big(sites: tuple[int, ...]) -> bool:
    return bool(sites) and gazetteer().sites[sites[0]].population >= BIG


class _Wording:
    def __init__(self, text: str, lang: str) -> None:
        self._words = [*split(text), "."]  # so that the first and the last word have neighbours
        self.lowered = " ".join(self._words).lower().split(" ")
        self._before = lexicon.BEFORE.get(lang, lexicon.ANY_BEFORE)
        self._names = gazetteer().names

    def spans(self) -> list[tuple[int, int, str]]:
        """In lower case, only a sure name can be a place."""
        words, names = self._words, self._names
        found = spans(self.lowered, gazetteer())
        return [span for span in found if not words[span[0]].islower() or names[span[2]].trust == Trust.SURE]

    def holder(self, first: tuple[int, int, str], second: tuple[int, int, str]) -> str:
        """The second name, if it says where the first is."""
        (start, end, name), (next_start, _, next_name) = first, second
        between, written = [word for word in self._words[end:next_start] if word != "#"], self._words[next_start]
        trust, next_trust = self._names[name].trust, self._names[next_name].trust
        if between != [","] and (between not in ([], ["("]) or Trust.WORD in (trust, next_trust)):
            return ""
        if self._words[start].islower() or next_trust == Trust.DEMONYM or name == next_name:
            return ""
        if not (written.isupper() if len(next_name) == 2 else next_trust == Trust.SURE or written.istitle()):
            return ""
        return next_name if meanings(name, next_name) and not self._listed(name, next_name) else ""

    def weight(self, start: int, end: int, name: str) -> float:
        entry, written = self._names[name], self._words[start]
        if entry.trust == Trust.WORD or (len(name) == 2 and not self._is_code(written)):
            return 0
        led = self.lowered[start - 1] in self._before and entry.trust != Trust.DEMONYM
        cued = led or self.lowered[end + (self._words[end] == "#")] in lexicon.AFTER
        if written.islower():
            return CUED if cued and entry.trust == Trust.SURE else 0
        if self._is_name_part(end) or (not led and self._is_name_part(start - 1) and start > 1):
            return ADJECTIVE if not self._is_prose() and (led or entry.trust == Trust.SURE) else 0
        if led or not lexicon.GAME.isdisjoint(self.lowered):
            return CUED if led else 0
        if cued and (entry.trust != Trust.PLAIN or _is_big(entry.sites)):
            return CUED
        return ADJECTIVE if entry.trust == Trust.DEMONYM else BARE

    def _listed(self, name: str, next_name: str) -> bool:
        """Whether both are well known on their own, as in "Moscow, US and China"."""
        sites, first = gazetteer().sites, meanings(name)[0]
        famous = self._names[name].trust == Trust.SURE and first not in meanings(name, next_name)
        return famous and sites[meanings(next_name)[0]].kind == "country"

    def _is_code(self, written: str) -> bool:
        """Capitals tell "US" from "us", unless the post shouts."""
        return written.isupper() and sum(map(str.isupper, self._words)) * 2 < len(self._words)

    def _is_name_part(self, place: int) -> bool:
        """Whether this neighbour makes a longer name, as in "Paris Hilton" and "Michael Jordan"."""
        word = self.lowered[place]
        return self._words[place].istitle() and len(word) > 2 and word not in lexicon.NEIGHBOURS

    def _is_prose(self) -> bool:
        """In A Headline, Capitals Say Little."""
        return sum(map(str.islower, self._words)) * 3 >= len(self._words)
