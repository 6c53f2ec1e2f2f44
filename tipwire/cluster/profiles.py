"""The profiles of stories, or of topics: the sum of their posts' vectors, with sizes and times, indexed by term."""

from math import exp, log1p

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tipwire.cluster.affinity import HOUR, NONE, PLACED, as_array, best_for_post, best_to_fold, best_to_merge
from tipwire.cluster.buckets import Buckets, drop, empty_buckets, put
from tipwire.cluster.places import Places, Tallies, apart, count_post, count_tally, elsewhere, empty_tallies, places_in
from tipwire.cluster.storage import ITEMS, Slots, blank_rows
from tipwire.cluster.vectors import TermWeights, overlap, position, positions_of, terms_array
from tipwire.core.compiled import Floats, Ints, Records, kernel
from tipwire.core.messages import USUAL_NEWS, Member, NewsPost
from tipwire.core.parameters import Parameters
from tipwire.models.countries import Names

CAPACITY = ITEMS  # profiles
ROOM, KEPT = 192, 128  # terms: a profile that fills its room keeps only the heaviest
NEGLIGIBLE = 1e-3  # what rounding leaves of a weight that was taken out
COPY_WEIGHT = 0.1  # a copy adds this share of its words, and nothing to the size

_PROFILE = np.dtype([
    ("length", "i8"), ("size", "i8"), ("norm", "f8"), ("last_time", "f8"), ("mean_time", "f8"), ("mean_news", "f8"),
    ("terms", "i4", ROOM), ("weights", "f4", ROOM),
])  # fmt: skip

_ALL = np.ones(CAPACITY, np.bool_)


class Vector(Struct, gc=False):
    """A post, as profiles take it."""

    terms: Ints
    weights: Floats
    places: Places
    news: float
    copy: bool = False


class Vectoriser:
    def __init__(self, weights: TermWeights, place_names: Names) -> None:
        self._weights = weights
        self._place_names = place_names

    def of_post(self, item: NewsPost) -> Vector:
        """The post then counts towards the idf of later ones."""
        terms = terms_array(item.terms)
        return self._vector(terms, self._weights.weigh(terms), item.news, copy=False)

    def of_member(self, member: Member) -> Vector:
        weights = np.fromiter(member.weights, np.float32, len(member.weights))
        return self._vector(terms_array(member.terms), weights, member.news, member.copy)

    def places_in(self, terms: tuple[int, ...]) -> Places:
        return places_in(self._place_names, terms_array(terms))

    def _vector(self, terms: Ints, weights: Floats, news: float | None, copy: bool) -> Vector:
        return Vector(terms, weights, places_in(self._place_names, terms), USUAL_NEWS if news is None else news, copy)


class Traffic(Struct):
    """How busy a lane is."""

    posts: float = 0.0  # in about the last hour
    time: float = 0.0
    density: float = 0.0  # near 0 for a thin stream, and about 10 for a firehose

    def count(self, now: float) -> None:
        self.posts = 1 + self.posts * exp(-abs(now - self.time) / HOUR)
        self.time = now
        self.density = log1p(self.posts / 1000)


