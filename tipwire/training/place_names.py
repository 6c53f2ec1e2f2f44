"""Builds each language's names for the gazetteer's places, with their forms and the words that they hide in.

It needs the `training` extra and Unicode CLDR (`apt install unicode-cldr-core`). A town is known only by the spellings
that the sources list, so many Indian, Bangladeshi and North African ones have none in their own script.
"""

import gzip
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from importlib.resources import files
from pathlib import Path

import regex
from msgspec import Struct, msgpack, toml
from msgspec.structs import replace

from tipwire.language import language
from tipwire.language.gazetteer import Name, Site, Trust, gazetteer, key, pack
from tipwire.language.local_names import SUFFIX, Cues, LocalNames
from tipwire.language.tokens import UNSPACED, terms_of
from tipwire.training import countries
from tipwire.training import place_sources as sources
from tipwire.training.corpora import Corpora
from tipwire.training.gazetteer import package_folder, rank
from tipwire.training.place_sources import MILLION
from tipwire.training.place_trust import DOUBT, HOME_CITY, KNOWN, Usage, Use

CREDIT = (
    "Open Database License 1.0. Derived from tipwire's gazetteer, GeoNames (CC BY 4.0) and Unicode CLDR (Unicode"
    " License), with word frequencies from wordfreq (CC BY-SA 4.0) and the Thai National Corpus by PyThaiNLP (CC0)."
)

FOREIGN_TOWN = 50_000  # people: a smaller place abroad gets no local name
DECLINED = 10_000  # people: a smaller place at home is known only in the nominative
CITY_STATE = 0.8  # of its people: a region with so many in one city, such as Beijing, goes for that city
ALIKE = 0.7  # how like a city's own name another must be spelt, to be as good
LONG = 5  # characters: a sure name of more is within no word by chance
COMMON = 4.3  # on the Zipf scale: an unspaced text is always cut into such words


class Listed(Struct, forbid_unknown_fields=True):
    """A section of `place_names.toml`, which describes its fields."""

    home: str
    kinds: str
    script: str = ""
    cldr: str = ""
    kinds_follow: bool = False
    capital_nouns: bool = False
    before: str = ""
    after: str = ""
    links: str = ""
    events: str = ""
    games: str = ""
    titles: str = ""
    honorifics: str = ""
    prefixes: str = ""
    suffixes: str = ""
    cases: dict[str, str] = {}
    aliases: str = ""
    adjectives: str = ""
    demonyms: str = ""
    sure: str = ""
    ambiguous: str = ""
    not_places: str = ""


def train(corpora: Corpora, path: Path) -> None:
    path.mkdir()
    for lang, listed in sections().items():
        pack(path / f"{lang}{SUFFIX}", build(lang, listed, corpora), order="deterministic")


def sections() -> dict[str, Listed]:
    return toml.decode((files("tipwire.training") / "place_names.toml").read_bytes(), type=dict[str, Listed])


def build(lang: str, listed: Listed, corpora: Corpora) -> LocalNames:
    builder = _Builder(lang, listed)
    builder.add_sources()
    builder.weigh_names(sources.texts(corpora, lang))
    builder.add_listed()
    builder.add_forms()
    builder.add_words()
    builder.add_landmarks()
    return builder.finish()


