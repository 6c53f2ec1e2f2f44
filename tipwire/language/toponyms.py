"""Toponyms: the place names in a post, and how firmly its wording makes each a place."""

import re
from collections.abc import Mapping
from functools import lru_cache
from math import inf

from tipwire.language.gazetteer import BIG, Name, Span, Trust, gazetteer, spans, split
from tipwire.language.local_names import LocalNames, local_names


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The words that show a name to be a place, or not one. They are in lower case, without accents.
COMPASS = _words("""
    northern southern eastern western central north south east west northeast northwest southeast southwest
""")
# "in Paris"
BEFORE = COMPASS | _words("in near across outside off throughout around downtown hits strikes shakes")
ANY_BEFORE = _words("in en em")  # for a language that has no names and cues of its own

# "Paris floods", "Paris police"
AFTER = _words("""
    earthquake quake tsunami flood floods flooding fire fires wildfire wildfires bushfire bushfires blaze storm
    hurricane typhoon cyclone tornado landslide mudslide avalanche volcano eruption drought outbreak disaster
    explosion explosions blast blasts bomb bombs bombing bombings attack attacks shooting shootings massacre siege
    crash collapse derailment ferry train plane bus riot riots protest protests protesters clashes violence unrest
    war ceasefire truce coup election elections police court government parliament mayor governor officials army
    troops rebels residents airport hospital school mosque church prison factory
    plant refinery mine station hotel mall nightclub synagogue university campus council firefighters sheriff
    province region county district coast border capital suburb area
""")

# "Arrests linked to Paris attacks": the name is of an earlier event.
REFERS = _words("to over with since")

# Capitalised beside a name, these make no longer name of it.
NEIGHBOURS = (
    AFTER
    | BEFORE
    | _words("""
    the and for from with after breaking update news pray prayfor city state today tonight
    monday tuesday wednesday thursday friday saturday sunday terremoto sismo temblor incendio alluvione
""")
)

# A post with one of these is about a game, where a bare name is a team.
GAME = _words("""
    vs v beat beats win wins won lose loses draw game match goal goals score scores scored league cup fc coach
    striker midfielder quarterback qb season playoff playoffs halftime fans team innings wickets touchdown series
    gol goles partido partita jogo
""")

# "Moscow condemns", "Japan sends": the name is of a party that comments or helps, from wherever it is.
COMMENTS = _words("""
    says said condemns condemned warns urges calls blames accuses denies offers sends pledges donates responds reacts
    mourns stands expresses embassy ambassador consulate tourist tourists citizen citizens nationals
""")

# "In Sandusky case": a name that is not well known as a place is here a person's.
AFFAIRS = _words("case trial scandal probe inquiry lawsuit verdict sentencing appeal family accuser")

# "Hurricane Florence", "Judge Sandusky": the name is of a storm or a person.
TITLES = _words("""
    hurricane typhoon cyclone superstorm storm mr mrs ms dr sir prince princess president senator sen gov rep judge
    coach officer sgt
""")

CUED, BARE, ADJECTIVE = 1.0, 0.5, 0.25  # the weights of "in Peru", "Peru" and "Peruvian"
PERSON = -1.0  # in place of a weight, for a name that the post gives to a person or a storm
MOST_BETWEEN = 2  # marks between a name and the one that holds it: a hashtag's end and a comma

MOST_LINKS = 2  # words between a cue and its name: "ciudad de la Habana"

# A name, the name that it is said to be within ("texas" in "Paris, Texas"; mostly empty), and their language.
Toponym = tuple[str, str, str]

_SURELY = {Trust.PLAIN: CUED, Trust.SURE: BARE, Trust.CODE: BARE}  # the weight that makes each a place alone


@lru_cache(1 << 13)
def mentions(text: str, lang: str) -> Mapping[Toponym, float]:
    """The weight of each name, by its firmest use."""
    wording = _wording(text, lang)
    found = wording.spans()
    kept: dict[Toponym, float] = {}
    holder = ""
    for place, (start, end, name) in enumerate(found):
        qualifies, holder = bool(holder), ""
        if place + 1 < len(found) and found[place + 1][0] - end <= MOST_BETWEEN:
            holder = wording.holder(found[place], found[place + 1])
        if holder:
            kept[name, holder, lang] = CUED
        elif weight := BARE if qualifies else wording.weight(start, end, name):
            kept[name, "", lang] = max(weight, kept.get((name, "", lang), PERSON))
    return kept


def written_places(text: str, lang: str) -> list[list[str]]:
    """The words of each name that is surely a place, as the text has them."""
    wording = _wording(text, lang)
    return [
        wording.words[start:end]
        for start, end, name in wording.spans()
        if wording.weight(start, end, name) >= _SURELY.get(entry_of(name, lang).trust, inf)
    ]


