"""Fits the classic learners with their libraries, searches for their settings, and keeps the results as formulas."""

import json
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import loguniform, randint, uniform
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterSampler, StratifiedGroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tipwire.fakenews.classifier import Calibration, calibrate
from tipwire.fakenews.parts import Matrix, TrainingSet, needing
from tipwire.fakenews.recipes.learners import (
    Array,
    AveragedTrees,
    Formula,
    Linear,
    Neighbours,
    Perceptron,
    Quadratic,
    SummedTrees,
    Tree,
)

Settings = Mapping[str, Any]  # of a learner, by name
Json = dict[str, Any]

FOLDS = 3

_STRENGTH = loguniform(0.01, 100)
_BOOSTING = {"rounds": randint(50, 200), "learning_rate": loguniform(0.03, 0.3), "max_depth": randint(2, 7)}
_SHARE = uniform(0.3, 0.7)


def fit(name: str, rows: Matrix, fake: Array, seed: int, settings: Settings) -> Formula:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return METHODS[name].fit(rows, fake, seed, **settings)


def search(name: str, rows: Matrix, training: TrainingSet, draws: int, seed: int) -> tuple[Settings, Calibration]:
    """Of the defaults and `draws` random others, the settings that rank held-out texts best.

    Settings change the scale of the scores, so the line that makes them log-odds comes too.
    """
    folds = _folds(training, seed) if draws else []
    if not folds:
        return {}, Calibration()
    with warnings.catch_warnings(action="ignore"):  # that there are fewer settings than draws
        tries: list[Settings] = [{}, *ParameterSampler(METHODS[name].space, draws, random_state=seed)]
    answers = [training.fake[test] for _, test in folds]
    scores = []
    for done, settings in enumerate(tries):
        training.progress(f"tuning {name}", done / len(tries))
        scores.append(
            [fit(name, rows[train], training.fake[train], seed, settings)(rows[test]) for train, test in folds]
        )
    best = int(np.argmax([sum(map(roc_auc_score, answers, by_fold)) for by_fold in scores]))
    return tries[best], calibrate(np.concatenate(scores[best]), np.concatenate(answers))


def logistic(features: Matrix, fake: Array, seed: int, **settings: Any) -> Linear:
    return _linear(LogisticRegression(max_iter=1000, **settings).fit(features, fake))


def passive_aggressive(features: Matrix, fake: Array, seed: int, step: float = 1.0) -> Linear:
    model = SGDClassifier(penalty=None, learning_rate="pa1", eta0=step, random_state=seed)
    return _linear(model.fit(features, fake))


def svm(features: Matrix, fake: Array, seed: int, **settings: Any) -> Linear:
    return _linear(LinearSVC(random_state=seed, **settings).fit(features, fake))


def bayes(features: Matrix, fake: Array, seed: int, alpha: float = 1.0) -> Linear | Quadratic:
    """Multinomial for counts, which are sparse and never negative, and otherwise Gaussian."""
    if not sparse.issparse(features) or features.min() < 0:
        return _gaussian(features.astype(np.float64), fake, alpha)
    model = MultinomialNB(alpha=alpha).fit(features, fake)
    return Linear(np.diff(model.feature_log_prob_, axis=0)[0], np.diff(model.class_log_prior_))


def knn(features: Matrix, fake: Array, seed: int, count: int = 5) -> Neighbours:
    rows = sparse.csr_array(features)
    return Neighbours(rows.data, rows.indices, rows.indptr, fake, np.array(count))


def mlp(features: Matrix, fake: Array, seed: int, **settings: Any) -> Perceptron:
    model = MLPClassifier(random_state=seed, tol=1e-3, **settings).fit(features, fake)
    return Perceptron(model.coefs_[0], model.intercepts_[0], model.coefs_[1][:, 0], model.intercepts_[1])


