"""Files, folders and standard input as one sorted stream of records."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Post, Record
from tipwire.ingest.formats import json_text
from tipwire.ingest.formats.flat import FlatReader, check_fields
from tipwire.ingest.formats.json_record import JsonParser
from tipwire.ingest.formats.table import RowParser, Table
from tipwire.ingest.formats.times import DateOrder
from tipwire.ingest.formats.values import MAX_TEXT_LENGTH, BadRecordError, check_sizes
from tipwire.ingest.ordering import in_order
from tipwire.ingest.stats import MAX_PROBLEMS, Problem, ReadStats
from tipwire.ingest.unpack import STDIN, Content, on_disk, unpacked

# Reads one file: finds its format, and accounts for every record in it.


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

    def __init__(self, path: Path, name: str, columns: Mapping[str, str], report: ReadStats) -> None:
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
        scout = Dump(self._path, self._name, self._columns, ReadStats())
        scout._dates.look_ahead = lambda _: None  # its posts are thrown away, so it need not know
        for _ in scout.records():
            if scout._dates.day_first is not None:
                return scout._dates.day_first
        raise TipwireError(str(Problem(self._name, self._line, ambiguity)))


class _Input(NamedTuple):
    path: Path
    size: int | None  # None for a pipe
    in_folder: bool  # not named by the user, so it need not hold posts

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else str(self.path)


def read(
    paths: Iterable[str | os.PathLike[str]],
    *,
    columns: Mapping[str, str] | None = None,
    report: ReadStats | None = None,
) -> Iterator[Record]:
    """Every post and deletion in `paths`, once each, sorted by time and id.

    A path is a file, a folder or "-" for standard input. `columns` maps fields to the columns of flat files, as in
    `{"text": "body"}`. Bad records are counted in `report`. Bad files raise TipwireError, before the first record.
    """
    columns, report = check_fields(columns or {}), report or ReadStats()
    try:
        inputs = [found for path in paths for found in _find(Path(path))]
        yield from in_order(_read_all(inputs, columns, report), report)
    except OSError as error:
        place = error.filename or "cannot sort in the temporary folder (TMPDIR)"
        raise TipwireError(f"{place}: {error.strerror or error}") from error


def _find(path: Path) -> list[_Input]:
    if path != STDIN and path.is_dir():
        files = [_Input(file, file.stat().st_size, in_folder=True) for file in sorted(_visible_files(path))]
        if not files:
            raise TipwireError(f"{path}: the folder holds no files")
        return files
    if path != STDIN and not path.exists():
        raise TipwireError(f"{path}: no such file or folder")
    return [_Input(path, path.stat().st_size if path != STDIN and path.is_file() else None, in_folder=False)]


def _visible_files(root: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(root):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        yield from filter(Path.is_file, (Path(folder, name) for name in names if not name.startswith(".")))


def _read_all(inputs: list[_Input], columns: Mapping[str, str], report: ReadStats) -> Iterator[Record]:
    """The records of one file after another. Raises TipwireError at the end if none was a post."""
    sizes = [source.size for source in inputs]
    total = None if None in sizes else sum(filter(None, sizes))
    finished = 0

    def progress(done: int) -> None:
        if report.on_progress:
            report.on_progress(finished + done, total)

    has_posts = False
    for source in inputs:
        with on_disk(source.path) as path:
            dump = Dump(path, source.name, columns, report)
            try:
                yield from dump.records(progress)
            except NoPostsError as error:
                if not source.in_folder:
                    raise
                report.skipped.append(error.problem)
            has_posts |= dump.has_posts
            finished += path.stat().st_size
            progress(0)
    if not has_posts:
        raise TipwireError(_why_no_posts(inputs, report))


def _why_no_posts(inputs: list[_Input], report: ReadStats) -> str:
    if not inputs:
        return "no input: name a file, a folder or - for standard input"
    causes = [str(problem) for problem in (*report.skipped, *report.problems)][:5]
    if report.files:
        names = inputs[0].name + (f" and {len(inputs) - 1} more" if len(inputs) > 1 else "")
        causes.insert(0, f"{names}: no readable post: only deletions or notices")
    return "\n".join(causes)