class Profiles:
    """Those of stories are given those of their topics."""

    def __init__(self, parameters: Parameters, topics: "Profiles | None" = None) -> None:
        self._profiles = blank_rows(_PROFILE)
        self._by_term = empty_buckets(1 << 17, 16)
        self._tallies = empty_tallies(CAPACITY)
        self._topics: Records = topics._profiles if topics else self._profiles
        self._of_stories = topics is not None
        self._index = (as_array(parameters), self._profiles, self._by_term, self._tallies)
        self.topic_of = np.zeros(CAPACITY if topics else 0, np.int32)  # the slot of each story's topic
        self.opened = np.zeros(CAPACITY, np.bool_)  # a topic has, once a story of it has
        self.sizes = self._profiles["size"].data  # in posts, copies aside
        self.slots = Slots()

    def arrays(self) -> dict[str, Records]:
        """As far as they have been used."""
        rows = self.slots.used
        return {
            "profiles": self._profiles[:rows],
            "by_term": self._by_term,
            "places": self._tallies[:rows],
            "topic_of": self.topic_of[:rows],
            "opened": self.opened[:rows],
        }

    def best_for_post(self, post: Vector, now: float, density: float) -> int | None:
        """The slot that a post should join."""
        slot = best_for_post(
            *self._index, self._topics, self.topic_of, post.terms, post.weights, post.places, post.news, now, density
        )
        return None if slot == NONE else slot

    def best_to_merge(self, slot: int, density: float) -> int | None:
        other, fit = best_to_merge(*self._index, self._of_stories, _ALL, slot, density)
        return other if fit > 0 else None

    def best_to_fold(self, slot: int) -> int | None:
        story = best_to_fold(*self._index, self._topics, self.topic_of, self.opened, slot)
        return None if story == NONE else story

    def fit_with_opened(self, slot: int, density: float) -> float:
        """Below zero by as much as it falls short of merging with one that has opened."""
        return best_to_merge(*self._index, self._of_stories, self.opened, slot, density)[1]

    def is_elsewhere(self, places: Places, slot: int) -> bool:
        return elsewhere(places, self._tallies[slot], self.sizes[slot]) >= PLACED

    def likeness(self, slot: int, other: int) -> float:
        """The cosine of two profiles, or 0 if they are in different places."""
        return _likeness(self._profiles, self._tallies, slot, other)

    def novelty(self, slot: int) -> float:
        """How far a story's words are its own within its topic, from 0 to 1."""
        return _novelty(self._profiles, self._topics, slot, self.topic_of[slot])

    def add(self, slot: int, post: Vector, now: float) -> None:
        _add_post(*self._index[1:], slot, post.terms, post.weights, post.places, post.copy, post.news, now)

    def remove(self, slot: int, post: Vector) -> None:
        """Take a post's words out. The times, places and mean news score stay as they are."""
        weights = post.weights * COPY_WEIGHT if post.copy else post.weights
        _remove(self._profiles, self._by_term, slot, post.terms, weights, int(not post.copy))

    def add_profile(self, slot: int, source: "Profiles", other: int) -> None:
        _add_profile(*self._index[1:], slot, source._profiles, source._tallies, other)

    def remove_profile(self, slot: int, source: "Profiles", other: int) -> None:
        profile = source._profiles[other]
        terms, weights = profile["terms"][: profile["length"]], profile["weights"][: profile["length"]]
        _remove(self._profiles, self._by_term, slot, terms, weights, int(profile["size"]))

    def hide(self, slot: int) -> None:
        """Take a profile out of the index, so that nothing matches it."""
        _hide(self._profiles, self._by_term, slot)

    def free(self, slot: int) -> None:
        self.opened[slot] = False
        _clear(*self._index[1:], slot)
        self.slots.freed.append(slot)

    def centroid(self, slot: int) -> dict[int, float]:
        """The mean of the vectors, at unit length, with the heaviest term first."""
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
def _likeness(profiles: Records, tallies: Tallies, slot: int, other_slot: int) -> float:
    one, other = profiles[slot], profiles[other_slot]
    if apart(tallies[slot], one["size"], tallies[other_slot], other["size"]) >= PLACED:
        return 0.0
    terms, weights = one["terms"][: one["length"]], one["weights"][: one["length"]]
    shared, _ = overlap(positions_of(terms), terms, weights, other, other, 0.0)
    return float(shared / (one["norm"] * other["norm"]))


@kernel
def _novelty(stories: Records, topics: Records, slot: int, topic: int) -> float:
    story = stories[slot]
    terms, weights = story["terms"][: story["length"]], story["weights"][: story["length"]]
    own, _ = overlap(positions_of(terms), terms, weights, story, topics[topic], 1.0)
    return float(own / story["norm"] ** 2) if len(terms) else 0.0


@kernel
def _add_post(
    profiles: Records, by_term: Buckets, tallies: Tallies,
    slot: int, terms: Ints, weights: Floats, places: Places, copy: bool, news: float, now: float,
) -> None:  # fmt: skip
    _add_terms(profiles, by_term, slot, terms, weights, COPY_WEIGHT if copy else 1.0)
    _add_counts(profiles, slot, int(not copy), news, now, now)
    if not copy:
        count_post(tallies[slot], places)


@kernel
def _add_profile(
    profiles: Records, by_term: Buckets, tallies: Tallies, slot: int, sources: Records, their: Tallies, other: int
) -> None:
    source = sources[other]
    _add_terms(profiles, by_term, slot, source["terms"][: source["length"]], source["weights"][: source["length"]], 1.0)
    _add_counts(profiles, slot, source["size"], source["mean_news"], source["mean_time"], source["last_time"])
    count_tally(tallies[slot], their[other])


@kernel
def _add_terms(profiles: Records, by_term: Buckets, slot: int, terms: Ints, weights: Floats, share: float) -> None:
    profile = profiles[slot]
    for source, term in enumerate(terms):
        place = position(profile["terms"][: profile["length"]], term)
        if place < 0:
            if profile["length"] == ROOM:
                _keep_heavier(profiles, by_term, slot, _cut_weight(profile["weights"][:]))
            place = profile["length"]
            profile["length"] += 1
            profile["terms"][place], profile["weights"][place] = term, 0
        profile["weights"][place] += share * weights[source]
        put(by_term, term, slot)
    profile["norm"] = _norm(profile["weights"][: profile["length"]])


@kernel
def _add_counts(profiles: Records, slot: int, posts: int, mean_news: float, mean_time: float, last_time: float) -> None:
    profile = profiles[slot]
    share = posts / (profile["size"] + posts) if profile["size"] else 1.0
    profile["last_time"] = max(profile["last_time"], last_time) if profile["size"] else last_time
    profile["mean_news"] += (mean_news - profile["mean_news"]) * share
    profile["mean_time"] += (mean_time - profile["mean_time"]) * share
    profile["size"] += posts


@kernel
def _remove(profiles: Records, by_term: Buckets, slot: int, terms: Ints, weights: Floats, posts: int) -> None:
    profile = profiles[slot]
    for source, term in enumerate(terms):
        place = position(profile["terms"][: profile["length"]], term)
        if place >= 0:
            profile["weights"][place] -= weights[source]
    _keep_heavier(profiles, by_term, slot, NEGLIGIBLE)
    profile["norm"] = _norm(profile["weights"][: profile["length"]])
    profile["size"] = max(profile["size"] - posts, 0)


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
