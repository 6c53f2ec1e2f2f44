"""Produces a live source. The source stays connected through a Kafka outage, and its posts wait in the buffer."""

import time
from collections.abc import Callable, Generator
from contextlib import suppress
from threading import Event

from msgspec.structs import replace

from tipwire.daemons import metrics
from tipwire.daemons.bookmarks import Bookmark, FeedWriter, feed_writer
from tipwire.daemons.broker import Broker
from tipwire.errors import TipwireError
from tipwire.sources.feed import Batch, LiveFeed

IDLE_COMMIT_SECONDS = 5.0  # with no messages, a commit saves the cursor and finds out a dead broker


class Follower:
    """`run` may be called again after an error, with the same event."""

    def __init__(self, broker: Broker, live: LiveFeed) -> None:
        self._broker = broker
        self._live = live
        self._batches: Generator[Batch, None, None] | None = None
        self._batch: Batch | None = None  # taken from the source, but not known to be committed
        self._done = Bookmark(source=f"live:{live.source.name}")
        self._commit_due = 0.0

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        with feed_writer(self._broker, self._live.name) as writer:
            stored = writer.bookmark(self._done.source) or self._done
            if self._batches is None:
                self._done = stored
                self._batches = self._live.batches(stored.live.encode() if stored.live else None, stop)
            elif stored != self._done:
                self._confirm(stored)
            while batch := self._batch or next(self._batches, None):
                if batch.messages or stop.is_set() or time.monotonic() >= self._commit_due:
                    self._commit(batch, writer)
                    beat()

    def close(self) -> None:
        if self._batches:
            with suppress(ValueError):  # it is running, in a thread that was left behind
                self._batches.close()

    def _confirm(self, stored: Bookmark) -> None:
        """The commit that seemed to fail did not, unless someone else made this one."""
        if not self._batch or stored != self._after(self._batch):
            raise TipwireError(f"another process writes feed {self._live.name}: stop it, or choose another --feed")
        self._batch, self._done = None, stored

    def _commit(self, batch: Batch, writer: FeedWriter) -> None:
        self._batch, bookmark = batch, self._after(batch)
        writer.commit(writer.encode(batch.messages, bookmark.lanes, live=True), bookmark)
        self._batch, self._done, self._commit_due = None, bookmark, time.monotonic() + IDLE_COMMIT_SECONDS
        metrics.MESSAGES.labels("produce").inc(len(batch.messages))

    def _after(self, batch: Batch) -> Bookmark:
        lanes = list(dict.fromkeys([*self._done.lanes, *self._live.feed.lanes]))
        return replace(self._done, lanes=lanes, live=batch.bookmark.decode())
