"""Cleans a text and splits it into words, in any language."""

from collections.abc import Callable
from functools import cache, lru_cache

from tipwire import text as plain
from tipwire.fakenews.features import bangla
from tipwire.fakenews.unspaced import is_unspaced, paired


def words(text: str, lang: str, *, stop_words: bool = False, stem: bool = False) -> list[str]:
    """The words in lower case, without links or punctuation. `stop_words` drops those, and `stem` cuts the rest."""
    found = _split(text)
    if stop_words:
        dropped = _stop_words(lang)
        found = [word for word in found if word not in dropped]
    return list(map(_stemmer(lang), found)) if stem else found


def ngrams(found: list[str], longest: int) -> list[str]:
    sizes = range(2, min(longest, len(found)) + 1)
    return found + [" ".join(found[at : at + size]) for size in sizes for at in range(len(found) - size + 1)]


def _split(text: str) -> list[str]:
    found = plain.words(bangla.cleaned(text))
    return paired(found) if is_unspaced(text) else found


@cache
def _stop_words(lang: str) -> frozenset[str]:
    """Spelt as texts are after cleaning, since Bangla has two encodings of some letters."""
    spellings = (_split(word) for word in plain.stop_words(lang))
    return frozenset(parts[0] for parts in spellings if len(parts) == 1)


@cache
def _stemmer(lang: str) -> Callable[[str], str]:
    return lru_cache(1 << 16)(bangla.stem if lang == "bn" else plain.stemmer(lang))