def tree(features: Matrix, fake: Array, seed: int, **settings: Any) -> AveragedTrees:
    grown = DecisionTreeClassifier(random_state=seed, **settings).fit(features, fake).tree_
    smoothed = (_fake_share(grown) * grown.n_node_samples + 1) / (grown.n_node_samples + 2)
    return AveragedTrees.of([_tree(grown, smoothed)])


def forest(features: Matrix, fake: Array, seed: int, **settings: Any) -> AveragedTrees:
    model = RandomForestClassifier(random_state=seed, **settings).fit(features, fake)
    return AveragedTrees.of(_tree(each.tree_, _fake_share(each.tree_)) for each in model.estimators_)


def adaboost(features: Matrix, fake: Array, seed: int, rounds: int = 200, **settings: Any) -> SummedTrees:
    model = AdaBoostClassifier(n_estimators=rounds, random_state=seed, **settings).fit(features, fake)
    stumps = zip(model.estimators_, model.estimator_weights_, strict=False)  # it stops early on a perfect fit
    return SummedTrees.of(_tree(each.tree_, np.where(_fake_share(each.tree_) > 0.5, say, -say)) for each, say in stumps)


def gradient_boosting(features: Matrix, fake: Array, seed: int, rounds: int = 100, **settings: Any) -> SummedTrees:
    model = GradientBoostingClassifier(n_estimators=rounds, random_state=seed, **settings).fit(features, fake)
    trees = (_tree(each.tree_, model.learning_rate * each.tree_.value[:, 0, 0]) for each in model.estimators_[:, 0])
    return SummedTrees.of(trees, _prior(fake))


def xgboost(features: Matrix, fake: Array, seed: int, rounds: int = 100, **settings: Any) -> SummedTrees:
    with needing("boosting"):
        from xgboost import DMatrix, train

    settings |= {"objective": "binary:logistic", "base_score": 0.5, "seed": seed}
    booster = train(settings, DMatrix(features, fake, missing=0), rounds)
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]
    return SummedTrees.of(map(_xgboost_tree, model["trees"]))


