"""The ingest stage: reads files, folders and standard input as one sorted stream of posts and deletions."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Post, Purge, Record
from tipwire.ingest.formats import json_text
from tipwire.ingest.formats.flat import FlatReader, check_fields
from tipwire.ingest.formats.json_record import JsonParser
from tipwire.ingest.formats.table import RowParser, Table
from tipwire.ingest.formats.times import DateOrder
from tipwire.ingest.formats.values import MAX_TEXT_LENGTH, BadRecordError, check_sizes
from tipwire.ingest.frames import Frame, Tabular, loaded
from tipwire.ingest.ordering import in_order
from tipwire.ingest.recording import Recording, is_recording
from tipwire.ingest.rows import Row
from tipwire.ingest.stats import MAX_PROBLEMS, Problem, ReadStats
from tipwire.ingest.unpack import STDIN, Content, as_text, from_rows, on_disk

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Opener = Callable[[Callable[[str], None]], AbstractContextManager[Content]]  # takes what hears of damage

GIVE_UP_AFTER = 10_000  # bad records, when nothing else has come before or among them

_JSON = re.compile(json_text.PREAMBLE + rb'(?:\{|\[\s*[\[{\]]|\[\s*\Z|window\.)|^\{"[^"]', re.MULTILINE)
_NOT_TEXT = "the file is not UTF-8 text; unpack a zip or tar archive, and save other files as UTF-8 CSV or JSON"


def read_posts(
    paths: Paths | Tabular,
    columns: Mapping[str, str] | None = None,
    *,
    report: ReadStats | None = None,
    purges: bool = False,
) -> Iterator[Record]:
    """Every post and deletion in paths or a DataFrame, once each, sorted by time and id. Purges come only if asked for.

    A path is a file, a folder or "-" for standard input. `columns` maps fields to the columns of flat files, as in
    `{"text": "body"}`. Bad records are counted in `report`. Bad files raise TipwireError, before the first record.
    """
    columns = check_fields(columns or {})
    stats = report or ReadStats()
    with _explained():
        source = loaded(paths)
        if isinstance(source, Frame):
            rows = read_rows(source.records(), source.name, columns=columns, report=stats)
            records = source.warning_of_losses(rows, columns, stats)
        else:
            inputs = [found for path in source for found in _find(Path(path))]
            records = in_order(_read_all(inputs, columns, stats), stats)
        yield from records if purges else (record for record in records if not isinstance(record, Purge))


def read_rows(
    rows: Sequence[Row], name: str, *, columns: Mapping[str, str] | None = None, report: ReadStats | None = None
) -> Iterator[Record]:
    """As `read_posts` with purges, for dicts in memory: flat rows, or any format's objects. Messages use `name`."""
    stats = report or ReadStats()
    dump = _Dump(partial(from_rows, rows, "rows"), name, check_fields(columns or {}), stats)
    with _explained():
        yield from in_order(dump.records(), stats)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or "cannot sort in the temporary folder (TMPDIR)"
        raise TipwireError(f"{place}: {error.strerror or error}") from error


def read_stream(paths: Paths | Frame, columns: Mapping[str, str] | None, stats: ReadStats) -> Iterable[Any]:
    """What the feed from `feed_for` takes: recordings as they were made, and anything else sorted."""
    if isinstance(paths, Frame):
        return read_posts(paths, columns, report=stats, purges=True)
    files = [Path(path) for path in listed(paths)]
    if files and all(map(is_recording, files)):
        return Recording(list(dict.fromkeys(files)), stats)
    return read_posts(files, columns=columns, report=stats, purges=True)


def listed(paths: Paths) -> list[str | os.PathLike[str]]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


