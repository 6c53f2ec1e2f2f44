"""Sparse TF-IDF vectors, as an array of distinct terms and an array of their weights."""

import numpy as np
from numpy.typing import NDArray

from tipwire.cluster.storage import blank
from tipwire.core.compiled import Flags, Floats, Ints, Record, kernel
from tipwire.core.messages import TERMS
from tipwire.models.linear import Weights

Positions = NDArray[np.uint8]  # by a term's low bits: its place in a vector, from 1

_LOW_BITS = (1 << 11) - 1
_ABSENT, _SEVERAL = 0, 255
CORPUS_SHARE = 0.5  # what a post of the fixed corpus counts for, against one of the stream
SMOOTHING_POSTS, SMOOTHING_USES = 1000, 10  # added to the counts, so that a stream with no corpus starts evenly
RAREST = 1e-5  # terms used less often than this weigh about the same
MOST_USES = 0.005  # the stream counts up to this share, so that a story that floods it keeps its key terms
LEAST_IDF = 0.1
MEMORY = 1_000_000  # posts: then the stream's counts are halved and its names forgotten

_ALL = TERMS  # this row counts posts, where the others count the posts that use a term


def terms_array(terms: tuple[int, ...]) -> Ints:
    return np.fromiter(terms, np.int32, len(terms))


@kernel
def position(terms: Ints, term: int) -> int:
    """Where the term stands, or -1. With no early exit, the loop compiles to vector instructions."""
    found = np.int32(0)
    for index in range(len(terms)):
        found = np.int32(found | (np.int32(index + 1) if terms[index] == term else np.int32(0)))
    return int(found) - 1


@kernel
def positions_of(terms: Ints) -> Positions:
    """Made once for a vector that is compared with many, so that each comparison is one pass."""
    positions = np.zeros(_LOW_BITS + 1, np.uint8)
    for place in range(len(terms)):
        low = terms[place] & _LOW_BITS
        positions[low] = place + 1 if positions[low] == _ABSENT else _SEVERAL
    return positions


@kernel
def overlap(
    positions: Positions, terms: Ints, weights: Floats, other: Record, whole: Record, ownership: float
) -> tuple[float, float]:
    """The dot product of a vector and a stored post or profile, and the largest part of it that one term gives.

    With `ownership`, a term counts by its share of the term's weight in the `whole`, to that power.
    """
    total = strongest = 0.0
    for index in range(other["length"]):
        term = other["terms"][index]
        mark = positions[term & _LOW_BITS]
        if mark != _ABSENT:
            place = position(terms, term) if mark == _SEVERAL else mark - 1
            if place >= 0 and terms[place] == term:
                part = weights[place] * other["weights"][index]
                if ownership:
                    part *= _share(other["weights"][index], whole, term) ** ownership
                total, strongest = total + part, max(strongest, part)
    return total, strongest


@kernel
def _share(weight: float, whole: Record, term: int) -> float:
    place = position(whole["terms"][: whole["length"]], term)
    return float(min(weight / whole["weights"][place], 1.0)) if place >= 0 else 1.0


class TermWeights:
    """A term's idf in a fixed corpus and the stream so far, raised if it is part of a name."""

    def __init__(self, corpus: Weights | None, name_weight: float) -> None:
        self._name_weight = float(name_weight)
        self._corpus = corpus.tokens if corpus else blank((TERMS,), np.float32)  # shared by its language's lanes
        self._corpus_posts = corpus.constant if corpus else 0.0
        self._uses = blank((TERMS + 1,), np.float32)
        self._is_name = blank((TERMS + 1,), np.bool_)
        self.arrays = {"term_uses": self._uses, "term_is_name": self._is_name}

    def weigh(self, terms: Ints) -> Floats:
        """A post's unit vector. The post then counts towards the idf of later ones."""
        weights = np.empty(len(terms), np.float32)  # numba is slow to hand back an array of its own
        _weigh(self._corpus, self._corpus_posts, self._uses, self._is_name, self._name_weight, terms, weights)
        return weights

    def learn_names(self, terms: list[int]) -> None:
        self._is_name[terms] = True


@kernel
def _weigh(
    corpus: Floats, corpus_posts: float, uses: Floats, is_name: Flags, name_weight: float, terms: Ints, weights: Floats
) -> None:
    posts = np.float32(CORPUS_SHARE * corpus_posts) + uses[_ALL] + SMOOTHING_POSTS
    squares = 0.0
    for place, term in enumerate(terms):  # in a loop of its own, the waits for memory overlap
        uses[term] += 1
        weights[place] = CORPUS_SHARE * corpus[term]
    for place, term in enumerate(terms):
        share = (weights[place] + min(uses[term] - 1, MOST_USES * posts) + SMOOTHING_USES) / posts + RAREST
        weights[place] = max(-np.log(share), LEAST_IDF) * (name_weight if name_weight != 1 and is_name[term] else 1)
        squares += weights[place] ** 2
    for place in range(len(terms)):
        weights[place] /= np.sqrt(squares)
    _count_post(uses, is_name)


@kernel
def _count_post(uses: Floats, is_name: Flags) -> None:
    uses[_ALL] += 1
    if uses[_ALL] >= MEMORY:
        for term in range(len(uses)):
            uses[term] /= 2
            is_name[term] = False
