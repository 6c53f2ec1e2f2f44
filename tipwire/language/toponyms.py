"""Toponyms: the place names in a post, how firmly its wording makes each a place, and which site each one means."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct

from tipwire.language.gazetteer import BIG, Trust, gazetteer, spans, split


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# The words that show a name to be a place, or not one. They are in lower case, without accents.
COMPASS = "northern southern eastern western central north south east west northeast northwest southeast southwest"
_BEFORE = {
    "en": f"in near across outside off throughout around downtown hits strikes shakes {COMPASS}",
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

# Names that would otherwise be read as a place that they contain or share a name with.
NOT_PLACES = """
    africa, europe, asia, oceania, antarctica, arctic, atlantic, pacific, caribbean, mediterranean, middle east,
    north america, south america, central america, latin america, america latina, latin american, south american,
    african american, native american, new england, gulf of mexico, indian ocean, south china sea, english,
    new york times, ny times, new york post, washington post, la times, los angeles times, usa today, times of india,
    tour de france, bank of america, voice of america, captain america
"""

# What the sources lack: a name, then the country and the name of what it means. Short ones count only in capitals.
ALIASES = {
    **dict.fromkeys(["US", "USA", "America", "United States of America", "EEUU", "EE UU", "EUA"], ("US", "")),
    **dict.fromkeys(["UK", "Britain", "Great Britain"], ("GB", "")),
    **dict.fromkeys(["NYC", "New York"], ("US", "New York City")),
    **dict.fromkeys(["DC", "Washington", "Washington DC"], ("US", "Washington")),
    **dict.fromkeys(["DRC", "DR Congo", "Congo", "Democratic Republic of Congo"], ("CD", "")),
    **dict.fromkeys(["Gaza", "Gaza Strip"], ("PS", "Gaza")),
    **dict.fromkeys(["Palestine", "West Bank"], ("PS", "")),
    **dict.fromkeys(["Holland", "Netherlands"], ("NL", "")),
    **dict.fromkeys(["Republic of Congo", "Congo Brazzaville"], ("CG", "")),
    "Yorkshire": ("GB", "England"),
    "UAE": ("AE", ""),
    "NZ": ("NZ", ""),
    "Burma": ("MM", ""),
    "Bosnia": ("BA", ""),
    "Korea": ("KR", ""),
    "Czech Republic": ("CZ", ""),
    "Turkey": ("TR", ""),
    "LA": ("US", "Los Angeles"),
    "NY": ("US", "New York"),
    "SF": ("US", "San Francisco"),
    "Philly": ("US", "Philadelphia"),
    "Vegas": ("US", "Las Vegas"),
    "Rio": ("BR", "Rio de Janeiro"),
    "CDMX": ("MX", "Mexico City"),
}


CUED, BARE, ADJECTIVE = 1.0, 0.5, 0.25  # the weights of "in Peru", "Peru" and "Peruvian"
MOST_BETWEEN = 2  # marks between a name and the one that holds it: a hashtag's end and a comma

Toponym = tuple[str, str]  # a name, and the name that it is said to be within: "texas" in "Paris, Texas"; mostly empty
LESSER = 0.1  # of its population, for a site under its second name
SAME_REGION, SAME_COUNTRY = 1000, 15  # how far another name there multiplies a site's odds
OBSCURE = 0.1  # the say of a name that may be no place: enough to sway another, too little to back its equal
MOST_MEANINGS = 12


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
        if entry.trust == Trust.WORD or (len(name) == 2 and not self._is_code(written)):
            return 0
        led = self.lowered[start - 1] in self._before and entry.trust != Trust.DEMONYM
        cued = led or self.lowered[end + (self._words[end] == "#")] in AFTER
        if written.islower():
            return CUED if cued and entry.trust == Trust.SURE else 0
        if self._is_name_part(end) or (not led and self._is_name_part(start - 1) and start > 1):
            return ADJECTIVE if not self._is_prose() and (led or entry.trust == Trust.SURE) else 0
        if led or not GAME.isdisjoint(self.lowered):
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
        return self._words[place].istitle() and len(word) > 2 and word not in NEIGHBOURS

    def _is_prose(self) -> bool:
        """In A Headline, Capitals Say Little."""
        return sum(map(str.islower, self._words)) * 3 >= len(self._words)


class Reading(Struct, gc=False):
    site: int
    chance: float
    backed: bool  # the other names point to its country


def resolve(weights: Mapping[Toponym, float]) -> dict[Toponym, list[Reading]]:
    """The readings of each name, the likeliest first. A name sways those that weigh no more than it in full."""
    pulls: dict[str, dict[int, float]] = {name: {} for name, _ in weights}
    if len(pulls) > 1:
        for toponym, weight in weights.items():
            pull = pulls[toponym[0]]
            for area, chance in _areas(toponym):
                pull[area] = pull.get(area, 0) + weight * chance
    total: dict[int, float] = {}
    for pull in pulls.values():
        for area, strength in pull.items():
            total[area] = total.get(area, 0) + strength
    return {toponym: _readings(toponym, weight, total, pulls[toponym[0]]) for toponym, weight in weights.items()}


def _readings(toponym: Toponym, weight: float, total: dict[int, float], own: dict[int, float]) -> list[Reading]:
    """`total` is how hard all the names pull towards each area, and `own` how hard this one does."""
    odds, whole = [], 0.0
    for site, odd, region, country in _priors(toponym):
        if others := total.get(country, 0) - own.get(country, 0):
            national = min(others / weight, 1)
            regional = min((total[region] - own[region]) / weight, 1) if region != country else 0
            odd *= 1 + SAME_COUNTRY * national + SAME_REGION * regional**2
        odds.append((odd, site, others / weight > OBSCURE + 1e-9))
        whole += odd
    return [Reading(site, odd / whole, backed) for odd, site, backed in sorted(odds, reverse=True)]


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