@lru_cache(1 << 12)
def without_places(text: str, lang: str) -> str:
    for words in written_places(text, lang):
        text = re.sub(r"\W*".join(map(re.escape, words)), " ", text)
    return text


def entry_of(name: str, lang: str) -> Name:
    local = local_names(lang)
    return (local and local.names.get(name)) or gazetteer().names[name]


@lru_cache(1 << 12)
def meanings(name: str, within: str = "", lang: str = "en") -> tuple[int, ...]:
    """The sites of this name, or those of them that lie within a site of another."""
    known, entry = gazetteer(), entry_of(name, lang)
    sites = entry.sites + entry.lesser
    if not within:
        return sites
    holders = set(meanings(within, "", lang))
    return tuple(site for site in sites if holders.intersection(known.lineage(site)[1:]))


def _is_big(sites: tuple[int, ...]) -> bool:
    return bool(sites) and gazetteer().sites[sites[0]].population >= BIG


def _is_initials(name: str) -> bool:
    return len(name) == 2 and name.isascii()


class _Wording:
    """A post's words as written and in lower case. Both end in a mark, so that each word has neighbours."""

    words: list[str]
    lowered: list[str]
    _lang: str

    def holder(self, first: Span, second: Span) -> str:
        """The second name, if it says where the first is."""
        (start, end, name), (next_start, _, next_name) = first, second
        between, written = [word for word in self.lowered[end:next_start] if word != "#"], self.words[next_start]
        trust, next_trust = self._trust(name), self._trust(next_name)
        if between != [","] and (between not in ([], ["("]) or Trust.WORD in (trust, next_trust)):
            return ""
        if self.words[start].islower() or next_trust == Trust.DEMONYM or name == next_name:
            return ""
        if not (written.isupper() if _is_initials(next_name) else next_trust == Trust.SURE or written.istitle()):
            return ""
        return next_name if meanings(name, next_name, self._lang) and not self._listed(name, next_name) else ""

    def _trust(self, name: str) -> Trust:
        return entry_of(name, self._lang).trust

    def _listed(self, name: str, next_name: str) -> bool:
        """Whether both are well known on their own, as in "Moscow, US and China"."""
        sites, lang = gazetteer().sites, self._lang
        famous = self._trust(name) == Trust.SURE and meanings(name, "", lang)[0] not in meanings(name, next_name, lang)
        return famous and sites[meanings(next_name, "", lang)[0]].kind == "country"

    def _is_code(self, written: str) -> bool:
        """Capitals tell "US" from "us", unless the post shouts."""
        return written.isupper() and sum(map(str.isupper, self.words)) * 2 < len(self.words)

    def _is_prose(self) -> bool:
        """In A Headline, Capitals Say Little."""
        return sum(map(str.islower, self.words)) * 3 >= len(self.words)


class _EnglishWording(_Wording):
    """This also reads a language that has no names and cues of its own."""

    def __init__(self, text: str, lang: str) -> None:
        self.words = [*split(text), "."]
        self.lowered = " ".join(self.words).lower().split(" ")
        self._lang = lang
        self._before = BEFORE if lang == "en" else ANY_BEFORE
        self._names = gazetteer().names

    def spans(self) -> list[Span]:
        """In lower case, only a sure name can be a place."""
        words, names = self.words, self._names
        found = spans(self.lowered, gazetteer())
        return [span for span in found if not words[span[0]].islower() or names[span[2]].trust == Trust.SURE]

    def weight(self, start: int, end: int, name: str) -> float:
        entry, written = self._names[name], self.words[start]
        led = self.lowered[start - 1] in self._before and entry.trust != Trust.DEMONYM
        if entry.trust == Trust.WORD:
            stands_out = led and written.istitle() and not self._is_name_part(end) and self._is_prose()
            return CUED if stands_out and entry.sites else 0
        if (len(name) == 2 and not self._is_code(written)) or (entry.trust == Trust.CODE and not written.isupper()):
            return 0
        following = self.lowered[end + (self.words[end] == "#")]
        if following in AFFAIRS and entry.trust == Trust.PLAIN:
            return 0
        cued = led or following in AFTER
        if written.islower():
            return CUED if cued else 0
        if not led and self._is_person(start, entry):
            return PERSON
        if entry.trust != Trust.CODE and (self._is_name_part(end) or (not led and self._follows_name(start))):
            return ADJECTIVE if not self._is_prose() and (led or entry.trust == Trust.SURE) else 0
        if led or not GAME.isdisjoint(self.lowered):
            return CUED if led else 0
        if cued and self.lowered[start - 1] in REFERS:
            return ADJECTIVE
        if cued and (entry.trust != Trust.PLAIN or _is_big(entry.sites)):
            return CUED
        if following == "(" and written.isupper():  # a dateline: "BEIRUT (AP)"
            return ADJECTIVE
        return ADJECTIVE if entry.trust == Trust.DEMONYM or following in COMMENTS else BARE

    def _is_person(self, start: int, entry: Name) -> bool:
        """Whether a town's name follows a title or, unless the town is well known, another name."""
        if self.lowered[start - 1] in TITLES and not self.words[start - 1].islower():
            return bool(entry.sites) and gazetteer().sites[entry.sites[0]].kind == "city"
        return entry.trust == Trust.PLAIN and self._follows_name(start) and self._is_prose()

    def _follows_name(self, start: int) -> bool:
        """A post's first word has a capital anyway."""
        return start > 1 and self._is_name_part(start - 1)

    def _is_name_part(self, place: int) -> bool:
        """Whether this neighbour makes a longer name, as in "Paris Hilton" and "Michael Jordan"."""
        word = self.lowered[place]
        return self.words[place].istitle() and len(word) > 2 and word not in NEIGHBOURS


