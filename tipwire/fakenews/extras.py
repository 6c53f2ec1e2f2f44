"""Imports a library that only some recipes need."""

from collections.abc import Iterator
from contextlib import contextmanager

from tipwire.errors import TipwireError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put the imports of an extra's libraries inside this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TipwireError(
            f"this recipe needs {error.name}: in tipwire's folder, run pip install '.[{extra}]'"
        ) from None
