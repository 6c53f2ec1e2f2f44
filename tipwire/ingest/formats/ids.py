"""What spreadsheets do to ids."""

import re

from tipwire.ingest.formats.values import shown

_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{17,}\.0+")
_WRAPPED_NUMBER = re.compile(r"""=?["']?(\d+)(?:\.0+)?["']?""")  # 12.0, '12' and ="12"
_ZEROED = re.compile(r"\d{15}0{3,4}")  # a spreadsheet keeps 15 digits of a tweet id's 18 or 19


def unwrapped(text: str | None) -> str | None:
    """An id without the wrapping that keeps spreadsheets off it. None if one has rounded it."""
    if not text or _ROUNDED.fullmatch(text):
        return None
    number = _WRAPPED_NUMBER.fullmatch(text)
    return number[1] if number else text


def is_zeroed(given_id: str) -> bool:
    """Some true ids look so too, so it takes several to tell."""
    return bool(_ZEROED.fullmatch(given_id))


def rounded(given_id: str) -> str:
    return f"the id {shown(given_id)} was rounded by a spreadsheet; export ids as text"
