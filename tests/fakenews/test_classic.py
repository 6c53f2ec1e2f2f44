import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier

from tests.fakenews import kit
from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import probability
from tipwire.fakenews.parts import Options, TrainingSet
from tipwire.fakenews.recipes import fitting
from tipwire.fakenews.recipes.learners import NAMES, chosen_learner

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
forms = pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])

draw = np.random.default_rng(0)
ROWS = (draw.poisson(0.8, (400, 6)) * draw.choice([-1, 1], (400, 6))).astype(np.float32)  # many zeros and ties
FAKE = ROWS[:, 0] - ROWS[:, 3] + draw.normal(0, 0.3, 400) > 0.5
TRAIN, TEST, TRAINING = ROWS[:300], ROWS[300:], TrainingSet(FAKE[:300], np.arange(300) // 5)


def trained(name, rows=TRAIN, training=TRAINING, **options):
    model = chosen_learner(Options(learner=name, seed=0, **options))
    with kit.extras():
        model.fit(rows, training)
    return model


def restored(name, state):
    model = chosen_learner(Options(learner=name, seed=1))
    model.restore(state)
    return model


@forms
@pytest.mark.parametrize("name", NAMES)
def test_learns_and_restores(name, form):
    model = trained(name, form(TRAIN))
    scores = model.scores(form(TEST))
    assert ((scores > 0) == FAKE[300:]).mean() > 0.8
    assert (restored(name, model.state()).scores(form(TEST)) == scores).all()
    assert model.scores(form(TEST[:0])).shape == (0,)


@pytest.mark.parametrize("name", NAMES)
def test_learns_bangla_through_a_file(name, tmp_path):
    model = kit.fitted("hashing", "bn", learner=name, features=128, search=0, calibration="none")
    assert kit.accuracy(kit.reloaded(model, tmp_path)) == kit.accuracy(model) > 0.85


def test_dense_columns_may_have_any_scale():
    scale = np.array([1e-6, 1e6, 1, 1e-6, 1, 1])
    assert trained("logistic", TRAIN * scale).scores(TEST * scale) == pytest.approx(
        trained("logistic").scores(TEST), abs=1e-3
    )


@pytest.mark.parametrize(
    ("fit", "settings", "original"),
    [
        (fitting.forest, {}, RandomForestClassifier(random_state=0)),
        (fitting.gradient_boosting, {}, GradientBoostingClassifier(random_state=0)),
        (fitting.mlp, {}, MLPClassifier(random_state=0, tol=1e-3)),
        (fitting.bayes, {"alpha": 0}, GaussianNB()),
    ],
)
def test_arrays_score_as_scikit_learn_does(fit, settings, original):
    expected = original.fit(TRAIN, TRAINING.fake).predict_proba(TEST)[:, 1]
    assert probability(fit(TRAIN, TRAINING.fake, 0, **settings)(TEST)) == pytest.approx(expected, abs=0.0011)


def test_counts_get_laplace_smoothing():
    counts = sparse.csr_matrix(abs(TRAIN))
    expected = MultinomialNB(alpha=1).fit(counts, TRAINING.fake).predict_proba(counts)[:, 1]
    assert probability(trained("bayes", counts).scores(counts)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("fit", "original"),
    [(fitting.knn, KNeighborsClassifier()), (fitting.adaboost, AdaBoostClassifier(n_estimators=200, random_state=0))],
)
def test_arrays_vote_as_scikit_learn_does(fit, original):
    rows = (ROWS + np.random.default_rng(0).normal(0, 1, ROWS.shape)).astype(np.float32)
    expected = original.fit(rows[:300], TRAINING.fake).predict(rows[300:])
    assert ((fit(rows[:300], TRAINING.fake, 0)(rows[300:]) > 0) == expected).all()


@forms
@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost"])
def test_arrays_score_as_the_boosting_library_does(name, form, monkeypatch):
    kit.needs(name)
    library, made = __import__(name), []
    maker = "CatBoostClassifier" if name == "catboost" else "train"
    make = getattr(library, maker)
    monkeypatch.setattr(library, maker, lambda *args, **named: made.append(make(*args, **named)) or made[0])
    trees = getattr(fitting, name)(form(TRAIN), TRAINING.fake, 0, rounds=30)
    if name == "catboost":
        expected = made[0].predict_proba(TEST)[:, 1]
    else:
        expected = made[0].predict(library.DMatrix(TEST, missing=0) if name == "xgboost" else TEST)
    assert probability(trees(form(TEST))) == pytest.approx(expected, abs=1e-5)


def test_voting_follows_the_majority():
    model = trained("voting")
    votes = sum(voter.scores(TEST) > 0 for voter in model.parts.values())
    assert {1, 2} & set(votes)
    assert ((model.scores(TEST) > 0) == (votes >= 2)).all()


@pytest.mark.parametrize("name", fitting.METHODS)
def test_every_search_space_fits_its_learner(name):
    model = trained(name, TRAIN[:100], TrainingSet(FAKE[:100], np.arange(100) % 2), search=1)
    assert ((model.scores(TEST) > 0) == FAKE[300:]).mean() > 0.7
    assert (restored(name, model.state()).scores(TEST) == model.scores(TEST)).all()


def test_search_keeps_groups_whole_and_picks_the_best(monkeypatch):
    def fit(name, rows, fake, seed, settings):
        def score(held):
            assert not set(held[:, 0]) & set(rows[:, 0])
            return held[:, 1] * (1 if settings.get("C", 0) > 1 else -1)

        return score

    monkeypatch.setattr(fitting, "fit", fit)
    settings, _ = fitting.search("logistic", np.stack([TRAINING.groups, TRAINING.fake], axis=1), TRAINING, 8, 0)
    assert settings["C"] > 1


def test_search_keeps_the_defaults_if_no_fold_can_be_made():
    training = TrainingSet(TRAINING.fake, TRAINING.fake.astype(int))
    assert (trained("tree", TRAIN, training, search=3).scores(TEST) == trained("tree").scores(TEST)).all()


@pytest.mark.parametrize(
    ("name", "key", "damage"),
    [
        ("tree", "averaged.left", lambda left: left * 0),  # a loop
        ("tree", "averaged.right", lambda right: right + 10**6),
        ("tree", "averaged.column", lambda column: column + 10**6),
        ("tree", "averaged.roots", lambda roots: roots + 10**6),
        ("tree", "averaged.value", lambda value: value[:-1]),
        ("tree", "averaged.left", lambda left: np.r_[0.5, left[1:]]),
        ("knn", "neighbours.indices", lambda indices: indices + 10**6),
        ("knn", "neighbours.indptr", lambda ends: np.r_[0, 10**6, ends[2:]]),
        ("knn", "neighbours.indptr", lambda ends: np.r_[0, 10**6, 0 * ends[2:]]),
        ("knn", "neighbours.fake", lambda fake: fake[:-1]),
        ("logistic", "linear.weights", lambda weights: weights[:-1]),
        ("logistic", "linear.weights", lambda weights: weights * np.nan),
        ("logistic", "linear.weights", lambda weights: weights[:, None]),
        ("logistic", "spread", lambda spread: spread * 0),
        ("mlp", "perceptron.hidden", lambda hidden: hidden.astype(str)),
    ],
)
def test_damage_is_refused(name, key, damage):
    state = dict(trained(name).state())
    with pytest.raises(TipwireError, match="damaged"):
        restored(name, state | {key: damage(state[key])})
    del state[key]
    with pytest.raises(TipwireError, match="damaged"):
        restored(name, state)


def test_features_of_another_width_are_refused():
    with pytest.raises(TipwireError, match="damaged"):
        trained("knn").scores(TEST[:, :3])
