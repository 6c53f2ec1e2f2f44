"""The optional fields of a flat record. One that makes no sense stays unknown, and the post is kept."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from tipwire.ingest.formats import ids, twitter
from tipwire.ingest.formats.times import DateOrder
from tipwire.ingest.formats.values import cell, location
from tipwire.ingest.limits import BadRecordError
from tipwire.posts import Post, Profile

Readers = dict[str, tuple[str, Callable[[str], Any]]]  # by field: the attribute that it sets, and how its text is read

_LINK = re.compile(r"""https?://[^\s"'<>|\]]*[^\s"'<>|\],;]""")
_EXPANDED_LINK = re.compile(r"""expanded_url["']: ?["']([^"']+)""")
_COUNT = re.compile(r"(\d{1,15}|\d{1,3}(?:[,.\s]\d{3}){1,4})(?:\.0)?")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Details:
    """Reads those that a file has columns for."""

    def __init__(self, found: Mapping[str, str]) -> None:
        self._post, self._profile, self._location = (
            [(found[field], *reader) for field, reader in readers.items() if field in found]
            for readers in (_POST, _PROFILE, _LOCATION)
        )
        self.any = bool(self._post or self._profile or self._location)

    def add(self, post: Post, row: Mapping[Any, Any]) -> None:
        if self._post:
            for attribute, value in _read(self._post, row).items():
                setattr(post, attribute, value)
        if self._profile and (profile := _read(self._profile, row)):
            post.profile = Profile(**profile)
        if self._location and (place := _read(self._location, row)):
            post.location = location(*map(place.get, _LOCATION))


def _read(columns: list[tuple[str, str, Callable[[str], Any]]], row: Mapping[Any, Any]) -> dict[str, Any]:
    """The values that are known, by attribute."""
    known = {}
    for column, attribute, read in columns:
        given = row.get(column)
        if (text := str(given) if isinstance(given, list) else cell(given)) and (value := read(text)) is not None:
            known[attribute] = value
    return known


def _reference(text: str) -> str | None:
    """The id of another post. Some exports write 0 or -1 for none, or a list of accounts."""
    return None if text in ("0", "-1") or text.startswith("[") else ids.unwrapped(text)


def _links(text: str) -> tuple[str, ...]:
    """The links in a list of any spelling. Twitter's short forms give way to their expansions."""
    return twitter.outbound(_EXPANDED_LINK.findall(text) or _LINK.findall(text))


def _account_time(text: str) -> datetime | None:
    try:
        return DateOrder().parse(text, "")
    except BadRecordError:
        return None


def _count(text: str) -> int | None:
    digits = _COUNT.fullmatch(text)
    return int("".join(filter(str.isdecimal, digits[1]))) if digits else None


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


_POST: Readers = {
    "url": ("url", lambda text: text if _LINK.fullmatch(text) else None),
    "links": ("links", _links),
    **{field: (field, _reference) for field in ("reply_to", "quote_of", "repost_of", "edit_of")},
}
_PROFILE: Readers = {
    "followers": ("followers", _count),
    "following": ("following", _count),
    "user_posts": ("posts", _count),
    "verified": ("verified", lambda text: _TRUTH.get(text.lower())),
    "user_created_at": ("created_at", _account_time),
    "user_location": ("location", str),
}
_LOCATION: Readers = {
    "lat": ("lat", _number),
    "lon": ("lon", _number),
    "place": ("place", str),
    "country": ("country", str),
}
