"""A live source as a feed: read into a buffer in one thread, and handed to another in bookmarked batches."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from math import inf
from pathlib import Path
from secrets import token_hex
from threading import Event, Lock, Thread
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.compiled import when_compiling
from tipwire.core.errors import TipwireError
from tipwire.core.messages import Message, Raw, lane_language, lane_name
from tipwire.core.posts import Post, Record
from tipwire.ingest.feed import Feed, Listed
from tipwire.ingest.languages import checked_tag
from tipwire.ingest.live import Silence, received, unseen
from tipwire.ingest.ordering import RECORD_SIZE, Recent
from tipwire.ingest.recording import Header, Recorder
from tipwire.ingest.sources import OwnSource, open_source
from tipwire.ingest.sources.base import Source
from tipwire.ingest.sources.handles import Handles

log = logging.getLogger(__name__)

FORMAT = 3  # of a bookmark

CAPACITY = 64 << 20  # about the bytes of records that may wait: 100,000 short posts
DELETIONS_RESERVE = 1.25  # times the capacity: a lost deletion is worse than a lost post
REPEAT_SECONDS = 30.0  # between two log lines about unreadable frames

BATCH = 2000  # records
GATHER_SECONDS = 0.2
HANG_UP_SECONDS = 3.0  # a source that takes longer to stop is left behind


class Bookmark(Struct, frozen=True, kw_only=True):
    """Where a feed stands. It is stored with each batch, and the next run carries on from it."""

    format: int = FORMAT
    source: str  # what the feed is made from
    feed: str
    seq: int = 0  # of the last message
    clock: float | None = None
    lanes: tuple[str, ...] = ()  # all that a live feed has had, in order, as that decides their partitions on Kafka
    followed: tuple[str, ...] = ()  # the lanes of its last run
    # a live source's
    run: str = ""  # new with each start from nothing
    cursor: str | None = None
    # a replay's
    checksum: int = 0  # of its messages so far
    ended: bool = False

    @staticmethod
    def decode(stored: bytes | str, source: str, feed: str) -> "Bookmark":
        """Refuses one of another source or feed."""
        try:
            fields = msgspec.json.decode(stored, type=dict[str, Any])
            found = msgspec.convert(_upgraded(fields, feed), Bookmark)
        except (ValueError, TypeError):
            raise TipwireError(f"the bookmark of feed {feed} is damaged: start afresh with another --feed") from None
        if (found.source, found.feed) != (source, feed):
            raise TipwireError(
                f"feed {found.feed} is made from {found.source}, not from {source}: choose another name with --feed"
            )
        lanes, followed = (
            tuple(lane_name(feed, lane_language(name)) for name in names) for names in (found.lanes, found.followed)
        )
        return replace(found, lanes=lanes, followed=followed)

    def encode(self) -> bytes:
        """Lanes go by their language alone, as Kafka has room for only 4,096 bytes."""
        lanes, followed = (tuple(map(lane_language, names)) for names in (self.lanes, self.followed))
        return msgspec.json.encode(replace(self, lanes=lanes, followed=followed))

    def with_lanes(self, lanes: list[str]) -> "Bookmark":
        """For a run that follows these."""
        return replace(self, lanes=tuple(dict.fromkeys([*self.lanes, *lanes])), followed=tuple(lanes))


class Batch(NamedTuple):
    """Store the two together, or neither."""

    messages: list[Message[Raw]]
    bookmark: Bookmark


class Status(Struct, kw_only=True):
    """The counts are since this process started."""

    source: str
    connected: bool = False
    cause: str | None = None  # why it is not connected
    limit: str | None = None  # what the server keeps back
    compiling: bool = False  # posts wait meanwhile
    posts: int = 0  # in every language
    waiting: int = 0  # posts in the buffer, which are not yet among those
    withheld: int = 0  # posts left out for their labels
    old: int = 0  # posts left out for their age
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
        self._left_out = Recent()  # a reconnection brings some again
        self.cursor = cursor  # follows what has been taken

    def put(self, records: Sequence[Record], cursor: str | None = None) -> None:
        with self._lock:
            if records := self._fitting(received(records)):
                self._waiting.append((records, cursor))
                self._size += _size(records)
                self._status.waiting += _posts(records)
            elif cursor is not None:
                self._waiting.append((self._waiting.pop()[0] if self._waiting else (), cursor))

    def take(self, most: int) -> list[Record]:
        """What was put together is taken together, so there may be a few more."""
        taken: list[Record] = []
        with self._lock:
            while self._waiting and len(taken) < most:
                records, cursor = self._waiting.popleft()
                taken += records
                if cursor is not None:
                    self.cursor = cursor
            self._size -= _size(taken)
            self._status.waiting -= _posts(taken)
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

    def left_out(self, post_id: str, why: Literal["withheld", "old"]) -> None:
        if post_id not in self._left_out:
            self._left_out.add(post_id)
            setattr(self._status, why, getattr(self._status, why) + 1)

    def limited(self, cause: str | None) -> None:
        if cause and cause != self._status.limit:
            log.warning("part of the stream is missing", extra={"cause": cause})
        self._status.limit = cause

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


class LiveFeed:
    """Making one checks its options, and connects to nothing."""

    def __init__(
        self,
        source: str | OwnSource,
        *,
        window: int,
        lang: Listed = "en",
        track: Listed = (),
        feed: str | None = None,
        record: Path | None = None,
        daily_cap: int | None = None,
    ) -> None:
        self.source = open_source(source, track, lang, feed, daily_cap)
        tracked_by_source = getattr(self.source, "tracks", False)
        self.feed = Feed(feed or self.source.name, lang, window, () if tracked_by_source else track)
        self.name = self.feed.name
        self.handles: Handles = getattr(self.source, "handles", None) or Handles(None)
        self._recorder = Recorder(Path(record)) if record else None
        self._status = Status(source=self.source.name)

    def status(self) -> Status:
        return replace(self._status)

    @contextmanager
    def noting_compilation(self) -> Iterator[None]:
        """If a kernel has to be compiled within this context, the status says so until its end."""
        try:
            with when_compiling(lambda: setattr(self._status, "compiling", True)):
                yield
        finally:
            self._status.compiling = False

    def batches(self, stored: Bookmark | None, stop: Event) -> Generator[Batch, None, None]:
        """Several a second, some empty. Once `stop` is set or the source ends, what was read still comes out."""
        start = stored or Bookmark(source=self.source.name, feed=self.name, run=token_hex(6))
        bookmark = start.with_lanes(self.feed.lanes)
        self.feed.resume(start.seq, start.clock, witnesses=1)  # the receipt vouches for a jump
        buffer = Buffer(self._status, start.cursor)
        with ExitStack() as stack:
            header = Header(feed=self.name, languages=self.feed.languages, run=start.run, after=start.seq)
            record = stack.enter_context(self._recorder.appending(header)) if self._recorder else None
            if stored and not start.cursor:
                buffer.gap("what was posted while tipwire was stopped cannot be fetched")
            reader = stack.enter_context(closing(_Reader(self.source, buffer)))
            stack.callback(setattr, self._status, "connected", False)
            self._prepare()
            for messages in self._messages(list(start.followed), reader, buffer, stop):
                if record:
                    record(messages)
                moved = replace(bookmark, seq=self.feed.seq, clock=self.feed.clock.reading, cursor=buffer.cursor)
                yield Batch(messages, moved)
        if reader.error:
            self._status.cause = str(reader.error)
            raise reader.error

    def _prepare(self) -> None:
        """One thread compiles at a time, so the reader's detector goes first, or it would wait for all the stages."""
        if getattr(self.source, "detects", False):
            with self.noting_compilation():
                checked_tag("Any text", ["en"])

    def _messages(self, had: list[str], reader: "_Reader", buffer: Buffer, stop: Event) -> Iterator[list[Message[Raw]]]:
        seen = Recent()
        silence = Silence(self.feed)
        yield self.feed.end_others(had)  # none in a new run, so that it has a bookmark before it has a message
        while reader.is_alive() and not stop.is_set():
            arrivals = buffer.take(BATCH)
            catching_up = bool(buffer.cursor) and not self._status.connected
            yield [*self._admit(arrivals, seen), *silence.ticks(broken=bool(arrivals) or catching_up)]
            if len(arrivals) < BATCH and not stop.is_set():
                time.sleep(GATHER_SECONDS)  # on Windows, Ctrl-C ends a sleep, and no wait for an event
        reader.close()
        while arrivals := buffer.take(BATCH):
            yield self._admit(arrivals, seen)
        yield []  # the cursor may have moved on alone

    def _admit(self, arrivals: list[Record], seen: Recent) -> list[Message[Raw]]:
        fresh = unseen(arrivals, seen)
        for key in fresh:
            seen.add(key)
        posts = _posts(fresh.values())
        self._status.posts += posts
        self._status.deletions += len(fresh) - posts
        self._status.repeats += len(arrivals) - len(fresh)
        return list(self.feed.extend(fresh.values()))


