"""Sparse TF-IDF vectors: records with a length, an array of distinct terms and an array of their weights."""

from math import log, sqrt

import numpy as np

from tipwire.cluster.layout import NONE, POSITIONS
from tipwire.cluster.storage import blank
from tipwire.core.compiled import Floats, Record, Records, prefetch, routine
from tipwire.core.messages import TERMS
from tipwire.models.linear import Weights

_ABSENT, _SEVERAL = 0, 255
CORPUS_SHARE = 0.5  # what a post of the fixed corpus counts for, against one of the stream
SMOOTHING_POSTS, SMOOTHING_USES = 1000, 10  # added to the counts, so that a stream with no corpus starts evenly
RAREST = 1e-5  # terms used less often than this weigh about the same
MOST_USES = 0.005  # the stream counts up to this share, so that a story that floods it keeps its key terms
LEAST_IDF = 0.1
MEMORY = 1_000_000  # posts: then the stream's counts are halved and its names forgotten

_ALL = TERMS  # this row counts posts, where the others count the posts that use a term
_USAGE = np.dtype(
    [("corpus_posts", "f8"), ("name_weight", "f8"), ("uses", "f4", TERMS + 1), ("is_name", "u1", TERMS + 1)], align=True
)


@routine
def position(vector: Record, term: int) -> int:
    """Where the term stands, or NONE. With no early exit, the loop compiles to vector instructions."""
    terms, found = vector.terms, np.int32(0)
    for place in range(vector.length):
        found = np.int32(found | (np.int32(place + 1) if terms[place] == term else np.int32(0)))
    return found - 1  # type: ignore[return-value]


@routine
def mark(search: Record, vector: Record) -> None:
    """Note each term's place, from 1, under its low bits. Each comparison with the vector is then one pass."""
    positions = search.positions
    for low in range(POSITIONS):
        positions[low] = _ABSENT
    for place in range(vector.length):
        low = vector.terms[place] % POSITIONS
        positions[low] = place + 1 if positions[low] == _ABSENT else _SEVERAL


@routine
def overlap(search: Record, marked: Record, other: Record) -> tuple[float, float]:
    """The dot product of two vectors, and the largest part of it that one term gives.

    It notes where each has the terms that they share.
    """
    terms, ours, theirs, suspects = other.terms, search.ours, search.theirs, 0
    for index in range(other.length):  # with no branch to mispredict
        theirs[suspects] = index
        suspects += search.positions[terms[index] % POSITIONS] != _ABSENT
    shared, total, strongest = 0, 0.0, 0.0
    for suspect in range(suspects):
        index = theirs[suspect]
        sign = search.positions[terms[index] % POSITIONS]
        place = position(marked, terms[index]) if sign == _SEVERAL else sign - 1
        if place != NONE and marked.terms[place] == terms[index]:
            ours[shared], theirs[shared] = place, index
            part = marked.weights[place] * other.weights[index]
            shared, total, strongest = shared + 1, total + part, part if part > strongest else strongest
    search.shared = shared
    return total, strongest


@routine
def own_overlap(search: Record, marked: Record, other: Record, whole: Record, power: float) -> tuple[float, float]:
    """The last overlap again, with each term counted by a power of the other's share of its weight in the `whole`."""
    total = strongest = 0.0
    for shared in range(search.shared):
        index = search.theirs[shared]
        weight, place = other.weights[index], position(whole, other.terms[index])
        part = marked.weights[search.ours[shared]] * weight
        if place != NONE and weight < whole.weights[place]:
            part *= (weight / whole.weights[place]) ** power
        total, strongest = total + part, part if part > strongest else strongest
    return total, strongest


class TermWeights:
    """A term's idf in a fixed corpus and the stream so far, raised if it is part of a name."""

    def __init__(self, corpus: Weights | None, name_weight: float) -> None:
        self._usage = usage = blank((1,), _USAGE)
        usage["corpus_posts"], usage["name_weight"] = corpus.constant if corpus else 0.0, name_weight
        self.memory = usage, corpus.tokens if corpus else blank((TERMS,), np.float32)  # as `weigh` takes it

    def arrays(self) -> dict[str, Records]:
        return {"term_uses": self._usage["uses"][0], "term_is_name": self._usage["is_name"][0]}

    def learn_names(self, terms: list[int]) -> None:
        self._usage["is_name"][0, terms] = True


@routine
def weigh(usage: Record, corpus: Floats, post: Record) -> None:
    """Give a post's terms their weights, at unit length. The post then counts towards the idf of later ones."""
    terms, weights, uses = post.terms, post.weights, usage.uses
    for place in range(post.length):
        prefetch(uses, terms[place])
        prefetch(corpus, terms[place])
    posts = np.float32(CORPUS_SHARE * usage.corpus_posts) + uses[_ALL] + SMOOTHING_POSTS
    squares = 0.0
    for place in range(post.length):
        term = terms[place]
        share = (CORPUS_SHARE * corpus[term] + min(uses[term] + 0.0, MOST_USES * posts) + SMOOTHING_USES) / posts
        boost = usage.name_weight if usage.name_weight != 1 and usage.is_name[term] else 1.0
        weights[place] = max(-log(share + RAREST), LEAST_IDF) * boost
        squares += weights[place] * weights[place]
        uses[term] += 1
    for place in range(post.length):
        weights[place] /= sqrt(squares)
    uses[_ALL] += 1
    if uses[_ALL] >= MEMORY:
        for term in range(len(uses)):
            uses[term] /= 2
            usage.is_name[term] = False
