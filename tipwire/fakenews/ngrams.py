"""Hashed n-grams of a batch of texts, in four views: letters, words, their shapes, and every other word.

A view reads the texts as rows of symbols. A table counts one view's n-grams, and shares their effect on a score among
the symbols.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.core.compiled import Floats, Ints, kernel
from tipwire.fakenews.parts import Matrix, Scores, State

Codes = NDArray[np.uint32]

SPACE, MARK, DIGIT, SMALL, CAPITAL = range(5)  # kinds of character
SHORT_WORD = 3  # letters. Such a word is likely to be grammar, so it is its own shape
STEM = 5  # letters
JOINERS = "\u200c\u200d"

BITS = 22
BUCKETS = 1 << BITS
_MIXER = np.uint64(0x9E3779B97F4A7C15)
FEWEST_TEXTS = 2  # that have an n-gram, for it to be kept


class View(NamedTuple):
    symbols: Codes
    places: Ints  # the character at which each symbol starts
    bounds: Ints  # where each text's symbols start, and the last one's end


class Page(NamedTuple):
    """The characters of all the texts. Each text starts with a space, which is also its first token."""

    codes: Codes
    lower: Codes
    kinds: NDArray[np.uint8]
    bounds: Ints


class Tokens(NamedTuple):
    starts: Ints
    ends: Ints
    bounds: Ints


class Rows(NamedTuple):
    """A sparse matrix, in the order that scipy takes one."""

    values: Floats
    columns: Ints
    bounds: Ints


class GramTable:
    """The hashed n-grams of one view that a model knows, with their idf."""

    def __init__(self, longest: int, weight: float) -> None:
        self._longest, self._weight = longest, weight

    def spread(self, view: View) -> Ints:
        """How many of the texts have an n-gram in each bucket."""
        counts, _ = counted(buckets_of(view, self._longest), view.bounds, BUCKETS)
        return np.bincount(counts.columns, minlength=BUCKETS).astype(np.int32)

    def learn(self, spread: Ints, texts: int, most: int) -> None:
        """Keep the commonest n-grams."""
        common = np.flatnonzero(spread >= FEWEST_TEXTS)
        kept = np.sort(common[np.argsort(-spread[common], kind="stable")[:most]])
        idf = 1 + np.log(texts / spread[kept])
        self.restore({"gaps": np.diff(kept, prepend=0).astype(np.uint32), "idf": idf.astype(np.float16)})

    def rows(self, view: View) -> Matrix:
        rows = _weighted(self._counted(view)[0], self._idf, self._weight)
        return sparse.csr_matrix(tuple(rows), (len(view.bounds) - 1, self.width))

    def effects(self, view: View, weights: Floats) -> Scores:
        """What each symbol adds to the score of a linear learner that has these weights."""
        counts, entries = self._counted(view)
        rows = _weighted(counts, self._idf, self._weight)
        return _shared(rows.values * weights.take(rows.columns) / counts.values, entries)

    def state(self) -> State:
        return self._state

    def restore(self, state: State) -> None:
        self._state, self.width = state, len(state["gaps"])
        self._idf = state["idf"].astype(np.float32).reshape(self.width)
        self._columns = np.full(BUCKETS + 1, -1, np.int32)  # the last is for -1, which is no n-gram
        self._columns[:-1][np.cumsum(state["gaps"])] = np.arange(self.width)

    def _counted(self, view: View) -> tuple[Rows, Ints]:
        return counted(self._columns.take(buckets_of(view, self._longest)), view.bounds, self.width)


def page_of(texts: Sequence[str]) -> Page:
    """The texts must have one space between words, and none at their ends."""
    codes = np.frombuffer("".join(f" {text}" for text in texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    bounds = np.cumsum([0, *(len(text) + 1 for text in texts)], dtype=np.int32)
    kinds, shifts = _alphabet()
    return Page(codes.copy(), codes + shifts.take(codes, mode="clip"), kinds.take(codes, mode="clip"), bounds)


def views_of(page: Page) -> dict[str, View]:
    tokens = Tokens(*_tokens(page.kinds, page.bounds))
    return {
        "letters": View(page.codes, np.arange(len(page.codes), dtype=np.int32), page.bounds),
        "words": View(_words(page, tokens), tokens.starts, tokens.bounds),
        "shapes": View(_shapes(page, tokens), tokens.starts, tokens.bounds),
        "skips": _skips(page, tokens),
    }


def _skips(page: Page, tokens: Tokens) -> View:
    """A text's odd words and then its even ones, cut to stems. So an n-gram of these skips a word at each step."""
    texts = np.repeat(np.arange(len(tokens.bounds) - 1), np.diff(tokens.bounds))
    order = np.argsort(2 * texts + (np.arange(len(texts)) - tokens.bounds[texts]) % 2, kind="stable")
    stems = _words(page, tokens._replace(ends=np.minimum(tokens.ends, tokens.starts + STEM)))
    return View(stems[order], tokens.starts[order], tokens.bounds)


@cache
def _alphabet() -> tuple[NDArray[np.uint8], Codes]:
    """Each character's kind, and what to add to make it lower-case. Those past the table, such as emoji, are marks."""
    characters = list(map(chr, range(1 << 16)))
    shifts = np.array([ord(character.lower()[0]) - ord(character) for character in characters])
    return np.array(list(map(_kind, characters)), np.uint8), shifts.astype(np.uint32)