class _Builder:
    def __init__(self, lang: str, listed: Listed) -> None:
        self._lang, self._listed = lang, listed
        self._known = known = gazetteer()
        self._local = local = _empty(lang, listed)
        self._names = local.names
        self._usage = Usage(lang, local, has_capitals=not listed.script or bool(listed.cases))
        self._kinds = sorted(map(local.key, listed.kinds.split()), key=len, reverse=True)
        self._spellings: dict[str, set[str]] = defaultdict(set)  # by key
        self._official: set[str] = set()  # the names that include their kind, as "Osaka Prefecture" does
        self._doubted: set[str] = set()  # the names that are only words, unless they are listed
        if not listed.script:  # the gazetteer's names serve, but not its trust in them
            for name, entry in known.names.items():
                is_exonym = bool(entry.lesser) and self._usage.is_exonym(name, known.sites[entry.lesser[0]])
                if entry.trust in (Trust.WORD, Trust.PLAIN, Trust.SURE) and (entry.sites or is_exonym):
                    self._names[name] = replace(entry)

    def add_sources(self) -> None:
        sites = self._known.sites
        for locale in (self._listed.cldr or self._lang).split():
            for number, name in sources.cldr_names(locale):
                if self._is_wanted(sites[number]):
                    self._add(name, number)
        for number, others in sources.other_names().items():
            if self._is_wanted(sites[number]):
                self._add_city(number, sites[number], others)
        for name, entry in self._names.items():
            if name in self._spellings:
                self._rank(entry)

    def weigh_names(self, texts: Iterable[str]) -> None:
        """Set each name's trust by how common it is for a place of its size, and by how the texts use it."""
        seen, lower, led = Counter[str](), Counter[str](), Counter[str]()
        local = replace(self._local)  # a copy, as it caches what it knows of the names
        for words in map(local.split, texts):
            for start, end, name in local.spans([word.key for word in words]):
                is_lower = " ".join(word.written for word in words[start:end]).islower()
                seen[name] += 1
                lower[name] += is_lower
                led[name] += start > 0 and words[start - 1].key in local.cues.before and not is_lower
        for name, entry in self._names.items():
            use = Use(seen[name], lower[name], led[name])
            entry.trust = self._usage.trust(name, entry, use, name in self._spellings, name in self._official)
        self._doubted = {name for name, entry in self._names.items() if self._usage.is_only_word(name, entry)}

    def add_listed(self) -> None:
        local, listed = self._local, self._listed
        for line in filter(str.strip, listed.aliases.split(";")):
            place, _, names = line.partition(":")
            for name in _phrases(names):
                self._name(name, sources.find(place), Trust.CODE if name.isupper() else Trust.SURE)
        for demonym in listed.demonyms.split():
            code, _, stem = demonym.partition(":")
            for name in (local.key(form.format(stem)) for form in listed.adjectives.split()):
                if name not in self._names or self._names[name].trust != Trust.SURE:
                    self._names[name] = Name(Trust.DEMONYM, (self._known.countries[code],))
        for names, trust in (listed.sure, Trust.SURE), (listed.ambiguous, Trust.WORD):
            for name in map(local.key, _phrases(names)):
                if name in self._names:
                    self._names[name].trust = trust
                    self._doubted.discard(name)
        for name in [*sorted(self._doubted), *map(local.key, _phrases(listed.not_places))]:
            self._names[name] = Name(Trust.WORD, ())
            self._spellings.pop(name, None)

    def add_forms(self) -> None:
        """The cases of each name, less those that are commoner as words. The larger place keeps a form."""
        local = self._local
        for name in sorted(self._spellings, key=self._people) if self._listed.cases else ():
            site = self._usage.likeliest(self._names[name])
            is_local = site.country in local.home and site.population >= DECLINED
            is_famous = site.kind == "country" or (self._usage.is_known(site) and self._usage.zipf(name) > 0)
            if not (is_local or is_famous) or self._names[name].trust == Trust.CODE:
                continue
            for form in {local.key(form) for written in self._spellings[name] for form in self._declined(written)}:
                is_rare = self._usage.zipf(form) <= max(
                    self._usage.limit(self._names[name]), self._usage.zipf(name) + DOUBT
                )
                if is_rare and self._people(form) * 10 < self._people(name):
                    local.forms[form] = name

    def add_words(self) -> None:
        """The ordinary words from which a name would otherwise be cut."""
        local = replace(self._local, names=dict(self._names))
        for word in self._usage.frequencies:
            zipf = self._usage.zipf(word)
            if zipf < KNOWN or len(word) < 2 or word in self._names:
                continue
            is_common = zipf >= COMMON and bool(UNSPACED.match(word))
            parts = [part.key for part in local.split(word)]
            hidden = [part for part in parts if part in local.names and local.names[part].sites]
            if any(self._hides(word, name) for name in hidden) or (is_common and not hidden):
                self._names[word] = Name(Trust.WORD, ())

    def add_landmarks(self) -> None:
        """The sure names of well-known places, unless other words mostly give the same terms."""
        local, tokenise = self._local, language(self._lang).tokenise
        uses: dict[tuple[int, ...], dict[str, float]] = defaultdict(dict)  # the words that give each, by frequency
        for word, frequency in sources.frequencies(self._lang).items():
            uses[tuple(terms_of(tokenise(word)))][word] = frequency
        spellings = {written: name for name in self._names for written in self._spellings.get(name, [name])}
        seen = set()
        for written, name in sorted(spellings.items()) + sorted(local.forms.items()):
            number, terms = self._landmark(name), tuple(terms_of(tokenise(written)))
            if number is None or (terms, number) in seen:
                continue
            rivals, country = uses.get(terms, {}), self._known.sites[number].country
            own = sum(frequency for word, frequency in rivals.items() if self._country(word) == country)
            if own >= countries.OTHER_SHARE * sum(rivals.values()):
                local.landmarks[written] = countries.levels(number)
                seen.add((terms, number))

    def _landmark(self, name: str) -> int | None:
        """The one well-known site that a name surely means. Abroad, the language must be known to use the name."""
        entry = self._names[name]
        if not entry.sites or entry.trust < Trust.DEMONYM or len(name) < (4 if entry.trust == Trust.CODE else 2):
            return None
        number = countries.dominant(entry.sites)
        if number is None:
            return None
        site = self._known.sites[number]
        return number if site.kind == "country" or self._usage.is_home(site) or self._usage.zipf(name) else None

    def finish(self) -> LocalNames:
        """Without the names that the gazetteer gives as well."""
        names = {name: entry for name, entry in self._names.items() if self._is_needed(name, entry)}
        characters = set("".join([*names, *repr(self._listed)]))
        variants = {old: new for old, new in self._local.variants.items() if new in characters}
        return replace(self._local, names=names, variants=variants)

    def _is_needed(self, name: str, entry: Name) -> bool:
        """Clitics come off only the names that are kept."""
        has_clitics = bool(self._local.suffixes) and entry.trust == Trust.SURE and self._usage.zipf(name) > KNOWN
        return has_clitics or not entry.sites or entry != self._known.names.get(name)

    def _is_wanted(self, site: Site) -> bool:
        """A region whose English name is a word, such as Central, has one in every language."""
        if site.kind == "country" or self._usage.is_home(site):
            return True
        return site.population >= FOREIGN_TOWN and not (site.kind == "region" and sources.is_generic(site))

    def _add_city(self, number: int, city: Site, others: list[str]) -> None:
        """The source gives no name's language. Its script tells that or, if Latin, that the language uses it."""
        if script := self._listed.script:
            names = [name for name in others if regex.fullmatch(rf"[{script} '’-]+", name)]
            names = [name for name in names if self._is_spelling(name, city)]
            used = [name for name in names if self._usage.zipf(self._local.key(name))]
            for name in used if used and self._listed.cases else names:  # many languages share Cyrillic
                self._add(name, number)
            return
        if city.country in self._local.home or self._local.key(city.name) != key(city.name):
            self._add(city.name, number)
        for name in others if city.population >= HOME_CITY else ():
            is_exonym = name.istitle() and self._usage.is_exonym(self._local.key(name), city)
            if is_exonym and SequenceMatcher(None, key(name), key(city.name)).ratio() >= ALIKE:
                self._add(name, number)

    def _is_spelling(self, name: str, city: Site) -> bool:
        """Japanese writes only East Asia in kanji, and hardly a town in hiragana alone."""
        if self._lang != "ja":
            return True
        is_kanji = bool(regex.match(r"\p{Han}", name)) and not regex.search(r"\p{Katakana}{2}", name)
        if is_kanji:
            return city.country in ("JP", "CN", "TW", "HK", "MO", "KR", "KP")
        return city.country != "JP" or name.endswith("市")

    def _add(self, written: str, number: int) -> None:
        """A name counts with its kind and without it."""
        written = regex.sub(r"\s*[(（].*|[²³¹]", "", written)
        name = self._local.key(written)
        bare = self._bare(name)
        if len(bare) < 2:
            return
        if UNSPACED.match(name) or self._lang == "ko":
            self._add_key(name.replace(" ", ""), written.replace(" ", ""), number)
        self._add_key(name, written, number)
        if bare != name and self._known.sites[number].kind != "country":
            if self._usage.zipf(bare) < COMMON or self._known.sites[number].country in self._local.home:
                self._official |= {name, name.replace(" ", "")}
            words = [word for word in written.split() if f" {self._local.key(word)} " in f" {bare} "]
            as_written = " ".join(words)
            self._add_key(bare, as_written if self._local.key(as_written) == bare else bare, number)
        if (city := _namesake(number)) is not None and bare in self._names:
            self._add_key(bare, min(self._spellings[bare], default=bare), city)
            if self._known.sites[city].population >= CITY_STATE * self._known.sites[number].population >= MILLION:
                self._add_key(name, written, city)

    def _add_key(self, name: str, written: str, number: int) -> None:
        if len(name) > 1 and not name.isdigit():
            entry = self._names.setdefault(name, Name(Trust.PLAIN, ()))
            entry.sites += (number,) * (number not in entry.sites)
            entry.lesser = tuple(other for other in entry.lesser if other != number)
            self._spellings[name].add(written)

    def _bare(self, name: str) -> str:
        words = name.split(" ")
        if len(words) > 1 and words[0] in self._kinds:
            is_linked = len(words) > 2 and words[1] in self._local.cues.links
            return " ".join(words[1 + is_linked :])
        if len(words) > 1 and words[-1] in self._kinds:
            return self._bare(" ".join(words[:-1])) if len(words) > 2 else words[0]
        for kind in self._kinds if UNSPACED.match(name) or self._lang == "ko" else ():
            rest = name.removesuffix(kind) if self._listed.kinds_follow else name.removeprefix(kind)
            if 1 < len(rest) < len(name):
                return rest
        return name

    def _rank(self, entry: Name) -> None:
        """A place gives way to another of its name as it does in English, so "Washington" is the city."""
        rank(entry, self._known.sites)
        for number in entry.sites:
            english = self._known.names.get(key(self._known.sites[number].name))
            if english and number in english.lesser and not set(english.sites).isdisjoint(entry.sites):
                entry.sites = tuple(other for other in entry.sites if other != number)
                entry.lesser += (number,)

    def _name(self, written: str, number: int, trust: Trust) -> None:
        """Give a site this name. It becomes a second name of any others that have it."""
        name = self._local.key(written)
        before = self._names.get(name, Name(trust, ()))
        others = tuple(other for other in before.sites + before.lesser if other != number)
        self._names[name] = Name(trust, (number,), () if self._known.sites[number].kind == "country" else others)
        self._doubted.discard(name)
        self._spellings[name].add(written)

    def _hides(self, word: str, name: str) -> bool:
        """Whether a word that has a name within it is a word of its own, rather than the name with an affix."""
        excess = self._usage.zipf(word) - self._usage.zipf(name)
        is_sure = self._names[name].trust == Trust.SURE
        if UNSPACED.match(word):
            return not (is_sure and word.startswith(name) and excess < 0)
        return excess > (DOUBT if is_sure else -DOUBT) and not (is_sure and len(name) > LONG)

    def _declined(self, name: str) -> Iterator[str]:
        """In each case: with all its words declined, only the first, and only the last."""
        parts = regex.split(r"([ -])", name)
        cases = [self._cases(part) if len(part) > 2 else [] for part in parts]
        for case in range(max(map(len, cases))):
            changed = [forms[case] if forms else part for part, forms in zip(parts, cases, strict=True)]
            yield from map("".join, (changed, [changed[0], *parts[1:]], [*parts[:-1], changed[-1]]))

    def _cases(self, word: str) -> list[str]:
        ending = max(filter(word.lower().endswith, self._listed.cases), key=len, default=None)
        if ending is None:
            return []
        return [word[: len(word) - len(ending)] + new.strip("-") for new in self._listed.cases[ending].split()]

    def _people(self, name: str) -> int:
        entry = self._names.get(name)
        return self._usage.likeliest(entry).population if entry and entry.sites else 0

    def _country(self, word: str) -> str | None:
        name = self._local.fold(word)
        entry = self._names.get(self._local.forms.get(name, name))
        return self._usage.likeliest(entry).country if entry and entry.sites and entry.trust > Trust.WORD else None


