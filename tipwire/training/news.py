"""Train the Naive Bayes filter, and count terms for idf."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.naive_bayes import MultinomialNB

from tipwire.core.messages import TERMS, TOKENS
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.models.linear import Weights
from tipwire.training.corpora import Corpora, token_matrix

CUE_WEIGHT = 300  # each cue counts as if this many posts had used it
CRISIS_LABELS = {"Related and informative": True, "on-topic": True, "Not related": False, "off-topic": False}


class Example(NamedTuple):
    tokens: list[int]
    is_news: bool
    group: str  # an account, an event or a corpus: never on both sides of a split


def train_filter(corpora: Corpora, path: Path) -> None:
    _fit([*_examples(corpora), *_cues()]).save(path)


def evaluate_filter(corpora: Corpora) -> dict[str, float]:
    """Five-fold cross-validation, by account and event."""
    examples = list(_examples(corpora))
    _, labels, groups = zip(*examples, strict=True)
    scores = np.empty(len(examples))
    for train, test in StratifiedGroupKFold(5).split(scores, labels, groups):
        model = _fit([*(examples[row] for row in train), *_cues()])
        scores[test] = [model.probability(examples[row].tokens) for row in test]
    return {"balanced_accuracy": balanced_accuracy_score(labels, scores > 0.5), "auc": roc_auc_score(labels, scores)}


def train_idf(corpora: Corpora, path: Path) -> None:
    posts = token_matrix([example.tokens for example in _examples(corpora)])
    counts = posts.sum(axis=0)
    counts[TERMS:] = counts[counts < 2] = 0
    Weights(counts, posts.shape[0]).save(path)


def _fit(examples: list[Example]) -> Weights:
    posts = token_matrix([example.tokens for example in examples])
    known = np.flatnonzero(posts.sum(axis=0) >= 3)
    labels = np.array([example.is_news for example in examples])
    sizes = np.bincount(labels, posts.sum(axis=1))
    # Classes of equal weight, so that smoothing draws a rare word towards neither.
    bayes = MultinomialNB().fit(posts[:, known], labels, sample_weight=(sizes.min() / sizes)[labels.astype(int)])
    log_odds = np.zeros(TOKENS, np.float32)
    log_odds[known] = bayes.feature_log_prob_[1] - bayes.feature_log_prob_[0]
    return Weights(log_odds, 0)


def _cues() -> list[Example]:
    lines = (files("tipwire.training") / "not_news.txt").read_text(encoding="utf-8").splitlines()
    cues = language("en").tokenise(" ".join(line for line in lines if not line.startswith("#")))
    return [Example(terms_of(cues), False, "cues")] * CUE_WEIGHT


def _examples(corpora: Corpora) -> Iterator[Example]:
    tokenise = language("en").tokenise
    for row in corpora.rows("news_filter/account_timelines"):
        yield Example(tokenise(row["text"]), row["group"].startswith("news"), row["user"])
    for row in corpora.rows("news_filter/humour_accounts"):
        yield Example(tokenise(row["text"]), False, "humour")
    for corpus in ("crisislex_t6", "crisislex_t26"):
        for row in corpora.rows(f"news_filter/{corpus}"):
            if row["label"] in CRISIS_LABELS:
                yield Example(tokenise(row["text"]), CRISIS_LABELS[row["label"]], row["event"].lower())
    # SemEval gathered its tweets by topics in the news, so they show how the public writes about events.
    # Its positive ones are largely fans' talk.
    for row in corpora.rows("sentiment/semeval2017"):
        if row["split"] == "train" and row["label"] != "positive":
            yield Example(tokenise(row["text"]), True, "semeval")
