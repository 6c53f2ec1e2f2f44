"""Trains triage: a logistic regression for a post's priority, and one for each tag that is learnt.

The weights of the signs and the rules' findings are fitted first and alone, as other languages have only those.
English words then learn what is left.

It learns from TREC-IS, HumAID, eyewitnesses' tweets, everyday tweets and the model-written calls of `calls.csv`. To
measure it, each post is judged by a model that learnt nothing from its crisis, or its kind of hazard.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit, log_expit, logit
from sklearn.metrics import f1_score, precision_score, recall_score

from tipwire.core.messages import TOKENS
from tipwire.core.posts import Post
from tipwire.ingest import read_posts
from tipwire.language import SUPPORTED, language
from tipwire.language.triage import CALL_FOR_HELP, REPORT_TAGS, SCORES, SHARED, URGENT, Reading, judge, read
from tipwire.models.linear import Classes
from tipwire.training.corpora import Corpora, own_table
from tipwire.training.genres import digest
from tipwire.training.news import Floats

PRIORITIES = {"Low": 0.0, "Medium": 0.1, "High": 0.5, "Critical": 1.0}
# How many posts one counts as if its label is 1. Those are rare, and HumAID names only a post's main kind.
SAYS = {"priority": 4.0, "help": 8.0, "eyewitness": 1.0} | dict.fromkeys(REPORT_TAGS, 2.0)
WRITTEN_SAY = 3.0
SHARED_PENALTY, WORD_PENALTY, LEAST_USES = 10.0, 1.0, 3
BIAS = 10.0  # the constant's feature, large enough that its penalty is nothing
URGENT_SHARE = 0.1  # of the posts about a crisis
EVERYDAY = 6000  # posts, from accounts of these kinds:
EVERYDAY_GROUPS = ("brand", "celebrity", "news_sport", "news_tech_entertainment")
HUMAID_TAGS = {
    "injured_or_dead_people": "casualties",
    "missing_or_found_people": "casualties",
    "displaced_people_and_evacuations": "evacuation",
    "infrastructure_and_utility_damage": "damage",
    "caution_and_advice": "warning",
}
FOLDS = 4


class Lesson(NamedTuple):
    source: str
    group: str  # what is left out together: a crisis, a kind of hazard or an account
    reading: Reading
    labels: dict[str, float]  # only the scores that are known
    say: float = 1.0


def train(corpora: Corpora, path: Path) -> None:
    fit(list(_lessons(corpora))).save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """Each post is judged by a model that saw nothing of its crisis."""
    lessons = list(_lessons(corpora))
    return _priority_scores(lessons) | _tag_scores(lessons) | _translation_scores(corpora, fit(lessons))


def fit(lessons: list[Lesson], learnt: Iterable[str] = SCORES) -> Classes:
    features = _matrix(lessons)
    tokens = np.flatnonzero((features.sign().sum(axis=0) >= LEAST_USES) | (np.arange(TOKENS) < SHARED))
    features = features[:, tokens]
    weights, constants = np.zeros((len(tokens), len(SCORES))), np.zeros(len(SCORES))
    for name in learnt:
        rows = [row for row, lesson in enumerate(lessons) if name in lesson.labels]
        column = SCORES.index(name)
        weights[:, column], constants[column] = _fit_score(name, features[rows], [lessons[row] for row in rows])
    return Classes(SCORES, tokens, weights, constants)


def _fit_score(name: str, features: csr_array, lessons: list[Lesson]) -> tuple[Floats, float]:
    targets = np.array([lesson.labels[name] for lesson in lessons])
    says = np.array([lesson.say for lesson in lessons])
    says[targets == 1] *= SAYS[name]
    # Each crisis had its own assessors, so each has a constant of its own for priority.
    crises = np.array([lesson.group if lesson.source == "trec" and name == "priority" else "" for lesson in lessons])
    own_constants = crises[:, None] == np.unique(crises[crises != ""])
    shared = hstack([features[:, :SHARED], csr_array(own_constants), np.full((len(lessons), 1), BIAS)], format="csr")
    first = _logistic(shared, targets, says, np.zeros(len(lessons)), SHARED_PENALTY)
    second = _logistic(features[:, SHARED:], targets, says, shared @ first, WORD_PENALTY)
    weights = np.concatenate([first[:SHARED], second])
    if name != "priority":
        return weights, BIAS * first[-1]
    least_urgent = np.quantile((features @ weights)[crises != ""], 1 - URGENT_SHARE)
    return weights, logit(URGENT / CALL_FOR_HELP) - least_urgent


def _logistic(features: csr_array, targets: Floats, says: Floats, start: Floats, penalty: float) -> Floats:
    """The weights that best correct the log-odds in `start`. Targets may lie between 0 and 1."""

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_odds = start + features @ weights
        errors = -targets * log_expit(log_odds) - (1 - targets) * log_expit(-log_odds)
        slope = features.T @ (says * (expit(log_odds) - targets)) + penalty * weights
        return says @ errors + penalty / 2 * weights @ weights, slope

    found = minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B", options={"ftol": 1e-7})
    return np.asarray(found.x)


def _matrix(lessons: list[Lesson]) -> csr_array:
    rows = [lesson.reading.features for lesson in lessons]
    values, tokens = [value for row in rows for value in row.values()], [token for row in rows for token in row]
    return csr_array((values, tokens, np.cumsum([0, *map(len, rows)])), shape=(len(rows), TOKENS))


def _lessons(corpora: Corpora) -> Iterator[Lesson]:
    yield from _trec_lessons(corpora)
    for row in corpora.rows("triage/humaid"):
        labels = {tag: float(tag == HUMAID_TAGS.get(row["label"])) for tag in REPORT_TAGS}
        if row["label"] != "requests_or_urgent_needs":  # calls for rescue and for money alike
            labels["help"] = 0.0
        crisis = row["crisis"].replace("canada_wildfires_2016", "fireYMM2016")  # TREC-IS has it too
        yield _lesson("humaid", crisis, row["text"], labels)
    for row in {row["text"]: row for row in corpora.rows("triage/eyewitness")}.values():
        if row["label"] != "dont_know":
            labels = {"eyewitness": float(row["label"] == "direct_eyewitness")}
            yield _lesson("eyewitness", row["hazard"], row["text"], labels)
    yield from _everyday_lessons(corpora)
    for row in own_table("calls"):
        yield _lesson("written", "written", row["text"], {"help": float(row["call"])}, WRITTEN_SAY)


def _trec_lessons(corpora: Corpora) -> Iterator[Lesson]:
    labelled = {(row["crisis"], row["id"]): row for row in corpora.table("crises/posts")}
    for crisis in (row["crisis"] for row in corpora.table("crises/facts")):
        for post in read_posts([corpora.path(f"crises/{crisis}.jsonl.gz")]):
            if isinstance(post, Post) and (row := labelled.get((crisis, post.id))):
                types = row["types"].split("|")
                labels = {"priority": PRIORITIES[row["priority"]], "help": float("SearchAndRescue" in types)}
                if {"Irrelevant", "Sentiment"} & set(types) and row["priority"] == "Low":
                    labels |= dict.fromkeys(REPORT_TAGS, 0.0)
                yield _lesson("trec", crisis, post.text, labels)


def _everyday_lessons(corpora: Corpora) -> Iterator[Lesson]:
    """Most stories are no crisis."""
    rows = [row for row in corpora.rows("news_filter/account_timelines") if row["group"] in EVERYDAY_GROUPS]
    for row in sorted(rows, key=lambda row: digest(row["text"]))[:EVERYDAY]:
        yield _lesson("everyday", row["user"], row["text"], dict.fromkeys(("priority", "help", *REPORT_TAGS), 0.0))


def _lesson(source: str, group: str, text: str, labels: dict[str, float], say: float = 1.0) -> Lesson:
    return Lesson(source, group, read([text], language("en"))[0], labels, say)


def _priority_scores(lessons: list[Lesson]) -> dict[str, float]:
    """The share of critical posts that are in the top tenth of their crisis, with and without reading its words."""
    found: Counter[str] = Counter()
    for crisis in sorted({lesson.group for lesson in lessons if lesson.source == "trec"}):
        model = fit([lesson for lesson in lessons if lesson.group != crisis], ("priority", "help"))
        tested = [lesson for lesson in lessons if lesson.source == "trec" and lesson.group == crisis]
        is_critical = np.array([lesson.labels["priority"] == 1 for lesson in tested])
        is_call = np.array([lesson.labels["help"] == 1 for lesson in tested])
        found.update(critical=is_critical.sum(), calls=is_call.sum())
        readings = [lesson.reading for lesson in tested]
        for suffix, shown in {"": readings, "_by_signs": list(map(_without_words, readings))}.items():
            judged = judge(shown, model)
            top = np.argsort([-each.priority for each in judged], kind="stable")[: len(tested) // 10]
            tagged = np.array(["help" in each.tags for each in judged])
            found[f"urgent{suffix}"] += is_critical[top].sum()
            found[f"tagged{suffix}"] += tagged.sum()
            found[f"right{suffix}"] += (tagged & is_call).sum()
    scores = {}
    for suffix in ("", "_by_signs"):
        scores[f"urgent{suffix}"] = found[f"urgent{suffix}"] / found["critical"]
        scores[f"help_precision{suffix}"] = found[f"right{suffix}"] / found[f"tagged{suffix}"]
        scores[f"help_recall{suffix}"] = found[f"right{suffix}"] / found["calls"]
    return scores


def _tag_scores(lessons: list[Lesson]) -> dict[str, float]:
    tested = [lesson for lesson in lessons if lesson.source in ("humaid", "eyewitness", "everyday")]
    groups = dict.fromkeys(lesson.group for lesson in tested)
    folds = {group: place % FOLDS for place, group in enumerate(groups)}
    models = [fit([lesson for lesson in lessons if folds.get(lesson.group) != fold]) for fold in range(FOLDS)]
    judged = [(lesson, judge([lesson.reading], models[folds[lesson.group]])[0]) for lesson in tested]
    scores: dict[str, Any] = {}
    for tag in (*REPORT_TAGS, "eyewitness"):
        known = [(lesson, each) for lesson, each in judged if tag in lesson.labels and lesson.source != "everyday"]
        truth, given = [lesson.labels[tag] == 1 for lesson, _ in known], [tag in each.tags for _, each in known]
        scores |= {f"{tag}_precision": precision_score(truth, given), f"{tag}_recall": recall_score(truth, given)}
    everyday = [each for lesson, each in judged if lesson.source == "everyday"]
    scores["everyday_urgent"] = np.mean([each.priority >= URGENT for each in everyday])
    scores["everyday_tagged"] = np.mean([bool(each.tags) for each in everyday])
    return scores


def _translation_scores(corpora: Corpora, model: Classes) -> dict[str, float]:
    """F1 of the report tags of NTREX's news sentences, against those that their English originals get."""
    rows = list(corpora.rows("languages/ntrex"))
    tagged = {}
    for code in SUPPORTED:
        judged = judge(read([row[code] for row in rows], language(code)), model)
        tagged[code] = [tag in each.tags for each in judged for tag in REPORT_TAGS]
    return {f"tags_agree_{code}": f1_score(tagged["en"], tagged[code]) for code in SUPPORTED[1:]}


def _without_words(reading: Reading) -> Reading:
    """As a post in another language is read."""
    shared = {token: value for token, value in reading.features.items() if token < SHARED}
    return Reading(reading.findings, shared, may_witness=False)
