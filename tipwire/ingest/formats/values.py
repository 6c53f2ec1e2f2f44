"""Small clean-ups that every format needs."""

import re
from functools import lru_cache

from tipwire.ingest.limits import MAX_TEXT_LENGTH, BadRecordError
from tipwire.posts import Location

_NO_LANGUAGE = {"", "und", "unknown", "zxx", "qam", "qct", "qht", "qme", "qst"}  # the last six: X's "no words"
_RETIRED_CODES = {"in": "id", "iw": "he"}  # still used by X
_MISSING = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N"})


def cell(value: object) -> str | None:
    """A cell or a plain JSON value as trimmed text, or None if it stands for nothing."""
    if not isinstance(value, str):
        if value is None or isinstance(value, dict | list):
            return None
        value = str(value)
    value = value.strip()
    return None if value in _MISSING else value


def limited(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise BadRecordError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    return text


def unescaped(text: str) -> str:
    """A tweet's text as it was typed. Twitter escapes just these three, so "&copy=1" in a link is left alone."""
    return limited(text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&") if "&" in text else text)


@lru_cache(maxsize=256)
def language(tag: str | None) -> str | None:
    """The language of a tag such as "pt-BR"."""
    code = re.split("[-_]", (tag or "").strip().lower())[0]
    return None if code in _NO_LANGUAGE else _RETIRED_CODES.get(code, code)


def location(lat: float | None, lon: float | None, place: str | None, country: str | None) -> Location | None:
    """The location, without coordinates that are not on the globe; None if that leaves nothing."""
    if lat is None or lon is None or not (abs(lat) <= 90 and abs(lon) <= 180):
        lat = lon = None
    return Location(lat, lon, place or None, country or None) if lat is not None or place or country else None


def shown(value: object) -> str:
    """A value from the input, quoted and short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "...")
