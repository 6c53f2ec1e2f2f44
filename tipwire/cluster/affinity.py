"""How well a post fits a story, and how well two stories fit each other.

Each fit is a cosine less a bar, so that above zero is a match. docs/evaluation.md says how the bars were tuned.
"""

import numpy as np

from tipwire.cluster.buckets import Buckets, most_voted
from tipwire.cluster.vectors import overlap, places_of
from tipwire.compiled import Floats, Ints, Record, Records, kernel

CANDIDATES = 8  # the stories that share most terms are compared in full
NONE = -1
HOUR = 3600


@kernel
def best_for_post(
    profiles: Records, by_term: Buckets, terms: Ints, weights: Floats, news: float, now: float, density: float
) -> int:
    best, best_fit, places = NONE, 0.0, places_of(terms)
    for slot in most_voted(by_term, terms, weights, CANDIDATES):
        story = profiles[slot]
        shared, strongest = overlap(places, terms, weights, story)
        if shared > best_fit * story["norm"]:  # or no bar could make it the best
            fit = _post_fit(story, shared / story["norm"], strongest / story["norm"], news, now, density)
            if fit > best_fit:
                best, best_fit = slot, fit
    return best


@kernel
def best_for_story(profiles: Records, by_term: Buckets, slot: int, density: float) -> tuple[int, float]:
    """The other story that fits this one best, and its fit, which may be below zero."""
    story = profiles[slot]
    terms, weights = story["terms"][: story["length"]], story["weights"][: story["length"]]
    best, best_fit, places = NONE, -np.inf, places_of(terms)
    for other in most_voted(by_term, terms, weights, CANDIDATES):
        if other != slot:
            shared, strongest = overlap(places, terms, weights, profiles[other])
            norms = story["norm"] * profiles[other]["norm"]
            fit = _story_fit(story, profiles[other], shared / norms, strongest / norms, density)
            if fit > best_fit:
                best, best_fit = other, fit
    return best, best_fit


@kernel
def _post_fit(story: Record, cosine: float, strongest: float, news: float, now: float, density: float) -> float:
    """`strongest` is the largest part of the cosine that one term gives."""
    bar = 0.167
    bar += 0.27 * strongest  # one shared word is weak evidence
    bar += 0.077 * np.log1p((now - story["last_time"]) / (1.7 * HOUR))  # an idle story draws fewer posts
    bar += 0.017 * np.log(story["size"])  # a large one shares words with anything
    bar += 0.094 * (1 - news)
    bar += 0.02 * density  # a busy stream has more chance matches
    return float(cosine - bar)


@kernel
def _story_fit(one: Record, other: Record, cosine: float, strongest: float, density: float) -> float:
    smaller, larger = min(one["size"], other["size"]), max(one["size"], other["size"])
    bar = 0.145
    bar += 0.17 * strongest
    bar += 0.134 * np.log1p(abs(one["mean_time"] - other["mean_time"]) / (3.5 * HOUR))
    bar += 0.031 * np.log(smaller) - 0.013 * np.log(larger)  # a splinter joins a large story sooner than its equal does
    bar += 0.17 * abs(one["mean_news"] - other["mean_news"])  # chatter stays out of news
    bar += 0.042 * density
    return float(cosine - max(bar, 0.1))
