"""Files, folders and standard input as one sorted stream of records."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tipwire.errors import TipwireError
from tipwire.ingest.dump import Dump, NoPostsError
from tipwire.ingest.formats.columns import check_fields
from tipwire.ingest.ordering import in_order
from tipwire.ingest.report import ReadReport
from tipwire.ingest.unpack import STDIN, on_disk
from tipwire.posts import Record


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
    report: ReadReport | None = None,
) -> Iterator[Record]:
    """Every post and deletion in `paths`, once each, sorted by time and id.

    A path is a file, a folder or "-" for standard input. `columns` maps fields to the columns of flat files, as in
    `{"text": "body"}`. Bad records are counted in `report`. Bad files raise TipwireError, before the first record.
    """
    columns, report = check_fields(columns or {}), report or ReadReport()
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


def _read_all(inputs: list[_Input], columns: Mapping[str, str], report: ReadReport) -> Iterator[Record]:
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


def _why_no_posts(inputs: list[_Input], report: ReadReport) -> str:
    if not inputs:
        return "no input: name a file, a folder or - for standard input"
    causes = [str(problem) for problem in (*report.skipped, *report.problems)][:5]
    if report.files:
        names = inputs[0].name + (f" and {len(inputs) - 1} more" if len(inputs) > 1 else "")
        causes.insert(0, f"{names}: no readable post: only deletions or notices")
    return "\n".join(causes)
