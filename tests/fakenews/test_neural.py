import numpy as np
import pytest

from tests.fakenews.kit import accuracy, corpus, fitted, needs, reloaded
from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.parts import TrainingSet
from tipwire.fakenews.recipes.terms import PAD, UNKNOWN, HashedIndices, VocabularyIndices

SMALL = {"buckets": 2000, "embedding": 16, "hidden": 16, "rate": 0.02, "epochs": 5}
ODD = ["", "🙂", "plot", "the hidden plot " * 500, "The council approved the annual budget at the school."]


def test_hashed_indices_are_md5_modulo_the_buckets():
    abc = 0x900150983CD24FB0D6963F7D28E17F72 % 150_000  # from RFC 1321
    rows = HashedIndices(str.split, 150_000, 2).transform(["abc abc abc", "abc", ""])
    assert rows.tolist() == [[abc, abc], [abc, PAD], [PAD, PAD]]


def test_a_vocabulary_keeps_its_commonest_words():
    vocabulary = VocabularyIndices(str.split, 3)
    vocabulary.fit(["c b a b", "c c d d b c"], None)
    assert vocabulary.transform(["c b d a new"]).tolist() == [[1, 2, UNKNOWN, UNKNOWN, UNKNOWN]]


@pytest.mark.parametrize(
    ("recipe", "option", "value"),
    [("bert", "epochs", 0), ("lstm", "indices", "sha"), ("autoencoder", "features", 10**6), ("lda", "topics", 1)],
)
def test_an_option_out_of_range_is_refused(recipe, option, value):
    with pytest.raises(TipwireError, match=f"{option} cannot be"):
        Classifier(recipe, options={option: value})


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("lstm", SMALL),
        ("gru", {**SMALL, "indices": "vocabulary"}),
        ("cnn-lstm", {**SMALL, "indices": "vocabulary"}),
        ("cnn-gru", SMALL),
        ("autoencoder", {"features": 64, "search": 0, "batch": 16}),
    ],
)
def test_a_texts_score_holds_alone_in_a_batch_and_after_reloading(recipe, options, tmp_path):
    model = fitted(recipe, **options)
    assert accuracy(model) >= 0.9
    assert model.scores(ODD) == pytest.approx([model.scores([text])[0] for text in ODD], abs=1e-3)
    assert reloaded(model, tmp_path).scores(ODD).tolist() == model.scores(ODD).tolist()


def test_the_autoencoder_rebuilds_its_input():
    model, texts = fitted("autoencoder", features=64, search=0, batch=16, rate=5e-3), corpus(seed=1).texts
    source = fitted("hashing", features=64, search=0).features.transform(texts).toarray()
    assert np.square(model.features.transform(texts) - source).mean() < 0.7 * source.var(axis=0).mean()
    widths = [len(weights) for weights in model.features.state().values() if weights.ndim == 2]
    assert widths == [128, 64, 32, 64, 128, 64]


def test_the_seed_decides_the_model_and_leaves_the_callers_generator_alone():
    needs("torch")
    import torch

    data, before = corpus(), torch.get_rng_state()
    models = [Classifier("lstm", seed=seed, options=SMALL | {"calibration": "none"}) for seed in (1, 1, 2)]
    first, again, other = (model.fit(data.texts, data.fake).scores(ODD).tolist() for model in models)
    assert first == again != other
    assert torch.equal(before, torch.get_rng_state())


def test_training_on_noise_stops_early_and_keeps_its_best_epoch():
    needs("torch")
    draw, steps = np.random.default_rng(0), []
    data = Labelled.of((f"w{row}a w{row // 2}b" for row in range(300)), draw.random(300) < 0.5)
    model = Classifier("lstm", options=SMALL | {"epochs": 30, "calibration": "none", "rate": 0.1})
    model.fit(data.texts, data.fake, progress=lambda step, share: steps.append(step))
    assert "epoch 4 of 30" in steps
    assert "epoch 10 of 30" not in steps
    assert np.abs(model.scores(data.texts)).mean() < 1  # by its last epoch it had learnt them by heart


def test_validation_holds_out_whole_groups_or_nothing():
    needs("torch")
    from tipwire.fakenews.recipes.neural.network import split

    rows = np.arange(600)
    kept, held = split(TrainingSet(rows % 2 == 0, rows // 6), seed=0)
    assert (len(kept), len(held)) == (540, 60)
    assert not set(kept // 6) & set(held // 6)
    for groups in (rows * 0, rows % 2, rows // 300):
        assert not len(split(TrainingSet(rows % 2 == 0, groups), seed=0)[1])


def test_weights_that_do_not_fit_the_options_are_refused(tmp_path):
    model = fitted("gru", **SMALL)
    model.card.options["hidden"] = 17
    with pytest.raises(TipwireError, match="do not fit"):
        reloaded(model, tmp_path)
