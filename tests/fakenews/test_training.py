"""The one trainer and evaluator: what they remove, how they split, and what they warn of."""

import random

import numpy as np
import pytest

from tests.fakenews import kit
from tipwire import Labelled, TipwireError, evaluate_model, train_model
from tipwire.fakenews import trainer
from tipwire.fakenews.classifier import Classifier, calibrate, probability
from tipwire.fakenews.labelled import distinct
from tipwire.fakenews.parts import Recipe
from tipwire.fakenews.recipes import RECIPES

RECIPE = "bag-of-words"


class Spy:
    """Features that number the texts, and a learner that notes which it learnt from."""

    def __init__(self):
        self.fits, self.scored = [], []

    def fit(self, given, training):
        if isinstance(given, list):
            return np.array(given, object)
        self.fits.append((list(given), training))
        return None

    def transform(self, texts):
        return texts

    def scores(self, texts):
        self.scored.append(list(texts))
        return np.zeros(len(texts))


@pytest.fixture
def spy(monkeypatch):
    spy = Spy()
    monkeypatch.setitem(RECIPES, "spy", Recipe("spy", "", lambda options: spy, lambda options: spy))
    return spy


def warnings_of(data, **keywords):
    return "\n".join(train_model(RECIPE, data, **keywords).scores["warnings"])


def test_copies_count_once_and_disputed_texts_not_at_all():
    texts = [
        "Café closes, today!",
        "RT @ann: cafe CLOSES today https://t.co/x",
        "Toll is 12",
        "Toll is 13",
        "Odd",
        "odd.",
    ]
    kept, disputed = distinct(Labelled.of([*texts, "কাল", "কুল"], [1, 1, 0, 0, 1, 0, 1, 1]))
    assert (kept.texts, disputed) == (["Café closes, today!", "Toll is 12", "Toll is 13", "কাল", "কুল"], 1)


def test_groups_are_split_before_the_rare_class_is_repeated(spy):
    data = kit.corpus(300, fake_share=0.15)
    group_of = dict(zip(data.texts, data.groups, strict=True))
    train_model("spy", data + data)
    (first, training), (final, _) = spy.fits
    held, tested = spy.scored
    groups = [{group_of[text] for text in texts} for texts in (first, held, final, tested)]
    assert training.fake.mean() == 0.5
    assert groups[0].isdisjoint(groups[1])
    assert groups[2].isdisjoint(groups[3])
    assert sorted([*set(final), *tested]) == sorted(data.texts)


def test_a_costly_recipe_learns_once(spy):
    kit.fitted("spy", calibration="once")
    assert [len(spy.fits), len(spy.scored)] == [1, 1]


def test_the_test_data_is_not_learnt_from(spy):
    data = kit.corpus()
    test = Labelled.of([text.upper() for text in data.texts[:10]], data.fake[:10])
    assert "10 training texts are also in the test data" in train_model("spy", data, test=test).scores["warnings"][0]
    assert sorted(spy.fits[-1][0]) == sorted(data.texts[10:])


def test_a_saved_model_is_not_measured_on_what_it_learnt(tmp_path):
    data, path = kit.corpus(), tmp_path / "model.npz"
    scores = train_model(RECIPE, data, out=path).scores
    assert evaluate_model(path, data)["test_texts"] == scores["test_texts"] == len(data) - scores["train_texts"]
    train_model(RECIPE, data, out=path, holdout=0)
    with pytest.raises(TipwireError, match="learnt from all of these"):
        evaluate_model(path, data)


def test_length_is_warned_of_only_when_it_tells():
    data, draw = kit.corpus(200), random.Random(0)
    noisy = [text + " so" * draw.randrange(40) for text in data.texts]
    telling = [text + " and more" * 9 * bool(fake) for text, fake in zip(noisy, data.fake, strict=True)]
    assert "length alone" not in warnings_of(Labelled.of(noisy, data.fake))
    assert "length alone" in warnings_of(Labelled.of(telling, data.fake))


def test_groups_that_are_the_label_are_refused():
    data = kit.corpus()
    with pytest.raises(TipwireError, match="2 groups cannot be split"):
        train_model(RECIPE, Labelled.of(data.texts, data.fake, data.fake.tolist()))


def test_one_class_is_refused():
    with pytest.raises(TipwireError, match="0 fake and 40 real"):
        train_model(RECIPE, kit.corpus(40, fake_share=0))


@pytest.mark.parametrize(("scale", "bias"), [(20, 0), (0.1, 0), (3, 4)])
def test_calibration_mends_scores_that_are_too_sure_too_shy_or_shifted(scale, bias):
    draw = np.random.default_rng(0)
    truth = draw.normal(0, 2, 8000)
    fake, scores = draw.random(8000) < probability(truth), scale * truth + bias
    mended = probability(calibrate(scores[:2000], fake[:2000]).log_odds(scores[2000:]))
    assert trainer.calibration_error(fake[2000:], mended) < 0.03
    assert trainer.calibration_error(fake, probability(scores)) > 0.1


