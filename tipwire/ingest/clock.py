"""A feed's clock. It follows the records' times, never goes back, and makes no long jump on one record's word."""

from collections import deque
from collections.abc import Iterable, Iterator
from math import inf

from tipwire.posts import Post, Record

JUMP_SECONDS = 86_400  # a record this far ahead does not move the clock,
JUMP_WITNESSES = 3  # until this many in a row agree


class Clock:
    def __init__(self, now: float | None = None, witnesses: int = JUMP_WITNESSES) -> None:
        self._witnesses = witnesses
        self.now = -inf if now is None else now
        self._claims: list[float] = []  # the times of the latest records, while all are far ahead
        self._held: deque[tuple[float, Record]] = deque()

    @property
    def reading(self) -> float | None:
        """The time as a bookmark keeps it: None before the first record."""
        return self.now if self.now > -inf else None

    def follow(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yields records in their order, with `now` set to the time of each. Those far ahead wait for witnesses."""
        for record in records:
            dated = record.created_at if isinstance(record, Post) else record.deleted_at
            time = dated.timestamp() if dated else self.now
            if time - self.now <= JUMP_SECONDS and not self._claims:
                if time > self.now:
                    self.now = time
                yield record
            elif time > -inf:  # an undated deletion before any post has nothing to delete
                if dated:
                    self._hear(time)
                yield from self._hold(time, record)
        while self._held:  # these go without the jump that they claim
            yield self._release()

    def _hold(self, time: float, record: Record) -> Iterator[Record]:
        self._held.append((time, record))
        while self._held and (not self._claims or any(not self._far(time) for time, _ in self._held)):
            yield self._release()

    def _hear(self, time: float) -> None:
        if self._far(time):
            self._claims.append(time)
            if len(self._claims) == self._witnesses or self.now == -inf:
                self.now = min(self._claims)
                self._claims = list(filter(self._far, self._claims))
        elif self._claims:
            self._claims = []

    def _far(self, time: float) -> bool:
        return time - self.now > JUMP_SECONDS

    def _release(self) -> Record:
        time, record = self._held.popleft()
        if self.now < time <= self.now + JUMP_SECONDS:
            self.now = time
        return record
