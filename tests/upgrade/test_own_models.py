"""The models that users trained with 0.2.0 give the answers that they gave then."""

from pathlib import Path

import msgspec
import numpy as np
import pytest

import tipwire
from tests.fakenews import kit, tiny_parser
from tests.streams import of_type
from tests.upgrade.archives import holds, stored, unpacked
from tipwire.classify.model import Model
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.models import countries
from tipwire.models.linear import Classes
from tipwire.summarize.category import BEATS
from tipwire.summarize.sentiment import MOODS, vote

ANSWERS = stored("models", "answers.json")
RECIPES = stored("recipes", "answers.json")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return unpacked("models", tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="module")
def recipes(tmp_path_factory):
    return unpacked("recipes", tmp_path_factory.mktemp("recipes"))


def test_each_model_of_a_folder_reads_a_post_as_it_did(folder):
    english = language("en", tipwire.Settings(model_folder=str(folder)))
    moods, beats = Classes.load(english.model("sentiment"), MOODS), Classes.load(english.model("category"), BEATS)
    readers = Model.load(english.model("credibility")).readers
    for text, then in ANSWERS["texts"].items():
        tokens = english.tokenise(text)
        assert english.weights("filter").probability(tokens) == pytest.approx(then["filter"])
        assert english.weights("idf").tokens[tokens].tolist() == then["idf"]
        assert vote(moods, text) == then["sentiment"]
        assert beats.scores(np.array(tokens), np.ones(len(tokens))) == pytest.approx(then["category"])
        assert [reader.probability(tokens) for reader in readers] == pytest.approx(then["credibility"])


def test_a_credibility_model_keeps_the_weights_of_its_signals(folder):
    model = Model.load(folder / "en" / "credibility.npz")
    for name in "fake", "rumour":
        assert holds(msgspec.json.decode(msgspec.json.encode(getattr(model, name))), ANSWERS[name])


def test_a_countries_model_keeps_its_names(folder):
    chile, japan = terms_of(language("en").tokenise("Chile Japan"))
    expected = countries.table({(countries.ALONE, chile): (1, 0, 0), (countries.ALONE, japan): (2, 0, 0)})
    assert (countries.load(folder / "en" / "countries.npz") == expected).all()


def test_a_folder_of_them_finds_the_demos_stories(folder):
    closed = of_type("closed", tipwire.replay(tipwire.DEMO, settings={"MODEL_FOLDER": str(folder)}))
    assert {it.category for it in closed if "Chile" in it.headline.text} == {"disaster"}
    assert "politics" in {it.category for it in closed}


@pytest.mark.parametrize("name", RECIPES)
def test_a_text_model_gives_the_same_probabilities(name, recipes, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if name in ("graph-positions", "graph-lemmas", "knowledge-graph", "reviews-pos", "reviews-opinion"):
        Path("parser").symlink_to(tiny_parser.folder())
    texts, then = list(RECIPES[name]), list(RECIPES[name].values())
    with kit.extras():
        model = tipwire.load_model(recipes / f"{name}.npz")
        assert model.probabilities(texts) == pytest.approx(then, abs=1e-4)
        assert len(tipwire.check(texts, model=model)) == len(texts)
