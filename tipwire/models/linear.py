"""Linear models of tokens, and the one way to open a model's file: named arrays, with a version and no pickle."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from math import sqrt, tanh
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.core.messages import TOKENS

FORMAT, PAIRED_FORMAT, SUBWORD_FORMAT = 1, 2, 3
PAIRS = 1 << 20


@contextmanager
def opened(path: Path, *versions: int) -> Iterator[Mapping[str, Any]]:
    """Whatever goes wrong with the arrays within this context is reported as a fault of the file."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            if saved["format"] not in versions:
                raise TipwireError(f"{path} has format {saved['format']}, and this tipwire reads {max(versions)}")
            arrays = dict(saved)
        if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
            raise TipwireError(f"{path} is damaged: some of its weights are not finite numbers")
        yield arrays
    except (OSError, EOFError, ValueError, TypeError, LookupError, BadZipFile, MemoryError, zlib.error) as error:
        raise TipwireError(f"{path} is not a tipwire model ({type(error).__name__})") from None


@dataclass(frozen=True)
class Weights:
    """A number for each token, one for the whole, and perhaps one for each pair of tokens that follow each other."""

    tokens: NDArray[np.float32]
    constant: float
    pairs: NDArray[np.float32] | None = None
    subwords: bool = False  # its tokens are subwords, and not a language's own

    def probability(self, tokens: list[int]) -> float:
        """Words are far from independent, so their sum is divided by the root of their number."""
        total = sum(map(self._weight, tokens))
        if self.pairs is not None:
            total += float(self.pairs[pairs_of(np.array(tokens, np.int32), np.zeros(len(tokens), np.intp))].sum())
        return logistic(self.constant + total / sqrt(len(tokens) or 1))

    def probabilities(self, tokens: NDArray[np.int32], rows: NDArray[np.intp], count: int) -> list[float]:
        """The `probability` of `count` texts at once. `rows` says which text each token is from."""
        weights = self.tokens[tokens]
        if self.pairs is not None:
            weights += self.pairs[pairs_of(tokens, rows)]
        sums, lengths = np.bincount(rows, weights, count), np.bincount(rows, minlength=count)
        return list(map(logistic, (self.constant + sums / np.sqrt(np.maximum(lengths, 1))).tolist()))

    @cached_property
    def _weight(self) -> Callable[[int], float]:
        return self.tokens.data.__getitem__  # gives plain floats, far faster than indexing the array

    def save(self, path: Path | IO[bytes]) -> None:
        known = np.flatnonzero(self.tokens).astype(np.int32)
        arrays: dict[str, Any] = {"tokens": known, "values": self.tokens[known], "constant": self.constant}
        if self.pairs is not None:
            arrays["pairs"] = self.pairs.astype(np.float16)
        version = SUBWORD_FORMAT if self.subwords else FORMAT if self.pairs is None else PAIRED_FORMAT
        np.savez_compressed(path, format=version, **arrays)

    @staticmethod
    def load(path: Path) -> "Weights":
        with opened(path, FORMAT, PAIRED_FORMAT, SUBWORD_FORMAT) as saved:
            tokens = np.zeros(TOKENS, np.float32)
            tokens[saved["tokens"]] = saved["values"]
            pairs = saved["pairs"].astype(np.float32).reshape(PAIRS) if saved["format"] != FORMAT else None
            return Weights(tokens, float(saved["constant"]), pairs, bool(saved["format"] == SUBWORD_FORMAT))


def pairs_of(tokens: NDArray[np.int32], rows: NDArray[np.intp]) -> NDArray[np.int64]:
    """The hash of each token with the one before it in its text, or with the text's start."""
    before = np.full(len(tokens), -1, np.int64)
    before[1:] = np.where(rows[1:] == rows[:-1], tokens[:-1], -1)
    return (before * 1_000_003 + tokens) & (PAIRS - 1)


def logistic(log_odds: float) -> float:
    return 0.5 + 0.5 * tanh(log_odds / 2)


@dataclass(frozen=True, eq=False)
class Classes:
    """A weight for each known token and class, and a constant for each class."""

    names: tuple[str, ...]
    tokens: NDArray[np.integer]
    weights: NDArray[np.floating]  # a row a token, and a column a class
    constants: NDArray[np.floating]
    subwords: bool = False  # as for `Weights`

    def scores(self, tokens: NDArray[np.integer], values: NDArray[np.floating]) -> list[float]:
        """Each class's score for a sparse vector. Unknown tokens weigh nothing."""
        scores: list[float] = (values.dot(self._table.take(self._rows.take(tokens), 0)) + self.constants).tolist()
        return scores

    def many_scores(self, vectors: Sequence[Mapping[int, float]]) -> list[list[float]]:
        """The `scores` of vectors given by token. Each is summed in its own order, whatever others come with it."""
        tokens = np.fromiter(chain.from_iterable(vectors), np.intp)
        values = np.fromiter(chain.from_iterable(vector.values() for vector in vectors), float)
        rows = np.repeat(np.arange(len(vectors)), np.fromiter(map(len, vectors), np.intp))
        terms = self._table.take(self._rows.take(tokens), 0).T * values
        sums = np.array([np.bincount(rows, of_class, len(vectors)) for of_class in terms], float)
        scores: list[list[float]] = (sums.T + self.constants).tolist()
        return scores

    def text_scores(self, tokens: list[int]) -> list[float]:
        """For a text's distinct tokens, of which each counts for less in a long text."""
        return self.scores(np.array(tokens, np.intp), np.full(len(tokens), 1 / sqrt(len(tokens) or 1)))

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
        version = SUBWORD_FORMAT if self.subwords else FORMAT
        np.savez_compressed(
            path, format=version, names=self.names, tokens=tokens, weights=weights, constants=self.constants
        )

    @staticmethod
    def load(path: Path, names: tuple[str, ...]) -> "Classes":
        """The model in this file, which must be of these classes."""
        with opened(path, FORMAT, SUBWORD_FORMAT) as saved:
            if tuple(saved["names"]) != names:
                raise TipwireError(f"{path} is not a model of {', '.join(names)}")
            tokens = saved["tokens"]
            weights = saved["weights"].reshape(len(tokens), len(names))
            model = Classes(
                names, tokens, weights, saved["constants"].reshape(len(names)), bool(saved["format"] == SUBWORD_FORMAT)
            )
            model.scores(tokens, np.ones(len(tokens)))  # a damaged file fails here, and not in mid-stream
            return model
