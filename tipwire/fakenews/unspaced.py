"""What stands in for words in scripts that are written without spaces."""

from itertools import pairwise

import regex

from tipwire.text import UNSPACED

_LETTER = rf"(?:{UNSPACED.pattern}|[\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}])"
_ANY = regex.compile(_LETTER)
_PIECE = regex.compile(rf"(?:{_LETTER}(?:(?=\p{{M}}){_LETTER})*){{1,2}}|(?:(?!{_LETTER})[^ ])+")


def is_unspaced(text: str) -> bool:
    """Whether any of it is in such a script."""
    return not text.isascii() and bool(_ANY.search(text))


def paired(words: list[str]) -> list[str]:
    """To count: each word in such a script gives way to all its pairs of characters."""
    return [part for word in words for part in _pairs(word)]


def pieces(text: str) -> list[regex.Match[str]]:
    """To show: what stands between spaces or, in such a script, two letters with their marks."""
    return list(_PIECE.finditer(text))


def _pairs(word: str) -> list[str]:
    return [first + second for first, second in pairwise(word)] if len(word) > 1 and is_unspaced(word) else [word]
