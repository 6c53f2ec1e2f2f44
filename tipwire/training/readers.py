"""Train the credibility models that read one post: a report's wording, and a reply's stance."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from tipwire.classify.cues import claim_tokens, reply_tokens
from tipwire.classify.model import Readers
from tipwire.classify.signals import TYPICAL
from tipwire.models.weights import Weights
from tipwire.text import TOKENS
from tipwire.training.matrix import token_matrix
from tipwire.training.pheme import Reply, Thread


def fit_readers(threads: list[Thread], replies: list[Reply]) -> Readers:
    return Readers(_wording(threads), _stance(replies, "deny"), _stance(replies, "query"))


def _wording(threads: list[Thread]) -> Weights:
    """It learns from all rumours, as the false ones are few and repeat each other.

    Each event has an intercept of its own, so that its topic's words are not blamed for its share of rumours.
    """
    words, known = _matrix([claim_tokens(thread.sample[0]) for thread in threads])
    events = np.array([thread.event for thread in threads])
    intercepts = csr_array(3.0 * (events[:, None] == np.unique(events)))  # scaled up to be lightly penalised
    model = LogisticRegression(max_iter=1000).fit(hstack([words, intercepts]), [thread.rumour for thread in threads])
    weights = model.coef_[0, : len(known)]
    return _weights(known, weights, logit(TYPICAL) - np.mean(words @ weights))


def _stance(replies: list[Reply], stance: str) -> Weights:
    words, known = _matrix([reply_tokens(reply.member) for reply in replies])
    model = LogisticRegression(C=2, max_iter=1000).fit(words, [reply.stance == stance for reply in replies])
    return _weights(known, model.coef_[0], model.intercept_[0])


def _matrix(posts: list[list[int]]) -> tuple[csr_array, NDArray[np.intp]]:
    """The posts, scaled as `Weights.log_odds` scales them, and the token in each column."""
    matrix = token_matrix(posts)
    known = np.flatnonzero(np.bincount(matrix.indices) >= 2)
    return diags_array([max(len(post), 1) ** -0.5 for post in posts]) @ matrix[:, known], known


def _weights(known: NDArray[np.intp], weights: NDArray[np.float64], constant: float) -> Weights:
    tokens = np.zeros(TOKENS, np.float32)
    tokens[known] = weights
    return Weights(tokens, float(constant))
