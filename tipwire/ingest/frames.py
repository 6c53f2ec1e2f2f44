"""DataFrames and lists of dicts as plain rows. Each library is known by its methods, so that none is imported."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from math import isnan
from typing import Any, NamedTuple, Protocol

import msgspec
import numpy as np

from tipwire.core.display import counted
from tipwire.core.errors import TipwireError
from tipwire.ingest.formats import cell_objects
from tipwire.ingest.formats.columns import candidates
from tipwire.ingest.formats.guessing import SAMPLE_ROWS
from tipwire.ingest.formats.values import shown
from tipwire.ingest.stats import ReadStats
from tipwire.ingest.unpack import Content, from_rows, refuse

EXACT = 2**53  # a float holds every whole number below this
ROW_NUMBERS = 10**9  # an index of larger numbers holds ids

_PLAIN = frozenset({str, int, bool, type(None), datetime, dict, list})
_NOTHING = frozenset({"NAType", "NaTType"})
_OPTION = re.compile(r"--columns(?: (\w+)=(NAME|[^;]*))?")
_ID_FIELDS = ("id", "reply_to", "quote_of", "repost_of", "edit_of")


class DataFrame(Protocol):
    """Of pandas, Polars or Arrow."""

    @property
    def columns(self) -> Any: ...


Tabular = DataFrame | Iterable[Any]
FilePath = str | os.PathLike[str]


class Frame(NamedTuple):
    """Rows in memory, with None for every kind of missing value."""

    name: str  # for messages
    rows: list[dict[str, Any]]

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0]) if self.rows else []

    def column_of(self, field: str, chosen: Mapping[str, str]) -> str | None:
        """The fullest of those that may hold the field."""
        names = candidates(self.columns, chosen).get(field, ())
        return max(names, key=lambda name: sum(row.get(name) is not None for row in self.rows), default=None)

    def records(self) -> list[dict[str, Any]]:
        """A format is known by its keys, and a frame made of JSON objects gives each row the keys of all."""
        rows = map(cell_objects.restored, self.rows) if cell_objects.are_in(self.rows[:SAMPLE_ROWS]) else self.rows
        return [_without_gaps(row) if "kind" in row or dict in map(type, row.values()) else row for row in rows]

    def rounded(self, column: str) -> str | None:
        """The complaint, if the column holds ids that are too long for its floats."""
        if not any(isinstance(cell := row.get(column), float) and abs(cell) >= EXACT for row in self.rows):
            return None
        return (
            f"the column {shown(column)} holds floats, which have rounded its ids: "
            "load it as text, as with dtype=str in pandas"
        )

    def losses(self, chosen: Mapping[str, str], stats: ReadStats) -> Iterator[str]:
        """What reading has lost, or may have misread."""
        id_columns = filter(None, (self.column_of(field, chosen) for field in _ID_FIELDS))
        rounded = {column: cause for column in id_columns if (cause := self.rounded(column))}
        yield from rounded.values()
        yield from (doubt.cause for doubt in stats.doubts if not doubt.cause.startswith(tuple(map(shown, rounded))))
        if stats.bad:
            example = "".join(f", such as row {line}: {cause}" for _, line, cause in stats.problems[:1])
            yield f"left out {counted(stats.bad, 'unreadable row')} of {len(self.rows):,}{example}"

    @contextmanager
    def opened(self) -> Iterator[Content]:
        """As `records.opened` is for a file."""
        try:
            yield from_rows(self.rows, "rows", refuse)
        except TipwireError as error:
            raise TipwireError(f"{self.name}: {in_python(str(error))}") from None


def in_python(message: str) -> str:
    """With the keyword in place of the command line's option."""
    return _OPTION.sub(lambda option: f"columns={{{option[1]!r}: {option[2]!r}}}" if option[1] else "columns", message)


