"""The classic learners by name, for dense or sparse features.

What one learns is kept as a formula of plain arrays, so scoring needs none of the libraries that `fitting` uses. Their
own loaders also trust a file's indices, so that a damaged file can crash them. These are checked.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import Calibration
from tipwire.fakenews.parts import Composite, Learner, Matrix, Options, Scores, State, TrainingSet, inner

Array = NDArray[Any]

NAMES = (
    *("logistic", "passive-aggressive", "svm", "bayes", "knn", "mlp", "tree", "forest", "voting"),
    *("adaboost", "gradient-boosting", "xgboost", "lightgbm", "catboost"),
)
VOTERS = ("logistic", "passive-aggressive", "tree")
MOST_DRAWS = 1000
MOST_VALUES = 1 << 22  # that one step of scoring holds


def chosen_learner(options: Options) -> Learner:
    """Reads the options `learner`, `seed` and, if there is one, `search`: how many random settings to try."""
    draws = getattr(options, "search", 0)
    if options.learner not in NAMES:
        raise TipwireError(f"there is no learner {options.learner!r}: choose from {', '.join(NAMES)}")
    if not 0 <= draws <= MOST_DRAWS:
        raise TipwireError(f"search is how many settings to try, from 0 to {MOST_DRAWS}, not {draws}")
    if options.learner == "voting":
        return Voting({name: Tuned(name, options.seed, draws) for name in VOTERS})
    return Tuned(options.learner, options.seed, draws)


@dataclass
class Tuned:
    """One learner: it scales its features, and searches for its settings."""

    name: str
    seed: int
    draws: int

    def fit(self, features: Matrix, training: TrainingSet) -> None:
        from tipwire.fakenews.recipes import fitting  # slow to import, and scoring does without it

        self._centre, self._spread = _standard(features)
        rows = self._scaled(features)
        settings, self._line = fitting.search(self.name, rows, training, self.draws, self.seed)
        training.progress(f"fitting {self.name}", 0.0)
        self._formula = fitting.fit(self.name, rows, training.fake, self.seed, settings)
        training.progress(f"fitting {self.name}", 1.0)

    def scores(self, features: Matrix) -> Scores:
        if features.shape[1] != len(self._centre):
            raise TipwireError("the model is damaged, as its features do not fit its learner: train it again")
        return self._line.log_odds(self._formula(self._scaled(features)))

    def state(self) -> State:
        name = next(name for name, kind in _FORMULAS.items() if type(self._formula) is kind)
        formula = {f"{name}.{field.name}": getattr(self._formula, field.name) for field in fields(_FORMULAS[name])}
        return {"centre": self._centre, "spread": self._spread, "line": np.array(self._line), **formula}

    def restore(self, state: State) -> None:
        try:
            self._centre, self._spread = state["centre"], state["spread"]
            self._line = Calibration(*state["line"])
            (self._formula,) = (kind(**arrays) for name, kind in _FORMULAS.items() if (arrays := inner(state, name)))
            if not all(np.isfinite(array).all() for array in state.values()) or (self._spread <= 0).any():
                raise ValueError("a number is out of range")
            if self.scores(np.zeros((2, len(self._centre)))).shape != (2,):
                raise ValueError("its arrays do not fit together")
        except (LookupError, TypeError, ValueError) as error:
            raise TipwireError(f"the model's {self.name} learner is damaged ({error}): train it again") from None

    def _scaled(self, features: Matrix) -> Matrix:
        """In single precision, in which the libraries compare a feature with a threshold."""
        if not sparse.issparse(features):
            return ((features - self._centre) / self._spread).astype(np.float32)
        rows = sparse.csr_array(features, dtype=np.float32)
        return sparse.csr_array((rows.data, rows.indices.astype(np.int32), rows.indptr.astype(np.int32)), rows.shape)


@dataclass
class Voting(Composite):
    """The majority of an odd number of learners, which is their median score."""

    parts: Mapping[str, Learner]

    def fit(self, features: Matrix, training: TrainingSet) -> None:
        for voter in self.parts.values():
            voter.fit(features, training)

    def scores(self, features: Matrix) -> Scores:
        return np.asarray(np.median([voter.scores(features) for voter in self.parts.values()], axis=0))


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
        for rows in _batches(features, len(self.fake)):
            nearest = np.argsort(lengths - 2 * _dense(rows @ columns), kind="stable")[:, : int(self.count)]
            votes.append((self.fake[nearest].sum(axis=1) + 1) / (nearest.shape[1] + 2))
        return _log_odds(np.concatenate(votes))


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
        by_node = self.right, self.column, self.threshold, self.value, self.zero_left
        if any(array.shape != (size,) for array in by_node):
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
        used = _batches(features[:, self._columns], len(self._columns) + len(self.roots))
        return np.concatenate([self.value[self._leaves(_dense(rows))].sum(axis=1) + self.bias for rows in used])

    def _leaves(self, rows: Array) -> Array:
        """The leaf that each row reaches in each tree."""
        nodes = np.tile(self.roots, len(rows))
        walking = np.flatnonzero(self.left[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            seen = rows[walking // len(self.roots), self._place[at]]
            goes_left = np.where(seen == 0, self.zero_left[at], seen <= self.threshold[at])
            nodes[walking] = np.where(goes_left, self.left[at], self.right[at])
            walking = walking[self.left[nodes[walking]] >= 0]
        return nodes.reshape(len(rows), len(self.roots))


class AveragedTrees(SummedTrees):
    """Trees whose leaves are probabilities."""

    def __call__(self, features: Matrix) -> Scores:
        return _log_odds(super().__call__(features) / len(self.roots))


_FORMULAS: dict[str, Any] = {
    "linear": Linear,
    "quadratic": Quadratic,
    "perceptron": Perceptron,
    "neighbours": Neighbours,
    "summed": SummedTrees,
    "averaged": AveragedTrees,
}


def _standard(features: Matrix) -> tuple[Array, Array]:
    """The centre and spread of each column. Sparse features share a scale already, and stay as they are."""
    if sparse.issparse(features):
        return np.zeros(features.shape[1]), np.ones(features.shape[1])
    spread = features.std(axis=0, dtype=np.float64)
    return features.mean(axis=0, dtype=np.float64), np.where(spread > 1e-12, spread, 1)


def _batches(features: Matrix, values_a_row: int) -> Iterator[Matrix]:
    size = max(1, MOST_VALUES // max(1, values_a_row))
    return (features[start : start + size] for start in range(0, max(1, features.shape[0]), size))


def _dense(features: Matrix) -> Array:
    return np.asarray(features.toarray() if sparse.issparse(features) else features)


def _log_odds(shares: Array) -> Scores:
    shares = np.clip(shares, 0.001, 0.999)
    return np.asarray(np.log(shares / (1 - shares)), np.float64)


def _moved(tree: Tree, start: int) -> Tree:
    left, right, column = (np.asarray(array, np.int32) for array in tree[:3])
    threshold = np.asarray(tree.threshold, np.float64)
    zero_left = threshold >= 0 if tree.zero_left is None else np.asarray(tree.zero_left, bool)
    value = np.asarray(tree.value, np.float64)
    return Tree(np.where(left < 0, -1, left + start), right + start, column, threshold, value, zero_left)