class _NoPostsError(TipwireError):
    """Nothing in a file can be read."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(str(problem))
        self.problem = problem


class _Dump:
    """One file of posts. It is counted only once it proves to be one, with a first readable record."""

    def __init__(self, opener: Opener, name: str, columns: Mapping[str, str], stats: ReadStats) -> None:
        self._opener, self._name, self._columns, self._stats = opener, name, columns, stats
        self._dates = DateOrder(self._look_ahead)
        self._flat = FlatReader(columns, self._dates, self._note_rounded_id)
        self.has_posts = False
        self._line = 0
        self._bad = 0
        self._rounded_ids = 0
        self._proven = False
        self._held: list[Problem] = []
        self._damage: str | None = None

    def records(self) -> Iterator[Record]:
        """The records in file order. Raises _NoPostsError if there is not even a notice."""
        with self._opener(self._note_damage) as stream:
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
                    self._stats.notices += 1
        self._finish()

    def _open(self, stream: Content) -> tuple[Iterator[tuple[int, Any]], Callable[[Any], list[Record]]]:
        """The file's items with their line numbers, and the function that parses one."""
        if not stream.is_text():
            raise self._refusal(_NOT_TEXT)
        if stream.kind or _JSON.search(stream.peek()):
            return json_text.split(stream), JsonParser(self._flat, self._note_bad).parse
        try:
            table = Table(stream, self._columns)
            return table.rows(), RowParser(table, self._flat, self._note).parse
        except BadRecordError as error:
            raise self._refusal(str(error)) from None

    def _prove(self) -> None:
        if not self._proven:
            self._proven = True
            self._stats.files += 1
            for problem in self._held:
                self._stats.add_problem(problem)

    def _finish(self) -> None:
        if not self._proven:
            raise self._refusal("the file is empty, or has a header and no rows")
        if cause := self._flat.missing_column():
            raise TipwireError(f"{self._name}: {cause}")
        self._stats.bad += self._bad
        self._stats.rounded_ids += self._rounded_ids
        if self._damage:
            self._stats.truncated.append(self._name)
            self._stats.add_problem(Problem(self._name, None, self._damage))

    def _refusal(self, cause: str = "") -> _NoPostsError:
        _, line, cause = self._held[0] if self._held else (None, None, cause)
        return _NoPostsError(Problem(self._name, line, f"no readable post: {self._damage or cause}"))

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

    def _note_rounded_id(self, cause: str) -> None:
        self._rounded_ids += 1
        if self._rounded_ids == 1:
            self._note(cause)

    def _note_damage(self, cause: str) -> None:
        self._damage = cause

    def _look_ahead(self, ambiguity: str) -> bool:
        """Whether days come before months, by a second reading that goes as far as the first date that tells."""
        ahead = _Dump(self._opener, self._name, self._columns, ReadStats())
        ahead._dates.look_ahead = lambda _: None  # its posts are thrown away, so it need not know
        for _ in ahead.records():
            if ahead._dates.day_first is not None:
                return ahead._dates.day_first
        raise TipwireError(str(Problem(self._name, self._line, ambiguity)))


class _Input(NamedTuple):
    path: Path
    size: int | None  # None for a pipe
    in_folder: bool  # not named by the user, so it need not hold posts

    @property
    def name(self) -> str:
        return "standard input" if self.path == STDIN else str(self.path)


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


def _read_all(inputs: list[_Input], columns: Mapping[str, str], stats: ReadStats) -> Iterator[Record]:
    """The records of one file after another. Raises TipwireError at the end if none was a post."""
    sizes = [source.size for source in inputs]
    total = None if None in sizes else sum(filter(None, sizes))
    finished = 0

    def progress(done: int) -> None:
        if stats.on_progress:
            stats.on_progress(finished + done, total)

    has_posts = False
    for source in inputs:
        with on_disk(source.path) as path:
            dump = _Dump(partial(as_text, path, on_progress=progress), source.name, columns, stats)
            try:
                yield from dump.records()
            except _NoPostsError as error:
                if not source.in_folder:
                    raise
                stats.skipped.append(error.problem)
            has_posts |= dump.has_posts
            finished += path.stat().st_size
            progress(0)
    if not has_posts:
        raise TipwireError(_why_no_posts(inputs, stats))


def _why_no_posts(inputs: list[_Input], stats: ReadStats) -> str:
    if not inputs:
        return "no input: name a file, a folder or - for standard input"
    causes = [str(problem) for problem in (*stats.skipped, *stats.problems)][:5]
    if stats.files:
        names = inputs[0].name + (f" and {len(inputs) - 1} more" if len(inputs) > 1 else "")
        causes.insert(0, f"{names}: no readable post: only deletions or notices")
    return "\n".join(causes)
