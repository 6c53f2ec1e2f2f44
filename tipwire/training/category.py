"""Train the category model by self-training, from seed words and accounts that keep to one beat."""

from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tipwire import models
from tipwire.events import Category
from tipwire.models.classes import Classes
from tipwire.summarize.category import BEATS, beat
from tipwire.text import TOKENS, terms_of, tokeniser
from tipwire.training.corpora import Corpora
from tipwire.training.matrix import token_matrix

Floats = NDArray[np.float64]

SOURCES: dict[Category, str] = {  # those that neither their group nor their corpus places
    "conflict": "2013_boston_bombings 2013_la_airport_shootings",
    "politics": "nprpolitics abcpolitics cnnpolitics politico thehill",
    "business": "reutersbiz wsjbusiness marketwatch yahoofinance cnnmoney",
    "entertainment": "billboard thr variety",
    "science": "newscientist gizmodo wired verge 2013_russia_meteor",
}
HELD_OUT = {  # a source or two for each beat, which training never reads
    *("2013_spain_train_crash", "2013_alberta_floods", "2013_la_airport_shootings"),
    *("abcpolitics", "wsjbusiness", "timessport", "thr", "gizmodo"),
}
CRISIS_POSTS = 150  # from each, or its place would become a word for disaster
ROUNDS = 2
MIN_MARGIN = 1.0  # by which a post's best beat must lead, for the post to teach it
MIN_POSTS = 3
SMOOTHING = 1e-5  # added to a term's share of a beat's words
SEED_WEIGHT = 1.0
SOURCE_WEIGHT = 1.5


class Example(NamedTuple):
    terms: list[int]
    source: str  # an account or a crisis
    beat: Category | None  # that of its source


def train(corpora: Corpora, path: Path) -> None:
    _fit([example for example in _examples(corpora) if example.source not in HELD_OUT]).save(path)


def evaluate(corpora: Corpora) -> dict[str, float]:
    """How often the shipped model gives one post of a held-out source that source's beat."""
    model = Classes.load(models.SHIPPED / "en" / models.FILES["category"], BEATS)
    hits: dict[str, list[bool]] = {}
    for terms, source, truth in _examples(corpora):
        if source in HELD_OUT and terms:
            vector = dict.fromkeys(terms, 1 / sqrt(len(terms)))
            hits.setdefault(f"{truth}_recall", []).append(beat(model, vector) == truth)
    recalls = {name: fmean(found) for name, found in sorted(hits.items())}
    return {"mean_recall": fmean(recalls.values()), **recalls}


def _fit(examples: list[Example]) -> Classes:
    """Seeds and sources label the clear posts. Each round's model then labels more for the next."""
    posts, seeds = token_matrix([example.terms for example in examples]), _seeds()
    known = np.flatnonzero((posts.sum(axis=0) >= MIN_POSTS) | seeds.any(axis=1))
    posts, seeds = posts[:, known], seeds[known]
    hints = SOURCE_WEIGHT * (np.array([example.beat for example in examples])[:, None] == np.array(BEATS))
    roots = np.sqrt(posts.sum(axis=1).clip(1))[:, None]
    scores = posts @ seeds + hints
    for _ in range(ROUNDS):
        weights = _log_ratios(posts, _clear_labels(scores)) + SEED_WEIGHT * seeds
        scores = posts @ weights / roots + hints
    return Classes(BEATS, known, weights, np.zeros(len(BEATS)))


def _clear_labels(scores: Floats) -> NDArray[np.bool_]:
    """A row a post: True in the column of its best beat, if that leads by enough."""
    runners_up = np.sort(scores, axis=1)[:, -2:-1]
    return np.asarray(scores >= runners_up + MIN_MARGIN)


def _log_ratios(posts: csr_array, labels: NDArray[np.bool_]) -> Floats:
    """Naive Bayes with equal priors: how much likelier each term is in each beat than in the typical one."""
    counts = posts.T @ labels.astype(float)
    logs = np.log(counts / counts.sum(axis=0).clip(1) + SMOOTHING)
    return np.asarray(logs - logs.mean(axis=1, keepdims=True))


def _seeds() -> Floats:
    """A row a token, with 1 in the column of the beat that it seeds."""
    seeds = np.zeros((TOKENS, len(BEATS)))
    for section in (files("tipwire.training") / "beats.txt").read_text(encoding="utf-8").split("[")[1:]:
        name, words = section.split("]")
        seeds[terms_of(tokeniser("en")(words)), BEATS.index(name)] = 1
    return seeds


def _examples(corpora: Corpora) -> Iterator[Example]:
    tokenise = tokeniser("en")
    beats = {source: name for name, sources in SOURCES.items() for source in sources.split()}
    for row in corpora.rows("news_filter/account_timelines"):
        if row["group"].startswith("news"):
            user = row["user"].lower()
            yield Example(
                terms_of(tokenise(row["text"])), user, "sport" if row["group"] == "news_sport" else beats.get(user)
            )
    taken: Counter[str] = Counter()
    for corpus in ("crisislex_t26", "crisislex_t6"):
        for row in corpora.rows(f"news_filter/{corpus}"):
            crisis = row["event"].lower()
            if row["label"] in ("Related and informative", "on-topic") and taken[crisis] < CRISIS_POSTS:
                taken[crisis] += 1
                yield Example(terms_of(tokenise(row["text"])), crisis, beats.get(crisis, "disaster"))
