"""Where a source's thread leaves what it reads, and says how it is doing."""

import logging
import time
from collections import deque
from collections.abc import Sequence
from math import inf
from threading import Lock

from msgspec import Struct

from tipwire.ingest.live import received
from tipwire.ingest.ordering import RECORD_SIZE
from tipwire.posts import Post, Record

log = logging.getLogger(__name__)

CAPACITY = 64 << 20  # about the bytes of records that may wait: 100,000 short posts
DELETIONS_RESERVE = 1.25  # times the capacity: a lost deletion is worse than a lost post
REPEAT_SECONDS = 30.0  # between two log lines about unreadable frames


class Status(Struct, kw_only=True):
    """The counts are since this process started."""

    source: str
    connected: bool = False
    cause: str | None = None  # why it is not connected
    posts: int = 0  # in every language
    deletions: int = 0  # purges included
    repeats: int = 0
    gaps: int = 0
    missed: int = 0  # the records lost in those gaps whose size is known
    unreadable: int = 0


class Buffer:
    """A `Sink` that never blocks: what does not fit is dropped, and counted."""

    def __init__(self, status: Status, cursor: str | None) -> None:
        self._status = status
        self._lock = Lock()
        self._waiting: deque[tuple[Sequence[Record], str | None]] = deque()  # each with the cursor that follows it
        self._size = 0
        self._overflowing = False
        self._warned = -inf
        self.cursor = cursor  # follows what has been taken

    def put(self, records: Sequence[Record], cursor: str | None = None) -> None:
        with self._lock:
            if records := self._fitting(received(records)):
                self._waiting.append((records, cursor))
                self._size += _size(records)
            elif cursor is not None:
                self._waiting.append((self._waiting.pop()[0] if self._waiting else (), cursor))

    def take(self, most: int) -> list[Record]:
        """What was put together is taken together, so there may be a few more."""
        taken: list[Record] = []
        with self._lock:
            while self._waiting and len(taken) < most:
                records, cursor = self._waiting.popleft()
                taken += records
                self.cursor = self.cursor if cursor is None else cursor
            self._size -= _size(taken)
            self._overflowing &= self.fullness() > 0.5
        return taken

    def fullness(self) -> float:
        return self._size / CAPACITY

    def gap(self, cause: str, missed: int | None = None) -> None:
        self._status.gaps += 1
        self._status.missed += missed or 0
        log.warning("gap in the stream", extra={"cause": cause, "missed": missed})

    def unreadable(self, cause: str) -> None:
        self._status.unreadable += 1
        if time.monotonic() - self._warned > REPEAT_SECONDS:
            self._warned = time.monotonic()
            log.warning("passed over a frame", extra={"cause": cause, "so_far": self._status.unreadable})

    def connected(self) -> None:
        if not self._status.connected:
            log.info("connected", extra={"source": self._status.source})
        self._status.connected, self._status.cause = True, None

    def disconnected(self, cause: str, retry_in: float) -> None:
        self._status.connected, self._status.cause = False, cause
        log.warning("reconnecting", extra={"cause": cause, "in_seconds": round(retry_in, 1)})

    def _fitting(self, records: Sequence[Record]) -> list[Record]:
        if self.fullness() < 1 or not records:
            return list(records)
        in_reserve = self.fullness() < DELETIONS_RESERVE
        kept: list[Record] = [record for record in records if in_reserve and not isinstance(record, Post)]
        if len(kept) < len(records) and not self._overflowing:
            self._overflowing = True
            self.gap("the buffer is full, as posts arrive faster than they are processed")
        self._status.missed += len(records) - len(kept)
        return kept


def _size(records: Sequence[Record]) -> int:
    return sum(RECORD_SIZE + (len(record.text) if isinstance(record, Post) else 0) for record in records)
