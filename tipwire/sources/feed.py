"""A live source as a feed: read in one thread, and handed to another in numbered batches."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import msgspec

from tipwire.ingest.lanes import Feed, Listed
from tipwire.ingest.live import Silence, unseen
from tipwire.ingest.recent import Recent
from tipwire.ingest.recording import Header
from tipwire.messages import Message, Raw
from tipwire.posts import Post, Record
from tipwire.sources.bookmark import Bookmark, open_bookmark
from tipwire.sources.buffer import Buffer, Status
from tipwire.sources.handles import Handles
from tipwire.sources.opening import open_source
from tipwire.sources.recorder import Recorder
from tipwire.sources.source import Source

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
