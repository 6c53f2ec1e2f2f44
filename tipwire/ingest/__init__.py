"""The ingest stage: reads sources into posts and deletions, and owns their order and time."""

import os
from collections.abc import Iterable, Iterator, Mapping

from tipwire.ingest.files import read
from tipwire.ingest.report import ReadReport
from tipwire.posts import Record

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def read_posts(
    paths: Paths, *, columns: Mapping[str, str] | None = None, report: ReadReport | None = None
) -> Iterator[Record]:
    """The posts and deletions in one path or several, in order of time, each once."""
    return read([paths] if isinstance(paths, str | os.PathLike) else paths, columns=columns, report=report)
