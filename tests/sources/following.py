"""Runs a LiveFeed in the test's own thread, until a condition holds."""

import time
from threading import Event

from tipwire.ingest.sources.feed import Bookmark, LiveFeed


class Following:
    def __init__(self, source, bookmark=None, window=60, **options):
        self.live = LiveFeed(source, window=window, **options)
        self.messages, self.bookmark, self.stop = [], bookmark, Event()
        stored = bookmark and Bookmark.decode(bookmark, self.live.source.name, self.live.name)
        self.batches = self.live.batches(stored, self.stop)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.stop.set()
        while not failure and self.step():
            pass
        self.batches.close()

    def step(self):
        if batch := next(self.batches, None):
            self.messages += batch.messages
            self.bookmark = batch.bookmark.encode()
        return batch

    def until(self, condition=lambda: True, **status):
        deadline = time.monotonic() + 20
        while not (condition() and all(getattr(self.status, name) == value for name, value in status.items())):
            assert self.step()
            assert time.monotonic() < deadline, self.status

    @property
    def status(self):
        return self.live.status()

    def bodies(self, kind):
        return [message.body for message in self.messages if isinstance(message.body, kind)]


class Scripted:
    """A source that runs a function of the sink, and then stays quiet."""

    name = "scripted"

    def __init__(self, script):
        self._script, self.done = script, Event()

    @staticmethod
    def of(records, cursor=None):
        return Scripted(lambda sink: sink.put(records, cursor))

    def read(self, cursor, sink, stop):
        self._script(sink)
        self.done.set()
        stop.wait()
