"""The mean of two linear SVMs: a plain one, and one that trusts the features that Naive Bayes finds telling."""

import warnings

import numpy as np

from tipwire.compiled import Floats
from tipwire.errors import TipwireError
from tipwire.fakenews.parts import Lesson, Matrix, Scores, State

TOLERANCE, MOST_PASSES = 0.03, 100


class Blend:
    """Learns from sparse features that are not negative."""

    def __init__(self, cost: float, seed: int) -> None:
        if cost <= 0:
            raise TipwireError(f"cost must be more than 0, not {cost}")
        self._cost, self._seed = cost, seed

    def fit(self, features: Matrix, lesson: Lesson) -> None:
        lines = []
        for scales in (np.ones(features.shape[1], np.float32), _telling(features, lesson)):
            lines.append(self._svm(features, scales, lesson))
            lesson.progress("learning", len(lines) / 2)
        line = np.mean(lines, axis=0).astype(np.float16)
        self.restore({"weights": line[:-1], "bias": line[-1:]})

    def scores(self, features: Matrix) -> Scores:
        return np.asarray(features @ self.weights + self.bias, np.float64)

    def state(self) -> State:
        return {"weights": self.weights.astype(np.float16), "bias": np.array([self.bias], np.float16)}

    def restore(self, state: State) -> None:
        self.weights: Floats = state["weights"].astype(np.float32).ravel()
        self.bias = float(state["bias"].item())

    def _svm(self, features: Matrix, scales: Floats, lesson: Lesson) -> Scores:
        """The weights for the features as they are given, and then the bias."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        scaled = features.copy()
        scaled.data *= scales[scaled.indices]
        length = float(np.linalg.norm(scaled.data)) / np.sqrt(len(lesson.fake)) or 1.0  # of a typical row
        scaled.data /= length
        svm = LinearSVC(
            C=self._cost, dual=True, tol=TOLERANCE, max_iter=MOST_PASSES, intercept_scaling=0.3, random_state=self._seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(scaled, lesson.fake)
        return np.append(svm.coef_[0] * scales / length, svm.intercept_)


def _telling(features: Matrix, lesson: Lesson) -> Floats:
    """How much commoner each feature is in one class than in the other, as a logarithm."""
    fake, real = (1 + features[rows].getnnz(axis=0) for rows in (lesson.fake, ~lesson.fake))
    return np.asarray(np.abs(np.log(fake / fake.sum()) - np.log(real / real.sum())), np.float32)
