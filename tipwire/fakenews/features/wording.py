"""How a text is worded: n-grams of its letters, words and word shapes, and how its headline fits its body."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.errors import TipwireError
from tipwire.fakenews.features import headlines
from tipwire.fakenews.features.gram_table import GramTable
from tipwire.fakenews.features.grams import BUCKETS
from tipwire.fakenews.features.symbols import SPACE, Page, page_of, views_of
from tipwire.fakenews.learners.blend import Blend
from tipwire.fakenews.parts import Evidence, Learner, Lesson, Matrix, Scores, State, inner, nested
from tipwire.fakenews.unspaced import is_unspaced, pieces
from tipwire.text import URL

# Each view's longest n-gram, and its weight. Saved models depend on these, and on how each view is hashed.
VIEWS = {"letters": (5, 0.9), "words": (2, 1.0), "shapes": (4, 0.5), "skips": (2, 0.7)}
HEADLINE_WEIGHT = 0.7
HEADLINE = "a headline that the body does not repeat"
MOST_EVIDENCE = 8
PAGE = 1 << 20  # characters read at a time, which bounds the memory that takes

_LINK = re.compile(URL, re.IGNORECASE)
_MARKS = re.compile("['\"`´‘’‚‛“”„‟«»‹›,.…#]")
_MENTION = re.compile(r"^rt |(?:\brt |(?<!\w))@\w+:?", re.IGNORECASE)


class Wording:
    """`plain` features are blind to letter case, quote marks, commas, full stops, links, mentions, RT and #."""

    def __init__(self, most: int, plain: bool) -> None:
        if most < 1:
            raise TipwireError(f"features must be 1 or more, not {most}")
        self._most, self._plain = most, plain
        self._tables = {name: GramTable(*settings) for name, settings in VIEWS.items()}

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        spreads = {name: np.zeros(BUCKETS, np.int32) for name in VIEWS}
        for batch in self._batches(texts):
            for name, view in views_of(page_of(self._lines(batch))).items():
                spreads[name] += self._tables[name].spread(view)
        for name, table in self._tables.items():
            table.learn(spreads[name], len(texts), self._most)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return sparse.vstack(list(map(self._rows, self._batches(texts))), "csr")

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]:
        """The strongest words of each text. The effects of all its words add up to its score, less the bias."""
        assert isinstance(learner, Blend)
        return [found for batch in self._batches(texts) for found in self._explained(batch, learner)]

    def state(self) -> State:
        return nested(**{name: table.state() for name, table in self._tables.items()})

    def restore(self, state: State) -> None:
        for name, table in self._tables.items():
            table.restore(inner(state, name))

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        size = 0
        for text in texts:
            if size > PAGE:
                yield batch
                batch, size = [], 0
            batch.append(self._tidy(text))
            size += len(text)
        yield batch

    def _tidy(self, text: str) -> str:
        text = html.unescape(text)
        return unicodedata.normalize("NFC", _without_marks(text) if self._plain else text).strip()

    def _lines(self, texts: list[str]) -> list[str]:
        return [" ".join((_folded(text) if self._plain else text).split()) for text in texts]

    def _rows(self, texts: list[str]) -> Matrix:
        blocks = [self._tables[name].rows(view) for name, view in views_of(page_of(self._lines(texts))).items()]
        return sparse.hstack([*blocks, sparse.csr_matrix(_mismatches(texts))], "csr")

    def _explained(self, texts: list[str], learner: Blend) -> Iterator[list[Evidence]]:
        effects = iter(self._word_effects(self._lines(texts), learner).tolist())
        baits = _mismatches(texts) @ learner.weights[-len(headlines.LITTLE) :]
        for text, bait in zip(texts, baits.tolist(), strict=True):
            words, totals = _words(text) or [""], defaultdict[str, float](float)
            for word, effect in zip(words, islice(effects, len(words)), strict=True):
                totals[word] += effect
            totals[HEADLINE] = bait
            strongest = sorted(totals, key=lambda word: -abs(totals[word]))[:MOST_EVIDENCE]
            yield [Evidence(word, totals[word]) for word in strongest if word and totals[word]]

    def _word_effects(self, lines: list[str], learner: Blend) -> Scores:
        page = page_of(lines)
        effects, start = np.zeros(len(page.codes)), 0
        for name, view in views_of(page).items():
            table = self._tables[name]
            effects[view.places] += table.effects(view, learner.weights[start:])
            start += table.width
        return np.add.reduceat(effects, _word_starts(page, lines))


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


def _without_marks(text: str) -> str:
    bare = _MARKS.sub("", _LINK.sub("", text) if "/" in text or "www." in text.lower() else text).lstrip()
    return _MENTION.sub("", bare) if "@" in bare or bare[:3].lower() == "rt " else bare


def _folded(text: str) -> str:
    """Going by way of capitals makes one of letters such as ß and ss, which have the same capitals."""
    return text.upper().lower()


def _mismatches(texts: list[str]) -> Matrix:
    rows = np.array(list(map(headlines.mismatch, texts)), np.float32)
    return HEADLINE_WEIGHT * rows.reshape(len(texts), len(headlines.LITTLE))
