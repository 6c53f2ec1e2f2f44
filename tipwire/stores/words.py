"""The words by which a story is searched for, or muted."""

import sys
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise

import regex

from tipwire.text import UNSPACED, unaccented, word_set

LONGEST_WORD = 40
LONGEST_CHUNK = 300

_MENTION = regex.compile(r"@(\w+)")
_POSSESSIVE = regex.compile(r"['’]s\b", regex.IGNORECASE)


def words_in(texts: Iterable[str]) -> set[str]:
    """In lower case and without accents. A hashtag counts both split and whole."""
    return set(chain.from_iterable(map(_chunk_words, " ".join(texts).split())))


def words_asked(text: str) -> set[str]:
    """What a story must have to match: "#ZanzibarFerry" asks for the whole tag, as a post may spell it so."""
    return words_in([text.lower()])


@lru_cache(1 << 17)
def _chunk_words(chunk: str) -> tuple[str, ...]:
    chunk = _POSSESSIVE.sub("", chunk[:LONGEST_CHUNK])
    found = {chunk.lower()} if chunk.isascii() and chunk.isalnum() else word_set(_MENTION.sub(r" \1", chunk))
    return tuple(sys.intern(part[:LONGEST_WORD]) for word in found for part in _parts(word))


def _parts(word: str) -> list[str]:
    if word.isascii():
        return [word.replace(".", "") if word.endswith(".") else word]
    if UNSPACED.search(word):  # no spaces to go by, so characters and their pairs stand in for words
        return [*word, *map("".join, pairwise(word))]
    return [unaccented(word)]