def loaded(given: FilePath | Tabular, name: str = "posts") -> Frame | list[FilePath]:
    """Rows as a Frame, and one path or several as a list."""
    if isinstance(given, Frame):
        return given
    if isinstance(given, str | os.PathLike):
        return [given]
    if is_frame(given):
        return _filled(Frame(name, rows_of(given)))
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise TipwireError(f"give the {name} as paths, a DataFrame or a list of dicts, not as {type(given).__name__}")
    items = list(given)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return _filled(Frame(name, rows_of(items)))
    if is_series(given) and not all(map(os.path.exists, items[:1])):
        raise TipwireError(f"a Series of texts is not enough for the {name}: give the whole DataFrame")
    return items


def is_frame(given: object) -> bool:
    return hasattr(type(given), "columns")


def is_series(given: object) -> bool:
    return hasattr(type(given), "to_frame")


def is_row(given: object) -> bool:
    return isinstance(given, Mapping | msgspec.Struct) or hasattr(given, "_asdict")


def rows_of(table: Any) -> list[dict[str, Any]]:
    """Those of a DataFrame, or of any iterable of dicts, named tuples, posts or DataFrames."""
    if hasattr(type(table), "collect_schema"):  # Polars, lazy or not
        table = table.lazy().collect().iter_rows(named=True)
    elif hasattr(type(table), "to_pylist"):  # Arrow
        table = table.to_pylist()
    elif hasattr(type(table), "iloc") and is_frame(table):
        return _pandas_rows(table)
    elif not isinstance(table, Iterable):
        raise TipwireError(f"cannot read a {type(table).__name__}: give a DataFrame of pandas or Polars")
    rows: list[dict[str, Any]] = []
    for item in table:
        rows += rows_of(item) if type(item) is not dict and is_frame(item) else [_row(item, len(rows) + 1)]
    return rows


def cell(value: Any) -> Any:
    """As a plain value. A whole float is an integer, as one missing value turns a column of ids into floats."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, float):
        if isnan(value):
            return None
        return int(value) if value.is_integer() and abs(value) < EXACT else float(value)
    if type(value).__name__ in _NOTHING:
        return None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, np.datetime64):
        return value.astype("datetime64[us]").item()
    if isinstance(value, np.floating):
        return cell(float(value))
    if isinstance(value, np.generic):
        return value.item()
    return value


def _filled(frame: Frame) -> Frame:
    if not frame.rows:
        raise TipwireError(f"{frame.name}: the DataFrame has no rows")
    return frame


def _without_gaps(row: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in row.items() if value is not None}
    return {"user": None} | kept if kept.get("kind") == "post" else kept  # tipwire's own posts always have this key


def _row(item: Any, number: int) -> dict[str, Any]:
    if not is_row(item):
        raise TipwireError(f"each row must be a dict, but row {number} is {type(item).__name__}: {shown(item)}")
    if not isinstance(item, Mapping):
        item = msgspec.to_builtins(item) if isinstance(item, msgspec.Struct) else item._asdict()
    return {str(name): cell(value) for name, value in item.items()}


def _pandas_rows(frame: Any) -> list[dict[str, Any]]:
    names = list(map(_column_name, frame.columns))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise TipwireError(f"the DataFrame has more than one column named {shown(repeated[0])}: drop or rename one")
    columns = {name: column for name, (_, column) in zip(names, frame.items(), strict=True)}
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        columns.setdefault(_index_name(level, list(columns)), level)
    cells = [map(cell, column.tolist()) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]


def _column_name(name: object) -> str:
    """Several levels of names are joined as a nested key is."""
    return ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name)


def _index_name(level: Any, columns: list[str]) -> str:
    """An index with no name stands in for a missing time or id, unless it only numbers the rows."""
    if level.name is not None:
        return str(level.name)
    found = candidates(columns, {})
    if level.dtype.kind == "M":
        return "index" if "created_at" in found else "created_at"
    is_numbering = level.dtype.kind in "iu" and not (level >= ROW_NUMBERS).any()
    return "index" if "id" in found or is_numbering or not level.is_unique else "id"
