"""JSON objects of no known format, read as rows whose columns are their keys' paths, such as "author.name"."""

import re
from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from typing import Any

from msgspec import defstruct
from msgspec.json import Decoder
from msgspec.structs import astuple

from tipwire.core.posts import Post
from tipwire.ingest.formats import columns
from tipwire.ingest.formats.flat import FlatReader, Layout, first_language
from tipwire.ingest.formats.guessing import SAMPLE_ROWS, Row
from tipwire.ingest.formats.times import YEARS
from tipwire.ingest.formats.values import MISSING, BadRecordError, unescaped

MAX_LAYOUTS = 512
MAX_KEYS_LENGTH = 20_000  # in all; it bounds the caches

_Unnested = str | int | float | bool | list[Any] | None
_TYPES = {"id": str | int, "created_at": datetime, "user": str | None, "text": str, "lang": str | None}
_LIST_ITEM = re.compile(r"\.\d+(?=\.|$)")


class FlatObjects:
    """Those of one file, whose `first` ones tell which keys to read. With none, each object stands alone."""

    def __init__(
        self, reader: FlatReader, first: Iterable[Row] | None, on_layout: Callable[[Collection[str]], None]
    ) -> None:
        self._reader, self._first, self._on_layout = reader, first, on_layout
        self._layouts: dict[object, Layout] = {}  # by a row's names, and by the candidates among them
        self._lists = {name[: item.start()] for name in reader.chosen.values() for item in _LIST_ITEM.finditer(name)}

    def row(self, record: Row, prefix: str = "") -> dict[str, Any]:
        """Each value by its path. A list stays whole unless the user named one of its items, as in "parts.0"."""
        row: dict[str, Any] = {}
        for key, value in record.items():
            if type(value) is dict:
                row |= self.row(value, f"{prefix}{key}.")
            elif self._lists and type(value) is list and f"{prefix}{key}" in self._lists:
                row |= self.row(dict(enumerate(value)), f"{prefix}{key}.")
            else:
                row[f"{prefix}{key}"] = value
        return row

    def layout(self, row: Row) -> Layout:
        names = tuple(row)
        if layout := self._layouts.get(names):
            return layout
        found = columns.candidates(names, self._reader.chosen)
        if self._first is None and _leaves_a_choice(found):
            return self._reader.layout(names, [row])
        key = frozenset(found.items())
        layout = self._layouts.get(key) or self._reader.layout(names, self._sample_for(row, found))
        if len(self._layouts) > MAX_LAYOUTS:
            self._layouts.clear()
        if sum(map(len, names)) <= MAX_KEYS_LENGTH:
            self._layouts[names] = self._layouts[key] = layout
        self._on_layout(names)
        return layout

    def is_settled(self, row: Row) -> bool:
        """Whether all rows with its names have its layout."""
        return tuple(row) in self._layouts

    def _sample_for(self, row: Row, found: columns.Candidates) -> list[Row]:
        if self._first is None or "text" not in found:
            return []
        needed = {*found["text"], *found.get("created_at", ())}
        return [other for other in self._sample if needed <= other.keys()] or [row]

    @cached_property
    def _sample(self) -> list[Row]:
        return list(map(self.row, islice(self._first or (), 2 * SAMPLE_ROWS)))


class Shortcut:
    """Decodes an object straight to a post's types, which is three times as fast as reading it as a row.

    It gives what the layout would, or None for an object with another key or with any value that needs care.
    """

    def __init__(self, layout: Layout, names: Collection[str]) -> None:
        fields = {layout.columns.get(field): (field, kind) for field, kind in _TYPES.items()}
        typed = [fields.get(name, (f"other{place}", _Unnested)) for place, name in enumerate(names)]
        spelled = {field: name for (field, _), name in zip(typed, names, strict=True)}
        absent = [(field, None, None) for field in _TYPES if field not in spelled]
        spelled |= {field: f"no {field}" for field, _, _ in absent}
        struct = defstruct(
            "Flat", [(*column, None) for column in typed] + absent, rename=spelled, forbid_unknown_fields=True, gc=False
        )
        self._decode: Callable[[bytes], Any] = Decoder(struct).decode
        self._details, self._names = layout.details if layout.details.any else None, tuple(names)

    def post(self, data: bytes) -> Post | None:
        try:
            row = self._decode(data)
        except (ValueError, RecursionError):
            return None
        post_id, time, user, text = str(row.id), row.created_at, row.user, row.text
        if not (text and time and time.tzinfo is UTC and time.year in YEARS and post_id.isdigit()):
            return None
        if "pic." in text or (user is not None and (user in MISSING or user != user.strip())):
            return None
        post = Post(post_id, time, user, unescaped(text), first_language(row.lang) if row.lang else None)
        if self._details:
            self._details.add(post, dict(zip(self._names, astuple(row), strict=False)))
        return post


def check_keys(names: Collection[str]) -> None:
    if sum(map(len, names)) > MAX_KEYS_LENGTH:
        raise BadRecordError(f"the record's keys are longer than the limit of {MAX_KEYS_LENGTH:,} characters")


def _leaves_a_choice(found: columns.Candidates) -> bool:
    has_rivals = any(len(names) > 1 for names in found.values())
    has_hours = found.get("time_of_day") not in (None, found.get("created_at"))
    return has_rivals or has_hours or "zone" in found or "id" not in found
