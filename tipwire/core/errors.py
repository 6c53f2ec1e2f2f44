"""The one exception that users are meant to see, and how an error in their own code becomes it."""

import traceback
from collections.abc import Generator
from contextlib import contextmanager


class TipwireError(Exception):
    """A problem with the user's input or set-up. Its message names the cause and, where there is one, the fix."""


@contextmanager
def loading(subject: str) -> Generator[None, None, None]:
    """Wraps the import of a user's code."""
    try:
        yield
    except Exception as error:
        hint = "; install it, or put its folder in PYTHONPATH" if isinstance(error, ModuleNotFoundError) else ""
        raise TipwireError(f"cannot load {subject}: {type(error).__name__}: {error}{hint}") from error


@contextmanager
def running(subject: str) -> Generator[None, None, None]:
    """Wraps a call of a user's code, and names the line that raised."""
    try:
        yield
    except TipwireError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        cause = f"{type(error).__name__} at {frame.filename}:{frame.lineno}: {error}"
        raise TipwireError(f"{subject} raised {cause}") from error
