"""The profiles of stories, or of topics: the sum of their posts' vectors, with sizes and times, indexed by term."""

from math import inf, sqrt
from struct import Struct

import numpy as np
from msgspec.structs import astuple

from tipwire.cluster.affinity import best_to_fold, best_to_merge
from tipwire.cluster.buckets import drop, put
from tipwire.cluster.layout import INDEX, NONE, PROFILE, ROOM, SEARCH, TERM_BUCKETS
from tipwire.cluster.places import PLACED, add_places, apart, elsewhere, forget_places, locate
from tipwire.cluster.storage import ITEMS, as_bytes, blank
from tipwire.cluster.vectors import TermWeights, mark, overlap, own_overlap, position, weigh
from tipwire.core.compiled import Floats, Record, Records, bound, prefetch, routine
from tipwire.core.messages import MAX_TERMS, USUAL_NEWS, Member
from tipwire.core.parameters import Parameters
from tipwire.models.countries import Names

KEPT = 128  # terms: a profile that fills its room keeps only the heaviest
NEGLIGIBLE = 1e-3  # what rounding leaves of a weight that was taken out
COPY_WEIGHT = 0.1  # a copy adds this share of its words, and nothing to the size

Vector = Records  # the profile of one post, in an array of one row

_WEIGHTS_AT = PROFILE.fields["weights"][1]  # type: ignore[index]
_UP_TO_TERMS = [Struct(f"2q4d{length}i") for length in range(MAX_TERMS + 1)]  # of a profile, by its length
_WEIGHTS = [Struct(f"{length}f") for length in range(MAX_TERMS + 1)]


class Vectoriser:
    """Turns posts into profiles, one at a time: each overwrites the last in `vector`."""

    def __init__(self, weights: TermWeights, place_names: Names) -> None:
        self.vector: Vector = np.zeros(1, PROFILE)
        self.memory = self.vector, *weights.memory, place_names
        self._bytes = as_bytes(self.vector).data
        self._weigh = bound(_weigh, self.vector, *weights.memory)
        self._locate = bound(_locate, self.vector, place_names)

    def read(self, terms: tuple[int, ...], news: float | None, now: float, copy: bool = False) -> None:
        """All but the weights and places."""
        length, news = len(terms), USUAL_NEWS if news is None else news
        _UP_TO_TERMS[length].pack_into(self._bytes, 0, length, not copy, 1.0, now, now, news, *terms)

    def weights(self, length: int) -> tuple[float, ...]:
        return _WEIGHTS[length].unpack_from(self._bytes, _WEIGHTS_AT)

    def weigh(self, terms: tuple[int, ...]) -> tuple[float, ...]:
        """The terms then count towards the idf of later posts."""
        self.read(terms, None, 0.0)
        self._weigh()
        return self.weights(len(terms))

    def of_member(self, member: Member, now: float) -> Vector:
        self.read(member.terms, member.news, now, member.copy)
        _WEIGHTS[len(member.weights)].pack_into(self._bytes, _WEIGHTS_AT, *member.weights)
        if not member.copy:
            self._locate()
        return self.vector

    def places_in(self, terms: tuple[int, ...]) -> Vector:
        self.read(terms, None, 0.0)
        self._locate()
        return self.vector


class Profiles:
    """Those of stories are given those of their topics."""

    def __init__(self, parameters: Parameters, topics: "Profiles | None" = None) -> None:
        self.index = index = blank((1,), INDEX)
        self.search: Records = topics.search if topics else blank((1,), SEARCH)
        self.search["parameters"] = astuple(parameters)
        self.rows: Records = index["profiles"][0]
        self.sizes = self.rows["size"].data
        self.topic_of = index["topic_of"][0].data
        self.opened = index["opened"][0].data
        self._of_stories = topics is not None
        self._best_to_merge = bound(best_to_merge, self.search, index)
        self._best_to_fold = bound(best_to_fold, self.search, index, (topics or self).index)
        self._compare = bound(_compare, self.search, index, (topics or self).index)
        self._is_elsewhere = bound(_is_elsewhere, index)
        self.take = bound(_take, index)  # a free slot
        self.add = bound(_add, index)  # to a slot, a row of profiles
        self.remove = bound(_remove, index)  # likewise; the times, places and mean news score stay as they are
        self.hide = bound(_retire, index, False)  # a slot, so that nothing matches it
        self.free = bound(_retire, index, True)

    def arrays(self, *, whole: bool = False) -> dict[str, Records]:
        """As far as they have been used."""
        index = self.index
        rows = ITEMS if whole else index["used"][0]
        by_slot = {
            name: index[name][0][:rows] for name in ("vacancies", "topic_of", "generations", "opened", "profiles")
        }
        return by_slot | {name: index[name] for name in ("by_term", "vacant", "used")}

    def best_to_merge(self, slot: int) -> int | None:
        other, fit = self._best_to_merge(self._of_stories, False, slot)
        return other if fit > 0 else None

    def best_to_fold(self, slot: int) -> int | None:
        story = self._best_to_fold(slot)
        return None if story == NONE else story

    def fit_with_opened(self, slot: int) -> float:
        """Below zero by as much as it falls short of merging with one that has opened."""
        return self._best_to_merge(self._of_stories, True, slot)[1]

    def is_elsewhere(self, post: Vector, slot: int) -> bool:
        return self._is_elsewhere(post, slot)

    def likeness(self, slot: int, other: int) -> float:
        """The cosine of two profiles, or 0 if they are in different places."""
        return self._compare(slot, other, 0.0)

    def novelty(self, slot: int) -> float:
        """How far a story's words are its own within its topic, from 0 to 1."""
        return self._compare(slot, slot, 1.0)

    def centroid(self, slot: int) -> dict[int, float]:
        """The mean of the vectors, at unit length, with the heaviest term first."""
        profile = self.rows[slot]
        weights = profile["weights"][: profile["length"]] / profile["norm"]
        order = (-weights).argsort(kind="stable")
        return dict(zip(profile["terms"][order].tolist(), weights[order].round(6).tolist(), strict=True))


