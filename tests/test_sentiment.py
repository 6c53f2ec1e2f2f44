"""Crowd sentiment: who votes, how a text is read, and the training recipe."""

import gzip
import json
import sys

import numpy as np
import pytest

from tests.streams import post
from tipwire import Settings, TipwireError
from tipwire.core.events import Sentiment
from tipwire.core.messages import Member
from tipwire.language import language
from tipwire.models.linear import Classes
from tipwire.summarize.sentiment import MAX_VOTERS, MIN_VOTERS, MOODS, crowd_sentiment, vote
from tipwire.training import sentiment as recipe
from tipwire.training.corpora import Corpora

GLAD, PLAIN, SAD = "wonderful news, so happy for them!", "the ferry leaves at noon", "this is awful, I hate it"


def member(text, news=0.1, **fields):
    return Member(post(text, **fields), [], [], [], news, False)


def crowd(sample, lang="en", **settings):
    return crowd_sentiment(sample, language(lang, Settings(**settings)))


def test_shares_are_of_the_voters():
    assert crowd([member(text) for text in (GLAD, PLAIN, SAD, SAD) * 4]) == Sentiment(0.25, 0.25, 0.5, 16, 0)


def test_a_handful_of_votes_is_no_mood():
    assert crowd([member(GLAD) for _ in range(MIN_VOTERS - 1)]) is None


def test_copies_are_one_voice():
    sample = [member(GLAD) for _ in range(40)]
    for copy in sample[1:]:
        copy.copy = True
    assert crowd(sample) is None


def test_replies_quotes_and_reactions_vote_but_reports_and_reposts_do_not():
    kinds = [{"news": 0.9, "reply_to": "1"}, {"news": None, "quote_of": "1"}, {}]
    voters = [member(SAD, **fields) for fields in kinds * 5]
    others = [
        member(GLAD, 0.5),
        member(GLAD, None),
        member(GLAD, repost_of="1"),
        member(f"RT @ann: {GLAD}"),
        member(""),
    ]
    assert crowd(voters + others) == Sentiment(0, 0, 1, 15, 0)


def test_an_author_has_one_vote_which_is_their_latest():
    sample = [*(member(GLAD, user="Ann") for _ in range(9)), member(SAD, user="ann")]
    sample += [member(SAD) for _ in range(MIN_VOTERS - 2)]
    assert crowd(sample) is None
    assert crowd([*sample, member(SAD)]) == Sentiment(0, 0, 1, MIN_VOTERS, 0)


def test_shift_is_the_later_half_against_the_earlier():
    sample = [member(text) for text in [GLAD] * 7 + [PLAIN] + [SAD] * 7]
    assert (crowd(sample).shift, crowd(sample[::-1]).shift) == (-2, 2)


def test_only_the_latest_voters_count():
    sample = [member(text) for text in [GLAD] * 50 + [SAD] * MAX_VOTERS]
    assert crowd(sample) == Sentiment(0, 0, 1, MAX_VOTERS, 0)


def test_a_language_without_a_model_has_no_sentiment():
    assert crowd([member(SAD) for _ in range(MIN_VOTERS)], "sw") is None


@pytest.mark.parametrize(
    ("text", "mood"),
    [
        ("this is good", "positive"),
        ("this isn’t good", "negative"),
        ("the ferry :)", "positive"),
        ("the ferry 😭💔", "negative"),
        ("@happy_love https://example.org/wonderful", "neutral"),
        ("渡轮 \ud83d", "neutral"),
    ],
)
def test_negation_emoticons_and_emoji_are_read_and_noise_is_not(text, mood):
    assert getattr(crowd([member(text) for _ in range(MIN_VOTERS)]), mood) == 1


@pytest.mark.parametrize(
    "text",
    [
        "Praying for everyone there, love you all ❤",
        "Stay safe, my lovely friends",
        "Sending all my love to the families",
        "God bless them, such wonderful people",
        "Hope everyone is okay, best wishes",
    ],
)
def test_prayers_and_good_wishes_are_not_positive(text):
    assert crowd([member(text) for _ in range(MIN_VOTERS)]).positive == 0


@pytest.fixture
def corpora(tmp_path):
    texts = {"positive": "a good zorp day", "neutral": "a ferry day", "negative": "a bad blick day"}
    rows = [{"text": text, "label": label, "split": "train"} for label, text in texts.items()] * 30
    tested = zip((SAD, PLAIN, GLAD), MOODS, strict=True)
    rows += [{"text": text, "label": label, "split": "test2017"} for text, label in tested] * 5
    (tmp_path / "sentiment").mkdir()
    (tmp_path / "sentiment/semeval2017.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    (lexicon := tmp_path / "veracity/opinion_lexicon").mkdir(parents=True)
    (lexicon / "positive-words.txt").write_text("; a comment\n\ngood\nfrabjous\n", encoding="latin-1")
    (lexicon / "negative-words.txt").write_text("bad\nfrumious\nnaïve\n", encoding="latin-1")
    return Corpora(tmp_path)


def test_training_learns_from_tweets_and_lexicons(corpora, tmp_path):
    (tmp_path / "en").mkdir()
    recipe.train(corpora, path := tmp_path / "en/sentiment.npz")
    model = Classes.load(path, MOODS)
    assert [vote(model, text) for text in ("blick", "frumious", "ferry", "frabjous", "zorp")] == [-1, -1, 0, 1, 1]
    assert crowd([member("zorp") for _ in range(MIN_VOTERS)], model_folder=str(tmp_path)).positive == 1
    assert recipe.evaluate(corpora)["mean_recall"] == 1


def test_training_names_the_package_that_it_lacks(corpora, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "vaderSentiment", None)
    with pytest.raises(TipwireError, match="pip install vaderSentiment"):
        recipe.train(corpora, tmp_path / "sentiment.npz")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"format": 99}, "format 99"),
        ({"names": ["cat", "dog"]}, "not a model of negative, neutral, positive"),
        ({"weights": np.array([{}], object)}, "not a tipwire model"),
        ({"weights": [[1.0, 2.0]]}, "not a tipwire model"),
        ({"tokens": [1 << 30]}, "not a tipwire model"),
    ],
)
def test_faulty_model_files_are_refused(tmp_path, fault, message):
    sound = {"format": 1, "names": MOODS, "tokens": [1], "weights": np.ones((1, 3)), "constants": np.zeros(3)}
    np.savez(tmp_path / "model.npz", **sound | fault)
    with pytest.raises(TipwireError, match=message):
        Classes.load(tmp_path / "model.npz", MOODS)
