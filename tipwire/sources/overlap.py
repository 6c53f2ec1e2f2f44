"""A Jetstream cursor. Resuming reads some seconds again, so it also tells which of those were read before."""

import struct
import time
from base64 import b64decode, b64encode
from collections import deque
from itertools import islice
from zlib import crc32

from tipwire.errors import TipwireError
from tipwire.ingest.ordering import identity
from tipwire.posts import Record

OVERLAP_US = 5_000_000
WITNESSES = 3  # frames in a row that must agree on a leap, so that a wrong time cannot carry the cursor off
LISTED = 96  # records: their checksums are what fits in a bookmark


class Place:
    """Times are the server's, in microseconds. Unlike sequence numbers, they mean the same on every host."""

    def __init__(self, cursor: str | None) -> None:
        try:
            newest, floor, listed = (cursor or "0 0 ").split(" ")
            self.newest, self._floor = int(newest), int(floor)  # no record up to the floor is listed any more
            checksums = [checksum for (checksum,) in struct.iter_unpack(">I", b64decode(listed))]
        except (ValueError, struct.error):
            raise TipwireError("the stored cursor is damaged: start afresh with another --db or --feed") from None
        self._times = deque([self.newest] * len(checksums))
        self._checksums = deque(checksums)
        self._latest: deque[int] = deque(maxlen=WITNESSES)
        self._at_start = self.newest, self._floor, frozenset(checksums)

    def __str__(self) -> str:
        listed = b64encode(struct.pack(f">{len(self._checksums)}I", *self._checksums)).decode()
        return f"{self.newest} {self._floor} {listed}"

    @property
    def resume_from(self) -> int | None:
        return self.newest - OVERLAP_US if self.newest else None

    def advance(self, time_us: int, records: list[Record]) -> list[Record]:
        """Returns the records that did not come before the restart. The feed knows the repeats since then."""
        admitted = [record for record in records if self._admits(time_us, crc32(identity(record).encode()))]
        self.newest = max(self.newest, self._believed(time_us))
        return admitted

    def _believed(self, time_us: int) -> int:
        """This machine's clock may be wrong, so it vouches only for a first frame, which has nothing before it."""
        self._latest.append(time_us)
        if time_us <= (self.newest or time.time_ns() // 1000) + OVERLAP_US:
            return time_us
        return min(self._latest) if len(self._latest) == WITNESSES else 0

    def _admits(self, time_us: int, checksum: int) -> bool:
        newest, floor, listed = self._at_start
        if time_us <= floor or (min(time_us, self.newest) <= newest + OVERLAP_US and checksum in listed):
            return False
        self._times.append(time_us)
        self._checksums.append(checksum)
        if len(self._checksums) > LISTED:
            self._checksums.popleft()
            self._floor = max(self._floor, min(islice(self._times, WITNESSES)))
            self._times.popleft()
        return True
