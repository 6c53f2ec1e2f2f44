"""CSV and TSV: finds the header and the delimiter, splits the rest into rows, and makes posts of them."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tipwire.core.posts import Record
from tipwire.ingest.formats import columns, tools, values
from tipwire.ingest.formats.flat import FlatReader
from tipwire.ingest.formats.guessing import Row
from tipwire.ingest.formats.values import (
    MAX_CELL_LENGTH,
    MAX_RECORD_BYTES,
    MAX_TEXT_LENGTH,
    NOT_UTF8,
    TOO_LARGE,
    TOO_LONG_A_CELL,
    BadRecordError,
    check_sizes,
)
from tipwire.ingest.unpack import Content

Cells = list[str] | BadRecordError

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))

ZEROED_TO_TELL = 3  # ids, from the first

_DELIMITERS = ",;\t|"
_MAX_HEADER_LENGTH = 1 << 17
_ENDS_IN_FEED = re.compile(rb"[^\r\n]*+\r*+\n")
_DIGIT = re.compile(r"\d")
_UNDECODED = re.compile("[\udc80-\udcff]")


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]


class Table:
    """One CSV or TSV file. Its header is the line with most of a post's usual columns and the `chosen` ones."""

    def __init__(self, stream: Content, chosen: Mapping[str, str]) -> None:
        self._lines = _lines(stream)
        head = _head(self._lines)
        self._start, self._delimiter, self._header = _find_header(head, chosen)
        self.names = columns.distinct(self._header)
        self._waiting = deque(head[self._start :])  # lines to read before any more from the file
        self._taken: list[str] = []  # the lines of the current row

    @property
    def kind(self) -> str:
        return "TSV" if self._delimiter == "\t" else "CSV"

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """Each row that is not blank or the header again, with its first line's number."""
        line = self._start + 1
        while (row := self._next_row()) is not None:
            if isinstance(row, BadRecordError):
                yield line, row
            elif (joined := "".join(row)).strip() not in ("", "```") and row != self._header:
                yield line, row if joined.isascii() or not _UNDECODED.search(joined) else BadRecordError(NOT_UTF8)
            line += len(self._taken)

    def named(self, row: Cells) -> dict[str, str]:
        """A row's cells by their columns. Raises BadRecordError if it cannot be read."""
        if isinstance(row, BadRecordError):
            raise row
        if not self._fits(row):
            raise BadRecordError(f"the row has {len(row)} cells and the header {len(self.names)}; check its quotes")
        return dict(zip(self.names, row, strict=False))

    def _next_row(self) -> Cells | None:
        """The next row. A stray quote costs one line at most, not the rows that it would swallow."""
        self._taken.clear()
        try:
            row = next(csv.reader(self._feed(), delimiter=self._delimiter, skipinitialspace=True, strict=True), None)
            if row is None or not self._is_misquoted(row):
                return row
        except BadRecordError as error:
            return error
        except csv.Error as error:
            if len(self._taken) == 1 and "limit" in str(error):
                return BadRecordError(TOO_LONG_A_CELL)
        self._waiting.extendleft(reversed(self._taken[1:]))
        del self._taken[1:]
        return self._loosely_quoted(self._taken[0].rstrip("\n"))

    def _is_misquoted(self, row: list[str]) -> bool:
        """Whether a quote that belongs to the text was closed by another, in a later cell or a later row."""
        if len(self._taken) == 1 and len(row) >= len(self.names):
            return False
        first, *later = (line.split(self._delimiter) for line in self._taken)
        if not later:
            return self._delimiter == "\t" and len(first) == len(self.names)
        return not self._fits(row) or any(self._are_rows(first, other) for other in later)

    def _are_rows(self, one: list[str], other: list[str]) -> bool:
        """Texts hold commas, so it takes a time or an id of the same shape in the same column to tell."""
        if not len(one) == len(other) == len(self.names) > 1:
            return False
        shapes = ((_DIGIT.sub("0", cell.strip()) for cell in cells) for cells in (one, other))
        return self._delimiter == "\t" or any(a == b and a.count("0") >= 8 for a, b in zip(*shapes, strict=True))

    def _feed(self) -> Iterator[str]:
        size = 0
        while line := self._waiting.popleft() if self._waiting else next(self._lines, ""):
            self._taken.append(line)
            size += len(line)
            if size > MAX_RECORD_BYTES:
                raise BadRecordError(TOO_LARGE)
            yield line

    def _loosely_quoted(self, line: str) -> Cells:
        """A line from a writer that quotes nothing, as is usual in TSV, so that its quotes belong to the text."""
        cells = line.split(self._delimiter)
        if len(cells) == len(self.names) and (self._delimiter == "\t" or line.count('"') % 2 == 0):
            return cells
        return BadRecordError("a quote is not closed, or one inside a cell is not doubled")

    def _fits(self, row: list[str]) -> bool:
        return not any(row[len(self.names) :])


