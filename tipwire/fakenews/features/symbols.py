"""Reads a batch of texts as rows of symbols, in four views: letters, words, their shapes, and every other word."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.compiled import Ints, kernel

Codes = NDArray[np.uint32]

SPACE, MARK, DIGIT, SMALL, CAPITAL = range(5)  # kinds of character
SHORT_WORD = 3  # letters. Such a word is likely to be grammar, so it is its own shape
STEM = 5  # letters
JOINERS = "\u200c\u200d"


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
        return CAPITAL if character.isupper() else SMALL if character.isalpha() else DIGIT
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