def lightgbm(features: Matrix, fake: Array, seed: int, rounds: int = 100, **settings: Any) -> SummedTrees:
    with needing("boosting"):
        from lightgbm import Dataset, train

    settings.setdefault("min_data_in_leaf", min(20, max(1, len(fake) // 20)))  # or a small file grows no branch
    settings |= {"objective": "binary", "seed": seed, "verbosity": -1, "deterministic": True, "force_col_wise": True}
    rows = sparse.csr_matrix(features) if sparse.issparse(features) else features
    model = train(settings, Dataset(rows, fake), rounds).dump_model()
    return SummedTrees.of(_lightgbm_tree(tree["tree_structure"]) for tree in model["tree_info"])


def catboost(features: Matrix, fake: Array, seed: int, rounds: int = 200, **settings: Any) -> SummedTrees:
    with needing("boosting"):
        from catboost import CatBoostClassifier

    booster = CatBoostClassifier(rounds, random_seed=seed, silent=True, allow_writing_files=False, **settings)
    booster.fit(sparse.csr_matrix(features) if sparse.issparse(features) else features, fake.astype(int))
    with TemporaryDirectory() as folder:
        path = Path(folder, "trees.json")
        booster.save_model(str(path), "json")
        model = json.loads(path.read_bytes())
    return SummedTrees.of(map(_catboost_tree, model["oblivious_trees"]), booster.get_scale_and_bias()[1])


class Method(NamedTuple):
    fit: Callable[..., Formula]  # of features, labels, a seed and settings
    space: Mapping[str, Any]  # that a search draws from


METHODS = {
    "logistic": Method(logistic, {"C": _STRENGTH}),
    "passive-aggressive": Method(passive_aggressive, {"step": loguniform(0.001, 1)}),
    "svm": Method(svm, {"C": loguniform(0.001, 10)}),
    "bayes": Method(bayes, {"alpha": loguniform(0.01, 10)}),
    "knn": Method(knn, {"count": range(1, 52, 2)}),
    "mlp": Method(mlp, {"alpha": loguniform(1e-5, 1), "hidden_layer_sizes": [(25,), (50,), (100,), (200,)]}),
    "tree": Method(tree, {"max_depth": randint(3, 40), "min_samples_leaf": randint(1, 20)}),
    "forest": Method(forest, {"max_features": ["sqrt", "log2"], "min_samples_leaf": randint(1, 6)}),
    "adaboost": Method(adaboost, {"rounds": randint(50, 300), "learning_rate": loguniform(0.1, 1.5)}),
    "gradient-boosting": Method(gradient_boosting, _BOOSTING | {"subsample": _SHARE}),
    "xgboost": Method(xgboost, _BOOSTING | {"colsample_bytree": _SHARE}),
    "lightgbm": Method(lightgbm, _BOOSTING | {"feature_fraction": _SHARE}),
    "catboost": Method(catboost, _BOOSTING),
}


def _folds(training: TrainingSet, seed: int) -> list[tuple[Array, Array]]:
    """Folds of whole groups, with both labels on both sides. Data in too few groups has none."""
    fake, groups = training.fake, training.groups
    count = min(FOLDS, *(len(set(groups[side])) for side in (fake, ~fake)))
    if count < 2:
        return []
    folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(fake, fake, groups)
    return [fold for fold in folds if all(len(set(fake[part])) == 2 for part in fold)]


def _linear(model: Any) -> Linear:
    return Linear(model.coef_[0], model.intercept_)


def _gaussian(features: Matrix, fake: Array, alpha: float) -> Quadratic:
    """scikit-learn's takes no sparse features. Each variance gains `alpha` rows' worth of the mean one."""
    sides = features[~fake], features[fake]
    means = np.array([side.mean(axis=0) for side in sides])
    variances = np.array([(side**2).mean(axis=0) for side in sides]) - means**2
    variances += alpha * variances.mean() / len(fake) + 1e-12
    terms = -0.5 / variances, means / variances, -0.5 * (means**2 / variances + np.log(variances))
    squares, weights, constants = (term[1] - term[0] for term in terms)
    return Quadratic(squares, weights, np.array(constants.sum() + _prior(fake)))


def _prior(fake: Array) -> float:
    return float(np.log(fake.sum() / (~fake).sum()))


def _fake_share(grown: Any) -> Any:
    return grown.value[:, 0, 1]


def _tree(grown: Any, value: Array) -> Tree:
    return Tree(grown.children_left, grown.children_right, grown.feature, grown.threshold, value)


def _xgboost_tree(tree: Json) -> Tree:
    conditions = np.array(tree["split_conditions"], np.float32)  # at a leaf, its value
    below = np.nextafter(conditions, np.float32(-np.inf))  # XGBoost goes left on "less than"
    left, right = tree["left_children"], tree["right_children"]
    return Tree(left, right, tree["split_indices"], below, conditions, tree["default_left"])


def _lightgbm_tree(root: Json) -> Tree:
    nodes, entries = [root], []
    for node in nodes:  # which grows, breadth first
        if "leaf_value" in node:
            entries.append((-1, -1, 0, 0.0, node["leaf_value"]))
        else:
            entries.append((len(nodes), len(nodes) + 1, node["split_feature"], node["threshold"], 0.0))
            nodes += [node["left_child"], node["right_child"]]
    return Tree(*zip(*entries, strict=True))


def _catboost_tree(tree: Json) -> Tree:
    """Each level asks one question, and the last question gives the highest bit of the leaf's number."""
    levels = enumerate(reversed(tree["splits"] or []))
    splits = [split for level, split in levels for _ in range(1 << level)]
    forks = [
        (2 * at + 1, 2 * at + 2, split["float_feature_index"], np.float32(split["border"]), 0.0)
        for at, split in enumerate(splits)
    ]
    return Tree(*zip(*forks, *((-1, -1, 0, 0.0, value) for value in tree["leaf_values"]), strict=True))
