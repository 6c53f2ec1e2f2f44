"""The teacher of genres, on a tiny BERT."""

import numpy as np
import pytest

from tests.fakenews.kit import corpus
from tests.fakenews.tiny_bert import tiny_bert
from tipwire.training import genres

REPORT, CHATTER = map(genres.GENRES.index, ("hard report", "chatter"))
DATA = corpus(160)
POSTS = [genres.Example(text, "invented", f"account{row}") for row, text in enumerate(DATA.texts)]
TRUTH = np.where(DATA.fake, CHATTER, REPORT)
LABELLED = 100


@pytest.fixture
def labels(tmp_path, monkeypatch):
    known = {post.digest: int(genre) for post, genre in zip(POSTS[:LABELLED], TRUTH, strict=False)}
    monkeypatch.setattr(genres, "CHECKPOINT", tiny_bert(tmp_path / "bert"))
    monkeypatch.setattr(genres, "labels", lambda: known)
    monkeypatch.setattr(genres, "user_cache_path", lambda *_, **__: tmp_path)
    monkeypatch.setattr("tipwire.training.teacher.RATE", 1e-2)  # its weights are random
    monkeypatch.setattr("tipwire.training.teacher.EPOCHS", 15)
    return known


@pytest.mark.usefixtures("labels")
def test_it_extends_a_few_labels_to_the_other_posts():
    probabilities = genres.taught(POSTS)
    assert probabilities.shape == (len(POSTS), len(genres.GENRES))
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (probabilities.argmax(axis=1) == TRUTH)[LABELLED:].mean() > 0.9


def test_it_learns_nothing_from_held_out_labels_and_its_answers_are_cached(labels, monkeypatch):
    fitted = []
    monkeypatch.setattr("tipwire.training.teacher.Teacher.fit", lambda _, texts, __: fitted.append(texts))
    assert np.array_equal(genres.taught(POSTS), genres.taught(POSTS))
    assert fitted == [[post.text for post in POSTS[:LABELLED] if not post.held_out]]
    assert len(fitted[0]) < LABELLED
    labels[POSTS[0].digest] = 0
    genres.taught(POSTS)
    assert len(fitted) == 2
