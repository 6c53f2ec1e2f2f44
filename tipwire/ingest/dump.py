"""Reads one file: finds its format, and accounts for every record in it."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tipwire.errors import TipwireError
from tipwire.ingest.formats import json_text
from tipwire.ingest.formats.flat import FlatReader
from tipwire.ingest.formats.json_record import JsonParser
from tipwire.ingest.formats.rows import RowParser
from tipwire.ingest.formats.table import Table
from tipwire.ingest.formats.times import DateOrder
from tipwire.ingest.limits import MAX_TEXT_LENGTH, BadRecordError, check_sizes
from tipwire.ingest.report import MAX_PROBLEMS, Problem, ReadReport
from tipwire.ingest.unpack import Content, unpacked
from tipwire.posts import Post, Record

GIVE_UP_AFTER = 10_000  # bad records, when nothing else has come before or among them

_JSON = re.compile(json_text.PREAMBLE + rb'(?:\{|\[\s*[\[{\]]|\[\s*\Z|window\.)|^\{"[^"]', re.MULTILINE)
_NOT_TEXT = "the file is not UTF-8 text; unpack a zip or tar archive, and save other files as UTF-8 CSV or JSON"


class NoPostsError(TipwireError):
    """Nothing in a file can be read."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


class Dump:
    """One file of posts. It enters the report only once it proves to be one, with a first readable record."""

    def __init__(self, path: Path, name: str, columns: Mapping[str, str], report: ReadReport) -> None:
        self._path, self._name, self._columns, self._report = path, name, columns, report
        self._dates = DateOrder(self._look_ahead)
        self._flat = FlatReader(columns, self._dates, self._note_rounded_id)
        self.has_posts = False
        self._line = 0
        self._bad = 0
        self._rounded_ids = 0
        self._proven = False
        self._held: list[Problem] = []
        self._damage: str | None = None

    def records(self, on_progress: Callable[[int], None] = lambda done: None) -> Iterator[Record]:
        """The records in file order. Raises NoPostsError if there is not even a notice."""
        with unpacked(self._path, self._note_damage, on_progress) as stream:
            items, parse = self._open(stream)
            for self._line, item in stream.metered(items):
                try:
                    records = parse(item)
                    if isinstance(item, bytes) and len(item) > MAX_TEXT_LENGTH:
                        check_sizes(records)
                except BadRecordError as error:
                    self._note_bad(error)
                    continue
                if not self.has_posts:
                    self._prove()
                    self.has_posts = any(isinstance(record, Post) for record in records)
                if records:
                    yield from records
                else:
                    self._report.notices += 1
        self._finish()

    def _open(self, stream: Content) -> tuple[Iterator[tuple[int, Any]], Callable[[Any], list[Record]]]:
        """The file's items with their line numbers, and the function that parses one."""
        if not stream.is_text():
            raise self._refusal(_NOT_TEXT)
        if _JSON.search(stream.peek()):
            return json_text.split(stream), JsonParser(self._flat, self._note_bad).parse
        try:
            table = Table(stream, self._columns)
            return table.rows(), RowParser(table, self._flat, self._note).parse
        except BadRecordError as error:
            raise self._refusal(str(error)) from None

    def _prove(self) -> None:
        if not self._proven:
            self._proven = True
            self._report.files += 1
            for problem in self._held:
                self._report.add_problem(problem)

    def _finish(self) -> None:
        if not self._proven:
            raise self._refusal("the file is empty, or has a header and no rows")
        if cause := self._flat.missing_column():
            raise TipwireError(f"{self._name}: {cause}")
        self._report.bad += self._bad
        self._report.rounded_ids += self._rounded_ids
        if self._damage:
            self._report.truncated.append(self._name)
            self._report.add_problem(Problem(self._name, None, self._damage))

    def _refusal(self, cause: str = "") -> NoPostsError:
        _, line, cause = self._held[0] if self._held else (None, None, cause)
        return NoPostsError(Problem(self._name, line, f"no readable post: {self._damage or cause}"))

    def _note(self, cause: str) -> None:
        problem = Problem(self._name, self._line, cause)
        if self._proven:
            self._report.add_problem(problem)
        elif len(self._held) < MAX_PROBLEMS:
            self._held.append(problem)

    def _note_bad(self, error: BadRecordError) -> None:
        self._bad += 1
        self._note(str(error))
        if self._bad == GIVE_UP_AFTER and not self._proven:
            raise self._refusal()

    def _note_rounded_id(self, cause: str) -> None:
        self._rounded_ids += 1
        if self._rounded_ids == 1:
            self._note(cause)

    def _note_damage(self, cause: str) -> None:
        self._damage = cause

    def _look_ahead(self, ambiguity: str) -> bool:
        """Whether days come before months, by a second reading that goes as far as the first date that tells."""
        scout = Dump(self._path, self._name, self._columns, ReadReport())
        scout._dates.look_ahead = lambda _: None  # its posts are thrown away, so it need not know
        for _ in scout.records():
            if scout._dates.day_first is not None:
                return scout._dates.day_first
        raise TipwireError(str(Problem(self._name, self._line, ambiguity)))