@routine
def take(index: Record) -> int:
    """The slot that was last freed, or else the next that was never used."""
    if index.vacant:
        index.vacant -= 1
        slot: int = index.vacancies[index.vacant]
    else:
        slot = index.used
        index.used += 1
    return slot


@routine
def add(index: Record, slot: int, source: Record) -> None:
    profile, posts = index.profiles[slot], source.size
    share = 1.0 if posts else COPY_WEIGHT
    for origin in range(source.length):
        term = source.terms[origin]
        place = position(profile, term)
        if place == NONE:
            if profile.length == ROOM:
                _keep_heavier(index, slot, _cut_weight(profile))
            place = profile.length
            profile.length += 1
            profile.terms[place], profile.weights[place] = term, 0
        profile.weights[place] += share * source.weights[origin]
        put(index.by_term, term % TERM_BUCKETS, slot)
    profile.norm = _norm(profile)
    _add_counts(profile, source)
    if posts:
        add_places(profile, source)


@routine
def _add_counts(profile: Record, source: Record) -> None:
    share = source.size / (profile.size + source.size) if profile.size else 1.0
    if source.last_time > profile.last_time or not profile.size:
        profile.last_time = source.last_time
    profile.mean_news += (source.mean_news - profile.mean_news) * share
    profile.mean_time += (source.mean_time - profile.mean_time) * share
    profile.size += source.size


@routine
def _keep_heavier(index: Record, slot: int, least: float) -> None:
    profile, kept = index.profiles[slot], 0
    for place in range(profile.length):
        term, weight = profile.terms[place], profile.weights[place]
        if weight > least:
            profile.terms[kept], profile.weights[kept] = term, weight
            kept += 1
        else:
            drop(index.by_term, term % TERM_BUCKETS, slot)
    profile.length = kept


@routine
def _cut_weight(profile: Record) -> float:
    """The highest weight that a full profile has to let go."""
    weights, cut = profile.weights, inf
    for candidate in range(ROOM):
        if weights[candidate] < cut:
            heavier = 0
            for place in range(ROOM):
                heavier += weights[place] > weights[candidate]
            if heavier <= KEPT:
                cut = weights[candidate]
    return cut


@routine
def _norm(profile: Record) -> float:
    squares = 0.0
    for place in range(profile.length):
        squares += profile.weights[place] * profile.weights[place]
    return sqrt(squares)


# Python calls the routines below, and can pass a record only as an array of one.


def _weigh(vectors: Vector, usages: Records, corpus: Floats) -> None:
    weigh(usages[0], corpus, vectors[0])


def _locate(vectors: Vector, names: Names) -> None:
    locate(names, vectors[0])


def _is_elsewhere(indexes: Records, vectors: Vector, slot: int) -> bool:
    return elsewhere(vectors[0], indexes[0].profiles[slot]) >= PLACED


def _compare(searches: Records, indexes: Records, topics: Records, slot: int, other_slot: int, own: float) -> float:
    index = indexes[0]
    one, other = index.profiles[slot], index.profiles[other_slot]
    mark(searches[0], one)
    overlap(searches[0], one, other)
    shared, _ = own_overlap(searches[0], one, other, topics[0].profiles[index.topic_of[other_slot]], own)
    return shared / (one.norm * other.norm) if shared and apart(one, other) < PLACED else 0.0


def _take(indexes: Records) -> int:
    return take(indexes[0])


def _add(indexes: Records, slot: int, sources: Records, row: int) -> None:
    add(indexes[0], slot, sources[row])


def _remove(indexes: Records, slot: int, sources: Records, row: int) -> None:
    profile, source = indexes[0].profiles[slot], sources[row]
    share = 1.0 if source.size else COPY_WEIGHT
    for origin in range(source.length):
        place = position(profile, source.terms[origin])
        if place != NONE:
            profile.weights[place] -= share * source.weights[origin]
    _keep_heavier(indexes[0], slot, NEGLIGIBLE)
    profile.norm = _norm(profile)
    profile.size -= source.size if source.size < profile.size else profile.size


def _retire(indexes: Records, free: bool, slot: int) -> None:
    index = indexes[0]
    profile = index.profiles[slot]
    for place in range(profile.length):
        prefetch(index.by_term, profile.terms[place] % TERM_BUCKETS)
    for place in range(profile.length):
        drop(index.by_term, profile.terms[place] % TERM_BUCKETS, slot)
    index.generations[slot] += 1
    if free:
        index.vacancies[index.vacant] = slot
        index.vacant += 1
        index.opened[slot] = False
        profile.length = profile.size = profile.mean_news = profile.mean_time = 0
        forget_places(profile)
