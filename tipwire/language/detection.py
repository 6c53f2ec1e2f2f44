"""Tells a text's language. The detector loads only when a text needs it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

import regex

from tipwire.language import SUPPORTED
from tipwire.language.codes import UNKNOWN as UNKNOWN
from tipwire.language.codes import name_of as name_of
from tipwire.language.tokens import URL

if TYPE_CHECKING:
    from tipwire.language.detector import Detector

READ = 4000  # characters
USUAL_SHARE = 0.02
SAMPLE = 2000

_NOT_PROSE = regex.compile(rf"{URL}|@\w+|\bRT\b|&#?\w+;|[^\P{{C}}\u200c\u200d]")
_LETTER = regex.compile(r"\p{L}")


def prose(text: str) -> str:
    """The start of a text, without links, mentions or control characters."""
    return _NOT_PROSE.sub(" ", text[:READ])


def language_of(cleaned: str, expected: Mapping[str, float] | None = None) -> str:
    """The ISO 639 code for what `prose` gave, or UNKNOWN if no language is likelier than all the others together.

    `expected` adds to the log odds of some languages, and asks for the likeliest however unsure.
    """
    if not _LETTER.search(cleaned):
        return UNKNOWN
    return _detector().best(cleaned, expected or {})


def languages_of(texts: Sequence[str]) -> list[str]:
    """Those that are usual among these texts, the commonest first."""
    sample = texts[:: len(texts) // SAMPLE + 1]
    counts = Counter(language_of(prose(text)) for text in sample)
    return [code for code, count in counts.most_common() if count >= USUAL_SHARE * len(sample) and code != UNKNOWN]


def is_detectable(code: str) -> bool:
    return code in SUPPORTED or code in _detector().columns


@cache
def _detector() -> "Detector":
    from tipwire.language.detector import Detector

    return Detector()
