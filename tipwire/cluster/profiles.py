"""Story profiles: the sum of each story's post vectors, with its size and times, indexed by term."""

from math import exp, log1p

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tipwire.cluster.affinity import HOUR, NONE, as_array, best_for_post, best_for_story
from tipwire.cluster.borders import Tallies, count_in, countries_in, empty_tallies, is_abroad
from tipwire.cluster.buckets import ITEMS, Buckets, drop, empty_buckets, put
from tipwire.cluster.vectors import position
from tipwire.core.compiled import Floats, Ints, Records, kernel
from tipwire.core.messages import USUAL_NEWS
from tipwire.core.parameters import Parameters
from tipwire.models.countries import Names

CAPACITY = ITEMS  # stories
ROOM, KEPT = 192, 128  # terms: a profile that fills its room keeps only the heaviest
NEGLIGIBLE = 1e-3  # what rounding leaves of a weight that was taken out

_PROFILE = np.dtype([
    ("length", "i8"), ("size", "i8"), ("norm", "f8"), ("last_time", "f8"), ("mean_time", "f8"), ("mean_news", "f8"),
    ("terms", "i4", ROOM), ("weights", "f4", ROOM),
])  # fmt: skip


class Traffic(Struct):
    """How busy a lane is."""

    posts: float = 0.0  # in about the last hour
    time: float = 0.0
    density: float = 0.0  # near 0 for a thin stream, and about 10 for a firehose

    def count(self, now: float) -> None:
        self.posts, self.time = 1 + self.posts * exp(-abs(now - self.time) / HOUR), now
        self.density = log1p(self.posts / 1000)


class Profiles:
    def __init__(self, names: Names, parameters: Parameters) -> None:
        self._parameters = as_array(parameters)
        self._names, self._tallies = names, empty_tallies(CAPACITY)
        self._profiles = np.zeros(CAPACITY, _PROFILE)
        self._by_term = empty_buckets(1 << 17, 16)
        self.arrays = {"profiles": self._profiles, "by_term": self._by_term, "countries": self._tallies}
        self.traffic = Traffic()

    def best_for_post(self, terms: Ints, weights: Floats, news: float | None, now: float) -> int | None:
        """The slot of the story that a post should join."""
        news, density = USUAL_NEWS if news is None else news, self.traffic.density
        slot = best_for_post(
            self._parameters,
            self._profiles,
            self._by_term,
            self._tallies,
            self._names,
            terms,
            weights,
            news,
            now,
            density,
        )
        return None if slot == NONE else slot

    def best_for_story(self, slot: int, slack: float = 0.0) -> int | None:
        """The slot of the story that this one should merge with, or is within `slack` of merging with."""
        other, fit = best_for_story(
            self._parameters, self._profiles, self._by_term, self._tallies, slot, self.traffic.density
        )
        return other if fit > -slack else None

    def is_abroad(self, terms: Ints, slot: int) -> bool:
        """Whether a post is about another country than this story."""
        return _is_abroad(self._profiles, self._tallies, self._names, terms, slot)

    def add(self, slot: int, terms: Ints, weights: Floats, news: float | None, now: float) -> None:
        news = USUAL_NEWS if news is None else news
        _add_post(self._profiles, self._by_term, self._tallies, self._names, slot, terms, weights, news, now)

    def remove(self, slot: int, terms: Ints, weights: Floats) -> None:
        """Take a post's words out. The story's times, countries and mean news score stay as they are."""
        _remove(self._profiles, self._by_term, slot, terms, weights)

    def merge(self, slot: int, other: int) -> None:
        _merge(self._profiles, self._by_term, self._tallies, slot, other)

    def hide(self, slot: int) -> None:
        """Take a profile out of the index, so that nothing matches it."""
        _hide(self._profiles, self._by_term, slot)

    def clear(self, slot: int) -> None:
        _clear(self._profiles, self._by_term, self._tallies, slot)

    def centroid(self, slot: int) -> dict[int, float]:
        """The mean of a story's vectors, at unit length, with the heaviest term first."""
        terms, weights = _unit_vector(self._profiles, slot)
        order = (-weights).argsort(kind="stable")
        return dict(zip(terms[order].tolist(), weights[order].round(6).tolist(), strict=True))


