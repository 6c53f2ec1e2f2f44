"""Standard error and signals: warnings, errors, progress and logs. Standard output is kept for results."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from typing import TYPE_CHECKING, NoReturn

import rich.console
from rich.text import Text

from tipwire.core.display import plain
from tipwire.core.errors import TipwireError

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


@contextmanager
def busy(doing: str, *, wanted: bool = True) -> Iterator[Callable[[int, int | None], None]]:
    """A bar for one task. It gives a function that takes how much is done, and of what total."""
    with progress_bar(wanted=wanted) as progress:
        task = progress.add_task(doing, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def stop_on_signals(started: Callable[[], bool] = lambda: True) -> Event:
    """The first signal asks for a drain. A second ends the process at once, which is safe too."""
    stop = Event()

    def drain(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        stop.set()
        if not started():  # still reading its input, with nothing to drain
            signal.raise_signal(number)

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, drain)
    return stop


@contextmanager
def logging_to_stderr(*, as_json: bool) -> Iterator[None]:
    """A daemon's last words are a log line like the others."""
    if as_json:
        from tipwire.runtime.kafka.monitoring import log_as_json

        log_as_json()
    else:
        logging.getLogger("kafka").addHandler(logging.NullHandler())
        logging.getLogger("tipwire").addHandler(_Warnings(logging.WARNING))
    try:
        yield
    except TipwireError as error:
        if not as_json:
            raise
        logging.getLogger("tipwire").critical("stopping", extra={"cause": str(error)})
        sys.exit(1)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warn(": ".join(filter(None, (record.getMessage(), getattr(record, "cause", "")))))
