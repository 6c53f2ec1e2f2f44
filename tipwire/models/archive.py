"""Opens a model's file: named arrays, with a version and no pickle."""

import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from tipwire.errors import TipwireError


@contextmanager
def opened(path: Path, version: int) -> Iterator[Mapping[str, Any]]:
    """Whatever goes wrong with the arrays within this context is reported as a fault of the file."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            if saved["format"] != version:
                raise TipwireError(f"{path} has format {saved['format']}, and this tipwire reads {version}")
            yield saved
    except (OSError, EOFError, ValueError, TypeError, LookupError, BadZipFile, MemoryError, zlib.error) as error:
        raise TipwireError(f"{path} is not a tipwire model ({type(error).__name__})") from None
