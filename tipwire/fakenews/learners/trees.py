"""Decision trees as plain arrays, whichever library grew them.

The libraries' own loaders trust a file's indices, so a damaged one can crash them. These are checked.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from tipwire.fakenews.learners.formulas import Array, batches, dense, log_odds
from tipwire.fakenews.parts import Matrix, Scores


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
