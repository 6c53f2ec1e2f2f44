"""Fits scikit-learn's classifiers, and keeps what they learnt as formulas."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from tipwire.fakenews.learners.formulas import Array, Linear, Neighbours, Perceptron, Quadratic
from tipwire.fakenews.learners.trees import AveragedTrees, SummedTrees, Tree
from tipwire.fakenews.parts import Matrix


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
