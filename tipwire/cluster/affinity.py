"""How well a post fits a story, and how well two stories fit each other.

Each fit is a cosine less a bar, so that above zero is a match. docs/evaluation.md says how the bars were tuned.
"""

import numpy as np

from tipwire.cluster.borders import Tallies, are_apart, countries_in, is_abroad
from tipwire.cluster.buckets import Buckets, most_voted
from tipwire.cluster.vectors import overlap, places_of
from tipwire.core.compiled import Floats, Ints, Record, Records, kernel
from tipwire.models.countries import Names

CANDIDATES = 8  # the stories that share most terms are compared in full
NONE = -1
HOUR = 3600


@kernel
def best_for_post(
    profiles: Records, by_term: Buckets, tallies: Tallies, names: Names,
    terms: Ints, weights: Floats, news: float, now: float, density: float,
) -> int:  # fmt: skip
    best, best_fit, places = NONE, 0.0, places_of(terms)
    for slot in most_voted(by_term, terms, weights, CANDIDATES):
        story = profiles[slot]
        shared, strongest = overlap(places, terms, weights, story)
        if shared > best_fit * story["norm"]:  # or no bar could make it the best
            fit = _post_fit(story, shared / story["norm"], strongest / story["norm"], news, now, density)
            if fit > best_fit and not is_abroad(countries_in(names, terms), tallies[slot], story["size"]):
                best, best_fit = slot, fit
    return best


@kernel
def best_for_story(
    profiles: Records, by_term: Buckets, tallies: Tallies, slot: int, density: float
) -> tuple[int, float]:
    """The other story that fits this one best, and its fit, which may be below zero."""
    story = profiles[slot]
    terms, weights = story["terms"][: story["length"]], story["weights"][: story["length"]]
    best, best_fit, places = NONE, -np.inf, places_of(terms)
    for other in most_voted(by_term, terms, weights, CANDIDATES):
        if other != slot:
            shared, strongest = overlap(places, terms, weights, profiles[other])
            norms = story["norm"] * profiles[other]["norm"]
            fit = _story_fit(story, profiles[other], shared / norms, strongest / norms, density)
            if fit > best_fit and not are_apart(tallies[slot], story["size"], tallies[other], profiles[other]["size"]):
                best, best_fit = other, fit
    return best, best_fit


@kernel
def _post_fit(story: Record, cosine: float, strongest: float, news: float, now: float, density: float) -> float:
    """`strongest` is the largest part of the cosine that one term gives."""
    bar = 0.167
    bar += 0.31 * strongest  # one shared word is weak evidence
    bar += 0.07 * np.log1p((now - story["last_time"]) / (1.7 * HOUR))  # an idle story draws fewer posts
    bar += 0.014 * np.log(min(story["size"], 1000))  # a large one shares words with anything
    bar += 0.094 * (1 - news)
    bar += 0.02 * density + 0.025 * min(density, 1)  # a busy stream has more chance matches
    return float(cosine - bar)


@kernel
def _story_fit(one: Record, other: Record, cosine: float, strongest: float, density: float) -> float:
    small, large = (one, other) if one["size"] < other["size"] else (other, one)
    bar = 0.04
    bar += 0.165 * strongest
    bar += 0.145 * np.log1p(abs(one["mean_time"] - other["mean_time"]) / (3.5 * HOUR))
    bar += 0.031 * np.log(small["size"]) - 0.012 * np.log(large["size"])  # a splinter joins sooner than an equal does
    bar += 0.025 * min(density, 1) * np.log(min(small["size"], 64))  # more so among many events
    bar += 0.17 * large["norm"] / large["size"]  # a story told in varied words, such as a match, has varied splinters
    bar += 0.17 * abs(one["mean_news"] - other["mean_news"])  # chatter stays out of news
    bar += 0.042 * density
    return float(cosine - max(bar, 0.1))
