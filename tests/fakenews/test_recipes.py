"""Every recipe in the table, for real: it learns, is checked with, and gives the same answers after reloading."""

import pytest

from tests.fakenews import kit, tiny_parser
from tests.fakenews.tiny_bert import tiny_bert
from tipwire import check, load_model, train_model
from tipwire.fakenews.recipes import RECIPES
from tipwire.fakenews.rule import CLOSE

SMALL = {"features": 256, "search": 0, "buckets": 2000, "embedding": 16, "hidden": 16, "batch": 16}
ODD = ["", "🙂", "plot", "the hidden plot " * 400]


def options_for(name, folder):
    own = RECIPES[name].options
    options = {option: value for option, value in SMALL.items() if option in own}
    if "pipeline" in own:
        options["pipeline"] = tiny_parser.folder()
    if "checkpoint" in own:
        options["checkpoint"] = tiny_bert(folder / "bert")
    if "rate" in own:
        options["rate"] = 0.01
    if "lexicon" in own:
        (folder / "lexicon.txt").write_text("amazing\nevil\nterrible\n")
        options["lexicon"] = folder / "lexicon.txt"
    return options


@pytest.mark.parametrize("name", RECIPES)
def test_it_learns_explains_and_reloads(name, tmp_path):
    corpus = tiny_parser.corpus if name.startswith("graph-") else kit.corpus
    with kit.extras():
        model, scores = train_model(name, corpus(180), out=tmp_path / "m.npz", options=options_for(name, tmp_path))
    assert scores["accuracy"] >= 0.85
    assert scores["calibration_error"] <= 0.2

    loaded, texts = load_model(tmp_path / "m.npz"), corpus(6, seed=1).texts
    assert loaded.probabilities(texts + ODD).tolist() == model.probabilities(texts + ODD).tolist()
    found = check(texts, model=loaded)
    assert found == check(texts, model=model)
    assert any(each.evidence for each in found)
    assert {each.reason for each in found} <= {None, CLOSE}


def test_a_classic_learner_scores_without_the_libraries_that_fitted_it(tmp_path):
    kit.fitted("bag-of-words").save(tmp_path / "m.npz")
    code = f"import tipwire; tipwire.load_model({str(tmp_path / 'm.npz')!r}).scores(['the hidden plot'])"
    assert not {"sklearn", "spacy"} & kit.imported_by(code)
