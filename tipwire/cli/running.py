"""What the commands that keep running share: signals and logging."""

import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event

from tipwire.cli.terminal import warn
from tipwire.errors import TipwireError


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
        from tipwire.daemons.logs import log_as_json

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
