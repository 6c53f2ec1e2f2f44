"""Keeps a source connected, with pauses that grow while it fails."""

import time
from collections import Counter
from collections.abc import Callable
from threading import Event
from typing import NamedTuple

from tipwire.sources.source import Sink

STEADY_SECONDS = 60.0  # a connection that lasted this long wipes out the failures before it


class Backoff(NamedTuple):
    """Pauses in seconds that double or, given a step, grow by it."""

    first: float
    longest: float
    step: float | None = None

    def pause(self, earlier_failures: int) -> float:
        if self.step is None:
            return min(self.first * 2.0 ** min(earlier_failures, 32), self.longest)
        return min(self.first + self.step * earlier_failures, self.longest)


NETWORK = Backoff(0.0, 16.0, step=0.25)
HTTP_ERROR = Backoff(5.0, 320.0)
RATE_LIMITED = Backoff(60.0, 960.0)


class DroppedError(Exception):
    """A connection failed or ended, and another may do better. The message is the cause, and holds no secret."""

    def __init__(self, cause: str, backoff: Backoff = NETWORK) -> None:
        super().__init__(cause)
        self.backoff = backoff

    @staticmethod
    def of_status(host: str, status: int) -> "DroppedError":
        return DroppedError(f"{host} answered HTTP {status}", RATE_LIMITED if status == 429 else HTTP_ERROR)


def stay_connected(connection: Callable[[], None], sink: Sink, stop: Event) -> None:
    """Call `connection` until `stop` is set. It closes its socket before it raises DroppedError, or returns."""
    failures: Counter[Backoff] = Counter()
    while not stop.is_set():
        began = time.monotonic()
        try:
            connection()
            cause, backoff = "the server ended the stream", NETWORK
        except DroppedError as error:
            cause, backoff = str(error), error.backoff
        if stop.is_set():
            return
        if time.monotonic() - began > STEADY_SECONDS:
            failures.clear()
        pause = backoff.pause(failures[backoff])
        failures[backoff] += 1
        sink.disconnected(cause, pause)
        stop.wait(pause)
