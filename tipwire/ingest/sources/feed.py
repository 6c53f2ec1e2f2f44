"""A live source as a feed: read in one thread, and handed to another in numbered batches."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from math import inf
from pathlib import Path
from secrets import token_hex
from threading import Event, Lock, Thread
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from tipwire.core.errors import TipwireError
from tipwire.core.messages import Message, Raw
from tipwire.core.posts import Post, Record
from tipwire.ingest.feed import Feed, Listed
from tipwire.ingest.live import Silence, received, unseen
from tipwire.ingest.ordering import RECORD_SIZE, Recent
from tipwire.ingest.recording import Header, Recorder
from tipwire.ingest.sources import open_source
from tipwire.ingest.sources.base import Source
from tipwire.ingest.sources.handles import Handles

# Where a live feed stands. Its user stores this with each batch, and hands it back after a restart.


FORMAT = 1


class _Versioned(Struct, kw_only=True):
    format: int = FORMAT


class Bookmark(_Versioned, kw_only=True):
    source: str
    feed: str
    run: str = field(default_factory=lambda: token_hex(6))  # new with each start from nothing
    seq: int = 0  # of the last message
    clock: float | None = None
    cursor: str | None = None
    lanes: list[str] = []


def open_bookmark(stored: bytes | None, source: str, feed: str) -> Bookmark:
    if stored is None:
        return Bookmark(source=source, feed=feed)
    try:
        if (version := msgspec.json.decode(stored, type=_Versioned).format) != FORMAT:
            raise TipwireError(f"the stored bookmark has format {version}, and this tipwire reads {FORMAT}: upgrade it")
        found = msgspec.json.decode(stored, type=Bookmark)
    except ValueError:
        raise TipwireError("the stored bookmark is damaged: start afresh with another --db or --feed") from None
    if (found.source, found.feed) != (source, feed):
        raise TipwireError(
            f"the stored state is of source {found.source} as feed {found.feed}, not of {source} as feed {feed}: "
            "name those, or choose another --db"
        )
    return found


# Where a source's thread leaves what it reads, and says how it is doing.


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


BATCH = 2000  # records
GATHER_SECONDS = 0.2
HANG_UP_SECONDS = 3.0  # a source that takes longer to stop is left behind


class Batch(NamedTuple):
    """Store the two together, or neither."""

    messages: list[Message[Raw]]
    bookmark: bytes


class LiveFeed:
    """Making one checks its options, and connects to nothing."""

    def __init__(
        self,
        source: str | Source,
        *,
        window: int,
        lang: Listed = "en",
        track: Listed = (),
        feed: str | None = None,
        record: Path | None = None,
        daily_cap: int | None = None,
    ) -> None:
        self.source = open_source(source, track, lang, feed, daily_cap) if isinstance(source, str) else source
        self.feed = Feed(feed or self.source.name, lang, window, () if getattr(self.source, "tracks", False) else track)
        self.name = self.feed.name
        self.handles: Handles = getattr(self.source, "handles", None) or Handles(None)
        self._recorder = Recorder(Path(record)) if record else None
        self._status = Status(source=self.source.name)

    def status(self) -> Status:
        return msgspec.structs.replace(self._status)

    def batches(self, bookmark: bytes | None, stop: Event) -> Generator[Batch, None, None]:
        """Several a second, some empty. Once `stop` is set or the source fails, what was read still comes out."""
        place = open_bookmark(bookmark, self.source.name, self.name)
        self.feed.resume(place.seq, place.clock, witnesses=1)  # the receipt vouches for a jump
        buffer = Buffer(self._status, place.cursor)
        with ExitStack() as stack:
            header = Header(feed=self.name, languages=self.feed.languages, run=place.run, after=place.seq)
            record = stack.enter_context(self._recorder.appending(header)) if self._recorder else None
            if bookmark and not place.cursor:
                buffer.gap("what was posted while tipwire was stopped cannot be fetched")
            reader = stack.enter_context(closing(_Reader(self.source, buffer)))
            stack.callback(setattr, self._status, "connected", False)
            for messages in self._messages(place.lanes, reader, buffer, stop):
                if record:
                    record(messages)
                yield Batch(messages, self._moved(place, buffer))
        if reader.error:
            self._status.cause = str(reader.error)
            raise reader.error

    def _messages(self, had: list[str], reader: "_Reader", buffer: Buffer, stop: Event) -> Iterator[list[Message[Raw]]]:
        seen, silence = Recent(), Silence(self.feed)
        yield self.feed.end_others(had)  # none in a new run, so that it has a bookmark before it has a message
        while reader.is_alive() and not stop.is_set():
            arrivals = buffer.take(BATCH)
            catching_up = bool(buffer.cursor) and not self._status.connected
            yield [*self._admit(arrivals, seen), *silence.ticks(broken=bool(arrivals) or catching_up)]
            if len(arrivals) < BATCH:
                stop.wait(GATHER_SECONDS)
        reader.close()
        while arrivals := buffer.take(BATCH):
            yield self._admit(arrivals, seen)
        yield []  # the cursor may have moved on alone

    def _admit(self, arrivals: list[Record], seen: Recent) -> list[Message[Raw]]:
        fresh, status = unseen(arrivals, seen), self._status
        for key in fresh:
            seen.add(key)
        posts = sum(isinstance(record, Post) for record in fresh.values())
        status.posts += posts
        status.deletions += len(fresh) - posts
        status.repeats += len(arrivals) - len(fresh)
        return list(self.feed.extend(fresh.values()))

    def _moved(self, place: Bookmark, buffer: Buffer) -> bytes:
        place.seq, place.clock, place.cursor = self.feed.seq, self.feed.clock.reading, buffer.cursor
        place.lanes = self.feed.lanes
        return msgspec.json.encode(place)


class _Reader(Thread):
    def __init__(self, source: Source, buffer: Buffer) -> None:
        super().__init__(name=source.name, daemon=True)
        self._source, self._buffer, self._cursor, self._halt = source, buffer, buffer.cursor, Event()
        self.error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            self._source.read(self._cursor, self._buffer, self._halt)
        except Exception as error:  # raised again in the feed's thread
            self.error = error

    def close(self) -> None:
        if not self._halt.is_set():
            self._halt.set()
            self.join(HANG_UP_SECONDS)
