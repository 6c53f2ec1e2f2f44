"""The posts that add something to a story. Summarize shows them, and cluster holds on to them for it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Literal, NamedTuple

from tipwire.messages import Member

KEY_TERMS = 24
NEW_KEY_TERMS = 3  # make a detail
LEAST_NEWS = 0.5
DENIALS = 2

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_NUMBER = (
    rf"(?<![\w.,/:#@$-])(\d{{1,3}}(?:,\d{{3}})+|\d{{1,3}}|(?!19|20)\d{{4,6}}|{'|'.join(_NUMBERS)})(?![\w%]|[.,:/-]\w)"
)
_NOT_PEOPLE = r"(?! (?:years?|yrs?|months?|weeks?|days?|hours?|minutes?|miles?|km|percent|[ap]m)\b)"
_FILLERS = "people|others|more|now|are|were|is|was|have|been|still|reported|confirmed|feared|seriously|[a-z]+[a-z]s"
_BETWEEN = rf"(?: (?:{_FILLERS})){{0,3}}"
_TOLLS = {
    "dead": re.compile(
        rf"(?<!no ){_NUMBER}{_NOT_PEOPLE}{_BETWEEN} (?:dead|killed|died?|deaths|fatalities)\b"
        rf"|\b(?:kill(?:s|ed|ing)?|death toll\b[a-z ]{{0,40}}?) (?:at least |over |more than )?{_NUMBER}{_NOT_PEOPLE}"
    ),
    "injured": re.compile(
        rf"(?<!no ){_NUMBER}{_NOT_PEOPLE}{_BETWEEN} (?:injured|wounded|hurt)\b"
        rf"|\b(?:injur|wound)(?:e?s|ed|ing) (?:at least |over |more than )?{_NUMBER}{_NOT_PEOPLE}"
    ),
}
_CUES = ("dea", "kill", "die", "fatal", "injur", "wound", "hurt", "den", "hoax", "debunk", "tru", "false", "fake")
_DENIAL = re.compile(
    r"\b(?:den(?:y|ies|ied)|hoax|debunk\w*|untrue|not true|no truth|(?:is|are) (?:false|fake)|false alarm)\b"
)


class Claims(NamedTuple):
    tolls: tuple[tuple[str, int], ...]  # such as ("dead", 12)
    denial: bool


_NOTHING = Claims((), denial=False)


class Step(NamedTuple):
    kind: Literal["toll", "denial", "detail"]
    member: Member
    adds: str | None = None


@lru_cache(1 << 14)
def claims(text: str) -> Claims:
    """Read by English patterns."""
    text = text[:1000].lower()
    if not any(map(text.__contains__, _CUES)):  # far quicker than the patterns
        return _NOTHING
    found = ((kind, pattern.search(text)) for kind, pattern in _TOLLS.items())
    tolls = tuple((kind, _count(match[1] or match[2])) for kind, match in found if match)
    return Claims(tolls, bool(_DENIAL.search(text)))


def steps(members: Iterable[Member], centroid: dict[int, float]) -> Iterator[Step]:
    """In order: each higher toll, the first denials, and each report that brings in several of the key terms."""
    unseen = set(islice(centroid, KEY_TERMS))
    tolls: dict[str, int] = {}
    denials: list[Member] = []
    for member in members:
        said = claims(member.post.text)
        if said.denial and len(denials) < DENIALS and not any(map(member.repeats, denials)):
            denials.append(member)
            unseen.difference_update(member.terms)
            yield Step("denial", member)
        elif not member.comment and (member.news is None or member.news >= LEAST_NEWS):
            new = unseen.intersection(member.terms)
            if higher := said.tolls and {kind: count for kind, count in said.tolls if count > tolls.get(kind, 0)}:
                tolls |= higher
                yield Step("toll", member, ", ".join(f"{count:,} {kind}" for kind, count in higher.items()))
            elif len(new) >= NEW_KEY_TERMS:
                yield Step("detail", member)
            else:
                continue
            unseen -= new


def _count(number: str) -> int:
    return _NUMBERS.index(number) + 1 if number in _NUMBERS else int(number.replace(",", ""))
