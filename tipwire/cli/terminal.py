"""Standard error: warnings, errors and progress. Standard output is kept for results."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

from rich.console import Console
from rich.text import Text

if TYPE_CHECKING:
    from rich.progress import Progress

errors = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    """Text on one line, without the characters that a terminal would obey."""
    return _CONTROL.sub("", " ".join(text.split()))


def note(message: str) -> None:
    errors.print(plain(message))


def warn(message: object) -> None:
    errors.print(Text.assemble(("warning: ", "yellow"), plain(str(message))))


def fail(message: str) -> NoReturn:
    errors.print(Text.assemble(("error: ", "bold red"), "\n".join(map(plain, message.splitlines()))))
    sys.exit(1)


@contextmanager
def progress_bar(*, wanted: bool = True) -> Iterator["Progress"]:
    """A bar that shows only in a terminal, and leaves no trace."""
    from rich.progress import Progress

    hidden = not (wanted and errors.is_terminal)
    with Progress(console=errors, transient=True, redirect_stdout=False, disable=hidden) as progress:
        yield progress