def _empty(lang: str, listed: Listed) -> LocalNames:
    """With the language's cues and clitics, but no names."""
    variants = {}
    if lang == "zh":
        table = (package_folder("wordfreq") / "data" / "_chinese_mapping.msgpack.gz").read_bytes()
        variants = {chr(old): new for old, new in msgpack.decode(gzip.decompress(table)).items()}
    none = frozenset[str]()
    home, sites = frozenset(listed.home.split()), len(gazetteer().sites)
    local = LocalNames({}, {}, Cues(*[none] * 7), {}, none, variants, home, listed.capital_nouns, {}, sites, CREDIT)

    def keys(*lists: str) -> frozenset[str]:
        return frozenset(local.fold(unicodedata.normalize("NFKC", word)) for word in " ".join(lists).split())

    before = keys(listed.before, "" if listed.kinds_follow else listed.kinds)
    after = keys(listed.after, listed.kinds if listed.kinds_follow else "")
    others = map(keys, (listed.links, listed.events, listed.games, listed.titles, listed.honorifics))
    prefixes = dict(prefix.partition("=")[::2] for prefix in listed.prefixes.split())
    return replace(local, cues=Cues(before, after, *others), prefixes=prefixes, suffixes=keys(listed.suffixes))


def _namesake(number: int) -> int | None:
    """The city that a region's or a country's name means in English, if it means one within it."""
    known = gazetteer()
    english = known.names.get(key(known.sites[number].name))
    cities = (site for site in (english.sites if english else ()) if known.sites[site].kind == "city")
    return next((city for city in cities if number in known.lineage(city)[1:]), None)


def _phrases(listed: str) -> list[str]:
    return [phrase.strip() for phrase in listed.split(",") if phrase.strip()]
