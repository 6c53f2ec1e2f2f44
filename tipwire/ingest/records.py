"""Any CSV or JSON file as records of named values, or as texts: labels, training data and the input of `check`."""

import io
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, islice, starmap
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.json import Decoder

from tipwire.core.errors import TipwireError
from tipwire.ingest.formats import json_text
from tipwire.ingest.formats.columns import first_of, no_column, plain
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.table import Cells, Table
from tipwire.ingest.formats.values import (
    MAX_CELL_LENGTH,
    MAX_RECORD_BYTES,
    NOT_UTF8,
    TOO_LARGE,
    TOO_LONG_A_CELL,
    BadRecordError,
    shown,
)
from tipwire.ingest.unpack import STDIN, Content, as_text, on_disk, refuse

Named = dict[str, Any] | str  # or why it cannot be read
OnColumns = Callable[[str], None] | None

JSON = re.compile(json_text.PREAMBLE + rb'[\s\[]*+\{\s*"')
_NO_LABEL = {"na", "n/a", "#n/a", "nan", "null"}  # as R, pandas, spreadsheets and databases spell an empty cell
_decode = Decoder(dict[str, Any]).decode

# Each field's usual names, the best first, without case, spaces or punctuation.
NAMES = {
    "text": "fulltext text tweettext tweet rawcontent content news review claim statement article body message post "
    "texto noticia notícia headline title description",
    "label": "label labels class target isfake fake verdict veracity outcome deceptive rotulo rótulo classe",
    "group": "group groupid event eventid pairid storyid threadid hotel account user username author",
    "id": "id tweetid postid articleid",
}
PATIENCE = 100  # records, by which each column that is needed must have appeared
MOST_NAMED = 12
STRINGS = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[\s*"')  # how a JSON list of them starts
_HEADER = re.compile(r'[\w ."-]{0,30}(?:[,;\t|][\w ."-]{0,30})*(?=\r?\n)')
_ALSO_CELLS = {"fake", "deceptive", "news"}  # so a row that has one need not be the header


class Row(NamedTuple):
    line: int
    text: str = ""
    label: str = ""
    group: str = ""
    id: str = ""
    problem: str | None = None


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Content]:
    """The content of a file or of "-", whatever its compression. A TipwireError within gets the file's name."""
    try:
        if Path(path).is_dir():
            refuse("this is a folder: name the files in it")
        with on_disk(Path(path)) as local, as_text(local, refuse) as stream:
            if not stream.is_text():
                refuse("this is not text in UTF-8: save it as CSV or JSON lines, in UTF-8")
            yield stream
    except (OSError, BadRecordError, TipwireError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TipwireError(f"{'standard input' if Path(path) == STDIN else path}: {cause}") from None


def records(stream: Content, likely_columns: Iterable[str]) -> Iterator[tuple[int, Named]]:
    """Each with the number of its first line. A table's header is known by its `likely_columns`."""
    table = None if stream.kind or JSON.match(stream.peek()) else Table(stream, {name: name for name in likely_columns})
    items: Iterator[tuple[int, Any]] = table.rows() if table else json_text.split(stream)
    for line, item in stream.metered(items):
        try:
            yield line, _table_row(table, item) if table else _object(item)
        except BadRecordError as error:
            yield line, str(error)


def label(value: str) -> str:
    return "" if value.lower() in _NO_LABEL else value


def rows(
    stream: Content, chosen: Mapping[str, str], required: Collection[str] = ("text",), on_columns: OnColumns = None
) -> Iterator[Row]:
    """`chosen` names the columns of some fields. "a+b" joins two columns, and "" says that there is none.

    `on_columns` hears which columns are read.
    """
    if unknown := chosen.keys() - NAMES.keys():
        raise TipwireError(f"--columns: there is no field {unknown.pop()!r}; the fields are {', '.join(NAMES)}")
    layout = lru_cache(PATIENCE)(lambda names: _layout(names, chosen))
    headers: list[tuple[str, ...]] = []

    def row(line: int, record: Named) -> Row:
        if isinstance(record, str):
            return Row(line, problem=record)
        if len(headers) < PATIENCE:
            headers.append(tuple(record))
        return _text_row(line, record, layout(tuple(record)))

    read = starmap(row, records(stream, _likely_columns(chosen)))
    first = list(islice(read, PATIENCE))
    for field in (*required, *(field for field, name in chosen.items() if name)):
        if headers and not any(field in layout(names) for names in headers):
            raise TipwireError(no_column(field, headers[0], chosen))
    if on_columns and headers:
        names = tuple(dict.fromkeys(chain.from_iterable(headers)))
        on_columns(_described(names, layout(names)))
    return chain(first, read)


def has_header(head: bytes) -> bool:
    """Whether the first line is short names, and one is usual for a text."""
    line = _HEADER.match(head.decode("utf-8-sig", "replace"))
    usual = set(NAMES["text"].split()) - _ALSO_CELLS
    return bool(line and usual.intersection(map(plain, re.split("[,;\t|]", line[0]))))


def strings(stream: Content) -> Iterator[Row]:
    """Each of a JSON list of strings. Its place in the list stands for its line."""
    try:
        listed = msgspec.json.decode(stream.read(MAX_RECORD_BYTES).decode("utf-8-sig"), type=list[str])
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise TipwireError(
            f"this is not a JSON list of strings in UTF-8, of up to {MAX_RECORD_BYTES >> 20} MB ({error}): "
            "use JSON lines, or --lines for plain text"
        ) from None
    return (_limited(Row(place, text.strip())) for place, text in enumerate(listed, 1))


def lines(stream: Content) -> Iterator[Row]:
    """Each line of a plain file that is not blank."""
    numbered = enumerate(stream.lines(io.TextIOWrapper(stream, "utf-8-sig")), 1)
    try:
        yield from stream.metered(_limited(Row(number, line.strip())) for number, line in numbered if line.strip())
    except UnicodeDecodeError:
        raise TipwireError(NOT_UTF8) from None


def _object(text: bytes) -> dict[str, Any]:
    if len(text) > MAX_RECORD_BYTES:
        raise BadRecordError(TOO_LARGE)
    return leniently(_decode, text)


def _table_row(table: Table, cells: Cells) -> dict[str, Any]:
    if len(table.names) == 1 and isinstance(cells, list):  # so its commas part nothing
        cells = [", ".join(cells)]
    return dict.fromkeys(table.names, "") | table.named(cells)


def _described(names: tuple[str, ...], columns: dict[str, list[str]]) -> str:
    used = {field: columns.get(field, []) for field in ("text", "label", "group")}
    unused = [shown(name) for name in names if name not in chain.from_iterable(used.values())]
    fields = ", ".join(f"{field}={'+'.join(map(shown, found)) or 'none'}" for field, found in used.items())
    if not unused:
        return fields
    return f"{fields}; not used: {', '.join(unused[:MOST_NAMED])}" + ("..." if len(unused) > MOST_NAMED else "")


def _likely_columns(chosen: Mapping[str, str]) -> list[str]:
    names = [*" ".join(NAMES.values()).split(), *"+".join(chosen.values()).split("+")]
    return [name for name in names if name and name not in _ALSO_CELLS]


def _text_row(line: int, record: Mapping[str, Any], columns: dict[str, list[str]]) -> Row:
    fields = {field: [record[name] for name in names] for field, names in columns.items()}
    for field in ("text", "label"):
        if any(isinstance(cell, dict | list) for cell in fields.get(field, ())):
            return Row(line, problem=f"its {field} is a list or an object")
    spelled = {field: "\n".join(str(cell) for cell in cells if cell is not None) for field, cells in fields.items()}
    row = Row(line, **{field: value.strip() for field, value in spelled.items()})
    return _limited(row._replace(label=label(row.label)))


def _limited(row: Row) -> Row:
    too_long = max(map(len, (row.text, row.label, row.group, row.id))) > MAX_CELL_LENGTH
    return Row(row.line, problem=TOO_LONG_A_CELL) if too_long else row


def _layout(names: tuple[str, ...], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The columns of each field that has any."""
    found = {}
    for field, usual in NAMES.items():
        if field not in chosen:
            found[field] = [first_of(usual.split(), names)]
        elif chosen[field] in names:
            found[field] = [chosen[field]]
        else:
            found[field] = [first_of([part], names) if plain(part) else None for part in chosen[field].split("+")]
    return {field: list(filter(None, columns)) for field, columns in found.items() if all(columns)}
