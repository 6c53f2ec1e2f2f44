"""Opens a file as plain bytes, whatever its compression. Parquet and Excel files open as JSON lines."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, AnyStr, NoReturn, TypeVar

from tipwire.core import zstd
from tipwire.core.errors import TipwireError
from tipwire.ingest import rows
from tipwire.ingest.formats.guessing import Row
from tipwire.ingest.formats.values import ENDLESS, MAX_GAP_BYTES, MAX_GAP_LINES, MAX_RECORD_BYTES, BadRecordError

Item = TypeVar("Item")

STDIN = Path("-")
_CHUNK = 1 << 16
_READERS: dict[bytes, Callable[[io.BufferedReader], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
}


@contextmanager
def on_disk(path: Path) -> Iterator[Path]:
    """The file itself, or a temporary copy of standard input or a pipe, so that it can be read twice."""
    if path != STDIN and path.is_file():
        yield path
        return
    with TemporaryDirectory() as folder:
        copy = Path(folder, "input")
        with nullcontext(sys.stdin.buffer) if path == STDIN else path.open("rb") as pipe, copy.open("wb") as file:
            shutil.copyfileobj(pipe, file)
        yield copy


class Content(io.BufferedReader):
    """A file's bytes. They end early where it is cut off or damaged, or where no record comes to an end."""

    raw: "_UpToDamage"
    kind: str | None = None  # what the rows came from, if it was not text

    def is_text(self) -> bool:
        return self.peek().count(b"\0", 0, 512) <= 2

    def metered(self, records: Iterable[Item]) -> Iterator[Item]:
        """A reader passes its records through here, which shows that it is getting somewhere."""
        raw = self.raw
        for record in records:
            raw.gap_bytes = 0
            yield record

    def lines(self, view: IO[AnyStr]) -> Iterator[AnyStr]:
        """Each line of itself or of its text, or as much as shows that it is too long. Not one that damage cut."""
        while line := view.readline(MAX_RECORD_BYTES + 1):
            if len(line) > MAX_RECORD_BYTES:
                piece = line
                while piece and not _is_whole(piece):
                    piece = view.readline(_CHUNK)
            elif self.raw.damaged and not _is_whole(line):
                return
            yield line


def _is_whole(line: str | bytes) -> bool:
    return line[-1] in ("\n", ord("\n"))


@contextmanager
def unpacked(
    path: Path,
    on_damage: Callable[[str], None] = lambda cause: None,
    on_progress: Callable[[int], None] = lambda done: None,
) -> Iterator[Content]:
    with path.open("rb") as file, _decompressed(file) as content:
        yield Content(_UpToDamage(content, on_damage, lambda: on_progress(file.tell())), _CHUNK)


@contextmanager
def as_text(
    path: Path, on_damage: Callable[[str], None], on_progress: Callable[[int], None] = lambda done: None
) -> Iterator[Content]:
    """As `unpacked`, but the rows of a Parquet file or a workbook come as JSON lines."""
    with path.open("rb") as file:
        if kind := rows.kind_of(file):
            yield from_rows(rows.READERS[kind](file), kind, on_damage)
            return
    with unpacked(path, on_damage, on_progress) as content:
        yield content


def from_rows(items: Iterable[Row | None], kind: str, on_damage: Callable[[str], None]) -> Content:
    lines = io.BufferedReader(rows.JsonLines(items))
    content = Content(_UpToDamage(lines, on_damage, lambda: None), _CHUNK)
    content.kind = kind
    return content


def refuse(cause: str) -> NoReturn:
    """For `on_damage`, where part of a file is of no use."""
    raise TipwireError(cause)


def _decompressed(file: io.BufferedReader) -> io.BufferedIOBase:
    """The faster gzip readers are no use here: they drop their last buffer when a file is cut off."""
    start = file.peek(8)
    return next((reader(file) for magic, reader in _READERS.items() if start.startswith(magic)), file)


class _UpToDamage(io.RawIOBase):
    def __init__(
        self, content: io.BufferedIOBase, on_damage: Callable[[str], None], on_chunk: Callable[[], None]
    ) -> None:
        self._content, self._on_damage, self._on_chunk = content, on_damage, on_chunk
        self.damaged = False
        self.gap_bytes = self._gap_lines = 0  # read since the last record

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self.damaged:
            return 0
        if self.gap_bytes > MAX_GAP_BYTES or (self.gap_bytes and self._gap_lines > MAX_GAP_LINES):
            return self._give_up(ENDLESS)
        try:
            size = self._content.readinto1(buffer)
        except EOFError:
            return self._give_up("the file is cut off")
        except BadRecordError as error:
            return self._give_up(str(error))
        except Exception as error:  # each decompressor has error classes of its own
            return self._give_up(f"the file is damaged ({error})")
        self._gap_lines = self._gap_lines + bytes(buffer[:size]).count(b"\n") if self.gap_bytes else 0
        self.gap_bytes += size
        self._on_chunk()
        return size

    def _give_up(self, cause: str) -> int:
        self.damaged = True
        self._on_damage(cause)
        return 0
