"""Reads a file that gives posts their events."""

import os
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any
from unicodedata import normalize

from tipwire.errors import TipwireError
from tipwire.ingest.formats import ids
from tipwire.ingest.formats.columns import plain
from tipwire.ingest.formats.values import shown
from tipwire.ingest.limits import MAX_TEXT_LENGTH
from tipwire.ingest.records import label, opened, records

_ID_NAMES = ("id", "postid", "tweetid", "idstr", "statusid")
_EVENT_NAMES = ("event", "eventid", "label", "story", "topic")


def read_labels(path: str | os.PathLike[str]) -> dict[str, str]:
    """Each listed post's event, which is "" for background."""
    labels: dict[str, str] = {}
    with opened(path) as stream:
        for line, record in records(stream, (*_ID_NAMES, *_EVENT_NAMES)):
            if cause := record if isinstance(record, str) else _add(record, labels):
                raise TipwireError(f"line {line}: {cause}")
        if not labels:
            raise TipwireError("it has no labels: it needs a header with the columns id and event, and rows below it")
    return labels


def rounded_id(unmatched: Collection[str]) -> str | None:
    """One of the ids that match no post, if their last digits show that a spreadsheet is the cause."""
    zeroed = sorted(filter(ids.is_zeroed, unmatched))
    return zeroed[0] if len(zeroed) > max(len(unmatched) / 2, 1) else None


def _add(record: Mapping[str, Any], labels: dict[str, str]) -> str | None:
    """Returns what is wrong with the record, if anything."""
    given, event = (_value(record.get(name)) for name in _columns(tuple(record)))
    if len(given) + len(event) > MAX_TEXT_LENGTH:
        return f"the id and event are longer than the limit of {MAX_TEXT_LENGTH:,} characters"
    if not given:
        return None
    if not (post := ids.unwrapped(given)):
        return ids.rounded(given)
    event = normalize("NFKC", label(event)).casefold()
    if labels.setdefault(post, event) != event:
        return f"post {post} is in two events, {shown(labels[post])} and {shown(event)}"
    return None


@lru_cache(8)
def _columns(names: tuple[str, ...]) -> list[str]:
    """Those of the id and of the event."""
    by_plain = {plain(name): name for name in reversed(names)}
    found = [[by_plain[name] for name in usual if name in by_plain] for usual in (_ID_NAMES, _EVENT_NAMES)]
    if not all(found):
        raise TipwireError(f"it needs the columns id and event, but has {shown(', '.join(names))}")
    return [columns[0] for columns in found]


def _value(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())
