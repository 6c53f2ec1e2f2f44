"""Texts, with any labels and groups, from CSV or JSON: the input of `check` and `model train`."""

import io
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice, starmap
from typing import Any, NamedTuple

from tipwire.errors import TipwireError
from tipwire.ingest.formats.columns import no_column, plain
from tipwire.ingest.limits import MAX_CELL_LENGTH, NOT_UTF8, TOO_LONG_A_CELL
from tipwire.ingest.records import Named, label, records
from tipwire.ingest.unpack import Content

# Each field's usual names, the best first, without case, spaces or punctuation.
NAMES = {
    "text": "fulltext text tweettext tweet content news review claim statement article body message post texto "
    "noticia notícia headline title description",
    "label": "label labels class target isfake fake verdict veracity outcome deceptive rotulo rótulo classe",
    "group": "group groupid event eventid pairid storyid threadid hotel account user username author",
    "id": "id tweetid postid articleid",
}
PATIENCE = 100  # records, by which each column that is needed must have appeared
_ALSO_CELLS = {"fake", "deceptive", "news"}  # so a row that has one need not be the header


class Row(NamedTuple):
    line: int
    text: str = ""
    label: str = ""
    group: str = ""
    id: str = ""
    problem: str | None = None


def rows(stream: Content, chosen: Mapping[str, str], required: Collection[str] = ("text",)) -> Iterator[Row]:
    """`chosen` names the columns of some fields. "a+b" joins two columns, and "" says that there is none."""
    if unknown := chosen.keys() - NAMES.keys():
        raise TipwireError(f"--columns: there is no field {unknown.pop()!r}; the fields are {', '.join(NAMES)}")
    layout = lru_cache(PATIENCE)(lambda names: _layout(names, chosen))
    headers: list[tuple[str, ...]] = []

    def row(line: int, record: Named) -> Row:
        if isinstance(record, str):
            return Row(line, problem=record)
        if len(headers) < PATIENCE:
            headers.append(tuple(record))
        return _row(line, record, layout(tuple(record)))

    read = starmap(row, records(stream, _likely_columns(chosen)))
    first = list(islice(read, PATIENCE))
    for field in (*required, *(field for field, name in chosen.items() if name)):
        if headers and not any(field in layout(names) for names in headers):
            raise TipwireError(no_column(field, headers[0], chosen))
    return chain(first, read)


def lines(stream: Content) -> Iterator[Row]:
    """Each line of a plain file that is not blank."""
    numbered = enumerate(stream.lines(io.TextIOWrapper(stream, "utf-8-sig")), 1)
    try:
        yield from stream.metered(_limited(Row(number, line.strip())) for number, line in numbered if line.strip())
    except UnicodeDecodeError:
        raise TipwireError(NOT_UTF8) from None


def _likely_columns(chosen: Mapping[str, str]) -> list[str]:
    names = [*" ".join(NAMES.values()).split(), *"+".join(chosen.values()).split("+")]
    return [name for name in names if name and name not in _ALSO_CELLS]


def _row(line: int, record: Mapping[str, Any], columns: dict[str, list[str]]) -> Row:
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
