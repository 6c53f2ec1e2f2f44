"""Where the library splits words in its own way, and not as `language.tokens` does.

That split drops apostrophes and keeps numbers such as "1,200" whole. Saved models hold the hashes of `scope_words`, and
weights that were fitted to `headline_words`, so a change to either would change their answers.
"""

from collections.abc import Set
from functools import lru_cache
from html import unescape
from itertools import pairwise
from unicodedata import normalize

import regex

from tipwire.language import tokens
from tipwire.language.tokens import UNSPACED

MOST_WORDS = 256
REMEMBERED = 1 << 15  # words

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*(?:'\p{L}+)?")
_LETTERS_AND_DIGITS = regex.compile(r"[\p{L}\p{M}\p{N}]+")
_CLITIC = regex.compile(r"n['’]t\b|(?<=\w)['’]\w{1,2}\b")
# Marks and HTML entities at either end, but for the signs that belong to a word: #tag, @name, $5, 40% and U.S.
_START = regex.compile(r"^(?:&#?\w+;|[^\w#@\p{Sc}])+")
_END = regex.compile(r"(?r)(?:&#?\w+;|[^\w%](?<!\b\p{L}\.\p{L}\.))+$")

_UNSPACED = rf"(?:{UNSPACED.pattern}|[\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}])"
_ANY_UNSPACED = regex.compile(_UNSPACED)
_PIECE = regex.compile(rf"(?:{_UNSPACED}(?:(?=\p{{M}}){_UNSPACED})*){{1,2}}|(?:(?!{_UNSPACED})[^ ])+")


def scope_words(prose: str) -> list[str]:
    """The first words of a text, without its numbers."""
    words: list[str] = _LETTERS.findall(prose.lower().replace("’", "'"))
    return (paired(words) if is_unspaced(prose) else words)[:MOST_WORDS]


def stop_words(lang: str) -> frozenset[str]:
    """Spelt as `scope_words` gives them."""
    return frozenset(word for listed in tokens.stop_words(lang) for word in _LETTERS.findall(listed))


def is_meaningful(text: str, stop_words: Set[str]) -> bool:
    """Whether it has more than stop words and marks."""
    return not _parts(text) <= stop_words


@lru_cache(REMEMBERED)
def _parts(text: str) -> frozenset[str]:
    plain = normalize("NFC", unescape(text)).lower()
    return frozenset(_LETTERS_AND_DIGITS.findall(_CLITIC.sub("", plain)))


@lru_cache(REMEMBERED)
def trimmed(text: str) -> str:
    """Without the punctuation around it, unless it is nothing else."""
    return _END.sub("", _START.sub("", text), 1) or text


def headline_words(headline: str) -> list[str]:
    """Each is a piece of the text in lower case, so that it can be looked for in the body."""
    return _LETTERS_AND_DIGITS.findall(headline.lower())


def is_unspaced(text: str) -> bool:
    """Whether any of it is in a script that is written without spaces."""
    return not text.isascii() and bool(_ANY_UNSPACED.search(text))


def paired(words: list[str]) -> list[str]:
    """To count: each word in such a script gives way to all its pairs of characters."""
    return [part for word in words for part in _pairs(word)]


def pieces(text: str) -> list[regex.Match[str]]:
    """To show: what stands between spaces or, in such a script, two letters with their marks."""
    return list(_PIECE.finditer(text))


def _pairs(word: str) -> list[str]:
    return [first + second for first, second in pairwise(word)] if len(word) > 1 and is_unspaced(word) else [word]
