"""A classic learner: it scales its features, searches for its settings, and saves as checked arrays."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse

from tipwire.errors import TipwireError
from tipwire.fakenews.calibration import Calibration
from tipwire.fakenews.learners.formulas import Array, Formula, Linear, Neighbours, Perceptron, Quadratic, Settings
from tipwire.fakenews.learners.trees import AveragedTrees, SummedTrees
from tipwire.fakenews.parts import Learner, Lesson, Matrix, Scores, State, inner, nested

_FORMULAS: dict[str, Any] = {
    "linear": Linear,
    "quadratic": Quadratic,
    "perceptron": Perceptron,
    "neighbours": Neighbours,
    "summed": SummedTrees,
    "averaged": AveragedTrees,
}


@dataclass
class Tuned:
    name: str
    seed: int
    draws: int

    def fit(self, features: Matrix, lesson: Lesson) -> None:
        self._centre, self._spread = _standard(features)
        rows = self._scaled(features)
        self.settings, self._line = self._search(rows, lesson) if self.draws else ({}, Calibration())
        lesson.progress(f"fitting {self.name}", 0.0)
        self._formula = self._fitted(rows, lesson.fake, self.settings)
        lesson.progress(f"fitting {self.name}", 1.0)

    def scores(self, features: Matrix) -> Scores:
        if features.shape[1] != len(self._centre):
            raise TipwireError("the model is damaged, as its features do not fit its learner: train it again")
        return self._line.log_odds(self._formula(self._scaled(features)))

    def state(self) -> State:
        name, kind = next(row for row in _FORMULAS.items() if type(self._formula) is row[1])
        arrays = {field.name: getattr(self._formula, field.name) for field in fields(kind)}
        return {
            "centre": self._centre,
            "spread": self._spread,
            "line": np.array(self._line),
            **nested(**{name: arrays}),
        }

    def restore(self, state: State) -> None:
        try:
            self._centre, self._spread, self._line = state["centre"], state["spread"], Calibration(*state["line"])
            (self._formula,) = (kind(**arrays) for name, kind in _FORMULAS.items() if (arrays := inner(state, name)))
            if not all(np.isfinite(array).all() for array in state.values()) or (self._spread <= 0).any():
                raise ValueError("a number is out of range")
            if self.scores(np.zeros((2, len(self._centre)))).shape != (2,):
                raise ValueError("its arrays do not fit together")
        except (LookupError, TypeError, ValueError) as error:
            raise TipwireError(f"the model's {self.name} learner is damaged ({error}): train it again") from None

    def _scaled(self, features: Matrix) -> Matrix:
        """In single precision, in which the libraries compare a feature with a threshold."""
        if not sparse.issparse(features):
            return ((features - self._centre) / self._spread).astype(np.float32)
        rows = sparse.csr_array(features, dtype=np.float32)
        return sparse.csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)

    def _fitted(self, rows: Matrix, fake: Array, settings: Settings) -> Formula:
        from sklearn.exceptions import ConvergenceWarning

        from tipwire.fakenews.learners.methods import METHODS

        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return METHODS[self.name].fit(rows, fake, self.seed, **settings)

    def _search(self, rows: Matrix, lesson: Lesson) -> tuple[Settings, Calibration]:
        from tipwire.fakenews.learners.search import search

        return search(self.name, self._fitted, rows, lesson, self.draws, self.seed)


@dataclass
class Voting:
    """The majority of an odd number of learners, which is their median score."""

    voters: Mapping[str, Learner]

    def fit(self, features: Matrix, lesson: Lesson) -> None:
        for voter in self.voters.values():
            voter.fit(features, lesson)

    def scores(self, features: Matrix) -> Scores:
        return np.asarray(np.median([voter.scores(features) for voter in self.voters.values()], axis=0))

    def state(self) -> State:
        return nested(**{name: voter.state() for name, voter in self.voters.items()})

    def restore(self, state: State) -> None:
        for name, voter in self.voters.items():
            voter.restore(inner(state, name))


def _standard(features: Matrix) -> tuple[Array, Array]:
    """The centre and spread of each column. Sparse features share a scale already, and stay as they are."""
    if sparse.issparse(features):
        return np.zeros(features.shape[1]), np.ones(features.shape[1])
    spread = features.std(axis=0, dtype=np.float64)
    return features.mean(axis=0, dtype=np.float64), np.where(spread > 1e-12, spread, 1)
