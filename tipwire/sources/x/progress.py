"""How far X has been read, and the cursor that says so."""

import re
from collections.abc import Sequence
from threading import Lock

from tipwire.errors import TipwireError
from tipwire.posts import Record
from tipwire.sources.source import Sink

_CURSOR = re.compile(r"(?:x1:(\d{1,14}))?")  # Unix milliseconds; empty when there is nothing to catch up on


class Progress:
    """The cursor stays at the start of the oldest hole, so that a restart finds any hole that was not filled."""

    def __init__(self, cursor: str | None, sink: Sink) -> None:
        if not (found := _CURSOR.fullmatch(cursor or "")):
            raise TipwireError("the stored cursor is from a newer tipwire or another source: upgrade, or change --feed")
        self.reached = int(found[1]) / 1000 if found[1] else None
        self._sink = sink
        self._holes: list[tuple[float, float]] = []
        self._lock = Lock()

    def advance(self, reached: float | None, records: Sequence[Record] = ()) -> None:
        """With None, whatever is posted until the next advance is given up."""
        with self._lock:
            self.reached = reached
            self._put(records)

    def skip_to(self, now: float) -> None:
        """Leaves a hole behind. All that wait behind the oldest become one."""
        with self._lock:
            if self.reached is not None:
                since = self._holes.pop()[0] if len(self._holes) > 1 else self.reached
                self._holes.append((since, now))
            self.reached = now
            self._put(())

    def oldest_hole(self) -> tuple[float, float] | None:
        with self._lock:
            return self._holes[0] if self._holes else None

    def fill_oldest_hole(self, records: Sequence[Record]) -> None:
        with self._lock:
            del self._holes[0]
            self._put(records)

    def _put(self, records: Sequence[Record]) -> None:
        resume = self._holes[0][0] if self._holes else self.reached
        self._sink.put(records, f"x1:{round(resume * 1000)}" if resume and self.reached else "")
