"""Weights by token, and their file format."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import sqrt, tanh
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.core.messages import TOKENS

# Opens a model's file: named arrays, with a version and no pickle.


@contextmanager
def opened(path: Path, version: int) -> Iterator[Mapping[str, Any]]:
    """Whatever goes wrong with the arrays within this context is reported as a fault of the file."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            if saved["format"] != version:
                raise TipwireError(f"{path} has format {saved['format']}, and this tipwire reads {version}")
            yield saved
    except (OSError, EOFError, ValueError, TypeError, LookupError, BadZipFile, MemoryError, zlib.error) as error:
        raise TipwireError(f"{path} is not a tipwire model ({type(error).__name__})") from None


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


# A linear model of several classes, and its file format.


@dataclass(frozen=True, eq=False)
class Classes:
    """A weight for each known token and class, and a constant for each class."""

    names: tuple[str, ...]
    tokens: NDArray[np.integer]
    weights: NDArray[np.floating]  # a row a token, and a column a class
    constants: NDArray[np.floating]

    def scores(self, tokens: NDArray[np.integer], values: NDArray[np.floating]) -> list[float]:
        """Each class's score for a sparse vector. Unknown tokens weigh nothing."""
        scores: list[float] = (values.dot(self._table.take(self._rows.take(tokens), 0)) + self.constants).tolist()
        return scores

    @cached_property
    def _table(self) -> NDArray[np.float64]:
        return np.vstack([np.zeros(len(self.names)), self.weights])

    @cached_property
    def _rows(self) -> NDArray[np.int32]:
        rows = np.zeros(TOKENS, np.int32)
        rows[self.tokens] = np.arange(1, len(self.tokens) + 1)
        return rows

    def save(self, path: Path) -> None:
        tokens, weights = self.tokens.astype(np.int32), self.weights.astype(np.float16)
        np.savez_compressed(
            path, format=FORMAT, names=self.names, tokens=tokens, weights=weights, constants=self.constants
        )

    @staticmethod
    def load(path: Path, names: tuple[str, ...]) -> "Classes":
        """The model in this file, which must be of these classes."""
        with opened(path, FORMAT) as saved:
            if tuple(saved["names"]) != names:
                raise TipwireError(f"{path} is not a model of {', '.join(names)}")
            tokens = saved["tokens"]
            weights = saved["weights"].reshape(len(tokens), len(names))
            model = Classes(names, tokens, weights, saved["constants"].reshape(len(names)))
            model.scores(tokens, np.ones(len(tokens)))  # a damaged file fails here, and not in mid-stream
            return model
