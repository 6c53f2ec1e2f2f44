"""The shipped models' trainers, from small invented corpora to a model that loads and tells its classes apart."""

import gzip
import json

import numpy as np
import pytest
import spacy

from tests.fakenews.kit import imported_by
from tests.streams import FERRY
from tipwire import TipwireError, training
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.models.linear import Weights
from tipwire.training import entities

CHAT = ["i love my cat so much", "pizza with my best friend tonight", "so tired, need my bed"]
tokens = language("en").tokenise


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    groups = (("news", FERRY), ("brand", CHAT))
    files = {
        "news_filter/account_timelines": [
            {"text": text, "group": group, "user": f"{group}{n}"}
            for group, texts in groups
            for text in texts * 200
            for n in range(5)
        ],
        "news_filter/humour_accounts": [{"text": text} for text in CHAT],
        "news_filter/crisislex_t6": [{"text": FERRY[0], "label": "on-topic", "event": "ferry"}],
        "news_filter/crisislex_t26": [{"text": CHAT[0], "label": "Not related", "event": "ferry"}],
        "sentiment/semeval2017": [{"text": "heldout word", "label": "neutral", "split": "test2017"}] * 5,
    }
    for name, rows in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    for name in entities.TRAIN + entities.TEST:
        (folder / "entities" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "entities" / name).write_text("@\tB-PER\nbob\tB-PER\nfloods\tO\nin\tO\n#NewYork\tB-LOC\n\n" * 6)
    return folder


def test_the_filter_learns_news_from_chatter(corpora, tmp_path):
    model = Weights.load(training.train("filter", tmp_path, corpora))
    assert model.probability(tokens("ferry rescue")) > 0.9 > 0.1 > model.probability(tokens("my cat"))
    assert model.probability(tokens("airdrop giveaway")) < 0.1
    assert training.evaluate("filter", corpora)["auc"] > 0.99


def test_idf_counts_training_posts_only(corpora, tmp_path):
    model = Weights.load(training.train("idf", tmp_path, corpora))
    assert model.tokens[terms_of(tokens("ferry heldout"))].tolist() == [10_001, 0]


def test_the_recogniser_learns_names_and_keeps_no_words(corpora, tmp_path):
    path = training.train("entities", tmp_path, corpora)
    assert [(span.text, span.label_) for span in spacy.load(path)("floods in New York").ents] == [("New York", "LOC")]
    assert "floods" not in (path / "vocab" / "strings.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", training.SHIPPED_MODELS.values(), ids=training.SHIPPED_MODELS)
def test_the_table_names_functions_that_exist(model):
    assert all(callable(model.function(name)) for name in (model.train, model.evaluate) if name)


def test_evaluating_a_stream_imports_no_trainer():
    assert not {"tipwire.fakenews", "tipwire.training.corpora"} & imported_by("import tipwire.training.evaluation")


def test_listing_the_models_imports_no_trainer():
    assert not {"spacy", "sklearn"} & imported_by("import tipwire; tipwire.list_models()")


def test_missing_corpora_are_named(tmp_path):
    with pytest.raises(TipwireError, match=r"account_timelines\.jsonl\.gz is missing"):
        training.train("filter", tmp_path, tmp_path)


def test_pickles_and_other_formats_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", format=np.array([{}], object))
    np.savez(tmp_path / "newer.npz", format=99)
    with pytest.raises(TipwireError, match="not a tipwire model"):
        Weights.load(tmp_path / "pickled.npz")
    with pytest.raises(TipwireError, match="format 99"):
        Weights.load(tmp_path / "newer.npz")
