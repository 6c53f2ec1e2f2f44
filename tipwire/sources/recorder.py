"""Appends a live feed's messages to a recording, each batch before it is processed."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from msgspec.json import Encoder

from tipwire.errors import TipwireError
from tipwire.ingest.recording import MAGIC, Header, read_header

_BLOCK = 1 << 16
_encode_lines = Encoder().encode_lines


class Recorder:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._check()

    @contextmanager
    def appending(self, header: Header) -> Iterator[Callable[[Sequence[object]], None]]:
        with self._explained():
            file = self._path.open("a+b", buffering=0)
        with file:
            with self._explained():
                self._lock(file)
                self._check()
                file.truncate(_end_of_last_line(file))  # a line that a crash cut short was never processed
            self._write(file, [header])
            yield partial(self._write, file)

    def _check(self) -> None:
        if not self._path.exists():
            return
        if not self._path.is_file():
            raise TipwireError(f"cannot record to {self._path}: it is not a file")
        with self._path.open("rb") as file:
            first = file.readline(_BLOCK)
        if first and not first.startswith(MAGIC):
            raise TipwireError(f"{self._path} is not a plain recording, so it is left alone: --record another file")
        if first.endswith(b"\n"):
            read_header(first)

    def _lock(self, file: BinaryIO) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise TipwireError(f"another process is recording to {self._path}: --record another file") from None

    def _write(self, file: BinaryIO, lines: Sequence[object]) -> None:
        rest = _encode_lines(lines)
        with self._explained():
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                file.truncate(_end_of_last_line(file))
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TipwireError(f"cannot record to {self._path}: {error.strerror or error}") from error


def _end_of_last_line(file: BinaryIO) -> int:
    for start in reversed(range(0, file.seek(0, os.SEEK_END), _BLOCK)):
        file.seek(start)
        if (found := file.read(_BLOCK).rfind(b"\n")) >= 0:
            return start + found + 1
    return 0
