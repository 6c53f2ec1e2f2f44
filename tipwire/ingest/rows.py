"""Rows in memory, Parquet files and Excel workbooks as JSON lines, so that one reader serves them all."""

import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import Any

from msgspec.json import Encoder

from tipwire.ingest.formats import columns
from tipwire.ingest.formats.guessing import Row
from tipwire.ingest.formats.values import BadRecordError

PARQUET, EXCEL = "Parquet", "Excel"
MAX_WORKBOOK_BYTES = 1 << 30  # unpacked; a sheet is held in memory

_BATCH = 1000  # rows
_EXACT = 1e15  # a spreadsheet keeps 15 digits


def _spelled(value: object) -> object:
    """For what JSON lacks, such as numpy's arrays and numbers, and subclasses of datetime."""
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encoder = Encoder(enc_hook=_spelled)


class JsonLines(io.RawIOBase):
    """A line for each row. A row that is None is a blank line, which keeps the others' numbers."""

    def __init__(self, rows: Iterable[Row | None]) -> None:
        self._rows, self._pending = iter(rows), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._pending.readinto(buffer):
            return size
        self._pending = io.BytesIO(b"".join(map(json_line, islice(self._rows, _BATCH))))
        return self._pending.readinto(buffer)


def json_line(row: Row | None) -> bytes:
    try:
        return b"\n" if row is None else _encoder.encode(row) + b"\n"
    except UnicodeEncodeError:  # half an emoji, which the reader mends
        return json.dumps(row, default=_spelled).encode() + b"\n"


def kind_of(file: io.BufferedReader) -> str | None:
    """PARQUET, EXCEL, or None for any other file."""
    start = file.peek(8)
    if start.startswith(b"PAR1\x15"):
        return PARQUET
    if start.startswith(b"PK\x03\x04"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(file.name) as archive:
            return EXCEL if "xl/workbook.xml" in archive.namelist() else None
    return None


def parquet_rows(file: io.BufferedReader) -> Iterator[dict[str, Any]]:
    try:
        import pyarrow as pa  # slow to import
        from pyarrow.parquet import ParquetFile
    except ModuleNotFoundError:
        raise BadRecordError("Parquet needs pyarrow, which has no wheel for Arm Windows; save it as CSV") from None

    def simplified(column: Any) -> Any:
        if pa.types.is_timestamp(column.type):  # to UTC, which needs neither pandas nor a database of zones
            return column.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):  # older writers' text
            with suppress(pa.ArrowInvalid):
                return column.cast(pa.large_string())
            return pa.nulls(len(column))
        return column

    for batch in ParquetFile(file).iter_batches(_BATCH):
        yield from pa.table(list(map(simplified, batch.columns)), batch.schema.names).to_pylist()


def workbook_rows(file: io.BufferedReader) -> Iterator[dict[str, Any] | None]:
    """Those of every sheet that has a text column. If none has, those with the header of the longest."""
    from python_calamine import CalamineWorkbook

    with zipfile.ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_BYTES:
            raise BadRecordError(f"the workbook is over the limit of {MAX_WORKBOOK_BYTES >> 30} GB; save it as CSV")
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    grids = (
        book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        for name in book.sheet_names
    )
    sheets = [_Sheet(grid) for grid in grids if grid]
    wanted = [sheet.names for sheet in sheets if "text" in columns.candidates(sheet.names, {})]
    wanted = wanted or [sheet.names for sheet in sorted(sheets, key=len)[-1:]]
    for sheet in sheets:
        if sheet.names in wanted:
            yield from sheet.rows()


READERS: dict[str, Callable[[io.BufferedReader], Iterator[Row | None]]] = {PARQUET: parquet_rows, EXCEL: workbook_rows}


class _Sheet:
    """Its header is the row with most of a post's usual columns, or else the first with most words."""

    def __init__(self, grid: list[list[Any]]) -> None:
        head = [
            [cell.strip() if isinstance(cell, str) else "" for cell in row] for row in grid[: columns.HEADER_WITHIN]
        ]
        header = max(head, key=lambda names: (len(columns.candidates(names, {})), sum(map(bool, names))))
        self.names, self._grid, self._start = columns.distinct(header), grid, head.index(header)

    def __len__(self) -> int:
        return len(self._grid)

    def rows(self) -> Iterator[dict[str, Any] | None]:
        header = self._grid[self._start]
        for number, row in enumerate(self._grid):
            if number <= self._start or row == header or row.count("") == len(row):
                yield None
            else:
                yield {name: _exact(cell) for name, cell in zip(self.names, row, strict=True) if name}


def _exact(cell: object) -> object:
    """A spreadsheet has no integers."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT else cell
