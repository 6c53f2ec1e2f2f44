"""Tells a text's language, with CLD2."""

from collections import Counter
from collections.abc import Sequence

import pycld2
import regex

from tipwire.language.tokens import URL

UNKNOWN = "xx"
READ = 4000  # characters
USUAL_SHARE = 0.02
SAMPLE = 2000

_NOT_PROSE = regex.compile(rf"{URL}|@\w+|\bRT\b|&#?\w+;|[^\P{{C}}\u200c\u200d]")
_RENAMED = {"un": UNKNOWN, "iw": "he", "jw": "jv"}
_NAMES: dict[str, str] = {_RENAMED.get(code, code): name.replace("_", " ").title() for name, code in pycld2.LANGUAGES}


def prose(text: str) -> str:
    """The start of a text, without links, mentions or control characters."""
    return _NOT_PROSE.sub(" ", text[:READ])


def language_of(cleaned: str) -> str:
    """The ISO 639 code for what `prose` gave, or UNKNOWN."""
    try:
        code: str = pycld2.detect(cleaned, isPlainText=True)[2][0][1].partition("-")[0]
    except pycld2.error:
        return UNKNOWN
    return _RENAMED.get(code, code)


def languages_of(texts: Sequence[str]) -> list[str]:
    """Those that are usual among these texts, the commonest first."""
    sample = texts[:: len(texts) // SAMPLE + 1]
    counts = Counter(language_of(prose(text)) for text in sample)
    return [code for code, count in counts.most_common() if count >= USUAL_SHARE * len(sample) and code != UNKNOWN]


def name_of(code: str) -> str:
    return _NAMES.get(code, code)