class _LocalWording(_Wording):
    """Where a script has no capitals, only the cues and the trust in a name tell it from a word."""

    def __init__(self, text: str, lang: str, local: LocalNames) -> None:
        words = local.split(text)
        self.words = [*(word.written for word in words), "."]
        self.lowered = [*(word.key for word in words), "."]
        self._lang = lang
        self._local, self._cues = local, local.cues
        self._capitals_tell = not local.capital_nouns and self._is_prose()

    def spans(self) -> list[Span]:
        return [span for span in self._local.spans(self.lowered) if meanings(span[2], "", self._lang)]

    def weight(self, start: int, end: int, name: str) -> float:
        entry, cues = entry_of(name, self._lang), self._cues
        written = " ".join(self.words[start:end])
        if (_is_initials(name) or entry.trust == Trust.CODE) and not self._is_code(written):
            return 0
        at_game = not cues.games.isdisjoint(self.lowered)
        if entry.trust == Trust.DEMONYM:
            return 0 if at_game else ADJECTIVE
        before, following = self._before(start), self.lowered[end + (self.words[end] == "#")]
        led = not cues.before.isdisjoint(before) or following in cues.after
        at_event = not cues.events.isdisjoint([*before, following])
        if written.islower():
            return CUED if entry.trust == Trust.SURE and (led or at_event) else 0
        if self._is_person(start, following, entry, led):
            return PERSON
        if self._is_name_part(end) or (not led and start > 1 and self._is_name_part(start - 1)):
            return 0
        if entry.trust == Trust.WORD:
            return CUED if led and entry.sites and not written.isupper() else 0
        if led or at_game:
            return CUED if led else 0
        if start == 0 and following == ":" and entry.trust == Trust.SURE:  # a headline: "Paris: three hurt"
            return CUED
        return CUED if at_event and (entry.trust != Trust.PLAIN or _is_big(entry.sites)) else BARE

    def _before(self, start: int) -> list[str]:
        """The word before a name and, past any links, those before that."""
        first = start - 1
        while first > 0 and start - first <= MOST_LINKS and self.lowered[first] in self._cues.links:
            first -= 1
        return self.lowered[max(first, 0) : start]

    def _is_person(self, start: int, following: str, entry: Name, led: bool) -> bool:
        """Whether it has a title or an honorific or, unless the place is well known, follows another name."""
        if self.lowered[start - 1] in self._cues.titles or following in self._cues.honorifics:
            return not entry.sites or gazetteer().sites[entry.sites[0]].kind != "country"
        return not led and entry.trust == Trust.PLAIN and start > 1 and self._is_name_part(start - 1)

    def _is_name_part(self, place: int) -> bool:
        """Whether this neighbour makes a longer name, as in "Paris Hilton". Another place's name does not."""
        word, cues = self.lowered[place], self._cues
        if not (self._capitals_tell and self.words[place].istitle() and len(word) > 2):
            return False
        entry = self._local.entry(self._local.forms.get(word, word))
        is_place = entry is not None and entry.trust >= Trust.DEMONYM
        return not (is_place or word in cues.before or word in cues.after or word in cues.events or word in cues.links)


def _wording(text: str, lang: str) -> _EnglishWording | _LocalWording:
    local = local_names(lang)
    return _LocalWording(text, lang, local) if local else _EnglishWording(text, lang)
