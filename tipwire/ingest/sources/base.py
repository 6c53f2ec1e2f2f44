"""What a live source is, where it puts what it reads, and how it stays connected."""

import socket
import ssl
import time
from collections import Counter
from collections.abc import Callable, Sequence
from threading import Event
from typing import Literal, Protocol, runtime_checkable

from tipwire.core.backoff import Backoff
from tipwire.core.posts import Record

STEADY_SECONDS = 60.0  # a connection that lasted this long wipes out the failures before it

NETWORK = Backoff(0.0, 16.0, step=0.25)
HTTP_ERROR = Backoff(5.0, 320.0)
RATE_LIMITED = Backoff(60.0, 960.0)

_FAILURES: dict[type[Exception], str] = {
    socket.gaierror: "cannot be found: check its name and this machine's network",
    ConnectionRefusedError: "refused the connection",
    ssl.SSLError: "made no secure connection: check its certificate",
    TimeoutError: "did not answer in time",
}


class Sink(Protocol):
    """For a network's source no call blocks. For a user's own, `put` waits while the buffer is full."""

    def put(self, records: Sequence[Record], cursor: str | None = None) -> None:
        """`cursor` is short, and resumes the source after these records. With no records, it is a sign of life.

        An empty cursor says that there is no backlog to come back for.
        """

    def gap(self, cause: str, missed: int | None = None) -> None:
        """Posts were lost for good, perhaps an unknown number."""

    def unreadable(self, cause: str) -> None:
        """A frame was passed over."""

    def left_out(self, post_id: str, why: Literal["withheld", "old"]) -> None:
        """A post may not be shown, or is no news."""

    def limited(self, cause: str | None) -> None:
        """The server keeps part of its stream back, or no longer does."""

    def fullness(self) -> float:
        """Of the buffer, from 0 to 1. A source that can resume for free may hang up before it overflows."""

    def connected(self) -> None:
        """Best called once the server has sent something: it may accept a connection and stay silent."""

    def disconnected(self, cause: str, retry_in: float) -> None: ...


@runtime_checkable
class Source(Protocol):
    name: str  # names the feed by default, and holds no secret

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        """Reconnects until `stop` is set or there is no more. Raises TipwireError for what no retry can mend."""


def is_passing(status: int) -> bool:
    """Whether this refusal is worth a retry, even from a server that has never worked."""
    return status >= 500 or status in (408, 429)


class DroppedError(Exception):
    """A connection failed or ended, and another may do better. The message is the cause, and holds no secret."""

    def __init__(self, cause: str, backoff: Backoff = NETWORK) -> None:
        super().__init__(cause)
        self.backoff = backoff

    @staticmethod
    def of_status(host: str, status: int) -> "DroppedError":
        return DroppedError(f"{host} answered HTTP {status}", RATE_LIMITED if status == 429 else HTTP_ERROR)

    @staticmethod
    def of_failure(host: str, error: BaseException) -> "DroppedError":
        """In our own words: a library's mean little to a reader, and may repeat what the server sent."""
        for kind, words in _FAILURES.items():
            if isinstance(error, kind):
                return DroppedError(f"{host} {words}", HTTP_ERROR if kind is ssl.SSLError else NETWORK)
        if error.__context__:
            return DroppedError.of_failure(host, error.__context__)
        return DroppedError(f"the connection to {host} failed")

    @staticmethod
    def of_silence(host: str, seconds: float) -> "DroppedError":
        return DroppedError(f"{host} sent nothing for {seconds:g} seconds")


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
