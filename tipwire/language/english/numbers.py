"""How English writes numbers: in digits, in words, and vaguely."""

import re

from tipwire.language.figures import Amount
from tipwire.language.patterns import any_of

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: number for number, word in enumerate(_SMALL.split(), 1)}
_VALUES |= {word: 10 * number for number, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "mln": 10**6, "m": 10**6}
_VAGUE = {  # at the least
    "hundreds of thousands": 200_000,
    "tens of thousands": 20_000,
    "dozens": 24,
    "scores": 40,
    "hundreds": 200,
    "thousands": 2000,
    "millions": 2_000_000,
}
ORDINALS = {"second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8}
_PART = re.compile(r"\d[\d, ]*(?:\.\d+)?|[a-z]+")

_SCALE = r"(?: (?:dozen|hundred|thousand|million|mln)\b){1,2}"
_DIGITS = r"\d{1,3}(?:,\d{3}){1,2}|\d{1,3} 000|\d{3} \d00|\d{1,7}"
EXACT = (
    rf"(?:\d{{1,3}}(?:\.\d{{1,2}})?(?:{_SCALE}| ?[km]\b)|{_DIGITS}|(?:half )?a{_SCALE}"
    rf"|(?:{any_of(_TENS)}(?:[ -]{any_of(_SMALL)})?|{any_of(_SMALL)})(?:{_SCALE})?)"
)
COUNT = rf"(?:{'|'.join(_VAGUE)}|{EXACT})"


def value(number: str) -> float:
    """Of a number in digits or words, or the least that a vague word means."""
    if number in _VAGUE:
        return _VAGUE[number]
    total = 0.0
    for part in _PART.findall(number):
        if part in _SCALES:
            total = (total or 1) * _SCALES[part]
        elif part == "half":
            total = 0.5
        elif part[0].isdigit():
            total += float(part.replace(",", "").replace(" ", ""))
        else:
            total += _VALUES.get(part, 0)
    return total


def amount(number: re.Match[str]) -> Amount:
    if number["implied"]:
        return Amount(1)
    if number["none"]:
        return Amount(0)
    if ordinal := number["ordinal"]:
        return Amount(ORDINALS.get(ordinal) or int(ordinal[:-2]))
    low = number["low"]
    count = round(value(low))
    if low in _VAGUE:
        return Amount(count, vague=low)
    upper = round(value(number["high"] or ""))
    scale = _SCALES.get(_PART.findall(number["high"] or "0")[-1], 1)
    if count * scale < upper:  # "2 to 3 million"
        count *= scale
    return Amount(count, upper if upper > count else None)
