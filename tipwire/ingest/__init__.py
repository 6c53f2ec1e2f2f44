"""The ingest stage: reads sources into posts and deletions, and owns their order and time."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from tipwire.core.posts import Purge, Record
from tipwire.ingest.files import read
from tipwire.ingest.recording import Recording, is_recording
from tipwire.ingest.stats import ReadStats

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_posts(
    paths: Paths, *, columns: Mapping[str, str] | None = None, report: ReadStats | None = None, purges: bool = False
) -> Iterator[Record]:
    """The posts and deletions in one path or several, in order of time, each once. Purges come only if asked for."""
    records = read(listed(paths), columns=columns, report=report)
    return records if purges else (record for record in records if not isinstance(record, Purge))


def read_stream(paths: Paths, columns: Mapping[str, str] | None, report: ReadStats) -> Iterable[Any]:
    """What the feed from `feed_for` takes: recordings as they were made, and anything else sorted."""
    files = [Path(path) for path in listed(paths)]
    if files and all(map(is_recording, files)):
        return Recording(list(dict.fromkeys(files)), report)
    return read(files, columns=columns, report=report)


def listed(paths: Paths) -> list[str | os.PathLike[str]]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)