class RowParser:
    """Raises BadRecordError if the table lacks a text column, or one that the user chose."""

    def __init__(self, table: Table, first: Sequence[Row], flat: FlatReader, warn: Callable[[str], None]) -> None:
        sample = [row for row in first if not tools.is_filler(row)]
        self._table, self._layout, self._warn = table, flat.layout(table.names, sample), warn
        self.formats = {tools.titled(table.kind, table.names)}
        if cause := flat.missing_column():
            raise BadRecordError(cause)
        self._first_ids: list[str] = []

    def parse(self, row: Cells) -> list[Record]:
        cells = self._table.named(row)
        if tools.is_filler(cells):
            return []
        post = self._layout.post(cells)
        if sum(map(len, cells.values())) > MAX_TEXT_LENGTH:
            check_sizes([post])
        if len(self._first_ids) < ZEROED_TO_TELL:
            self._inspect(post.id)
        return [post]

    def _inspect(self, post_id: str) -> None:
        self._first_ids.append(post_id)
        if sum(map(values.is_zeroed, self._first_ids)) == ZEROED_TO_TELL:
            self._warn(f"the first ids all end in zeros, so it seems that {values.rounded(post_id)}")


def _lines(stream: Content) -> Iterator[str]:
    """Where lines end in a line feed, a lone carriage return is part of a text: pandas does not quote it."""
    if not _ENDS_IN_FEED.match(stream.peek()):
        return stream.lines(io.TextIOWrapper(stream, "utf-8-sig", errors="surrogateescape"))
    lines = stream.lines(io.TextIOWrapper(stream, "utf-8-sig", errors="surrogateescape", newline="\n"))
    return (line.replace("\r\n", "\n").replace("\r", "\n") if "\r" in line else line for line in lines)


def _head(lines: Iterator[str]) -> list[str]:
    """The lines among which the header must be. None comes after a line too long to be one."""
    head = []
    for line in islice(lines, columns.HEADER_WITHIN):
        head.append(line)
        if len(line) >= _MAX_HEADER_LENGTH:
            break
    return head


def _find_header(head: list[str], chosen: Mapping[str, str]) -> _Header:
    """The line and delimiter that give the most known columns, or else the first of the widest."""
    candidates = [
        _Header(
            number, delimiter, next(csv.reader([line.replace("\n", "")], delimiter=delimiter, skipinitialspace=True))
        )
        for number, line in enumerate(head, 1)
        if line.strip() and len(line) < _MAX_HEADER_LENGTH
        for delimiter in _DELIMITERS
    ]
    if not candidates:
        raise BadRecordError("its lines are too long for a table" if "".join(head).strip() else "the file is empty")
    header = max(candidates, key=lambda header: _likeness(header.names, chosen))
    if _UNDECODED.search(head[header.line - 1]) and "text" not in columns.candidates(header.names, chosen):
        raise BadRecordError(NOT_UTF8)
    return header


def _likeness(names: list[str], chosen: Mapping[str, str]) -> tuple[int, bool]:
    return len(columns.candidates(names, chosen)), len(names) > 1
