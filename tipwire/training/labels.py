"""Reads which event each post belongs to: from a file, rows, a column or a dict."""

import os
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np

from tipwire.core.errors import TipwireError
from tipwire.ingest import frames
from tipwire.ingest.formats import values
from tipwire.ingest.formats.columns import first_of, plain
from tipwire.ingest.formats.values import MAX_TEXT_LENGTH, shown
from tipwire.ingest.frames import FilePath, Frame, Tabular
from tipwire.ingest.records import label, opened, records
from tipwire.ingest.unpack import Content

_ID_NAMES = ("id", "postid", "tweetid", "idstr", "statusid")
_EVENT_NAMES = ("event", "eventid", "label", "story", "topic")
_GROUP_NAMES = ("group",)

Labels = FilePath | Tabular  # or a Series, or a mapping of ids to events


def loaded(posts: Any, labels: Any, columns: Mapping[str, str]) -> tuple[Frame | list[FilePath], FilePath | Frame]:
    """The posts and the labels, each as files or as rows. Labels in a column become rows of an id and an event."""
    source = frames.loaded(posts)
    if isinstance(source, Frame) and isinstance(labels, str) and labels in source.columns:
        labels = [row.get(labels) for row in source.rows]
    if isinstance(labels, str | os.PathLike):
        return source, labels
    if isinstance(source, Frame) and _is_by_row(labels, posts):
        source, labels = _labelled_by_row(source, list(labels), columns)
    elif hasattr(type(labels), "items") and not frames.is_frame(labels):
        labels = [{"id": post, "event": event} for post, event in labels.items()]
    elif isinstance(labels, list) and not labels:
        raise TipwireError("labels: the list is empty")
    found = frames.loaded(labels, "labels")
    if not isinstance(found, Frame):
        raise TipwireError("give the labels as one file, as rows with an id and an event, or as a dict of ids")
    for name in found.columns:
        if plain(name) in _ID_NAMES and (cause := found.rounded(name)):
            raise TipwireError(f"labels: {cause}")
    return source, found


def _is_by_row(labels: Any, posts: Any) -> bool:
    """Whether the labels are an event for each row of the posts. Any other Series of pandas is indexed by id."""
    if not frames.is_series(labels):
        return isinstance(labels, list | np.ndarray) and not any(map(frames.is_row, labels[:1]))
    if not (hasattr(labels, "iloc") and hasattr(posts, "iloc")):
        return not hasattr(labels, "iloc") or type(labels.index).__name__ == "RangeIndex"
    if labels.index.names == posts.index.names and labels.index.equals(posts.index):
        return True
    if labels.index.name is None and labels.index.dtype.kind in "iu" and labels.index.isin(posts.index).all():
        raise TipwireError(
            "the labels' index may hold ids or the posts' row numbers: "
            "use labels.rename_axis('id') for the first, or labels.reindex(posts.index) for the second"
        )
    return False


def _labelled_by_row(posts: Frame, events: list[Any], columns: Mapping[str, str]) -> tuple[Frame, list[dict[str, Any]]]:
    """Posts with no ids get their row numbers."""
    if len(events) != len(posts.rows):
        raise TipwireError(f"there are {len(events):,} labels for {len(posts.rows):,} rows of posts")
    column = posts.column_of("id", columns)
    if not column:
        column = "id"
        posts = posts._replace(rows=[row | {column: str(number)} for number, row in enumerate(posts.rows)])
    return posts, [{"id": row.get(column), "event": event} for row, event in zip(posts.rows, events, strict=True)]


def _opened(source: FilePath | Frame) -> AbstractContextManager[Content]:
    return source.opened() if isinstance(source, Frame) else opened(source)


def read_labels(source: FilePath | Frame) -> dict[str, str]:
    """Each listed post's event, which is "" for background."""
    labels: dict[str, str] = {}
    with _opened(source) as stream:
        for line, record in records(stream, (*_ID_NAMES, *_EVENT_NAMES)):
            if cause := record if isinstance(record, str) else _add(record, labels):
                raise TipwireError(f"line {line}: {cause}")
        if not labels:
            raise TipwireError("it has no labels: it needs a header with the columns id and event, and rows below it")
    return labels


def read_groups(source: FilePath | Frame) -> dict[str, str]:
    """The group of each event, from labels that have been read once and that have a column for it."""
    groups: dict[str, str] = {}
    with _opened(source) as stream:
        for _, record in records(stream, (*_ID_NAMES, *_EVENT_NAMES)):
            if not isinstance(record, str):
                named = [_value(value) for name, value in record.items() if plain(name) in _GROUP_NAMES]
                if any(named):
                    groups[_event(record)] = named[0].casefold()
    return groups


def _event(record: Mapping[str, Any]) -> str:
    return normalize("NFKC", label(_value(record.get(_columns(tuple(record))[1])))).casefold()


def rounded_id(unmatched: Collection[str]) -> str | None:
    """One of the ids that match no post, if their last digits show that a spreadsheet is the cause."""
    zeroed = sorted(filter(values.is_zeroed, unmatched))
    return zeroed[0] if len(zeroed) > max(len(unmatched) / 2, 1) else None


def _add(record: Mapping[str, Any], labels: dict[str, str]) -> str | None:
    """Returns what is wrong with the record, if anything."""
    given, event = (_value(record.get(name)) for name in _columns(tuple(record)))
    if len(given) + len(event) > MAX_TEXT_LENGTH:
        return f"the id and event are longer than the limit of {MAX_TEXT_LENGTH:,} characters"
    if not given:
        return None
    if not (post := values.unwrapped(given)):
        return values.rounded(given)
    event = _event(record)
    if labels.setdefault(post, event) != event:
        return f"post {post} is in two events, {shown(labels[post])} and {shown(event)}"
    return None


@lru_cache(8)
def _columns(names: tuple[str, ...]) -> list[str]:
    """Those of the id and of the event."""
    found = [name for usual in (_ID_NAMES, _EVENT_NAMES) if (name := first_of(usual, names))]
    if len(found) < 2:
        raise TipwireError(f"it needs the columns id and event, but has {shown(', '.join(names))}")
    return found


def _value(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())
