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
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from tipwire import models
from tipwire.core.events import Category
from tipwire.core.messages import TOKENS
from tipwire.language import language
from tipwire.language.tokens import terms_of
from tipwire.models.linear import Classes
from tipwire.summarize.category import BEATS, beat
from tipwire.training.corpora import Corpora, token_matrix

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
INVERSE_PENALTY = 0.5
SOURCE_WEIGHT = 1.5  # of a source's beat in labelling, where a seed word weighs 1
SEED_WEIGHT = 2.0  # added to the seeds at the end, as the corpora seldom use some of them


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
    vectors = normalize(posts.multiply(np.log(len(examples) / posts.sum(axis=0).clip(1))).tocsr())
    hints = SOURCE_WEIGHT * np.array([[example.beat == name for name in BEATS] for example in examples])
    scores = posts @ seeds
    for _ in range(ROUNDS):
        weights = _learn_from_clear(vectors, scores + hints)
        scores = vectors @ weights
    return Classes(BEATS, known, weights + SEED_WEIGHT * seeds, np.zeros(len(BEATS)))


def _learn_from_clear(vectors: csr_array, scores: Floats) -> Floats:
    """Weights from the posts whose best beat leads by enough. With no intercept, unknown words favour no beat."""
    ranked = np.sort(scores, axis=1)
    clear = np.flatnonzero(ranked[:, -1] - ranked[:, -2] >= MIN_MARGIN)
    model = LogisticRegression(C=INVERSE_PENALTY, class_weight="balanced", fit_intercept=False, max_iter=1000)
    return np.asarray(model.fit(vectors[clear], scores[clear].argmax(axis=1)).coef_.T)


def _seeds() -> Floats:
    """A row a token, with 1 in the column of the beat that it seeds."""
    seeds = np.zeros((TOKENS, len(BEATS)))
    for section in (files("tipwire.training") / "beats.txt").read_text(encoding="utf-8").split("[")[1:]:
        name, words = section.split("]")
        seeds[terms_of(language("en").tokenise(words)), BEATS.index(name)] = 1
    return seeds


def _examples(corpora: Corpora) -> Iterator[Example]:
    tokenise = language("en").tokenise
    beats = {source: name for name, sources in SOURCES.items() for source in sources.split()}
    for row in corpora.rows("news_filter/account_timelines"):
        if row["group"].startswith("news"):
            user = row["user"].lower()
            own: Category | None = "sport" if row["group"] == "news_sport" else beats.get(user)
            yield Example(terms_of(tokenise(row["text"])), user, own)
    taken: Counter[str] = Counter()
    for corpus in ("crisislex_t26", "crisislex_t6"):
        for row in corpora.rows(f"news_filter/{corpus}"):
            crisis = row["event"].lower()
            if row["label"] in ("Related and informative", "on-topic") and taken[crisis] < CRISIS_POSTS:
                taken[crisis] += 1
                yield Example(terms_of(tokenise(row["text"])), crisis, beats.get(crisis, "disaster"))
