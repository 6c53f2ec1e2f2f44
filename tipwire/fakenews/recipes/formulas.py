"""What the classic learners learn, as plain arrays that need no library to score with."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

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


# Decision trees as plain arrays, whichever library grew them.
#
# The libraries' own loaders trust a file's indices, so a damaged one can crash them. These are checked.


class Tree(NamedTuple):
    """An entry for each node, the root first. A leaf's `left` is negative."""

    left: Any
    right: Any
    column: Any
    threshold: Any  # up to this goes left
    value: Any
    zero_left: Any = None  # where zero goes, if not by the threshold


@dataclass
class SummedTrees:
    """Trees laid end to end, whose leaves add up to the log-odds."""

    roots: Array
    left: Array
    right: Array
    column: Array
    threshold: Array
    value: Array
    zero_left: Array
    bias: Array

    def __post_init__(self) -> None:
        size = len(self.left)
        if any(
            array.shape != (size,) for array in (self.right, self.column, self.threshold, self.value, self.zero_left)
        ):
            raise ValueError("the trees' arrays differ in length")
        if any(array.dtype.kind != "i" for array in (self.roots, self.left, self.right, self.column)):
            raise ValueError("a tree's indices are not whole numbers")
        forks = np.flatnonzero(self.left >= 0)
        children = np.stack([self.left[forks], self.right[forks]])
        if (children <= forks).any() or (children >= size).any() or (self.roots < 0).any():  # so every walk ends
            raise ValueError("a tree's branch leads nowhere")
        self._columns, self._place = np.unique(np.where(self.left >= 0, self.column, 0), return_inverse=True)

    @classmethod
    def of(cls, trees: Iterable[Tree], bias: float = 0.0) -> Self:
        roots, laid = [0], []
        for tree in trees:
            laid.append(_moved(tree, roots[-1]))
            roots.append(roots[-1] + len(tree.left))
        left, right, column, threshold, value, zero_left = map(np.concatenate, zip(*laid, strict=True))
        return cls(np.array(roots[:-1]), left, right, column, threshold, value, zero_left, np.array(bias))

    def __call__(self, features: Matrix) -> Scores:
        used = batches(features[:, self._columns], len(self._columns) + len(self.roots))
        return np.concatenate([self.value[self._leaves(dense(rows))].sum(axis=1) + self.bias for rows in used])

    def _leaves(self, rows: Array) -> Array:
        """The leaf that each row reaches in each tree."""
        nodes = np.tile(self.roots, len(rows))
        walking = np.flatnonzero(self.left[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            seen = rows[walking // len(self.roots), self._place[at]]
            nodes[walking] = np.where(
                np.where(seen == 0, self.zero_left[at], seen <= self.threshold[at]), self.left[at], self.right[at]
            )
            walking = walking[self.left[nodes[walking]] >= 0]
        return nodes.reshape(len(rows), len(self.roots))


class AveragedTrees(SummedTrees):
    """Trees whose leaves are probabilities."""

    def __call__(self, features: Matrix) -> Scores:
        return log_odds(super().__call__(features) / len(self.roots))


def _moved(tree: Tree, start: int) -> Tree:
    left, right, column = (np.asarray(array, np.int32) for array in tree[:3])
    threshold = np.asarray(tree.threshold, np.float64)
    zero_left = threshold >= 0 if tree.zero_left is None else np.asarray(tree.zero_left, bool)
    value = np.asarray(tree.value, np.float64)
    return Tree(np.where(left < 0, -1, left + start), right + start, column, threshold, value, zero_left)
