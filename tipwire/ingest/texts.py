"""Texts, with any labels and groups, from CSV or JSON: the input of `check` and `model train`."""

import io
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from tipwire.errors import TipwireError
from tipwire.ingest.formats import json_text
from tipwire.ingest.formats.columns import no_column, plain
from tipwire.ingest.formats.flat import FlatReader, Layout
from tipwire.ingest.formats.table import Table
from tipwire.ingest.limits import NOT_UTF8, BadRecordError
from tipwire.ingest.unpack import STDIN, on_disk, unpacked

# Each field's usual names, the best first, without case, spaces or punctuation.
NAMES = {
    "text": "fulltext text tweettext tweet content news review claim statement article body message post texto "
    "noticia notícia headline title description",
    "label": "label labels class target isfake fake verdict veracity outcome deceptive rotulo rótulo classe",
    "group": "group groupid event eventid pairid storyid threadid hotel account user username author",
    "id": "id tweetid postid articleid",
}
JSON = re.compile(rb'(?:\xef\xbb\xbf)?(?:(?:#|//|```).*\n)*[\s\[]*\{\s*"')
PATIENCE = 100  # records, by which each column that is needed must have appeared
_ALSO_CELLS = {"fake", "deceptive", "news"}  # so a row that has one need not be the header
_UNDECODED = re.compile("[\udc80-\udcff]")

Record = Mapping[str, Any] | str  # or why it cannot be read


class Row(NamedTuple):
    line: int
    text: str = ""
    label: str = ""
    group: str = ""
    id: str = ""
    problem: str | None = None


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[io.BufferedReader]:
    """The content of a file or of "-", whatever its compression. A TipwireError within gets the file's name."""

    def refuse(cause: str) -> None:
        raise TipwireError(cause)

    try:
        if Path(path).is_dir():
            refuse("this is a folder: name the files in it")
        with on_disk(Path(path)) as local, unpacked(local, refuse, lambda done: None) as stream:
            if stream.peek().count(b"\0", 0, 512) > 2:
                refuse("this is not text in UTF-8: save it as CSV or JSON lines, in UTF-8")
            yield stream
    except (OSError, BadRecordError, TipwireError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TipwireError(f"{'standard input' if Path(path) == STDIN else path}: {cause}") from None


def rows(stream: io.BufferedReader, chosen: Mapping[str, str], required: Collection[str] = ("text",)) -> Iterator[Row]:
    """`chosen` names the columns of some fields. "a+b" joins two columns, and "" says that there is none."""
    if unknown := chosen.keys() - NAMES.keys():
        raise TipwireError(f"--columns: there is no field {unknown.pop()!r}; the fields are {', '.join(NAMES)}")
    layout = cache(lambda names: _layout(names, chosen))
    records = _objects(stream) if JSON.match(stream.peek()) else _cells(stream, chosen)
    first = list(islice(records, PATIENCE))
    headers = [tuple(record) for _, record in first if not isinstance(record, str)]
    for field in (*required, *(field for field, name in chosen.items() if name)):
        if headers and not any(field in layout(names) for names in headers):
            raise TipwireError(no_column(field, headers[0], chosen))
    for line, record in chain(first, records):
        yield Row(line, problem=record) if isinstance(record, str) else _row(line, record, layout(tuple(record)))


def _row(line: int, record: Mapping[str, Any], columns: dict[str, list[str]]) -> Row:
    fields = {field: [record[name] for name in names] for field, names in columns.items()}
    for field in ("text", "label"):
        if any(isinstance(cell, dict | list) for cell in fields.get(field, ())):
            return Row(line, problem=f"its {field} is a list or an object")
    spelled = {field: "\n".join(str(cell) for cell in cells if cell is not None) for field, cells in fields.items()}
    return Row(line, **{field: value.strip() for field, value in spelled.items()})


def _layout(names: tuple[str, ...], chosen: Mapping[str, str]) -> dict[str, list[str]]:
    """The columns of each field that has any."""
    by_plain = {plain(name): name for name in reversed(names)}
    found = {}
    for field, usual in NAMES.items():
        if field not in chosen:
            found[field] = [by_plain[name] for name in usual.split() if name in by_plain][:1]
        elif chosen[field] in names and chosen[field]:
            found[field] = [chosen[field]]
        elif all(plain(part) and plain(part) in by_plain for part in chosen[field].split("+")):
            found[field] = [by_plain[plain(part)] for part in chosen[field].split("+")]
    return {field: columns for field, columns in found.items() if columns}


def _objects(stream: io.BufferedReader) -> Iterator[tuple[int, Record]]:
    for line, text in json_text.split(stream):
        try:
            yield line, msgspec.json.decode(text, type=dict[str, Any])
        except UnicodeDecodeError:
            yield line, NOT_UTF8
        except (ValueError, RecursionError) as error:
            yield line, f"this is no JSON object: {error}"


def _cells(stream: io.BufferedReader, chosen: Mapping[str, str]) -> Iterator[tuple[int, Record]]:
    header = _Header(chosen)
    table = Table(stream, header)
    names = header.names
    for line, cells in table.rows():
        if isinstance(cells, BadRecordError):
            yield line, str(cells)
        elif _UNDECODED.search("".join(cells)):
            yield line, NOT_UTF8
        elif len(names) == 1:  # so its commas part nothing
            yield line, {names[0]: ", ".join(cells)}
        elif any(cells[len(names) :]):
            yield line, f"the row has {len(cells)} cells and the header {len(names)}; check its quotes"
        else:
            yield line, dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))


class _Header(FlatReader):
    """Has a Table look for these fields' columns too, and keeps the header that it finds."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        wanted = [*" ".join(NAMES.values()).split(), *filter(None, "+".join(chosen.values()).split("+"))]
        super().__init__({name: name for name in wanted if name not in _ALSO_CELLS})

    def layout(self, names: Collection[str]) -> Layout:
        self.names = list(names)
        return Layout({"text": self.names[0]}, names, self)
