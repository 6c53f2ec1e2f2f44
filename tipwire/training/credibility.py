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
from sklearn.metrics import brier_score_loss, f1_score, precision_score, recall_score, roc_auc_score

from tipwire.classify.model import PRIORS, SIGNALS, Head, Model
from tipwire.classify.signals import TYPICAL, Evidence, Investigator, Readers, claim_tokens
from tipwire.classify.stance import StanceModels, StanceReader
from tipwire.classify.verdict import judge
from tipwire.core.messages import LISTED, MAX_TERMS, TERMS, TOKENS, Member
from tipwire.core.posts import Post, Profile
from tipwire.fakenews.trainer import calibration_error
from tipwire.language import english, language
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
    "sources": (-0.3, -0.3),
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
    reader: StanceReader  # of its thread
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
    model, _ = fit(read_threads(corpora), read_replies(corpora))
    model.save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """Each event is scored by a model that was fitted and calibrated without it."""
    outcomes = [outcome for fold in folds(corpora) for outcome in thread_outcomes(fold)]
    return figures(outcomes) | stance_figures(read_replies(corpora))


def stance_figures(replies: list[Reply]) -> dict[str, float]:
    """Each event's replies are read by models that learnt from the others. Those from Reddit count as one event."""
    pairs = []
    for event in {reply.event for reply in replies}:
        models = _fit_stance([reply for reply in replies if reply.event != event])
        pairs += [(it.stance, it.reader.stance(it.member, models)) for it in replies if it.event == event]
    labels, found = np.array(pairs).T
    scores = {}
    for label, stances in {"deny": ["denial", "doubt", "correction"], "query": ["question"]}.items():
        truth, called = labels == label, np.isin(found, stances)
        scores[f"{label}_precision"] = float(precision_score(truth, called, zero_division=0))
        scores[f"{label}_recall"] = float(recall_score(truth, called, zero_division=0))
    return scores


def evidence(sample: list[Member], readers: Readers) -> Evidence:
    found = Investigator(language("en"), readers).evidence(sample)
    assert found, "a thread's source makes its claim"
    return found


def folds(corpora: Corpora) -> Iterator[Fold]:
    for left_out, threads, replies in _splits(read_threads(corpora), read_replies(corpora)):
        yield Fold(left_out, *fit(threads, replies))


def thread_outcomes(fold: Fold) -> Iterator[Outcome]:
    for thread in fold.threads:
        scored = judge(evidence(thread.sample, fold.model.readers), fold.model.fake, fold.model.rumour)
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
        Thread(sample_of(row, FIRST_HOUR), row["is_rumour"], row["label"] == "false", row["event"])
        for row in corpora.rows("veracity/pheme/threads")
    ]


def read_replies(corpora: Corpora) -> list[Reply]:
    replies: list[Reply] = []
    for row in corpora.rows("veracity/rumoureval2019/threads"):
        reader = StanceReader([_member(row["source"], None)], language("en"))
        labelled = [reply for reply in row["replies"] if reply.get("stance")]
        replies += [Reply(_member(it, row["thread_id"]), reader, it["stance"], row["event"]) for it in labelled]
    return replies


def sample_of(row: dict[str, Any], seconds: float) -> list[Member]:
    """A thread's source, and the replies that came within so many seconds."""
    source = row["source"]
    early = [reply for reply in row["replies"] if 0 <= _time(reply) - _time(source) <= seconds]
    early.sort(key=_time)
    return [_member(source, None), *(_member(reply, source["id_str"]) for reply in early[-LISTED:])]


def _member(tweet: dict[str, Any], parent: str | None) -> Member:
    """Retweet and like counts were taken long afterwards, so they are left behind."""
    user = tweet.get("user") or {}
    at = datetime.fromtimestamp(_time(tweet), UTC)
    text = unescape(tweet["text"] or "")
    post = Post(tweet["id_str"], at, user.get("screen_name"), text, "en", reply_to=parent, profile=_profile(user))
    direct = parent in (tweet.get("in_reply_to_status_id_str"), (tweet.get("parent_id") or "").removeprefix("t3_"))
    tokens = language("en").tokenise(text)
    terms, style = tuple(terms_of(tokens)[:MAX_TERMS]), tuple(style_of(tokens))
    return Member(post, terms, style, (), None, comment=parent is not None, answers_report=direct)


def _time(tweet: dict[str, Any]) -> float:
    return float(tweet.get("timestamp") or 0)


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


def fit(threads: list[Thread], replies: list[Reply]) -> tuple[Model, float]:
    """The heads learn from signals read by models that never saw the event, as a new story's will be."""
    seen: list[Thread] = []
    rows: list[dict[str, float]] = []
    for left_out, others, their_replies in _splits(threads, replies):
        readers = _fit_readers(others, their_replies)
        seen += left_out
        rows += [evidence(thread.sample, readers).values for thread in left_out]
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
    return Head(constant, dict(zip(SIGNALS, weights, strict=True)) | PRIORS)


def _fit_readers(threads: list[Thread], replies: list[Reply]) -> Readers:
    return Readers(_wording(threads), *_fit_stance(replies))


def _fit_stance(replies: list[Reply]) -> StanceModels:
    return StanceModels(_stance(replies, "deny"), _stance(replies, "query"))


def _wording(threads: list[Thread]) -> Weights:
    """It learns from all rumours, as the false ones are few and repeat each other.

    It sees stop words, marks and hedges, and no word of a subject, so that violence and disaster count for nothing.
    Each event has an intercept of its own, so that its style is not blamed for its share of rumours.
    """
    words, known = _matrix([claim_tokens(thread.sample[0]) for thread in threads])
    style = (known >= TERMS) | np.isin(known, language("en").tokenise(english.RULES.voices.hedges))
    words, known = words[:, style], known[style]
    events = np.array([thread.event for thread in threads])
    intercepts = csr_array(3.0 * (events[:, None] == np.unique(events)))  # scaled up to be lightly penalised
    model = LogisticRegression(C=3, max_iter=1000).fit(
        hstack([words, intercepts]), [thread.rumour for thread in threads]
    )
    weights = model.coef_[0, : len(known)]
    return _weights(known, weights, logit(TYPICAL) - np.mean(words @ weights))


def _stance(replies: list[Reply], stance: str) -> Weights:
    words, known = _matrix([reply.reader.reply_tokens(reply.member) for reply in replies])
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
