"""What the classic learners learn, as plain arrays that need no library to score with."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.fakenews.parts import Matrix, Scores

Array = NDArray[Any]
Settings = Mapping[str, Any]  # of a learner, by name
CELLS = 1 << 22  # the most that one step of scoring holds


class Formula(Protocol):
    """A dataclass of arrays. Making one from arrays that do not fit together may raise ValueError."""

    def __call__(self, features: Matrix) -> Scores: ...


@dataclass
class Linear:
    weights: Array
    bias: Array

    def __call__(self, features: Matrix) -> Scores:
        return np.asarray(features @ self.weights + self.bias, np.float64)


@dataclass
class Quadratic:
    squares: Array
    weights: Array
    bias: Array

    def __call__(self, features: Matrix) -> Scores:
        return np.asarray(features**2 @ self.squares + features @ self.weights + self.bias, np.float64)


@dataclass
class Perceptron:
    """One hidden layer of rectified units."""

    hidden: Array
    hidden_bias: Array
    weights: Array
    bias: Array

    def __call__(self, features: Matrix) -> Scores:
        units = np.maximum(features @ self.hidden + self.hidden_bias, 0)
        return np.asarray(units @ self.weights + self.bias, np.float64)


@dataclass
class Neighbours:
    """The training rows in CSR form, of which the `count` nearest vote."""

    data: Array
    indices: Array
    indptr: Array
    fake: Array
    count: Array

    def __post_init__(self) -> None:
        """SciPy's kernels trust the indices, and its own check passes over rows that end at zero."""
        ends = self.indptr
        if ends[-1] != len(self.data) or (ends[1:] < ends[:-1]).any():
            raise ValueError("the neighbours' rows overlap")

    def __call__(self, features: Matrix) -> Scores:
        known = sparse.csr_array((self.data, self.indices, self.indptr), (len(self.fake), features.shape[1]))
        known.check_format(full_check=True)
        lengths, columns = (known**2).sum(axis=1), known.T
        votes = []
        for rows in batches(features, len(self.fake)):
            nearest = np.argsort(lengths - 2 * dense(rows @ columns), kind="stable")[:, : int(self.count)]
            votes.append((self.fake[nearest].sum(axis=1) + 1) / (nearest.shape[1] + 2))
        return log_odds(np.concatenate(votes))


def batches(features: Matrix, cells_a_row: int) -> Iterator[Matrix]:
    size = max(1, CELLS // max(1, cells_a_row))
    return (features[start : start + size] for start in range(0, max(1, features.shape[0]), size))


def dense(features: Matrix) -> Array:
    return np.asarray(features.toarray() if sparse.issparse(features) else features)


def log_odds(shares: Array) -> Scores:
    shares = np.clip(shares, 0.001, 0.999)
    return np.asarray(np.log(shares / (1 - shares)), np.float64)
