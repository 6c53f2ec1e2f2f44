"""Reads one file of posts, in whichever format it proves to have, and accounts for every record in it."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any, Protocol

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Post, Record
from tipwire.ingest.formats import cell_objects, json_text
from tipwire.ingest.formats.columns import FIELDS
from tipwire.ingest.formats.flat import FlatReader
from tipwire.ingest.formats.guessing import SAMPLE_BYTES, SAMPLE_ROWS, Row
from tipwire.ingest.formats.json_record import JsonParser
from tipwire.ingest.formats.table import Cells, RowParser, Table
from tipwire.ingest.formats.times import DateOrder
from tipwire.ingest.formats.values import MAX_TEXT_LENGTH, BadRecordError, LeftOutError, check_sizes
from tipwire.ingest.rows import json_line
from tipwire.ingest.stats import MAX_PROBLEMS, Problem, ReadStats
from tipwire.ingest.unpack import Content, Item

Opener = Callable[[Callable[[str], None]], AbstractContextManager[Content]]  # takes what hears of damage

GIVE_UP_AFTER = 10_000  # bad records, when nothing else has come before or among them

_JSON = re.compile(json_text.PREAMBLE + rb'(?:\{|\[\s*[\[{\]]|\[\s*\Z|window\.)|^\{"[^"]', re.MULTILINE)
_NOT_TEXT = "the file is not UTF-8 text; unpack a zip or tar archive, and save others as xlsx, or UTF-8 CSV or JSON"


class NoPostsError(TipwireError):
    """Nothing in a file can be read."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


