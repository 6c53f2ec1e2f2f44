"""Opens a file as plain bytes, whatever its compression."""

import bz2
import gzip
import io
import lzma
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tipwire import zstd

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


@contextmanager
def unpacked(
    path: Path, on_damage: Callable[[str], None], on_progress: Callable[[int], None]
) -> Iterator[io.BufferedReader]:
    """The content of a file. Where it is cut off or damaged, `on_damage` gets the cause and the content ends."""
    with path.open("rb") as file, _decompressed(file) as content:
        yield io.BufferedReader(_UpToDamage(content, on_damage, lambda: on_progress(file.tell())), _CHUNK)


def _decompressed(file: io.BufferedReader) -> io.BufferedIOBase:
    """The faster gzip readers are no use here: they drop their last buffer when a file is cut off."""
    start = file.peek(8)
    return next((reader(file) for magic, reader in _READERS.items() if start.startswith(magic)), file)


class _UpToDamage(io.RawIOBase):
    def __init__(
        self, content: io.BufferedIOBase, on_damage: Callable[[str], None], on_chunk: Callable[[], None]
    ) -> None:
        self._content, self._on_damage, self._on_chunk = content, on_damage, on_chunk

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._content.readinto1(buffer)
        except Exception as error:  # each decompressor has error classes of its own
            self._on_damage("the file is cut off" if isinstance(error, EOFError) else f"the file is damaged ({error})")
            self._content, size = io.BytesIO(), 0
        self._on_chunk()
        return size
