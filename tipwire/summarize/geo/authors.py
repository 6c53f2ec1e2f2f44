"""Where a story's authors are, taken together."""

from collections import Counter
from statistics import median_high
from typing import Literal

from tipwire.events import Reach
from tipwire.messages import Member
from tipwire.summarize.geo.gazetteer import Site, distance_km, gazetteer
from tipwire.summarize.geo.whereabouts import whereabouts

FEWEST = 5  # located authors
NATIONAL = 0.7  # the share of them that one country must hold
LOCAL_KM = 100
STEP_KM = 10
CENTRES = 5  # the commonest sites are tried as the centre


def reach(sample: list[Member]) -> Reach | None:
    """One vote an author, from the newest of their posts that says where they are."""
    posts = [member.post for member in sample if member.post.profile or member.post.location]
    homes = {post.author: site for post in posts if (site := whereabouts(post)) is not None}
    if len(homes) < FEWEST:
        return None
    sites = gazetteer().sites
    counted = Counter(sites[site].country for site in homes.values())
    countries = dict(sorted(counted.items(), key=lambda item: (-item[1], item[0])))
    # "Canada" says little about distance, so a whole country counts only where little else is known.
    exact = [site for site in homes.values() if sites[site].kind != "country"]
    precise = len(exact) >= FEWEST
    spread = _spread_km(exact if precise else list(homes.values()))
    return Reach(len(homes), countries, spread, _scale(max(counted.values()) / len(homes), precise, spread))


def _spread_km(numbers: list[int]) -> int:
    """The median distance from the most central of the commonest sites."""
    sites, counts = gazetteer().sites, Counter(numbers)

    def around(centre: Site) -> float:
        distances = {site: distance_km(centre.lat, centre.lon, sites[site]) for site in counts}
        return median_high(map(distances.__getitem__, numbers))

    return STEP_KM * round(min(around(sites[site]) for site, _ in counts.most_common(CENTRES)) / STEP_KM)


def _scale(top_share: float, precise: bool, spread: int) -> Literal["local", "national", "global"]:
    if top_share < NATIONAL:
        return "global"
    return "local" if precise and spread <= LOCAL_KM else "national"
