"""Train and measure the credibility model on PHEME and RumourEval.

The readers of one post come first: of a report's wording, and of a reply's stance. The heads then weigh their signals.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from html import unescape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score

from tipwire.classify.model import SIGNALS, Head, Model, judge
from tipwire.classify.signals import TYPICAL, Readers, claim_tokens, reply_tokens, signals, values
from tipwire.core.messages import LISTED, MAX_TERMS, TOKENS, Member
from tipwire.core.posts import Post, Profile
from tipwire.fakenews.trainer import calibration_error
from tipwire.language import language
from tipwire.language.tokens import style_of, terms_of
from tipwire.models.linear import Weights
from tipwire.training.corpora import Corpora, token_matrix

Floats = NDArray[np.float64]
Bounds = dict[str, tuple[float | None, float | None]]

FIRST_HOUR = 3600

# The least and most that each weight may be. A thread has one source and no campaign, so those weights are priors.
FAKE: Bounds = {
    "wording": (0, 1.2),
    "denials": (6, None),
    "questions": (0.5, None),
    "sources": (-0.15, -0.15),
    "coordination": (1.5, 1.5),
    "new_accounts": (0.5, 1),
}
RUMOUR: Bounds = FAKE | {"wording": (0, None), "denials": (1, None)}


class Thread(NamedTuple):
    sample: list[Member]  # the source tweet, then its first hour's replies
    rumour: bool
    false: bool
    event: str


class Reply(NamedTuple):
    member: Member
    stance: str
    event: str | None


class Fold(NamedTuple):
    """An event, and what was learnt without it."""

    threads: list[Thread]
    model: Model
    threshold: float  # the rumour probability with the best macro-F1 in the other events


class Outcome(NamedTuple):
    """A thread or story of an event that was left out."""

    event: str
    rumour: bool
    false: bool
    rumour_probability: float
    fake_probability: float
    called_rumour: bool


def train(corpora: Corpora, path: Path) -> None:
    model, _ = _fit(read_threads(corpora), read_replies(corpora))
    model.save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """Each event is scored by a model that was fitted and calibrated without it."""
    return figures([outcome for fold in folds(corpora) for outcome in thread_outcomes(fold)])


def folds(corpora: Corpora) -> Iterator[Fold]:
    for left_out, threads, replies in _splits(read_threads(corpora), read_replies(corpora)):
        yield Fold(left_out, *_fit(threads, replies))


def thread_outcomes(fold: Fold) -> Iterator[Outcome]:
    for thread in fold.threads:
        scored = judge(signals(thread.sample, 1, fold.model.readers, language("en")), fold.model)
        rumour, fake = scored.rumour_probability or 0.0, scored.fake_probability or 0.0
        yield Outcome(thread.event, thread.rumour, thread.false, rumour, fake, rumour >= fold.threshold)


def figures(outcomes: list[Outcome]) -> dict[str, float]:
    """Pooled over events, then as the mean over those that have both classes."""
    events, rumour, false, as_rumour, as_fake, called = map(np.array, zip(*outcomes, strict=True))
    measures = {
        "rumour_macro_f1": (_macro_f1, rumour, called),
        "rumour_auc": (roc_auc_score, rumour, as_rumour),
        "rumour_calibration_error": (calibration_error, rumour, as_rumour),
        "false_auc": (roc_auc_score, false, as_fake),
        "false_calibration_error": (calibration_error, false, as_fake),
        "false_brier": (brier_score_loss, false, as_fake),
    }
    by_event = [events == event for event in np.unique(events)]
    found = {}
    for name, (measure, truth, scores) in measures.items():
        parts = [rows for rows in by_event if len(set(truth[rows])) == 2]
        found[name] = float(measure(truth, scores))
        found[f"mean_event_{name}"] = float(np.mean([measure(truth[rows], scores[rows]) for rows in parts]))
    return found


def read_threads(corpora: Corpora) -> list[Thread]:
    return [
        Thread(_sample(row), row["is_rumour"], row["label"] == "false", row["event"])
        for row in corpora.rows("veracity/pheme/threads")
    ]


def read_replies(corpora: Corpora) -> list[Reply]:
    return [
        Reply(_member(reply, row["thread_id"]), reply["stance"], row["event"])
        for row in corpora.rows("veracity/rumoureval2019/threads")
        for reply in row["replies"]
        if reply.get("stance")
    ]


def _sample(row: dict[str, Any]) -> list[Member]:
    source = row["source"]
    early = [reply for reply in row["replies"] if 0 <= reply["timestamp"] - source["timestamp"] <= FIRST_HOUR]
    early.sort(key=lambda reply: reply["timestamp"])
    return [_member(source, None), *(_member(reply, source["id_str"]) for reply in early[-LISTED:])]


def _member(tweet: dict[str, Any], parent: str | None) -> Member:
    """Retweet and like counts were taken long afterwards, so they are left behind."""
    user = tweet.get("user") or {}
    at = datetime.fromtimestamp(tweet.get("timestamp") or 0, UTC)
    text = unescape(tweet["text"] or "")
    post = Post(tweet["id_str"], at, user.get("screen_name"), text, "en", reply_to=parent, profile=_profile(user))
    tokens = language("en").tokenise(text)
    terms, style = tuple(terms_of(tokens)[:MAX_TERMS]), tuple(style_of(tokens))
    return Member(post, terms, style, (), None, comment=parent is not None)


def _profile(user: dict[str, Any]) -> Profile:
    created = datetime.strptime(user["created_at"], "%a %b %d %H:%M:%S %z %Y") if user.get("created_at") else None
    return Profile(created_at=created)


def _splits(threads: list[Thread], replies: list[Reply]) -> Iterator[tuple[list[Thread], list[Thread], list[Reply]]]:
    """Each event's threads, with the threads and stance labels of the others."""
    for event in sorted({thread.event for thread in threads}):
        yield (
            [thread for thread in threads if thread.event == event],
            [thread for thread in threads if thread.event != event],
            [reply for reply in replies if reply.event != event],
        )