@pytest.mark.parametrize(("even_odds", "expected"), [(False, 0.2), (True, 0.5)])
def test_a_model_that_learns_nothing_gives_the_base_rate(spy, even_odds, expected):
    model = kit.fitted("spy", data=kit.corpus(400, fake_share=0.2), even_odds=even_odds)
    assert model.probabilities(["any text"]) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("even_odds", [False, True])
def test_a_few_rare_texts_have_their_odds_counted_once(spy, even_odds):
    model = kit.fitted("spy", data=kit.corpus(400, fake_share=0.04), even_odds=even_odds)
    assert model.probabilities(["any text"]) == pytest.approx(0.5 if even_odds else 0.04, rel=0.2)
    assert model.log_odds(["any text"]) == pytest.approx(model.card.prior, abs=0.2)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ((["a", "b"], ["fake", "real"]), r"fake\[0\] is 'fake'"),
        ((["a", "b"], ["1", "0"]), r"fake\[0\] is '1'"),
        ((["a", "b"], [1, -1]), r"fake\[1\] is -1"),
        ((["a", "b"], [1, np.nan]), r"fake\[1\] is nan"),
        ((["a", np.nan], [1, 0]), r"texts\[1\] is nan"),
        ((["a", "b"], [1]), "2 texts and 1 labels"),
        ((["a", "b"], [1, 0], ["x"]), "2 texts and 1 groups"),
    ],
)
def test_labels_and_texts_from_python_are_checked(columns, message):
    with pytest.raises(TipwireError, match=message):
        Labelled.of(*columns)


def test_fake_is_not_for_texts_that_are_labelled_already():
    with pytest.raises(TipwireError, match="already says which"):
        train_model(RECIPE, kit.corpus(), fake=0)


def test_inverted_labels_are_warned_of(saved):
    data = kit.corpus(seed=5)
    for fake, expected in ((data.fake, False), (~data.fake, True)):
        assert ("below chance" in str(evaluate_model(saved, Labelled.of(data.texts, fake))["warnings"])) == expected


def test_a_missing_extra_is_not_blamed_on_the_models_version(saved, monkeypatch):
    def learner(options):
        raise TipwireError("this recipe needs torch")

    monkeypatch.setitem(RECIPES, RECIPE, RECIPES[RECIPE]._replace(learner=learner))
    with pytest.raises(TipwireError, match=r"^this recipe needs torch"):
        Classifier.load(saved)


def test_a_missing_tagger_is_advised_in_english():
    with pytest.raises(TipwireError, match="download en_core_web_sm"):
        train_model("reviews-pos", kit.corpus(), options={"pipeline": "absent"})


def test_scores_match_those_worked_out_on_paper():
    scores = trainer.measure([trainer.Trial(np.array([1, 1, 1, 0], bool), np.array([0.95, 0.95, 0.25, 0.15]), 1)])
    expected = {"accuracy": 0.75, "f1": 0.8, "precision": 1, "auc": 1, "brier": 0.1475, "calibration_error": 0.25}
    assert scores.items() >= expected.items()


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("bag-of-word", {}, "did you mean bag-of-words"),
        (RECIPE, {"feature": 9}, "did you mean features"),
        (RECIPE, {"features": "many"}, "features cannot be 'many'"),
        (RECIPE, {"features": -1}, "not negative"),
        (RECIPE, {"calibration": "yes"}, "refit, once, none"),
    ],
)
def test_bad_options_are_named(recipe, options, message):
    with pytest.raises(TipwireError, match=message):
        trainer.train(recipe, kit.corpus(), options=options)


@pytest.fixture
def saved(tmp_path):
    kit.fitted(RECIPE).save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def changed(path, **arrays):
    with np.load(path) as old:
        kept = {name: array for name, array in (dict(old) | arrays).items() if array is not None}
    np.savez(path, **kept)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "there is no model file"),
        (lambda path: path.write_bytes(path.read_bytes()[:900]), "not a tipwire model"),
        (lambda path: path.write_text("text,label"), "not a tipwire model"),
        (lambda path: changed(path, format=3), "has format 3"),
        (lambda path: changed(path, calibration=np.array([np.nan, 0])), "not finite"),
        (lambda path: changed(path, rule=np.array([np.inf, 0, 1])), "not finite"),
        (lambda path: changed(path, card=None), "another stage's model"),
        (lambda path: changed(path, calibration=None), "not a tipwire model"),
        (lambda path: changed(path, seen=np.array([print], object)), "not a tipwire model"),
    ],
)
def test_a_damaged_or_foreign_file_is_refused(saved, damage, message):
    damage(saved)
    with pytest.raises(TipwireError, match=message):
        Classifier.load(saved)


def test_a_failed_save_leaves_the_old_model(saved, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(TipwireError, match="No space left"):
        kit.fitted(RECIPE, lang="pt").save(saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (before, [saved])


def test_a_file_that_is_no_model_is_not_written_over(tmp_path):
    (tmp_path / "data.csv").write_text("text,label\n")
    with pytest.raises(TipwireError, match="not written over"):
        train_model(RECIPE, kit.corpus(), out=tmp_path / "data.csv")
