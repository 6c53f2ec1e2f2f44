"""Bags of words and of runs of words: hashed, counted, or weighted by TF-IDF."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import Self

import numpy as np

from tipwire.errors import TipwireError
from tipwire.fakenews.features.words import ngrams, words
from tipwire.fakenews.parts import Lesson, Matrix, State, packed
from tipwire.fakenews.recipe import Options

MOST_FEATURES = 1 << 22
LONGEST_RUN = 8


@dataclass
class Bag:
    lang: str
    size: int
    longest: int
    stop_words: bool
    stem: bool

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MOST_FEATURES:
            raise TipwireError(f"features must be from 1 to {MOST_FEATURES:,}, not {self.size}")
        if not 1 <= self.longest <= LONGEST_RUN:
            raise TipwireError(f"ngrams must be from 1 to {LONGEST_RUN}, not {self.longest}")

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(options.lang, options.features, options.ngrams, options.stop_words, options.stem)

    def terms(self, text: str) -> list[str]:
        return ngrams(words(text, self.lang, stop_words=self.stop_words, stem=self.stem), self.longest)


class Hashed(Bag):
    """MurmurHash3 gives each term a column and a sign, so that collisions tend to cancel. Rows have unit length."""

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        from sklearn.feature_extraction import FeatureHasher

        return _unit(FeatureHasher(self.size, input_type="string").transform(map(self.terms, texts)))

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """It learns nothing."""


class Counts(Bag):
    """How often each text has each of the terms that the most training texts have."""

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        spread = Counter(term for text in texts for term in set(self.terms(text)))
        if not spread:
            raise TipwireError("the training texts have no words but stop words: check the text column and language")
        self._number(nsmallest(self.size, spread, key=lambda term: (-spread[term], term)))
        return self._counts(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._counts(texts)

    def state(self) -> State:
        return {"terms": packed("\n".join(self._columns).encode())}

    def restore(self, state: State) -> None:
        self._number(state["terms"].tobytes().decode().split("\n"))

    def _number(self, terms: Iterable[str]) -> None:
        self._columns = {term: column for column, term in enumerate(dict.fromkeys(terms))}

    def _counts(self, texts: Sequence[str]) -> Matrix:
        from scipy import sparse

        columns, ends = [], [0]
        for text in texts:
            columns += [self._columns[term] for term in self.terms(text) if term in self._columns]
            ends.append(len(columns))
        counts = sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(texts), len(self._columns)))
        counts.sum_duplicates()
        return counts


class Tfidf(Counts):
    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        counts = super().fit(texts, lesson)
        self._idf = 1 + np.log((1 + len(texts)) / (1 + counts.getnnz(axis=0)))
        return self._weighted(counts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._weighted(super().transform(texts))

    def state(self) -> State:
        return {**super().state(), "idf": self._idf}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._idf = state["idf"].reshape(len(self._columns))

    def _weighted(self, counts: Matrix) -> Matrix:
        counts.data *= self._idf[counts.indices]
        return _unit(counts)


def _unit(rows: Matrix) -> Matrix:
    from sklearn.preprocessing import normalize

    return normalize(rows, copy=False)
