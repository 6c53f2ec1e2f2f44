"""Says which site each of a story's names means, by population and by the story's other names."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from msgspec import Struct

from tipwire.summarize.geo.gazetteer import Trust, gazetteer
from tipwire.summarize.geo.mentions import Toponym, meanings

LESSER = 0.1  # of its population, for a site under its second name
SAME_REGION, SAME_COUNTRY = 1000, 15  # how far another name there multiplies a site's odds
OBSCURE = 0.1  # the say of a name that may be no place: enough to sway another, too little to back its equal
MOST_MEANINGS = 12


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
