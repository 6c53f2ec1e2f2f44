"""The user's fact-checks, and which of them a text repeats. Importing this loads nothing heavy."""

import os
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tipwire.core.errors import TipwireError

if TYPE_CHECKING:
    from tipwire.factchecks.index import FactChecks as FactChecks


def load_factchecks(path: str | os.PathLike[str]) -> "FactChecks":
    """The fact-checks in a file, ready to match. It is read again only once it changes."""
    file = Path(path).expanduser()
    try:
        found = file.stat()
    except OSError as error:
        raise TipwireError(f"{path}: {error.strerror}") from None
    return _loaded(file, (found.st_ino, found.st_mtime_ns, found.st_size))


@lru_cache(2)  # each may be large
def _loaded(path: Path, version: object) -> "FactChecks":
    from tipwire.factchecks.index import FactChecks
    from tipwire.factchecks.reading import read_factchecks

    return FactChecks(read_factchecks(path))
