"""Toponym resolution: which site each of a story's place names means, by its size and by the other names."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from operator import attrgetter

from msgspec import Struct

from tipwire.language.gazetteer import Trust, gazetteer
from tipwire.language.local_names import local_names
from tipwire.language.toponyms import Toponym, entry_of, meanings

HOME = 5  # how far it multiplies a site's odds that the language is at home there
LESSER = 0.1  # of its population, for a site under its second name
SAME_REGION, SAME_COUNTRY = 1000, 15  # how far another name there multiplies a site's odds
OBSCURE = 0.1  # the say of a name that may be no place: enough to sway another, too little to back its equal
BACKING = OBSCURE + 1e-9
MOST_MEANINGS = 12

_CHANCE = attrgetter("chance")


class Reading(Struct, gc=False):
    site: int
    chance: float
    backed: bool  # the other names point to its country
    local: bool  # and to its region


def resolve(weights: Mapping[Toponym, float]) -> dict[Toponym, list[Reading]]:
    """The readings of each name, the likeliest first. A name sways those that weigh no more than it in full."""
    pulls: dict[str, dict[int, float]] = {name: {} for name, _, _ in weights}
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
    name, _, lang = toponym
    lesser, local = entry_of(name, lang).lesser, local_names(lang)
    sizes = {site: known.sites[site].population * (LESSER if site in lesser else 1) for site in meanings(*toponym)}
    for site in sizes:
        if local and known.sites[site].country in local.home:
            sizes[site] *= HOME
    likeliest = sorted(sizes, key=sizes.__getitem__, reverse=True)[:MOST_MEANINGS]
    total = sum(sizes.values())
    lineages = (known.lineage(site)[-2:] for site in likeliest)
    return [(site, sizes[site] / total, line[0], line[-1]) for site, line in zip(likeliest, lineages, strict=True)]


@lru_cache(1 << 12)
def _areas(toponym: Toponym) -> list[tuple[int, float]]:
    """The regions and countries that a name points to, and how surely."""
    chances: dict[int, float] = defaultdict(float)
    say = 1 if toponym[1] or entry_of(toponym[0], toponym[2]).trust > Trust.PLAIN else OBSCURE
    for _, chance, region, country in _priors(toponym):
        chances[country] += say * chance
        if region != country:
            chances[region] += say * chance
    return list(chances.items())
