"""Where a story's authors are, taken together."""

from collections import Counter
from functools import lru_cache
from itertools import repeat
from math import dist
from operator import itemgetter
from typing import Literal

from tipwire.events import Reach
from tipwire.messages import Member
from tipwire.summarize.geo.gazetteer import arc_km, gazetteer, point
from tipwire.summarize.geo.whereabouts import whereabouts

FEWEST = 5  # located authors
NATIONAL = 0.7  # the share of them that one country must hold
LOCAL_KM = 100
STEP_KM = 10
CENTRES = 5  # the commonest sites are tried as the centre


def reach(sample: list[Member]) -> Reach | None:
    """One vote an author, from the newest of their posts that says where they are."""
    homes = {member.post.author: site for member in sample if (site := whereabouts(member.post)) is not None}
    if len(homes) < FEWEST:
        return None
    sites = gazetteer().sites
    counted = Counter([sites[site].country for site in homes.values()])
    countries = dict(sorted(sorted(counted.items()), key=itemgetter(1), reverse=True))
    # "Canada" says little about distance, so a whole country counts only where little else is known.
    exact = [site for site in homes.values() if sites[site].kind != "country"]
    precise = len(exact) >= FEWEST
    spread = _spread_km(exact if precise else list(homes.values()))
    return Reach(len(homes), countries, spread, _scale(max(counted.values()) / len(homes), precise, spread))


def _spread_km(numbers: list[int]) -> int:
    """The median distance from the most central of the commonest sites."""
    points, counts = list(map(_point, numbers)), Counter(numbers)
    centres = map(_point, sorted(counts, key=counts.__getitem__, reverse=True)[:CENTRES])
    chord = min([sorted(map(dist, points, repeat(centre)))[len(points) // 2] for centre in centres])
    return STEP_KM * round(arc_km(chord) / STEP_KM)


@lru_cache(1 << 13)
def _point(number: int) -> tuple[float, float, float]:
    site = gazetteer().sites[number]
    return point(site.lat, site.lon)


def _scale(top_share: float, precise: bool, spread: int) -> Literal["local", "national", "global"]:
    if top_share < NATIONAL:
        return "global"
    return "local" if precise and spread <= LOCAL_KM else "national"
