"""How well a post fits a story or a topic, and how well two of them fit each other.

Each fit is a cosine less a bar, so that above zero is a match. A story's bars are the higher: it takes more than the
words of a subject to be about one happening.
"""

import numpy as np
from msgspec.structs import astuple

from tipwire.cluster.buckets import Buckets, most_voted
from tipwire.cluster.places import Places, Tallies, apart, elsewhere
from tipwire.cluster.vectors import overlap, positions_of
from tipwire.core.compiled import Flags, Floats, Ints, Record, Records, kernel
from tipwire.core.parameters import Parameters

CANDIDATES = 8  # the profiles that share most terms are compared in full
NONE = -1
HOUR = 3600
IDLE_TIME, GAP_TIME = 1.7 * HOUR, 3.5 * HOUR  # shorter ones count for little
PLACED = 0.3  # a story is in a place, and takes nothing from another, if this share of its posts name it
LEAST_MERGE_BAR = 0.1


def as_array(parameters: Parameters) -> Records:
    """The parameters as kernels take them: an array of one record."""
    return np.array([astuple(parameters)], [(name, "f8") for name in parameters.__struct_fields__])


@kernel
def best_for_post(
    parameters: Records, profiles: Records, by_term: Buckets, tallies: Tallies, topics: Records, topic_of: Ints,
    terms: Ints, weights: Floats, places: Places, news: float, now: float, density: float,
) -> int:  # fmt: skip
    """Among stories, whose topics `topic_of` gives, or among topics if that is empty."""
    p, of_stories = parameters[0], len(topic_of) > 0
    best, best_fit, positions = NONE, 0.0, positions_of(terms)
    for slot in most_voted(by_term, terms, weights, CANDIDATES):
        profile = profiles[slot]
        topic = topics[topic_of[slot]] if of_stories else profile
        shared, strongest = overlap(positions, terms, weights, profile, topic, p.story_ownership * of_stories)
        fit, strongest = shared / profile["norm"], strongest / profile["norm"]
        if fit <= best_fit:  # no bar could make it the best
            continue
        fit -= p.join_idle * np.log1p((now - profile["last_time"]) / IDLE_TIME) + p.join_chatter * (1 - news)
        size = np.log(min(max(profile["size"], 1), 1000))
        away = elsewhere(places, tallies[slot], profile["size"])
        fit -= (
            _story_bar(p, strongest, size, away, density)
            if of_stories
            else _topic_bar(p, strongest, size, away, density)
        )
        if fit > best_fit:
            best, best_fit = slot, fit
    return best


@kernel
def best_to_merge(
    parameters: Records, profiles: Records, by_term: Buckets, tallies: Tallies, of_stories: bool,
    among: Flags, slot: int, density: float,
) -> tuple[int, float]:  # fmt: skip
    """The flagged profile that fits this one best, and its fit, which may be below zero."""
    p, one = parameters[0], profiles[slot]
    terms, weights = one["terms"][: one["length"]], one["weights"][: one["length"]]
    best, best_fit, positions = NONE, -np.inf, positions_of(terms)
    for candidate in most_voted(by_term, terms, weights, CANDIDATES):
        if candidate == slot or not among[candidate]:
            continue
        other = profiles[candidate]
        shared, strongest = overlap(positions, terms, weights, other, other, 0.0)
        norms = one["norm"] * other["norm"]
        away = apart(tallies[slot], one["size"], tallies[candidate], other["size"])
        bar = p.merge_gap * np.log1p(_gap(one, other) / GAP_TIME)
        if of_stories:
            bar += _story_merge_bar(p, strongest / norms, away, density)
        else:
            bar += _topic_merge_bar(p, one, other, strongest / norms, away, density)
        fit = shared / norms - max(bar, LEAST_MERGE_BAR)
        if fit > best_fit:
            best, best_fit = candidate, fit
    return best, best_fit


@kernel
def best_to_fold(
    parameters: Records, profiles: Records, by_term: Buckets, tallies: Tallies, topics: Records, topic_of: Ints,
    opened: Flags, slot: int,
) -> int:  # fmt: skip
    """The opened story of its topic that a cluster belongs with, by the words that are that story's own."""
    one = profiles[slot]
    terms, weights = one["terms"][: one["length"]], one["weights"][: one["length"]]
    best, best_fit, positions = NONE, parameters[0].story_fold_bar, positions_of(terms)
    for candidate in most_voted(by_term, terms, weights, 2 * CANDIDATES):
        if opened[candidate] and topic_of[candidate] == topic_of[slot]:
            other = profiles[candidate]
            shared, strongest = overlap(positions, terms, weights, other, topics[topic_of[slot]], 1.0)
            fit = (shared - strongest) / (one["norm"] * other["norm"])
            if fit > best_fit and apart(tallies[slot], one["size"], tallies[candidate], other["size"]) < PLACED:
                best, best_fit = candidate, fit
    return best


@kernel
def _gap(one: Record, other: Record) -> float:
    """The time between them, less that for which both have been running."""
    running = min(one["last_time"] - one["mean_time"], other["last_time"] - other["mean_time"])
    return float(max(abs(one["mean_time"] - other["mean_time"]) - 1.5 * max(running, 0), 0))


@kernel
def _story_bar(p: Record, strongest: float, size: float, away: float, density: float) -> float:
    """`strongest` is the largest part of the cosine that one term gives, and `size` a logarithm."""
    if away >= PLACED:
        return np.inf
    bar = p.story_bar
    bar += p.story_one_word * strongest
    bar += p.story_size * size
    bar += p.story_density * min(density, 1)
    return float(bar)


@kernel
def _topic_bar(p: Record, strongest: float, size: float, away: float, density: float) -> float:
    bar = p.topic_bar
    bar += p.topic_one_word * strongest
    bar += p.topic_size * size
    bar += p.topic_density * np.sqrt(density)
    bar += p.topic_elsewhere * away
    return float(bar)


@kernel
def _story_merge_bar(p: Record, strongest: float, away: float, density: float) -> float:
    if away >= PLACED:
        return np.inf
    bar = p.story_merge_bar
    bar += p.story_one_word * strongest
    bar += p.story_merge_density * min(density, 1)
    return float(bar)


@kernel
def _topic_merge_bar(p: Record, one: Record, other: Record, strongest: float, away: float, density: float) -> float:
    small, large = (one, other) if one["size"] < other["size"] else (other, one)
    bar = p.topic_merge_bar
    bar += p.topic_merge_one_word * strongest
    bar += p.topic_merge_size * np.log(max(small["size"], 1))
    bar += p.topic_merge_uniformity * min(large["norm"] / max(large["size"], 1), 1)
    bar += p.topic_merge_news_gap * abs(one["mean_news"] - other["mean_news"])
    bar += p.topic_merge_density * density
    bar += p.topic_elsewhere * away
    return float(bar)
