"""What a live source is, and where it puts what it reads."""

from collections.abc import Sequence
from threading import Event
from typing import Protocol

from tipwire.posts import Record


class Sink(Protocol):
    """No call here blocks, so reading never waits on processing."""

    def put(self, records: Sequence[Record], cursor: str | None = None) -> None:
        """`cursor` is short, and resumes the source after these records. With no records, it is a sign of life.

        An empty cursor says that there is no backlog to come back for.
        """

    def gap(self, cause: str, missed: int | None = None) -> None:
        """Posts were lost for good, perhaps an unknown number."""

    def unreadable(self, cause: str) -> None:
        """A frame was passed over."""

    def fullness(self) -> float:
        """Of the buffer, from 0 to 1. A source that can resume for free may hang up before it overflows."""

    def connected(self) -> None: ...

    def disconnected(self, cause: str, retry_in: float) -> None: ...


class Source(Protocol):
    name: str  # names the feed by default, and holds no secret

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        """Reconnects until `stop` is set. Raises TipwireError, with the fix, for what no retry can mend."""
