"""Our own recipe, which makes the shipped models.

Its features are n-grams of a text's letters, words and word shapes, and whether its first line, the headline, is about
its body. Its learner is a blend of two linear SVMs.

The n-grams are hashed and weighted by TF-IDF. One of the SVMs reads them scaled by their Naive Bayes ratio. The blend
is one vector of weights, so the evidence is exact: an n-gram's effect is shared among its words.
"""

import html
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.core.compiled import Floats
from tipwire.core.errors import TipwireError
from tipwire.fakenews import Evidence
from tipwire.fakenews.ngrams import BUCKETS, SPACE, GramTable, Page, page_of, views_of
from tipwire.fakenews.parts import Composite, Learner, Matrix, Recipe, Scores, State, TrainingSet
from tipwire.fakenews.words import REMEMBERED, headline_words, is_unspaced, pieces, trimmed
from tipwire.language.tokens import URL

# Each view's longest n-gram, and its weight. Saved models depend on these, and on how each view is hashed.
VIEWS = {"letters": (5, 0.9), "words": (2, 1.0), "shapes": (4, 0.5), "skips": (2, 0.7)}
HEADLINE_WEIGHT = 0.7
HEADLINE = "a headline that the body does not repeat"
PAGE = 1 << 20  # characters read at a time, which bounds the memory that takes

WORDS = range(3, 25)  # in a headline
PIECE = 4  # letters, so that a word still matches in another of its forms
LITTLE = (0.25, 0.5)  # shares of a headline's pieces that the body repeats

TOLERANCE, MOST_PASSES = 0.03, 100

_LINK = re.compile(URL, re.IGNORECASE)
_MARKS = re.compile("['\"`´‘’‚‛“”„‟«»‹›,.…#]")
_MENTION = re.compile(r"^rt |(?:\brt |(?<!\w))@\w+:?", re.IGNORECASE)


class Wording(Composite):
    """`plain` features are blind to letter case, quote marks, commas, full stops, links, mentions, RT and #."""

    def __init__(self, most: int, plain: bool) -> None:
        if most < 1:
            raise TipwireError(f"features must be 1 or more, not {most}")
        self._most, self._plain = most, plain
        self.parts: dict[str, GramTable] = {name: GramTable(*settings) for name, settings in VIEWS.items()}

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        spreads = {name: np.zeros(BUCKETS, np.int32) for name in VIEWS}
        for batch in self._batches(texts):
            for name, view in views_of(page_of(self._lines(batch))).items():
                spreads[name] += self.parts[name].spread(view)
        for name, table in self.parts.items():
            table.learn(spreads[name], len(texts), self._most)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return sparse.vstack(list(map(self._rows, self._batches(texts))), "csr")

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]:
        """Each text's words, as they were typed. Their effects add up to its score, less the bias."""
        assert isinstance(learner, Blend)
        found = (effects for batch in self._batches(texts) for effects in self._explained(batch, learner))
        return [self._as_typed(text, effects) for text, effects in zip(texts, found, strict=True)]

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in texts:
            if size > PAGE:
                yield batch
                batch, size = [], 0
            batch.append(_tidy(text, self._plain))
            size += len(text)
        yield batch

    def _lines(self, texts: list[str]) -> list[str]:
        return [" ".join((_folded(text) if self._plain else text).split()) for text in texts]

    def _rows(self, texts: list[str]) -> Matrix:
        blocks = [self.parts[name].rows(view) for name, view in views_of(page_of(self._lines(texts))).items()]
        return sparse.hstack([*blocks, sparse.csr_matrix(_mismatches(texts))], "csr")

    def _explained(self, texts: list[str], learner: "Blend") -> Iterator[list[tuple[str, float]]]:
        effects = iter(self._word_effects(self._lines(texts), learner).tolist())
        baits = _mismatches(texts) @ learner.weights[-len(LITTLE) :]
        for text, bait in zip(texts, baits.tolist(), strict=True):
            words = _words(text) or [""]
            yield [*zip(words, islice(effects, len(words)), strict=True), (HEADLINE, bait)]

    def _as_typed(self, text: str, effects: list[tuple[str, float]]) -> list[Evidence]:
        typed = {_tidy_word(word, self._plain): word for word in text.split()}
        totals: dict[str, float] = defaultdict(float)
        for word, effect in effects:
            totals[trimmed(typed.get(word, word))] += effect
        return [Evidence(word, effect) for word, effect in totals.items() if word and effect]

    def _word_effects(self, lines: list[str], learner: "Blend") -> Scores:
        page = page_of(lines)
        effects, start = np.zeros(len(page.codes)), 0
        for name, view in views_of(page).items():
            table = self.parts[name]
            effects[view.places] += table.effects(view, learner.weights[start:])
            start += table.width
        return np.add.reduceat(effects, _word_starts(page, lines))


