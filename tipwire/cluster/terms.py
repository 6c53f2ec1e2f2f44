"""How much each term weighs: its idf in a fixed corpus and the stream so far, raised if it is part of a name."""

import numpy as np

from tipwire.compiled import Floats, Ints, Records, kernel
from tipwire.models.weights import Weights
from tipwire.text import TERMS

CORPUS_SHARE = 0.5  # what a post of the fixed corpus counts for, against one of the stream
SMOOTHING_POSTS, SMOOTHING_USES = 1000, 10  # added to the counts, so that a stream with no corpus starts evenly
RAREST = 1e-5  # terms used less often than this weigh about the same
MOST_USES = 0.005  # the stream counts up to this share, so that a story that floods it keeps its key terms
LEAST_IDF = 0.1
NAME_BOOST = 1.15
MEMORY = 1_000_000  # posts: then the stream's counts are halved and its names forgotten

_TERM = np.dtype([("corpus", "f4"), ("stream", "f4"), ("name", "?")], align=True)
_ALL = TERMS  # this row counts posts, where the others count the posts that use a term


class TermWeights:
    def __init__(self, corpus: Weights | None) -> None:
        self._table = np.zeros(TERMS + 1, _TERM)
        if corpus:
            np.multiply(corpus.tokens[:TERMS], CORPUS_SHARE, out=self._table["corpus"][:TERMS])
            self._table["corpus"][_ALL] = CORPUS_SHARE * corpus.constant
        self.arrays = {"term_uses": self._table["stream"], "term_is_name": self._table["name"]}

    def weigh(self, terms: Ints) -> Floats:
        """A post's unit vector. The post then counts towards the idf of later ones."""
        weights = np.empty(len(terms), np.float32)  # numba is slow to hand back an array of its own
        _weigh(self._table, terms, weights)
        return weights

    def learn_names(self, terms: list[int]) -> None:
        self._table["name"][terms] = True


@kernel
def _weigh(table: Records, terms: Ints, weights: Floats) -> None:
    posts = table[_ALL]["corpus"] + table[_ALL]["stream"] + SMOOTHING_POSTS
    squares = 0.0
    for term in terms:  # in a loop of its own, the waits for memory overlap
        table[term]["stream"] += 1
    for place, term in enumerate(terms):
        entry = table[term]
        share = (entry["corpus"] + min(entry["stream"] - 1, MOST_USES * posts) + SMOOTHING_USES) / posts + RAREST
        weights[place] = max(-np.log(share), LEAST_IDF) * (NAME_BOOST if entry["name"] else 1)
        squares += weights[place] ** 2
    for place in range(len(terms)):
        weights[place] /= np.sqrt(squares)
    _count_post(table)


@kernel
def _count_post(table: Records) -> None:
    table[_ALL]["stream"] += 1
    if table[_ALL]["stream"] >= MEMORY:
        for entry in table:
            entry["stream"] /= 2
            entry["name"] = False