def _fit(threads: list[Thread], replies: list[Reply]) -> tuple[Model, float]:
    """The heads learn from signals read by models that never saw the event, as a new story's will be."""
    seen: list[Thread] = []
    rows: list[dict[str, float]] = []
    for left_out, others, their_replies in _splits(threads, replies):
        readers = _fit_readers(others, their_replies)
        seen += left_out
        rows += [values(signals(thread.sample, 1, readers, language("en"))) for thread in left_out]
    rumours = [thread.rumour for thread in seen]
    fake = _head(rows, [thread.false for thread in seen], FAKE)
    rumour = _head(rows, rumours, RUMOUR)
    scores = np.array([rumour.probability(row) for row in rows])
    threshold = max(np.linspace(0.2, 0.7, 26), key=lambda cut: _macro_f1(np.array(rumours), scores >= cut))
    return Model(_fit_readers(threads, replies), fake, rumour), float(threshold)


def _head(rows: list[dict[str, float]], labels: Sequence[bool], bounds: Bounds) -> Head:
    """Logistic regression with bounded weights, which scikit-learn lacks."""
    inputs, truth = np.array([[1, *(row[name] for name in SIGNALS)] for row in rows]), np.array(labels)

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds, penalty = inputs @ weights, 0.01 * weights
        cost = np.sum(np.logaddexp(0, odds) - truth * odds) + penalty @ weights / 2
        return cost, inputs.T @ (expit(odds) - truth) + penalty

    limits = [(None, None), *(bounds[name] for name in SIGNALS)]
    constant, *weights = minimize(loss, np.zeros(len(limits)), jac=True, method="L-BFGS-B", bounds=limits).x.tolist()
    return Head(constant, dict(zip(SIGNALS, weights, strict=True)))


def _fit_readers(threads: list[Thread], replies: list[Reply]) -> Readers:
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
    words, known = _matrix([reply_tokens(reply.member, language("en")) for reply in replies])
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


def _macro_f1(truth: NDArray[np.bool_], called: NDArray[np.bool_]) -> float:
    return float(f1_score(truth, called, average="macro"))
