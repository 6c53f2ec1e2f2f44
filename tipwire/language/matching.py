"""Finds a user's words and phrases in text, whatever their case, accents or endings."""

import re
from collections.abc import Iterable
from functools import lru_cache

from tipwire.language.tokens import UNSPACED, stemmer, unaccented, words

_APOSTROPHE = re.compile("['’]")


def mentions(texts: Iterable[str], phrases: Iterable[str], stem_as: str | None = None) -> bool:
    """Whether a text has the words of a phrase in a row, or run together as in a hashtag."""
    passage = "\n".join(form for text in texts for form in _readings(text, stem_as))
    return any(form in passage for phrase in phrases for form in _spellings(phrase, stem_as))


@lru_cache(1 << 10)
def _readings(text: str, lang: str | None) -> frozenset[str]:
    """With its hashtags split, and whole."""
    return frozenset(_line(_words(form), lang) for form in (text, text.lower()))


@lru_cache(1 << 14)
def _spellings(phrase: str, lang: str | None) -> frozenset[str]:
    found = _words(phrase)
    lines = {_line(found, lang), _line(["".join(found)], lang)}
    return frozenset(line.strip() if UNSPACED.search(line) else line for line in lines)


def _words(text: str) -> list[str]:
    """An apostrophe parts words, and "U.N." is "UN"."""
    found = map(unaccented, words(_APOSTROPHE.sub(" ", text)))
    return [word.replace(".", "") if word.endswith(".") else word for word in found]


def _line(found: list[str], lang: str | None) -> str:
    """Each word between spaces, so that only whole ones match."""
    return f" {' '.join(map(stemmer(lang), found) if lang else found)} "
