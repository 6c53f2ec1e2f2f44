"""The hashed n-grams of one view that a model knows, with their idf."""

import numpy as np
from scipy import sparse

from tipwire.compiled import Floats, Ints
from tipwire.fakenews.features import grams
from tipwire.fakenews.features.symbols import View
from tipwire.fakenews.parts import Matrix, Scores, State

FEWEST_TEXTS = 2  # that have an n-gram, for it to be kept


class GramTable:
    def __init__(self, longest: int, weight: float) -> None:
        self._longest, self._weight = longest, weight

    def spread(self, view: View) -> Ints:
        """How many of the texts have an n-gram in each bucket."""
        counts, _ = grams.counted(grams.buckets_of(view, self._longest), view.bounds, grams.BUCKETS)
        return np.bincount(counts.columns, minlength=grams.BUCKETS).astype(np.int32)

    def learn(self, spread: Ints, texts: int, most: int) -> None:
        """Keep the commonest n-grams."""
        common = np.flatnonzero(spread >= FEWEST_TEXTS)
        kept = np.sort(common[np.argsort(-spread[common], kind="stable")[:most]])
        idf = 1 + np.log(texts / spread[kept])
        self.restore({"gaps": np.diff(kept, prepend=0).astype(np.uint32), "idf": idf.astype(np.float16)})

    def rows(self, view: View) -> Matrix:
        rows = grams.weighted(self._counted(view)[0], self._idf, self._weight)
        return sparse.csr_matrix(tuple(rows), (len(view.bounds) - 1, self.width))

    def effects(self, view: View, weights: Floats) -> Scores:
        """What each symbol adds to the score of a linear learner that has these weights."""
        counts, entries = self._counted(view)
        rows = grams.weighted(counts, self._idf, self._weight)
        return grams.shared(rows.values * weights.take(rows.columns) / counts.values, entries)

    def state(self) -> State:
        return self._state

    def restore(self, state: State) -> None:
        self._state, self.width = state, len(state["gaps"])
        self._idf = state["idf"].astype(np.float32).reshape(self.width)
        self._columns = np.full(grams.BUCKETS + 1, -1, np.int32)  # the last is for -1, which is no n-gram
        self._columns[:-1][np.cumsum(state["gaps"])] = np.arange(self.width)

    def _counted(self, view: View) -> tuple[grams.Rows, Ints]:
        return grams.counted(self._columns.take(grams.buckets_of(view, self._longest)), view.bounds, self.width)
