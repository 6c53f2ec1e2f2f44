"""A linear model of several classes, and its file format."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tipwire.errors import TipwireError
from tipwire.models.archive import opened
from tipwire.text import TOKENS

FORMAT = 1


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