class Dump:
    """One file of posts. It is counted only once it proves to be one, with a first readable record."""

    def __init__(self, opener: Opener, name: str, columns: Mapping[str, str], stats: ReadStats) -> None:
        self._opener, self._name, self._columns, self._stats = opener, name, columns, stats
        self._dates = DateOrder(self._look_ahead)
        self._flat = FlatReader(columns, self._dates, self._note_rounded_id)
        self.has_posts = False
        self._line = self._left_out_at = 0
        self._bad = 0
        self._rounded_ids = 0
        self._proven = False
        self._held: list[Problem] = []
        self._damage: str | None = None

    def records(self) -> Iterator[Record]:
        """The records in file order. Raises NoPostsError if there is not even a notice."""
        with self._opener(self._note_damage) as stream:
            items, parser = self._open(stream)
            parse = parser.parse
            for self._line, item in items:
                try:
                    records = parse(item)
                    if isinstance(item, bytes) and len(item) > MAX_TEXT_LENGTH:
                        check_sizes(records)
                except (BadRecordError, LeftOutError) as error:
                    self._note_skipped(error)
                    continue
                if not self.has_posts:
                    self._prove()
                    self.has_posts |= any(isinstance(record, Post) for record in records)
                if records:
                    yield from records
                elif self._line != self._left_out_at:
                    self._stats.notices += 1
        self._finish(parser)

    def _open(self, stream: Content) -> tuple[Iterator[tuple[int, Any]], "_Parser"]:
        """The file's items with their line numbers, and a parser that has seen the first of them."""
        if not stream.is_text():
            raise self._refusal(_NOT_TEXT)
        if stream.kind or _JSON.search(stream.peek()):
            first, objects = _sampled(stream.metered(json_text.split(stream)), len)
            return objects, JsonParser(self._flat, self._note_skipped, first, stream.kind or "JSON")
        try:
            table = Table(stream, self._columns)
            cells, rows = _sampled(stream.metered(table.rows()), lambda row: len(str(row)))
            named = [dict(zip(table.names, row, strict=False)) for row in cells if isinstance(row, list)]
            if cell_objects.are_in(named):
                first = list(map(_as_json, named))
                return rows, _ObjectRows(table, JsonParser(self._flat, self._note_skipped, first, table.kind))
            return rows, RowParser(table, named, self._flat, self._note)
        except BadRecordError as error:
            raise self._refusal(str(error)) from None

    def _prove(self) -> None:
        if not self._proven:
            self._proven = True
            self._stats.files += 1
            for problem in self._held:
                self._stats.add_problem(problem)

    def _finish(self, parser: "_Parser") -> None:
        if not self._proven:
            raise self._refusal("the file is empty, or has a header and no rows")
        if cause := self._flat.missing_column():
            raise TipwireError(f"{self._name}: {cause}")
        self._stats.bad += self._bad
        self._stats.rounded_ids += self._rounded_ids
        self._stats.formats.setdefault(_described(parser.formats, self._flat.used), []).append(self._name)
        self._stats.doubts += [Problem(self._name, None, doubt) for doubt in self._flat.doubts]
        if self._damage:
            self._stats.truncated.append(self._name)
            self._stats.add_problem(Problem(self._name, None, self._damage))

    def _refusal(self, cause: str = "") -> NoPostsError:
        _, line, cause = self._held[0] if self._held else (None, None, cause)
        return NoPostsError(Problem(self._name, line, f"no readable post: {self._damage or cause}"))

    def _note(self, cause: str) -> None:
        problem = Problem(self._name, self._line, cause)
        if self._proven:
            self._stats.add_problem(problem)
        elif len(self._held) < MAX_PROBLEMS:
            self._held.append(problem)

    def _note_bad(self, error: BadRecordError) -> None:
        self._bad += 1
        self._note(str(error))
        if self._bad == GIVE_UP_AFTER and not self._proven:
            raise self._refusal()

    def _note_skipped(self, error: BadRecordError | LeftOutError) -> None:
        if isinstance(error, BadRecordError):
            self._note_bad(error)
        else:
            self._prove()
            self.has_posts = True
            self._stats.left_out[str(error)] += 1
            self._left_out_at = self._line

    def _note_rounded_id(self, cause: str) -> None:
        self._rounded_ids += 1
        if self._rounded_ids == 1:
            self._note(cause)

    def _note_damage(self, cause: str) -> None:
        self._damage = cause

    def _look_ahead(self, ambiguity: str) -> bool:
        """Whether days come before months, by a second reading that goes as far as the first date that tells."""
        ahead = Dump(self._opener, self._name, self._columns, ReadStats())
        ahead._dates.look_ahead = lambda _: None  # its posts are thrown away, so it need not know
        for _ in ahead.records():
            if ahead._dates.day_first is not None:
                return ahead._dates.day_first
        raise TipwireError(str(Problem(self._name, self._line, ambiguity)))


class _Parser(Protocol):
    formats: set[str]  # those met so far

    def parse(self, item: Any, /) -> list[Record]: ...


class _ObjectRows:
    """The rows of a table whose cells spell out objects are read as the JSON that they were."""

    def __init__(self, table: Table, parser: JsonParser) -> None:
        self._table, self._parser, self.formats = table, parser, parser.formats

    def parse(self, row: Cells) -> list[Record]:
        records = self._parser.parse(_as_json(self._table.named(row)))
        check_sizes(records)
        return records


def _as_json(row: Row) -> bytes:
    return json_line(cell_objects.restored(row))


def _sampled(
    items: Iterator[tuple[int, Item]], size: Callable[[Item], int]
) -> tuple[list[Item], Iterator[tuple[int, Item]]]:
    """The first items, and all of them with their lines."""
    first, total = [], 0
    for line, item in items:
        first.append((line, item))
        total += size(item)
        if len(first) == SAMPLE_ROWS or total > SAMPLE_BYTES:
            break
    return [item for _, item in first], chain(first, items)


def _described(formats: set[str], used: Mapping[str, str]) -> str:
    fields = ", ".join(f"{field}={used[field]}" for field in FIELDS if field in used)
    return " and ".join(sorted(formats) or ["notices"]) + (f", with {fields}" if fields else "")
