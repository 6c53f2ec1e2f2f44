"""Train the credibility model on PHEME: rumours that proved false, against all its other threads."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.preprocessing import normalize

from tipwire.models.weights import Weights
from tipwire.text import TOKENS, tokeniser
from tipwire.training.corpora import Corpora
from tipwire.training.matrix import token_matrix


class Thread(NamedTuple):
    tokens: list[int]
    rumour: bool
    false: bool
    event: str


def train(corpora: Corpora, path: Path) -> None:
    _fit(_threads(corpora)).save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """Each event is scored by a model that was fitted and calibrated without it."""
    threads = _threads(corpora)
    _, _, labels, events = zip(*threads, strict=True)
    truth, scores, aucs = np.array(labels), np.empty(len(threads)), []
    for train_rows, test_rows in LeaveOneGroupOut().split(scores, groups=events):
        model = _fit([threads[row] for row in train_rows])
        scores[test_rows] = [model.probability(threads[row].tokens) for row in test_rows]
        aucs.append(roc_auc_score(truth[test_rows], scores[test_rows]))
    return {
        "auc": roc_auc_score(truth, scores),
        "mean_event_auc": float(np.mean(aucs)),
        "brier": brier_score_loss(truth, scores),
        "calibration_error": np.abs(np.bincount((scores * 10).astype(int), scores - truth)).sum() / len(truth),
    }


def _fit(threads: list[Thread]) -> Weights:
    """Learn how rumours are worded, then calibrate that score to falsehood on events that it has not seen.

    Few rumours are false and they repeat each other, so a model of all rumours finds the false ones of a new event
    better than a model of the false ones does.
    """
    tokens, rumour, false, events = (list(column) for column in zip(*threads, strict=True))
    posts = normalize(token_matrix(tokens))
    known = np.flatnonzero(posts.sum(axis=0))
    posts, unseen = posts[:, known], np.empty(len(threads))
    for train_rows, test_rows in LeaveOneGroupOut().split(unseen, groups=events):
        words = _word_weights(posts[train_rows], np.take(rumour, train_rows), np.take(events, train_rows))
        unseen[test_rows] = posts[test_rows] @ words
    platt = LogisticRegression().fit(unseen[:, None], false)
    weights = np.zeros(TOKENS, np.float32)
    weights[known] = platt.coef_.item() * _word_weights(posts, np.array(rumour), np.array(events))
    return Weights(weights, platt.intercept_.item())


def _word_weights(posts: csr_array, labels: NDArray[np.bool_], events: NDArray[np.str_]) -> NDArray[np.float64]:
    """Each event has an intercept of its own, so that its topic's words are not blamed for its share of rumours."""
    intercepts = csr_array(3.0 * (events[:, None] == np.unique(events)))  # scaled up to be lightly penalised
    model = LogisticRegression(max_iter=1000).fit(hstack([posts, intercepts]), labels)
    return np.asarray(model.coef_[0, : posts.shape[1]])


def _threads(corpora: Corpora) -> list[Thread]:
    tokenise = tokeniser("en")
    return [
        Thread(tokenise(row["source"]["text"]), row["is_rumour"], row["label"] == "false", row["event"])
        for row in corpora.rows("veracity/pheme/threads")
    ]