class Blend:
    """The mean of two linear SVMs: a plain one, and one that scales each feature by its Naive Bayes log-ratio.

    It learns from sparse features that are not negative.
    """

    def __init__(self, cost: float, seed: int) -> None:
        if cost <= 0:
            raise TipwireError(f"cost must be more than 0, not {cost}")
        self._cost, self._seed = cost, seed

    def fit(self, features: Matrix, training: TrainingSet) -> None:
        lines = []
        for scales in (np.ones(features.shape[1], np.float32), _log_ratios(features, training)):
            lines.append(self._svm(features, scales, training))
            training.progress("learning", len(lines) / 2)
        line = np.mean(lines, axis=0).astype(np.float16)
        self.restore({"weights": line[:-1], "bias": line[-1:]})

    def scores(self, features: Matrix) -> Scores:
        return np.asarray(features @ self.weights + self.bias, np.float64)

    def state(self) -> State:
        return {"weights": self.weights.astype(np.float16), "bias": np.array([self.bias], np.float16)}

    def restore(self, state: State) -> None:
        self.weights: Floats = state["weights"].astype(np.float32).ravel()
        self.bias = float(state["bias"].item())

    def _svm(self, features: Matrix, scales: Floats, training: TrainingSet) -> Scores:
        """The weights for the features as they are given, and then the bias."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        scaled = features.copy()
        scaled.data *= scales[scaled.indices]
        length = float(np.linalg.norm(scaled.data)) / np.sqrt(len(training.fake)) or 1.0  # of a typical row
        scaled.data /= length
        svm = LinearSVC(
            C=self._cost, dual=True, tol=TOLERANCE, max_iter=MOST_PASSES, intercept_scaling=0.3, random_state=self._seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(scaled, training.fake)
        return np.append(svm.coef_[0] * scales / length, svm.intercept_)


RECIPE = Recipe(
    "wording",
    "N-grams of letters, words and word shapes, with a blend of two linear SVMs",
    lambda options: Wording(options.features, options.plain),
    lambda options: Blend(options.cost, options.seed),
    {"features": 1_000_000, "plain": False, "cost": 4.0},
)


def mismatch(text: str) -> list[float]:
    """For each share in LITTLE: 1 if the body repeats none of the headline, falling to 0 at that share.

    So a text without a headline is like one whose headline fits, and a model learns nothing from having one.
    """
    repeated = _repeated(text)
    return [max(0.0, 1 - repeated / share) for share in LITTLE]


def _repeated(text: str) -> float:
    headline, _, body = text.partition("\n")
    if len(body) < 2 * len(headline) or len(headline.split()) not in WORDS:
        return 1.0
    body = body.lower()
    pieces = [word[at : at + PIECE] for word in headline_words(headline) for at in range(len(word) - PIECE + 1)]
    return sum(piece in body for piece in pieces) / len(pieces) if pieces else 1.0


def _log_ratios(features: Matrix, training: TrainingSet) -> Floats:
    """How much commoner each feature is in one class than in the other, as a logarithm."""
    fake, real = (1 + features[rows].getnnz(axis=0) for rows in (training.fake, ~training.fake))
    return np.asarray(np.abs(np.log(fake / fake.sum()) - np.log(real / real.sum())), np.float32)


def _words(text: str) -> list[str]:
    return [piece[0] for piece in pieces(" ".join(text.split()))] if is_unspaced(text) else text.split()


def _word_starts(page: Page, lines: list[str]) -> NDArray[np.intp]:
    """A word starts at the space before it, if it has one."""
    starts = page.kinds == SPACE
    for line, space in zip(lines, page.bounds.tolist(), strict=False):
        if is_unspaced(line):
            places = np.array([space + 1 + piece.start() for piece in pieces(line)])
            starts[places] = page.kinds[places - 1] != SPACE
    return np.flatnonzero(starts)


def _tidy(text: str, plain: bool) -> str:
    text = html.unescape(text)
    return unicodedata.normalize("NFC", _without_marks(text) if plain else text).strip()


_tidy_word = lru_cache(REMEMBERED)(_tidy)


def _without_marks(text: str) -> str:
    bare = _MARKS.sub("", _LINK.sub("", text) if "/" in text or "www." in text.lower() else text).lstrip()
    return _MENTION.sub("", bare) if "@" in bare or bare[:3].lower() == "rt " else bare


def _folded(text: str) -> str:
    """Going by way of capitals makes one of letters such as ß and ss, which have the same capitals."""
    return text.upper().lower()


def _mismatches(texts: list[str]) -> Matrix:
    rows = np.array(list(map(mismatch, texts)), np.float32)
    return HEADLINE_WEIGHT * rows.reshape(len(texts), len(LITTLE))
