"""Standard error: warnings, errors and progress. Standard output is kept for results."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import rich.console
from rich.text import Text

from tipwire.cells import plain

if TYPE_CHECKING:
    from rich.progress import Progress

COMPILING = "Compiling. This takes some seconds, on the first run only."


class Console(rich.console.Console):
    def on_broken_pipe(self) -> None:
        """rich would exit with the status of an error."""
        self.quiet = True
        raise BrokenPipeError


errors = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def note(message: str) -> None:
    errors.print(plain(message))


def desk_address(url: str | None) -> str:
    return f"{url}/?token=… (your TIPWIRE_TOKEN)" if os.environ.get("TIPWIRE_TOKEN") else str(url)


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
