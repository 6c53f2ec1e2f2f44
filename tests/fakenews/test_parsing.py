"""Loading the user's pipeline, and reading triples off a parse."""

import shutil

import pytest
import spacy
from spacy.tokens import Doc

from tests.fakenews import kit, tiny_parser
from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.recipes import syntax
from tipwire.fakenews.recipes.syntax import pipeline, triples

VOCAB = spacy.blank("pt").vocab


def parsed(tokens):
    """Each token is word/label/head, with its part of speech if that matters."""
    words, deps, heads, pos = zip(*([*token.split("/"), "NOUN"][:4] for token in tokens.split()), strict=True)
    return Doc(VOCAB, words=list(words), deps=list(deps), heads=list(map(int, heads)), pos=list(pos))


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [
        ("Ana/nsubj/2 Lima/flat:name/0 abriu/ROOT/2 ponte/obj/2", ["ana lima abriu ponte"]),
        ("Ana/nsubj/2 é/cop/2 prefeita/ROOT/2", ["ana é prefeita"]),
        ("ponte/nsubj:pass/1 aberta/ROOT/1 por/case/3 Ana/obl:agent/1", ["ponte aberta ana"]),
        ("Ana/nsubj/2 Rui/conj/0 viram/ROOT/2 ponte/obj/2", ["ana viram ponte", "rui viram ponte"]),
        ("Ana/nsubj/1 veio/ROOT/1/VERB viu/conj/1/VERB ponte/obj/2", ["ana viu ponte"]),
        ("Ana/ROOT/0 que/nsubj/2/PRON viu/acl:relcl/0 ponte/obj/2", ["ana viu ponte"]),
        ("Ann/nsubj/1 lives/ROOT/1 in/prep/1 New/compound/4 York/pobj/2", ["ann lives new york"]),
        ("ela/nsubj/1/PRON viu/ROOT/1 ponte/obj/1", []),
        ("Ana/nsubj/1 viu/ROOT/1 Ana/obj/1", []),
        ("chove/ROOT/0", []),
    ],
)
def test_triples(tokens, expected):
    assert [" ".join(triple) for triple in triples(parsed(tokens))] == expected


def test_punctuation_is_no_node():
    parse = syntax.essentials(parsed("-/punct/2 Ana/nsubj/2 viu/ROOT/2"))
    assert (parse.lemmas, parse.arcs.tolist()) == (["ana", "viu"], [[1, 0]])


@pytest.mark.parametrize("name", ["", "xx_no_such_pipeline", "numpy", "/no/such/folder", "x" * 5000, "a\0b"], ids=len)
def test_a_missing_pipeline_says_how_to_get_one(name):
    with pytest.raises(TipwireError, match=r"a parser.*spacy download.*`pipeline`"):
        pipeline(name, ("DEP",))


def test_names_the_components_that_are_lacking(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(TipwireError, match="lacks a parser and a lemmatizer"):
        pipeline(str(tmp_path), ("DEP", "LEMMA"))


def test_a_damaged_pipeline(tmp_path):
    shutil.copytree(tiny_parser.folder(), tmp_path, dirs_exist_ok=True)
    (tmp_path / "morphologizer" / "model").write_bytes(b"half")
    with pytest.raises(TipwireError, match="cannot load"):
        pipeline(str(tmp_path))


def test_a_tagger_runs_without_the_parser():
    assert "parser" not in pipeline(tiny_parser.folder()).pipe_names


def test_refuses_a_pipeline_for_another_language():
    with pytest.raises(TipwireError, match="reads 'en', and the texts are in 'pt'"):
        kit.fitted("knowledge-graph", "pt", pipeline=tiny_parser.folder())


def test_remembered_parses_are_bounded_and_keep_their_order(monkeypatch):
    monkeypatch.setattr(syntax, "REMEMBERED", 2)
    parser = syntax.Parser(tiny_parser.folder(), "en")
    for texts in (["a", "b", "a"], ["c", "b", "d", "e"]):
        assert [parse.lemmas for parse in parser.parses(texts)] == [[text] for text in texts]
        assert len(syntax._recent) <= 2


def test_a_model_finds_its_pipeline_from_elsewhere_or_after_both_move(tmp_path, monkeypatch):
    home, moved = tmp_path / "home", tmp_path / "moved"
    shutil.copytree(tiny_parser.folder(), home / "parser")
    monkeypatch.chdir(home)
    kit.fitted("knowledge-graph", pipeline="parser").save("model.npz")
    monkeypatch.chdir(tmp_path)
    assert kit.accuracy(Classifier.load(home / "model.npz")) >= 0.9
    monkeypatch.chdir(home.rename(moved))
    assert kit.accuracy(Classifier.load("model.npz")) >= 0.9
