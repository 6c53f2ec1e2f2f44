"""The shipped models' trainers, from small invented corpora to a model that loads and tells its classes apart."""

import gzip
import json

import msgspec
import numpy as np
import pytest
import spacy

from tests.fakenews.kit import imported_by
from tests.streams import FERRY, post
from tipwire import TipwireError, training
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.models.linear import Weights
from tipwire.training import entities, entity_labels, genres
from tipwire.training.corpora import Corpora

CHAT = ["i love my cat so much", "pizza with my best friend tonight", "so tired, need my bed"]
ALBUM = ["Mara Voss releases album Paper Moons", "Paper Moons album tops chart", "Voss adds autumn tour dates"]
TEXTS = {"grave report": FERRY, "soft report": ALBUM, "chatter": CHAT}
ACCOUNTS = [f"account{number}" for number in range(40)]
TIMELINES = [
    {"text": f"{text} @{user}", "group": genre, "user": user}
    for genre, texts in TEXTS.items()
    for text in texts
    for user in ACCOUNTS
]
TESTED = {"Earthquake kills 40 in Peru, officials say": "news", "lol i miss my dog": "other"}
tokens = language("en").tokenise


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    files = {
        "news_filter/account_timelines": TIMELINES,
        "news_filter/humour_accounts": [{"text": text} for text in CHAT],
        "news_filter/crisislex_t6": [{"text": FERRY[0], "event": "ferry"}],
        "news_filter/crisislex_t26": [{"text": CHAT[0], "event": "ferry"}],
        "sentiment/semeval2017": [{"text": f"lol i miss my dog @{user}", "id": user} for user in ACCOUNTS],
        "languages/headlines": [{"text": f"naufrage @{user}", "lang": "fr", "outlet": user} for user in ACCOUNTS],
        "languages/news_test": [{"text": text, "lang": "en", "label": label} for text, label in TESTED.items()],
        "veracity/isot/titles": [{"title": FERRY[1], "label": "true"}],
    }
    for name in ("raw_v1", "raw_2021"):
        (folder / "streams" / name).mkdir(parents=True)
        (folder / "streams" / name / "posts.jsonl").write_bytes(msgspec.json.encode(post(CHAT[1], lang="en")))
    for name, rows in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    for name in entity_labels.TRAIN + entity_labels.TEST:
        (folder / "entities" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "entities" / name).write_text("@\tB-PER\nbob\tB-PER\nfloods\tO\nin\tO\n#NewYork\tB-LOC\n\n" * 6)
    return folder


def genre_of(text):
    return genres.GENRES.index(next(genre for genre, texts in TEXTS.items() if text.startswith(tuple(texts))))


@pytest.fixture
def _taught(monkeypatch):
    """A teacher that is always right."""
    certain = np.eye(len(genres.GENRES), dtype=np.float32)
    monkeypatch.setattr(genres, "taught", lambda posts: certain[[genre_of(example.text) for example in posts]])


@pytest.mark.usefixtures("_taught")
def test_the_filter_learns_news_from_chatter(corpora, tmp_path):
    model = Weights.load(training.train("filter", tmp_path, corpora))
    ferry, album, chat = (model.probability(tokens(texts[0])) for texts in TEXTS.values())
    assert min(ferry, album) > 0.8 > 0.1 > chat
    assert model.probability(tokens("airdrop giveaway")) < 0.1
    assert model.pairs.any()


@pytest.mark.usefixtures("_taught")
def test_gravity_learns_grave_news_from_soft(corpora, tmp_path):
    model = Weights.load(training.train("gravity", tmp_path, corpora))
    ferry, album, chat = (model.probability(tokens(texts[0])) for texts in TEXTS.values())
    assert ferry > 0.8 > 0.1 > max(album, chat)