@kernel
def _unit_vector(profiles: Records, slot: int) -> tuple[Ints, NDArray[np.float64]]:
    profile = profiles[slot]
    terms, weights = np.empty(profile["length"], np.int32), np.empty(profile["length"])
    for place in range(len(terms)):
        terms[place], weights[place] = profile["terms"][place], profile["weights"][place] / profile["norm"]
    return terms, weights


@kernel
def _is_abroad(profiles: Records, tallies: Tallies, names: Names, terms: Ints, slot: int) -> bool:
    return is_abroad(countries_in(names, terms), tallies[slot], profiles[slot]["size"])


@kernel
def _add_post(
    profiles: Records, by_term: Buckets, tallies: Tallies, names: Names,
    slot: int, terms: Ints, weights: Floats, news: float, now: float,
) -> None:  # fmt: skip
    _add(profiles, by_term, slot, terms, weights, 1, news, now, now)
    for country in countries_in(names, terms):
        count_in(tallies[slot], country, 1)


@kernel
def _add(
    profiles: Records, by_term: Buckets, slot: int, terms: Ints, weights: Floats,
    posts: int, mean_news: float, mean_time: float, last_time: float,
) -> None:  # fmt: skip
    """Add the summed vector of one or more posts."""
    profile = profiles[slot]
    for source, term in enumerate(terms):
        place = position(profile["terms"][: profile["length"]], term)
        if place < 0:
            if profile["length"] == ROOM:
                _keep_heavier(profiles, by_term, slot, _cut_weight(profile["weights"][:]))
            place = profile["length"]
            profile["length"] += 1
            profile["terms"][place], profile["weights"][place] = term, 0
        profile["weights"][place] += weights[source]
        put(by_term, term, slot)
    profile["norm"] = _norm(profile["weights"][: profile["length"]])
    profile["size"] += posts
    profile["mean_news"] += (mean_news - profile["mean_news"]) * posts / profile["size"]
    profile["mean_time"] += (mean_time - profile["mean_time"]) * posts / profile["size"]
    profile["last_time"] = last_time if profile["size"] == posts else max(profile["last_time"], last_time)


@kernel
def _merge(profiles: Records, by_term: Buckets, tallies: Tallies, slot: int, other: int) -> None:
    for country, posts in tallies[other].T:
        count_in(tallies[slot], country, posts)
    source = profiles[other]
    terms, weights = source["terms"][: source["length"]], source["weights"][: source["length"]]
    posts, news = source["size"], source["mean_news"]
    _add(profiles, by_term, slot, terms, weights, posts, news, source["mean_time"], source["last_time"])


@kernel
def _remove(profiles: Records, by_term: Buckets, slot: int, terms: Ints, weights: Floats) -> None:
    profile = profiles[slot]
    for source, term in enumerate(terms):
        place = position(profile["terms"][: profile["length"]], term)
        if place >= 0:
            profile["weights"][place] -= weights[source]
    _keep_heavier(profiles, by_term, slot, NEGLIGIBLE)
    profile["norm"] = _norm(profile["weights"][: profile["length"]])
    profile["size"] -= 1


@kernel
def _hide(profiles: Records, by_term: Buckets, slot: int) -> None:
    for term in profiles[slot]["terms"][: profiles[slot]["length"]]:
        drop(by_term, term, slot)


@kernel
def _clear(profiles: Records, by_term: Buckets, tallies: Tallies, slot: int) -> None:
    tallies[slot] = 0
    _keep_heavier(profiles, by_term, slot, np.inf)
    profile = profiles[slot]
    profile["size"] = profile["mean_news"] = profile["mean_time"] = 0


@kernel
def _keep_heavier(profiles: Records, by_term: Buckets, slot: int, least: float) -> None:
    profile, kept = profiles[slot], 0
    for place in range(profile["length"]):
        term, weight = profile["terms"][place], profile["weights"][place]
        if weight > least:
            profile["terms"][kept], profile["weights"][kept] = term, weight
            kept += 1
        else:
            drop(by_term, term, slot)
    profile["length"] = kept


@kernel
def _cut_weight(weights: Floats) -> float:
    """The highest weight that a full profile has to let go."""
    return np.float64(np.sort(weights)[ROOM - KEPT - 1])


@kernel
def _norm(weights: Floats) -> float:
    squares = 0.0
    for weight in weights:
        squares += weight * weight
    return float(np.sqrt(squares))
