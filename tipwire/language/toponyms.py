"""Toponyms: the place names in a post, how firmly its wording makes each a place, and which site each one means."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from operator import attrgetter

from msgspec import Struct

from tipwire.language.gazetteer import BIG, Name, Trust, gazetteer, spans, split


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The words that show a name to be a place, or not one. They are in lower case, without accents.
COMPASS = _words("""
    northern southern eastern western central north south east west northeast northwest southeast southwest
""")
_BEFORE = {
    "en": f"in near across outside off throughout around downtown hits strikes shakes {' '.join(COMPASS)}",
    "es": "en sacude",
    "it": "in a ad nel nella nelle nell presso",
    "pt": "em no na nos nas",
    "fr": "a en au aux dans",
    "de": "in bei nahe",
}
BEFORE = {lang: _words(listed) for lang, listed in _BEFORE.items()}  # "in Paris"
ANY_BEFORE = _words("in en em")  # for the other languages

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

# Capitalised beside a name, these make no longer name of it.
NEIGHBOURS = (
    AFTER
    | BEFORE["en"]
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

Toponym = tuple[str, str]  # a name, and the name that it is said to be within: "texas" in "Paris, Texas"; mostly empty
LESSER = 0.1  # of its population, for a site under its second name
SAME_REGION, SAME_COUNTRY = 1000, 15  # how far another name there multiplies a site's odds
OBSCURE = 0.1  # the say of a name that may be no place: enough to sway another, too little to back its equal
BACKING = OBSCURE + 1e-9
MOST_MEANINGS = 12

_CHANCE = attrgetter("chance")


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
        if holder:
            kept[name, holder] = CUED
        elif weight := BARE if qualifies else wording.weight(start, end, name):
            kept[name, ""] = max(weight, kept.get((name, ""), PERSON))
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
        self._before = BEFORE.get(lang, ANY_BEFORE)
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
        led = self.lowered[start - 1] in self._before and entry.trust != Trust.DEMONYM
        if entry.trust == Trust.WORD:
            stands_out = led and written.istitle() and not self._is_name_part(end) and self._is_prose()
            return CUED if stands_out and entry.sites else 0
        if (len(name) == 2 and not self._is_code(written)) or (entry.trust == Trust.CODE and not written.isupper()):
            return 0
        following = self.lowered[end + (self._words[end] == "#")]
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
        if cued and (entry.trust != Trust.PLAIN or _is_big(entry.sites)):
            return CUED
        if following == "(" and written.isupper():  # a dateline: "BEIRUT (AP)"
            return ADJECTIVE
        return ADJECTIVE if entry.trust == Trust.DEMONYM or following in COMMENTS else BARE

    def _is_person(self, start: int, entry: Name) -> bool:
        """Whether a town's name follows a title or, unless the town is well known, another name."""
        if self.lowered[start - 1] in TITLES and not self._words[start - 1].islower():
            return bool(entry.sites) and gazetteer().sites[entry.sites[0]].kind == "city"
        return entry.trust == Trust.PLAIN and self._follows_name(start) and self._is_prose()

    def _follows_name(self, start: int) -> bool:
        """A post's first word has a capital anyway."""
        return start > 1 and self._is_name_part(start - 1)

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
        return self._words[place].istitle() and len(word) > 2 and word not in NEIGHBOURS

    def _is_prose(self) -> bool:
        """In A Headline, Capitals Say Little."""
        return sum(map(str.islower, self._words)) * 3 >= len(self._words)


class Reading(Struct, gc=False):
    site: int
    chance: float
    backed: bool  # the other names point to its country
    local: bool  # and to its region


def resolve(weights: Mapping[Toponym, float]) -> dict[Toponym, list[Reading]]:
    """The readings of each name, the likeliest first. A name sways those that weigh no more than it in full."""
    pulls: dict[str, dict[int, float]] = {name: {} for name, _ in weights}
    if len(pulls) == 1:
        return {toponym: _readings_alone(toponym) for toponym in weights}
    total: dict[int, float] = {}
    for toponym, weight in weights.items():
        pull = pulls[toponym[0]]
        for area, chance in _areas(toponym):
            pull[area] = pull.get(area, 0) + weight * chance
            total[area] = total.get(area, 0) + weight * chance
    return {toponym: _readings(toponym, weight, total, pulls[toponym[0]]) for toponym, weight in weights.items()}


def _readings(toponym: Toponym, weight: float, total: dict[int, float], own: dict[int, float]) -> list[Reading]:
    """`total` is how hard all the names pull towards each area, and `own` how hard this one does."""
    if all(total[area] == strength for area, strength in own.items()):
        return _readings_alone(toponym)
    readings, whole = [], 0.0
    for site, odds, region, country in _priors(toponym):
        national = regional = 0.0
        if others := total.get(country, 0) - own.get(country, 0):
            national = min(others / weight, 1)
            regional = min((total[region] - own[region]) / weight, 1) if region != country else 0
            odds *= 1 + SAME_COUNTRY * national + SAME_REGION * regional**2
        readings.append(Reading(site, odds, national > BACKING, regional > BACKING))
        whole += odds
    for reading in readings:
        reading.chance /= whole
    return sorted(readings, key=_CHANCE, reverse=True)


@lru_cache(1 << 12)
def _readings_alone(toponym: Toponym) -> list[Reading]:
    priors = _priors(toponym)
    whole = sum(odds for _, odds, _, _ in priors)
    return [Reading(site, odds / whole, False, False) for site, odds, _, _ in priors]


@lru_cache(1 << 12)
def _priors(toponym: Toponym) -> list[tuple[int, float, int, int]]:
    """The likeliest sites of a name on its own, each with its chance, region and country."""
    known = gazetteer()
    lesser = known.names[toponym[0]].lesser
    sizes = {site: known.sites[site].population * (LESSER if site in lesser else 1) for site in meanings(*toponym)}
    likeliest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_MEANINGS]
    total = sum(sizes.values())
    lineages = (known.lineage(site)[-2:] for site in likeliest)
    return [(site, sizes[site] / total, line[0], line[-1]) for site, line in zip(likeliest, lineages, strict=True)]


@lru_cache(1 << 12)
def _areas(toponym: Toponym) -> list[tuple[int, float]]:
    """The regions and countries that a name points to, and how surely."""
    chances: dict[int, float] = defaultdict(float)
    say = 1 if toponym[1] or gazetteer().names[toponym[0]].trust > Trust.PLAIN else OBSCURE
    for _, chance, region, country in _priors(toponym):
        chances[country] += say * chance
        if region != country:
            chances[region] += say * chance
    return list(chances.items())
