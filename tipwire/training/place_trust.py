"""Judges how far a name may be taken for a place, by how common it is in a language for a place of its size."""

from math import log10
from typing import NamedTuple

import regex

from tipwire.language.gazetteer import BIG, Name, Site, Trust, gazetteer, key
from tipwire.language.local_names import LocalNames
from tipwire.language.resolution import HOME
from tipwire.training import place_sources as sources
from tipwire.training.gazetteer import VILLAGE
from tipwire.training.place_sources import CAPITALISED_PHRASE, MILLION, PHRASE

HOME_CITY = 100_000  # people: at home, such a place is widely known
# Frequencies are on the Zipf scale.
AT_HOME, ABROAD = 0.6, 1.9  # a name is no commoner than the logarithm of its people, less this
FAME_AT_HOME, FAME_ABROAD = 1.5, 0.9  # or than it is in English, plus this
EXCESS = 1.2  # how far a name may pass that limit, if capitals or the texts show it to be a place
DOUBT = 0.4  # a name that comes this close to its limit is not sure
FAMOUS = 3.3  # in English: such a city abroad may have a short name
STEM = 5.0  # a name that is so common a word with a suffix is seldom the name
KNOWN = 2.5  # a rarer word is hardly one of the language's


class Use(NamedTuple):
    """How often some texts have a name: in all, in lower case, and after a word such as "in"."""

    seen: int
    lower: int
    led: int

    @property
    def is_often_led(self) -> bool:
        return self.led >= 3 and self.led * 8 >= self.seen


class Usage:
    """How a language uses its words."""

    def __init__(self, lang: str, local: LocalNames, has_capitals: bool) -> None:
        self._known, self._local = gazetteer(), local
        self._has_capitals = has_capitals
        self.frequencies: dict[str, float] = {}  # by key
        for word, frequency in sources.frequencies(lang).items():
            folded = local.fold(word)
            self.frequencies[folded] = self.frequencies.get(folded, 0) + frequency

    def trust(self, name: str, entry: Name, use: Use, is_own: bool, is_official: bool) -> Trust:
        """An own name is one that the language's sources give. An official one includes its kind."""
        site = self.likeliest(entry)
        if site.kind == "country" and is_own:
            is_doubtful = self.zipf(name) > self.limit(entry) + EXCESS or (len(name) <= 2 and not self.zipf(name))
            return Trust.PLAIN if is_doubtful and site.population < 2 * MILLION else Trust.SURE
        if (name.isascii() and len(name) < 3) or (not is_own and entry.trust == Trust.WORD):
            return Trust.WORD
        if not is_own and site.kind != "city" and name != key(site.name) and self._is_native_word(name):
            return Trust.WORD  # a third language's name for it: "Irã" is Iran in Portuguese, but "ira" is French
        if is_official and (site.population >= VILLAGE or site.kind == "region"):
            return Trust.SURE
        is_known = self.is_known(site)
        spare = self.limit(entry) - self.zipf(name)
        is_lower = use.lower > 1 and use.lower * 3 > use.seen
        if is_lower or spare < 0:
            has_capital = self._has_capitals and not self._local.capital_nouns  # "en León"
            is_near = self.is_home(site) or sources.fame(site) >= FAMOUS
            is_placed = (has_capital and is_known and is_own and is_near) or (use.is_often_led and not is_lower)
            if not is_placed or spare < -EXCESS:
                return Trust.WORD
            return Trust.SURE if is_known and use.is_often_led and not is_lower else Trust.PLAIN
        if use.is_often_led:
            return Trust.SURE if is_known else Trust.PLAIN
        if (site.kind == "city" and site.population < VILLAGE) or self._is_short(name, site):
            return Trust.WORD
        if not is_known:
            is_doubtful = (use.seen >= 8 and use.led * 25 < use.seen) or (spare < DOUBT and not self._has_capitals)
            return Trust.WORD if is_doubtful else min(entry.trust, Trust.PLAIN)
        if not is_own:
            return entry.trust
        return Trust.SURE if spare >= DOUBT and (self.is_home(site) or sources.fame(site)) else Trust.PLAIN

    def is_only_word(self, name: str, entry: Name) -> bool:
        """Without a capital to mark it, a name that is so seldom the place's would mislead more than help."""
        cues, site = self._local.cues, self.likeliest(entry)
        if self._has_capitals and not self._local.capital_nouns:
            return False
        if name in cues.before | cues.after | cues.events:
            return True
        if self.is_home(site) or site.kind == "country":
            return entry.trust == Trust.WORD and self.zipf(name) > self.limit(entry) + EXCESS
        stems = (name.removesuffix(suffix) for suffix in self._local.suffixes if name.endswith(suffix))
        if not self.zipf(name) and any(self.zipf(stem) >= STEM for stem in stems):
            return True
        return entry.trust == Trust.WORD and self.zipf(name) > self.limit(entry) + DOUBT

    def is_exonym(self, name: str, site: Site) -> bool:
        """Whether the language uses this word more than the site's own name, and more than English does."""
        own, zipf = key(site.name), self.zipf(name)
        if zipf < KNOWN or len(name) <= 3 or " " in name or (self.is_home(site) and own.startswith(name)):
            return False
        return zipf >= self.zipf(own) - DOUBT and self._is_native_word(name)

    def limit(self, entry: Name) -> float:
        """How common the name could be if it were only the place's."""
        site = self.likeliest(entry)
        if self.is_home(site):
            return max(log10(site.population) - AT_HOME, sources.fame(site) + FAME_AT_HOME)
        return max(log10(site.population) - ABROAD, sources.fame(site) + FAME_ABROAD)

    def likeliest(self, entry: Name) -> Site:
        sites = (self._known.sites[number] for number in entry.sites or entry.lesser)
        return max(sites, key=lambda site: site.population * (HOME if self.is_home(site) else 1))

    def is_known(self, site: Site) -> bool:
        return site.population >= (HOME_CITY if self.is_home(site) else BIG)

    def is_home(self, site: Site) -> bool:
        return site.country in self._local.home

    def zipf(self, name: str) -> float:
        return sources.zipf(name, self.frequencies, CAPITALISED_PHRASE if self._has_capitals else PHRASE)

    def _is_short(self, name: str, site: Site) -> bool:
        """Few letters make too many words and people's names, unless the place is large or, at home, well known."""
        is_famous = site.kind == "city" and sources.fame(site) >= FAMOUS
        if regex.match(r"[\p{Han}\p{Hangul}]", name):
            return len(name) <= 2 and not self.is_home(site) and not (is_famous and self.zipf(name))
        if self.is_home(site):
            return len(name) <= 3 and not self.is_known(site)
        return len(regex.sub(r"\p{M}", "", name)) <= 3 and not is_famous

    def _is_native_word(self, name: str) -> bool:
        return self.zipf(name) > max(sources.zipf(name, sources.frequencies("en"), PHRASE) + DOUBT, KNOWN)
