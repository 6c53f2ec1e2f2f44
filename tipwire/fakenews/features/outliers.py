"""Keeps training rows with outlying features away from a learner."""

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.parts import Learner, Lesson, Matrix, Scores, State


def inliers(features: Matrix, fake: NDArray[np.bool_], reach: float = 1.5) -> NDArray[np.bool_]:
    """The rows within Tukey's fences for their class: `reach` interquartile ranges beyond its quartiles."""
    kept = np.ones(len(fake), np.bool_)
    for label in np.unique(fake):
        rows = features[fake == label]
        low, high = np.percentile(rows, [25, 75], axis=0)
        margin = reach * (high - low)
        kept[fake == label] = ((rows >= low - margin) & (rows <= high + margin)).all(axis=1)
    return kept


class WithoutOutliers:
    """Learns from the inliers, and scores every row."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def fit(self, features: Matrix, lesson: Lesson) -> None:
        kept = inliers(features, lesson.fake)
        self._learner.fit(features[kept], lesson._replace(fake=lesson.fake[kept], groups=lesson.groups[kept]))

    def scores(self, features: Matrix) -> Scores:
        return self._learner.scores(features)

    def state(self) -> State:
        return self._learner.state()

    def restore(self, state: State) -> None:
        self._learner.restore(state)