def _kind(character: str) -> int:
    if character.isalnum():
        if character.isupper():
            return CAPITAL
        return SMALL if character.isalpha() else DIGIT
    if character in JOINERS or unicodedata.category(character)[0] == "M":  # Bangla's vowel signs, for one
        return SMALL
    return SPACE if character == " " else MARK


@kernel
def _tokens(kinds: NDArray[np.uint8], bounds: Ints) -> tuple[Ints, Ints, Ints]:
    """A token is a run of letters and digits, or one mark."""
    starts, ends, counts = np.empty(len(kinds), np.int32), np.empty(len(kinds), np.int32), np.zeros_like(bounds)
    count = 0
    for text in range(len(bounds) - 1):
        for at in range(bounds[text], bounds[text + 1]):
            if kinds[at] >= DIGIT and kinds[at - 1] >= DIGIT:
                ends[count - 1] = at + 1
            elif kinds[at] != SPACE or at == bounds[text]:
                starts[count], ends[count] = at, at + 1
                count += 1
        counts[text + 1] = count
    return starts[:count], ends[:count], counts


@kernel
def _hash(codes: Codes, start: int, end: int) -> int:
    """FNV-1a."""
    value = 0x811C9DC5
    for at in range(start, end):
        value = ((value ^ codes[at]) * 0x01000193) & 0xFFFFFFFF
    return value


@kernel
def _words(page: Page, tokens: Tokens) -> Codes:
    words = np.empty(len(tokens.starts), np.uint32)
    for token in range(len(words)):
        words[token] = _hash(page.lower, tokens.starts[token], tokens.ends[token])
    return words


@kernel
def _shapes(page: Page, tokens: Tokens) -> Codes:
    """Marks and short words stand for themselves, numbers for their length, and the rest for their case."""
    shapes = np.empty(len(tokens.starts), np.uint32)
    for token in range(len(shapes)):
        start, end = tokens.starts[token], tokens.ends[token]
        if page.kinds[start] == DIGIT:
            shapes[token] = min(end - start, 5)
        elif page.kinds[start] == CAPITAL:
            shapes[token] = 6 + (end - start > 1 and page.kinds[end - 1] == CAPITAL)
        else:
            shapes[token] = 8 if end - start > SHORT_WORD else _hash(page.codes, start, end)
    return shapes


@kernel
def buckets_of(view: View, longest: int) -> Ints:
    """The bucket of the n-gram of each length that starts at each symbol; -1 where the text ends first."""
    buckets = np.full((len(view.symbols), longest), -1, np.int32)
    for text in range(len(view.bounds) - 1):
        end = view.bounds[text + 1]
        for start in range(view.bounds[text], end):
            state = _MIXER
            for length in range(min(longest, end - start)):
                state = (state ^ np.uint64(view.symbols[start + length])) * _MIXER
                state ^= state >> np.uint64(29)
                buckets[start, length] = (state * _MIXER) >> np.uint64(64 - BITS)
    return buckets


@kernel
def counted(grams: Ints, bounds: Ints, width: int) -> tuple[Rows, Ints]:
    """How often each text has each column; and for each n-gram, the entry that counts it. -1 is no column."""
    counts, columns = np.empty(grams.size, np.float32), np.empty(grams.size, np.int32)
    latest, entries, rows = np.full(width, -1, np.int32), np.full_like(grams, -1), np.zeros_like(bounds)
    size = 0
    for text in range(len(bounds) - 1):
        for start in range(bounds[text], bounds[text + 1]):
            for length in range(grams.shape[1]):
                column = grams[start, length]
                if column >= 0:
                    if latest[column] < rows[text]:
                        latest[column], columns[size], counts[size] = size, column, 0
                        size += 1
                    entries[start, length] = latest[column]
                    counts[latest[column]] += 1
        rows[text + 1] = size
    return Rows(counts[:size], columns[:size], rows), entries


@kernel
def _weighted(counts: Rows, idf: Floats, length: float) -> Rows:
    """Sublinear TF-IDF, with each row scaled to this length."""
    values = np.empty_like(counts.values)
    for text in range(len(counts.bounds) - 1):
        start, end, squares = counts.bounds[text], counts.bounds[text + 1], 1e-12
        for entry in range(start, end):
            count = counts.values[entry]
            values[entry] = idf[counts.columns[entry]] * (1 + np.log(count) if count > 1 else 1)
            squares += values[entry] ** 2
        values[start:end] *= length / np.sqrt(squares)
    return Rows(values, counts.columns, counts.bounds)


@kernel
def _shared(effects: Floats, entries: Ints) -> NDArray[np.float64]:
    """Each symbol's effect, given that of one n-gram of each entry. An n-gram's symbols have equal shares."""
    shares = np.zeros(len(entries))
    for start in range(len(entries)):
        share = 0.0
        for length in range(entries.shape[1], 0, -1):
            entry = entries[start, length - 1]
            if entry >= 0:
                share += effects[entry] / length
            if share:
                shares[start + length - 1] += share
    return shares