@pytest.mark.parametrize("name", ["filter", "gravity"])
@pytest.mark.usefixtures("_taught")
def test_held_out_groups_teach_nothing(name, corpora, tmp_path, monkeypatch):
    held = [example._replace(text=f"{FERRY[0]} heldout") for example in genres.examples(Corpora(corpora))]
    examples = genres.examples(Corpora(corpora)) + [example for example in held if example.held_out]
    monkeypatch.setattr(genres, "examples", lambda _: examples)
    model = Weights.load(training.train(name, tmp_path, corpora))
    assert (model.tokens[terms_of(tokens("ferry heldout"))] != 0).tolist() == [True, False]


def test_the_shipped_models_are_measured_on_labelled_posts(corpora, monkeypatch):
    labels = {example.digest: genre_of(example.text) for example in genres.examples(Corpora(corpora))}
    monkeypatch.setattr(genres, "labels", lambda: labels)
    scores = training.evaluate("filter", corpora) | training.evaluate("gravity", corpora)
    assert (scores.pop("test_news_may_start"), scores.pop("test_other_may_start")) == (1, 0)
    assert scores.keys() == {"auc", "test_auc", "grave_auc", "hard_auc"}
    assert min(scores.values()) > 0.9


def test_the_shipped_labels_cover_every_genre():
    assert set(genres.labels().values()) == set(range(len(genres.GENRES)))


def test_idf_counts_english_training_posts_only(corpora, tmp_path):
    model = Weights.load(training.train("idf", tmp_path, corpora))
    assert model.tokens[terms_of(tokens("ferry dog naufrage"))].tolist() == [len(FERRY) * len(ACCOUNTS) + 2, 0, 0]


@pytest.fixture
def _names_taught(monkeypatch):
    """News that only a teacher labels. It is unsure of the ship, and the race is no kind of name that we keep."""
    texts = ["crews from Peru tow the Aurora to the Derby"] * 60
    found = [(11, 15, "LOC", 0.99), (24, 30, "ORG", 0.5), (38, 43, "MISC", 0.99)]
    monkeypatch.setattr(entity_labels, "_news", lambda _: texts)
    monkeypatch.setattr(entity_labels, "taught", lambda texts: [found] * len(texts))


@pytest.mark.usefixtures("_names_taught")
def test_a_teachers_doubt_is_no_label(corpora):
    doc = next(entity_labels.model_labelled(spacy.blank("en"), Corpora(corpora)))
    shown = entities._example(doc, str.upper).reference
    assert [word.ent_iob_ for word in shown] == ["O", "O", "B", "O", "O", "", "O", "O", "O"]


@pytest.mark.usefixtures("_names_taught")
def test_the_recogniser_learns_names_and_keeps_no_words(corpora, tmp_path, monkeypatch):
    monkeypatch.setattr(entities, "BATCH", 8)
    path = training.train("entities", tmp_path, corpora)
    docs = spacy.load(path).pipe(["floods in New York", "Crews From Peru Tow"])
    assert [(span.text, span.label_) for doc in docs for span in doc.ents] == [("New York", "LOC"), ("Peru", "LOC")]
    assert "floods" not in (path / "vocab" / "strings.json").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", training.SHIPPED_MODELS.values(), ids=training.SHIPPED_MODELS)
def test_the_table_names_functions_that_exist(model):
    assert all(callable(model.function(name)) for name in (model.train, model.evaluate) if name)


def test_evaluating_a_stream_imports_no_trainer():
    assert not {"tipwire.fakenews", "tipwire.training.corpora"} & imported_by("import tipwire.training.evaluation")


def test_listing_the_models_imports_no_trainer():
    assert not {"spacy", "sklearn"} & imported_by("import tipwire; tipwire.list_models()")


def test_missing_corpora_are_named(tmp_path):
    with pytest.raises(TipwireError, match=r"news_test\.jsonl\.gz is missing"):
        training.train("filter", tmp_path, tmp_path)


def test_pickles_and_other_formats_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", format=np.array([{}], object))
    np.savez(tmp_path / "newer.npz", format=99)
    with pytest.raises(TipwireError, match="not a tipwire model"):
        Weights.load(tmp_path / "pickled.npz")
    with pytest.raises(TipwireError, match="format 99"):
        Weights.load(tmp_path / "newer.npz")
