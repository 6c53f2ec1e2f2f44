"""When a model's score is an answer. Otherwise `check` says unknown, and why.

Every model has a margin around even odds, and a least familiarity for a text's subject. A shipped model also has gates,
which let through only the kinds of text on which its answers are measurably right.
"""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.parts import Matrix, Scores, State

LEAST_MARGIN = log(2)  # odds of two to one
MOST_WRONG = 0.05  # of the held-out texts
STRICTER = 0.5  # how much higher the bar for real is if a text does not name the subject, as calm wording is everywhere

CLOSE = "the wording points neither way clearly enough"
OFF_SUBJECT = "the text is unlike the training data: it is on another subject"
DEBUNKS = "the text denies a claim, and wording cannot tell a debunk from the myth that it repeats"
OTHER_KIND = "the text is not one of the kinds that the model can judge by wording: {kinds}"


class Gates(NamedTuple):
    """Linear models of a recipe's features, each of which knows one kind of fake or real text."""

    weights: NDArray[np.float32]  # a row a feature, and a column a gate
    bars: Scores  # the sum that opens each
    fake: NDArray[np.bool_]  # the answer that each allows
    kinds: str  # of text that they let through, in words
    terms: tuple[str, ...] = ()  # parts of words that name the subject, if it has such words

    def scores(self, features: Matrix) -> Scores:
        """How far above each bar the texts are."""
        return np.asarray(features @ self.weights - self.bars)

    def are_open(self, texts: Sequence[str], features: Matrix, log_odds: Scores) -> NDArray[np.bool_]:
        """Whether each text passes a gate for the answer to which it leans."""
        leans_fake = log_odds > 0
        unnamed = ~leans_fake & ~np.fromiter(map(self._names_the_subject, texts), bool)
        passed = self.scores(features) > STRICTER * unnamed[:, None]
        return np.asarray((passed & (self.fake == leans_fake[:, None])).any(axis=1))

    def _names_the_subject(self, text: str) -> bool:
        return not self.terms or any(map(text.lower().__contains__, self.terms))

    def moved(self, distances: Scores) -> "Gates":
        return self._replace(bars=self.bars + distances)

    def state(self) -> State:
        weights = np.ascontiguousarray(self.weights.T, np.float16)
        words = {"kinds": np.array(self.kinds), "terms": np.array(self.terms, str)}
        return {"weights": weights, "bars": self.bars, "fake": self.fake, **words}

    @staticmethod
    def restored(state: State) -> "Gates":
        weights = np.ascontiguousarray(state["weights"].T, np.float32)
        count = weights.shape[1]
        bars, fake = state["bars"].reshape(count), state["fake"].reshape(count)
        return Gates(weights, bars, fake, str(state["kinds"]), tuple(map(str, state["terms"])))


class Rule(NamedTuple):
    margin: float = LEAST_MARGIN  # on the log-odds
    least_familiarity: float = 0.0  # of a text's words, stop words aside
    sharpness: float = 1.0  # multiplies the log-odds, as a score means more on texts that pass a gate


def learn_margin(log_odds: Scores, fake: NDArray[np.bool_]) -> float:
    """The narrowest that leaves few of these held-out texts with a wrong answer."""
    wrong = np.abs(log_odds[(log_odds > 0) != fake])
    return max(LEAST_MARGIN, bar_for(wrong, MOST_WRONG * len(fake)))


def bar_for(scores: Scores, most: float) -> float:
    """The lowest that leaves at most this many of the scores above it."""
    highest = np.sort(scores)[::-1]
    return float(highest[int(most)]) if len(highest) > most else -np.inf