class _Reader(Thread):
    def __init__(self, source: Source, buffer: Buffer) -> None:
        super().__init__(name=source.name, daemon=True)
        self._source = source
        self._buffer = buffer
        self._cursor = buffer.cursor
        self._halt = Event()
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
            deadline = time.monotonic() + HANG_UP_SECONDS
            while self.is_alive() and time.monotonic() < deadline:
                self.join(GATHER_SECONDS)


def _upgraded(fields: dict[str, Any], feed: str) -> dict[str, Any]:
    """In format 1, Kafka's bookmarks did not name their feed, and held a live source's own as JSON under "live"."""
    version = fields.get("format", 1)
    if version > FORMAT:
        raise TipwireError(f"the stored bookmark has format {version}, and this tipwire reads {FORMAT}: upgrade it")
    if version > 1:
        return fields | {"format": FORMAT}
    own = msgspec.json.decode(fields["live"], type=dict[str, Any]) if fields.get("live") else fields
    lanes = {"lanes": fields.get("lanes", ()), "followed": own.get("lanes", ())}
    return {"feed": feed, **own, **lanes, "format": FORMAT}


def _posts(records: Iterable[Record]) -> int:
    return sum(isinstance(record, Post) for record in records)


def _size(records: Sequence[Record]) -> int:
    return sum(RECORD_SIZE + (len(record.text) if isinstance(record, Post) else 0) for record in records)
