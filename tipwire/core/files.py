"""Writes a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tipwire.core.errors import TipwireError


@contextmanager
def replacement(path: Path) -> Iterator[Path]:
    """The name of a file to write, which takes the place of `path` if the context ends well."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        with writing(path):
            partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """An error of the system within this context is explained as one of writing to `path`."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise TipwireError(f"cannot write {path}: {error.strerror or error}") from None
