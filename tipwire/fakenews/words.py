"""Where the library splits words in its own way, and not as `language.tokens` does.

That split drops apostrophes and keeps numbers such as "1,200" whole. Saved models hold the hashes of `scope_words`, and
weights that were fitted to `headline_words`, so a change to either would change their answers.
"""

from itertools import pairwise

import regex

from tipwire.language.tokens import UNSPACED

MOST_WORDS = 256

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}\u200c\u200d]*(?:'\p{L}+)?")
_LETTERS_AND_DIGITS = regex.compile(r"[\p{L}\p{M}\p{N}]+")

_UNSPACED = rf"(?:{UNSPACED.pattern}|[\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}])"
_ANY_UNSPACED = regex.compile(_UNSPACED)
_PIECE = regex.compile(rf"(?:{_UNSPACED}(?:(?=\p{{M}}){_UNSPACED})*){{1,2}}|(?:(?!{_UNSPACED})[^ ])+")


def scope_words(prose: str) -> list[str]:
    """The first words of a text, without its numbers."""
    words: list[str] = _LETTERS.findall(prose.lower().replace("’", "'"))
    return (paired(words) if is_unspaced(prose) else words)[:MOST_WORDS]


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
