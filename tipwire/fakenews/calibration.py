"""Turns a learner's scores into log-odds that hold on texts it did not learn from (Platt scaling)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.parts import Scores

_LARGEST = 1e6  # a learner may be certain, and give an infinite score
_LEAST_SLOPE = 0.01  # of scores with unit spread: a learner's order is kept even if it seems worthless
_WORTH_A_SHIFT = 2.0  # in log-likelihood, which chance gives about one time in twenty


class Calibration(NamedTuple):
    slope: float = 1.0
    shift: float = 0.0

    def log_odds(self, scores: Scores) -> Scores:
        return self.slope * _finite(scores) + self.shift


def probability(log_odds: Scores) -> Scores:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def calibrate(scores: Scores, fake: NDArray[np.bool_], *, shifted: bool = False) -> Calibration:
    """The learner's own boundary between fake and real stays, unless these held-out scores clearly speak against it.

    `shifted` says that it is known to be wrong, as the learner was taught other odds.
    """
    from scipy.optimize import minimize

    spread = float(np.abs(_finite(scores)).mean()) or 1.0
    scaled, fakes = _finite(scores) / spread, fake.sum()
    targets = np.where(fake, (fakes + 1) / (fakes + 2), 1 / (len(fake) - fakes + 2))  # no sample proves certainty

    def loss(line: Scores) -> float:
        log_odds = line[0] * scaled + line[1]
        return float((np.logaddexp(0, log_odds) - targets * log_odds).sum())

    fixed, free = (minimize(loss, [1, 0], bounds=[(_LEAST_SLOPE, None), shifts]) for shifts in ((0, 0), (None, None)))
    slope, shift = (free if shifted or fixed.fun - free.fun > _WORTH_A_SHIFT else fixed).x
    return Calibration(float(slope) / spread, float(shift))


def _finite(scores: Scores) -> Scores:
    return np.clip(np.nan_to_num(np.asarray(scores, np.float64)), -_LARGEST, _LARGEST)
