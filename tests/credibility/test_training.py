"""Training the credibility model, and opening its file."""

import gzip
import json

import numpy as np
import pytest

from tests.credibility.kit import MODEL, reason
from tests.streams import FERRY, RATES, posts, run
from tipwire import TipwireError, training
from tipwire.classify.model import Model
from tipwire.language import language
from tipwire.training import credibility
from tipwire.training.corpora import Corpora


def tweet(text, second=0, **fields):
    return {"id_str": f"{text}{second}", "text": text, "timestamp": second, "user": {}, **fields}


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpora")
    stances = {"poppycock": "deny", "says who": "query", "how sad": "comment"}
    files = {
        "pheme": [
            {
                "source": tweet(f"Reportedly: {text}" if label == "false" else text),
                "replies": [tweet("how sad", 60), tweet("too late", 3601)],
                "label": label,
                "is_rumour": label == "false",
                "event": event,
            }
            for label, texts in (("false", FERRY), ("non-rumour", RATES))
            for text in texts
            for event in "abc"
        ],
        "rumoureval2019": [
            {"thread_id": "1", "event": event, "source": tweet("claim"), "replies": [tweet(text, stance=stance)] * 20}
            for event, labelled in (("a", stances | {"balderdash": "deny"}), ("b", stances), (None, stances))
            for text, stance in labelled.items()
        ],
    }
    for name, rows in files.items():
        path = folder / "veracity" / name / "threads.jsonl.gz"
        path.parent.mkdir(parents=True)
        path.write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return folder


def test_a_model_trained_into_the_users_folder_scores_stories(corpora, tmp_path):
    training.train("credibility", tmp_path, corpora)
    stream = posts([f"Reportedly: {text}" for text in FERRY])
    ferry, rates, denied = (
        run(records, model_folder=str(tmp_path))[-1].credibility
        for records in (stream, posts(RATES), stream + posts(["poppycock"] * 4, start=20, reply_to=stream[0].id))
    )
    assert rates.fake_probability < ferry.fake_probability < denied.fake_probability
    assert reason(denied, "denied or doubted by 4 authors")


def test_evaluation_separates_what_can_be_separated(corpora):
    figures = training.evaluate("credibility", corpora)
    assert figures["false_auc"] == figures["mean_event_rumour_auc"] == 1


def test_only_the_first_hours_replies_are_read(corpora):
    assert [found.post.text for found in credibility.read_threads(Corpora(corpora))[0].sample[1:]] == ["how sad"]


def test_the_test_event_is_left_out_of_stance_training(corpora):
    (word,) = language("en").tokenise("balderdash")
    assert [fold.model.readers.denial.tokens[word] > 0 for fold in credibility.folds(Corpora(corpora))] == [0, 1, 1]


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "pickled.npz", format=np.array([{}], object))
    np.savez(tmp_path / "older.npz", format=1)
    with pytest.raises(TipwireError, match="not a tipwire model"):
        Model.load(tmp_path / "pickled.npz")
    with pytest.raises(TipwireError, match="format 1"):
        Model.load(tmp_path / "older.npz")


def test_weights_that_are_no_numbers_are_refused(tmp_path):
    Model(MODEL.readers, MODEL.fake._replace(constant=float("nan")), MODEL.rumour).save(tmp_path / "nan.npz")
    with pytest.raises(TipwireError, match="not finite"):
        Model.load(tmp_path / "nan.npz")
