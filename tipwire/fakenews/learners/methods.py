"""The table of classic learners, with the settings that a random search draws from."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scipy.stats import loguniform, randint, uniform

from tipwire.fakenews.learners import boosting, fitting
from tipwire.fakenews.learners.formulas import Formula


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
