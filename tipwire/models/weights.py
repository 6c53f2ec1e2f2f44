"""Weights by token, and their file format."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import sqrt, tanh
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tipwire.models.archive import opened
from tipwire.text import TOKENS

FORMAT = 1


@dataclass(frozen=True)
class Weights:
    """A number for each token, and one for the whole: the form of every model but the entity recogniser."""

    tokens: NDArray[np.float32]
    constant: float

    def log_odds(self, tokens: list[int]) -> float:
        """A linear model's score. Words are far from independent, so their sum is divided by its length's root."""
        return self.constant + sum(map(self._weight, tokens)) / sqrt(len(tokens) or 1)

    def probability(self, tokens: list[int]) -> float:
        return _logistic(self.log_odds(tokens))

    def probabilities(self, tokens: NDArray[np.int32], rows: NDArray[np.intp], count: int) -> list[float]:
        """The `probability` of `count` texts at once. `rows` says which text each token is from."""
        sums, lengths = np.bincount(rows, self.tokens[tokens], count), np.bincount(rows, minlength=count)
        return list(map(_logistic, (self.constant + sums / np.sqrt(np.maximum(lengths, 1))).tolist()))

    @cached_property
    def _weight(self) -> Callable[[int], float]:
        return self.tokens.data.__getitem__  # gives plain floats, far faster than indexing the array

    def save(self, path: Path) -> None:
        known = np.flatnonzero(self.tokens).astype(np.int32)
        np.savez_compressed(path, format=FORMAT, tokens=known, values=self.tokens[known], constant=self.constant)

    @staticmethod
    def load(path: Path) -> "Weights":
        with opened(path, FORMAT) as saved:
            tokens = np.zeros(TOKENS, np.float32)
            tokens[saved["tokens"]] = saved["values"]
            return Weights(tokens, float(saved["constant"]))


def _logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * tanh(log_odds / 2)
