"""A classic learner: it scales its features, searches for its settings, and saves as checked arrays."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import loguniform, randint, uniform
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterSampler, StratifiedGroupKFold

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import (
    Calibration,
    Learner,
    Matrix,
    Options,
    Scores,
    State,
    TrainingSet,
    calibrate,
    inner,
    nested,
)
from tipwire.fakenews.recipes import fitting
from tipwire.fakenews.recipes import fitting as boosting
from tipwire.fakenews.recipes.formulas import (
    Array,
    AveragedTrees,
    Formula,
    Linear,
    Neighbours,
    Perceptron,
    Quadratic,
    Settings,
    SummedTrees,
)

# The table of classic learners, with the settings that a random search draws from.


class Method(NamedTuple):
    fit: Callable[..., Formula]  # of features, labels, a seed and settings
    space: Mapping[str, Any]


_STRENGTH = loguniform(0.01, 100)
_BOOSTING = {"rounds": randint(50, 200), "learning_rate": loguniform(0.03, 0.3), "max_depth": randint(2, 7)}
_SHARE = uniform(0.3, 0.7)

METHODS = {
    "logistic": Method(fitting.logistic, {"C": _STRENGTH}),
    "passive-aggressive": Method(fitting.passive_aggressive, {"step": loguniform(0.001, 1)}),
    "svm": Method(fitting.svm, {"C": loguniform(0.001, 10)}),
    "bayes": Method(fitting.bayes, {"alpha": loguniform(0.01, 10)}),
    "knn": Method(fitting.knn, {"count": range(1, 52, 2)}),
    "mlp": Method(fitting.mlp, {"alpha": loguniform(1e-5, 1), "hidden_layer_sizes": [(25,), (50,), (100,), (200,)]}),
    "tree": Method(fitting.tree, {"max_depth": randint(3, 40), "min_samples_leaf": randint(1, 20)}),
    "forest": Method(fitting.forest, {"max_features": ["sqrt", "log2"], "min_samples_leaf": randint(1, 6)}),
    "adaboost": Method(fitting.adaboost, {"rounds": randint(50, 300), "learning_rate": loguniform(0.1, 1.5)}),
    "gradient-boosting": Method(fitting.gradient_boosting, _BOOSTING | {"subsample": _SHARE}),
    "xgboost": Method(boosting.xgboost, _BOOSTING | {"colsample_bytree": _SHARE}),
    "lightgbm": Method(boosting.lightgbm, _BOOSTING | {"feature_fraction": _SHARE}),
    "catboost": Method(boosting.catboost, _BOOSTING),
}


# A random search for a learner's settings, on folds of the training data that keep its groups whole.


FOLDS = 3


def search(
    name: str,
    fit: Callable[[Matrix, Array, Settings], Formula],
    rows: Matrix,
    lesson: TrainingSet,
    draws: int,
    seed: int,
) -> tuple[Settings, Calibration]:
    """Of the defaults and `draws` others, the settings that rank held-out texts best.

    Settings change the scale of the scores, so the line that makes them log-odds comes too.
    """
    fake, folds = lesson.fake, _folds(lesson, seed)
    if not folds:
        return {}, Calibration()
    with warnings.catch_warnings(action="ignore"):  # that there are fewer settings than draws
        tries: list[Settings] = [{}, *ParameterSampler(METHODS[name].space, draws, random_state=seed)]
    answers, scores, merits = [fake[test] for _, test in folds], [], []
    for done, settings in enumerate(tries):
        lesson.progress(f"tuning {name}", done / len(tries))
        scores.append([fit(rows[train], fake[train], settings)(rows[test]) for train, test in folds])
        merits.append(sum(map(roc_auc_score, answers, scores[-1])))
    best = int(np.argmax(merits))
    return tries[best], calibrate(np.concatenate(scores[best]), np.concatenate(answers))


def _folds(lesson: TrainingSet, seed: int) -> list[tuple[Array, Array]]:
    """Those with both labels on both sides. Data in too few groups has none, and keeps the defaults."""
    fake, groups = lesson.fake, lesson.groups
    count = min(FOLDS, *(len(set(groups[side])) for side in (fake, ~fake)))
    if count < 2:
        return []
    folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(fake, fake, groups)
    return [fold for fold in folds if all(len(set(fake[part])) == 2 for part in fold)]


_FORMULAS: dict[str, Any] = {
    "linear": Linear,
    "quadratic": Quadratic,
    "perceptron": Perceptron,
    "neighbours": Neighbours,
    "summed": SummedTrees,
    "averaged": AveragedTrees,
}


@dataclass
class Tuned:
    name: str
    seed: int
    draws: int

    def fit(self, features: Matrix, lesson: TrainingSet) -> None:
        self._centre, self._spread = _standard(features)
        rows = self._scaled(features)
        self.settings, self._line = self._search(rows, lesson) if self.draws else ({}, Calibration())
        lesson.progress(f"fitting {self.name}", 0.0)
        self._formula = self._fitted(rows, lesson.fake, self.settings)
        lesson.progress(f"fitting {self.name}", 1.0)

    def scores(self, features: Matrix) -> Scores:
        if features.shape[1] != len(self._centre):
            raise TipwireError("the model is damaged, as its features do not fit its learner: train it again")
        return self._line.log_odds(self._formula(self._scaled(features)))

    def state(self) -> State:
        name, kind = next(row for row in _FORMULAS.items() if type(self._formula) is row[1])
        arrays = {field.name: getattr(self._formula, field.name) for field in fields(kind)}
        return {
            "centre": self._centre,
            "spread": self._spread,
            "line": np.array(self._line),
            **nested(**{name: arrays}),
        }

    def restore(self, state: State) -> None:
        try:
            self._centre, self._spread, self._line = state["centre"], state["spread"], Calibration(*state["line"])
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

    def _fitted(self, rows: Matrix, fake: Array, settings: Settings) -> Formula:
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return METHODS[self.name].fit(rows, fake, self.seed, **settings)

    def _search(self, rows: Matrix, lesson: TrainingSet) -> tuple[Settings, Calibration]:

        return search(self.name, self._fitted, rows, lesson, self.draws, self.seed)


@dataclass
class Voting:
    """The majority of an odd number of learners, which is their median score."""

    voters: Mapping[str, Learner]

    def fit(self, features: Matrix, lesson: TrainingSet) -> None:
        for voter in self.voters.values():
            voter.fit(features, lesson)

    def scores(self, features: Matrix) -> Scores:
        return np.asarray(np.median([voter.scores(features) for voter in self.voters.values()], axis=0))

    def state(self) -> State:
        return nested(**{name: voter.state() for name, voter in self.voters.items()})

    def restore(self, state: State) -> None:
        for name, voter in self.voters.items():
            voter.restore(inner(state, name))


def _standard(features: Matrix) -> tuple[Array, Array]:
    """The centre and spread of each column. Sparse features share a scale already, and stay as they are."""
    if sparse.issparse(features):
        return np.zeros(features.shape[1]), np.ones(features.shape[1])
    spread = features.std(axis=0, dtype=np.float64)
    return features.mean(axis=0, dtype=np.float64), np.where(spread > 1e-12, spread, 1)


# The classic learners by name, for dense or sparse features.


NAMES = (
    *("logistic", "passive-aggressive", "svm", "bayes", "knn", "mlp", "tree", "forest", "voting"),
    *("adaboost", "gradient-boosting", "xgboost", "lightgbm", "catboost"),
)
VOTERS = ("logistic", "passive-aggressive", "tree")
MOST_DRAWS = 1000


def learner(name: str, options: Options) -> Learner:
    """Reads `options.seed`, and `options.search` if there is one: how many random settings to try."""

    draws = getattr(options, "search", 0)
    if name not in NAMES:
        raise TipwireError(f"there is no learner {name!r}: choose from {', '.join(NAMES)}")
    if not 0 <= draws <= MOST_DRAWS:
        raise TipwireError(f"search is how many settings to try, from 0 to {MOST_DRAWS}, not {draws}")
    if name == "voting":
        return Voting({voter: learner(voter, options) for voter in VOTERS})
    return Tuned(name, options.seed, draws)


def chosen_learner(options: Options) -> Learner:
    """For a recipe that has the option `learner`."""
    return learner(options.learner, options)
