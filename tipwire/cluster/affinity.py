"""How well a post fits a story, and how well two stories fit each other.

Each fit is a cosine less a bar, so that above zero is a match.
"""

import numpy as np
from msgspec.structs import astuple

from tipwire.cluster.borders import Tallies, are_apart, countries_in, is_abroad
from tipwire.cluster.buckets import Buckets, most_voted
from tipwire.cluster.vectors import overlap, places_of
from tipwire.core.compiled import Floats, Ints, Record, Records, kernel
from tipwire.core.parameters import Parameters
from tipwire.models.countries import Names

CANDIDATES = 8  # the stories that share most terms are compared in full
NONE = -1
HOUR = 3600


@kernel
def best_for_post(
    parameters: Records, profiles: Records, by_term: Buckets, tallies: Tallies, names: Names,
    terms: Ints, weights: Floats, news: float, now: float, density: float,
) -> int:  # fmt: skip
    best, best_fit, places = NONE, 0.0, places_of(terms)
    for slot in most_voted(by_term, terms, weights, CANDIDATES):
        story = profiles[slot]
        shared, strongest = overlap(places, terms, weights, story)
        if shared > best_fit * story["norm"]:  # or no bar could make it the best
            fit = _post_fit(parameters[0], story, shared / story["norm"], strongest / story["norm"], news, now, density)
            if fit > best_fit and not is_abroad(countries_in(names, terms), tallies[slot], story["size"]):
                best, best_fit = slot, fit
    return best


@kernel
def best_for_story(
    parameters: Records, profiles: Records, by_term: Buckets, tallies: Tallies, slot: int, density: float
) -> tuple[int, float]:
    """The other story that fits this one best, and its fit, which may be below zero."""
    story = profiles[slot]
    terms, weights = story["terms"][: story["length"]], story["weights"][: story["length"]]
    best, best_fit, places = NONE, -np.inf, places_of(terms)
    for other in most_voted(by_term, terms, weights, CANDIDATES):
        if other != slot:
            shared, strongest = overlap(places, terms, weights, profiles[other])
            norms = story["norm"] * profiles[other]["norm"]
            fit = _story_fit(parameters[0], story, profiles[other], shared / norms, strongest / norms, density)
            if fit > best_fit and not are_apart(tallies[slot], story["size"], tallies[other], profiles[other]["size"]):
                best, best_fit = other, fit
    return best, best_fit


@kernel
def _post_fit(
    p: Record, story: Record, cosine: float, strongest: float, news: float, now: float, density: float
) -> float:
    """`strongest` is the largest part of the cosine that one term gives."""
    bar = p.post_bar
    bar += p.post_one_word * strongest
    bar += p.post_idle * np.log1p((now - story["last_time"]) / (p.post_idle_hours * HOUR))
    bar += p.post_story_size * np.log(min(story["size"], 1000))
    bar += p.post_chatter * (1 - news)
    bar += p.post_density * density + p.post_early_density * min(density, 1)
    return float(cosine - bar)


@kernel
def _story_fit(p: Record, one: Record, other: Record, cosine: float, strongest: float, density: float) -> float:
    small, large = (one, other) if one["size"] < other["size"] else (other, one)
    bar = p.merge_bar
    bar += p.merge_one_word * strongest
    bar += p.merge_gap * np.log1p(abs(one["mean_time"] - other["mean_time"]) / (p.merge_gap_hours * HOUR))
    bar += p.merge_smaller_size * np.log(small["size"]) - p.merge_larger_size * np.log(large["size"])
    bar += p.merge_crowded_size * min(density, 1) * np.log(min(small["size"], 64))
    bar += p.merge_uniformity * large["norm"] / large["size"]
    bar += p.merge_news_gap * abs(one["mean_news"] - other["mean_news"])
    bar += p.merge_density * density
    return float(cosine - max(bar, p.merge_least_bar))


def as_array(parameters: Parameters) -> Records:
    """The parameters as kernels take them: an array of one record."""
    return np.array([astuple(parameters)], [(name, "f8") for name in parameters.__struct_fields__])
