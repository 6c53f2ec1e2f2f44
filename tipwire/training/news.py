"""Trains the filter and the gravity model on the teacher's genres, and counts terms for idf.

Each genre stands for a score. Multinomial Naive Bayes learns those scores from stems, stop words and marks. Ridge
regression corrects its weights, and for the filter adds pairs of tokens. `cues.txt` adds model-written words that the
corpora lack. The test posts, and any with the same terms, are in no training.
"""

from collections.abc import Iterator
from importlib.resources import files
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, hstack
from scipy.special import logit
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import MultinomialNB

from tipwire.core.messages import TERMS, TOKENS
from tipwire.core.settings import Settings
from tipwire.language import language
from tipwire.models.linear import PAIRS, Weights, pairs_of
from tipwire.training import genres
from tipwire.training.corpora import Corpora, token_matrix

# The score that a post of each genre should get. Talk about the news scores enough to join it.
NEWS = dict(zip(genres.GENRES, (0.98, 0.98, 0.9, 0.3, 0.2, 0.15, 0.02, 0.02), strict=True))
GRAVITY = dict(zip(genres.GENRES, (0.97, 0.5, 0.05, 0.1, 0.05, 0.02, 0.01, 0.01), strict=True))
STREAM_WEIGHT = 8  # posts from a real stream are few, and are what the models will meet
CUE_WEIGHT = 30  # each cue counts as this many posts
LEAST_USES = 3
PAIR_SCALE = 0.7  # so that the penalty holds pairs back more than words
RIDGE_PENALTY = 3.0

Floats = NDArray[np.float64]


def train_filter(corpora: Corpora, path: Path) -> None:
    _student(corpora, NEWS, paired=True).save(path)


def train_gravity(corpora: Corpora, path: Path) -> None:
    _student(corpora, GRAVITY, paired=False).save(path)


def evaluate_filter(corpora: Corpora) -> dict[str, float]:
    """The shipped model, on the labelled posts of held-out groups and on the English posts of the test set."""
    texts, labels = _held_out(corpora)
    tested = [row for row in corpora.rows("languages/news_test") if row["lang"] == "en"]
    kinds = np.array([row["label"] for row in tested])
    scores = _scores("filter", [row["text"] for row in tested])
    may_start = scores >= Settings().min_news_to_start
    return {
        "auc": roc_auc_score(labels <= genres.GENRES.index("soft report"), _scores("filter", texts)),
        "test_auc": roc_auc_score(kinds == "news", scores),
        "test_news_may_start": may_start[kinds == "news"].mean(),
        "test_other_may_start": may_start[kinds == "other"].mean(),
    }


def evaluate_gravity(corpora: Corpora) -> dict[str, float]:
    texts, labels = _held_out(corpora)
    scores = _scores("gravity", texts)
    return {
        "grave_auc": roc_auc_score(labels == genres.GENRES.index("grave report"), scores),
        "hard_auc": roc_auc_score(labels <= genres.GENRES.index("hard report"), scores),
    }


def train_idf(corpora: Corpora, path: Path) -> None:
    posts = token_matrix([language("en").tokenise(example.text) for example in genres.examples(corpora)])
    counts = posts.sum(axis=0)
    counts[TERMS:] = counts[counts < 2] = 0
    Weights(counts, posts.shape[0]).save(path)


def _student(corpora: Corpora, score_of: dict[str, float], *, paired: bool) -> Weights:
    examples = genres.examples(corpora)
    targets = genres.taught(examples) @ np.array(list(score_of.values()))
    rows = [
        (language("en").tokenise(example.text), target, STREAM_WEIGHT if example.corpus == "stream" else 1)
        for example, target in zip(examples, targets, strict=True)
        if not example.held_out
    ]
    rows += [(language("en").tokenise(cue), score_of[genre], CUE_WEIGHT) for cue, genre in _cues()]
    tokens, scores, weights = zip(*rows, strict=True)
    return _fit(list(tokens), np.array(scores), np.array(weights), paired=paired)


def _fit(posts: list[list[int]], scores: Floats, weights: Floats, *, paired: bool) -> Weights:
    """Naive Bayes, scaled to the scores' log-odds. Ridge regression corrects it where words are not independent."""
    words, features = token_matrix(posts), _features(posts, paired=paired)
    known = np.flatnonzero(weights @ features >= LEAST_USES)
    scaled = _scaled(features, posts)[:, known]
    log_odds = np.zeros(features.shape[1], np.float32)
    log_odds[known[known < TOKENS]] = bayes(words[:, known[known < TOKENS]], scores, weights)
    log_odds *= LinearRegression().fit((scaled @ log_odds[known])[:, None], logit(scores), weights).coef_[0]
    errors = logit(scores) - scaled @ log_odds[known]
    correction = Ridge(RIDGE_PENALTY, solver="sparse_cg").fit(scaled, errors, weights)
    log_odds[known] += correction.coef_
    pairs = log_odds[TOKENS:] * np.float32(PAIR_SCALE) if paired else None
    return Weights(log_odds[:TOKENS], float(correction.intercept_), pairs)


def scaled_matrix(posts: list[list[int]], *, paired: bool) -> csr_array:
    """A row a post, and a column a token or a pair. Its product with weights is the sum that `Weights` makes."""
    return _scaled(_features(posts, paired=paired), posts)


def _scaled(features: csr_array, posts: list[list[int]]) -> csr_array:
    lengths = np.array([len(tokens) or 1 for tokens in posts], np.float32)
    return diags_array(1 / np.sqrt(lengths)) @ features


def _features(posts: list[list[int]], *, paired: bool) -> csr_array:
    words = token_matrix(posts)
    return hstack([words, PAIR_SCALE * _pair_matrix(posts)], format="csr") if paired else words


def _pair_matrix(posts: list[list[int]]) -> csr_array:
    rows = np.arange(len(posts)).repeat(list(map(len, posts)))
    pairs = pairs_of(np.fromiter(chain.from_iterable(posts), np.int32), rows)
    return csr_array((np.ones(len(rows), np.float32), (rows, pairs)), shape=(len(posts), PAIRS))


def bayes(posts: csr_array, scores: Floats, weights: Floats) -> Floats:
    """Each token's log-odds. A post counts for both classes by its score, and the classes weigh the same."""
    counts = np.array([weights * (1 - scores) @ posts, weights * scores @ posts])
    sizes = counts.sum(axis=1)
    model = MultinomialNB().fit(counts, [False, True], sample_weight=sizes.min() / sizes)
    log_odds: Floats = model.feature_log_prob_[1] - model.feature_log_prob_[0]
    return log_odds


def _cues() -> Iterator[tuple[str, str]]:
    """Each word or phrase, with its genre."""
    genre = ""
    for line in (files("tipwire.training") / "cues.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            genre = line.strip("[]")
        elif not line.startswith("#"):
            yield from ((cue.replace("-", " "), genre) for cue in line.split())


def _held_out(corpora: Corpora) -> tuple[list[str], NDArray[np.int64]]:
    labels = genres.labels()
    held = [example for example in genres.examples(corpora) if example.held_out and example.digest in labels]
    return [example.text for example in held], np.array([labels[example.digest] for example in held])


def _scores(model: str, texts: list[str]) -> Floats:
    english = language("en")
    weights = english.weights(model)
    assert weights
    return np.array([weights.probability(english.tokenise(text)) for text in texts])
