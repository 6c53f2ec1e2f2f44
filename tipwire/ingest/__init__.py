"""The ingest stage: reads files, folders and standard input as one sorted stream of posts and deletions."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from tipwire.core.display import counted
from tipwire.core.errors import TipwireError
from tipwire.core.posts import Purge, Record
from tipwire.ingest.dump import Dump, NoPostsError
from tipwire.ingest.formats.columns import check_fields
from tipwire.ingest.formats.values import shown
from tipwire.ingest.frames import FilePath, Frame, Tabular, in_python, loaded
from tipwire.ingest.ordering import in_order
from tipwire.ingest.recording import Recording, is_recording
from tipwire.ingest.stats import MAX_PROBLEMS, ReadStats
from tipwire.ingest.unpack import STDIN, as_text, from_rows, on_disk

Paths = FilePath | Iterable[FilePath]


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
    chosen, stats = columns or {}, report or ReadStats()
    source = loaded(paths)
    with _explained(for_python=isinstance(source, Frame)):
        check_fields(chosen)
        records = in_order(_records(source, chosen, stats), stats)
        first = list(islice(records, 1))  # by which all has been read
        if not stats.on_problem:  # so no closing summary will follow
            for doubt in islice(_doubts(source, chosen, stats), MAX_PROBLEMS):
                warnings.warn(f"tipwire: {in_python(doubt)}", stacklevel=1)
        records = chain(first, records)
        yield from records if purges else (record for record in records if not isinstance(record, Purge))


def _records(source: Frame | list[FilePath], columns: Mapping[str, str], stats: ReadStats) -> Iterator[Record]:
    if isinstance(source, Frame):
        return Dump(partial(from_rows, source.records(), "rows"), source.name, columns, stats).records()
    return _read_all([found for path in source for found in _find(Path(path))], columns, stats)


def _doubts(source: Frame | list[FilePath], columns: Mapping[str, str], stats: ReadStats) -> Iterator[str]:
    if isinstance(source, Frame):
        yield from (f"{source.name}: {loss}" for loss in source.losses(columns, stats))
    else:
        yield from map(str, {doubt.cause: doubt for doubt in stats.doubts}.values())
        yield from (f"{name}: cut off or damaged, so only the readable part was used" for name in stats.truncated)
        if stats.bad:
            example = "".join(f", such as {problem}" for problem in stats.problems[:1])
            yield f"left out {counted(stats.bad, 'bad record')}{example}"
        yield from (f"skipped {problem}" for problem in stats.skipped)
    if stats.shared_ids:
        posts = counted(stats.shared_ids, "post")
        yield f"gave new ids to {posts} whose id another has, such as {shown(stats.shared_id)}"


@contextmanager
def _explained(*, for_python: bool) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or "cannot sort in the temporary folder (TMPDIR)"
        raise TipwireError(f"{place}: {error.strerror or error}") from error
    except TipwireError as error:
        if for_python:
            error.args = (in_python(str(error)),)
        raise


def read_stream(paths: Paths | Frame, columns: Mapping[str, str] | None, stats: ReadStats) -> Iterable[Any]:
    """What the feed from `feed_for` takes: recordings as they were made, and anything else sorted."""
    if isinstance(paths, Frame):
        return read_posts(paths, columns, report=stats, purges=True)
    files = [Path(path) for path in listed(paths)]
    if files and all(map(is_recording, files)):
        return Recording(list(dict.fromkeys(files)), stats)
    return read_posts(files, columns=columns, report=stats, purges=True)


def listed(paths: Paths) -> list[FilePath]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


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
            dump = Dump(partial(as_text, path, on_progress=progress), source.name, columns, stats)
            try:
                yield from dump.records()
            except NoPostsError as error:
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
