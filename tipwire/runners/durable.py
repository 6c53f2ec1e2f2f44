"""The pipeline with its state in SQLite.

Each batch of messages commits together with its stories and the source's bookmark. So after a crash, the last
checkpoint and the batches since give the very state that was lost.
"""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from threading import Event

from msgspec.structs import replace

from tipwire.events import StoryEvent
from tipwire.messages import Message, Raw
from tipwire.runners.pipeline import Pipeline
from tipwire.settings import MODEL_SETTINGS, Settings
from tipwire.sources.feed import Batch, LiveFeed
from tipwire.stores.journal import Journal
from tipwire.stores.pulse import Pulse
from tipwire.stores.sqlite import SqliteStore

CHECKPOINT_SECONDS, CHECKPOINT_MESSAGES = 300, 100_000  # whichever comes first


class DurablePipeline:
    def __init__(self, store: SqliteStore, feed: str, settings: Settings) -> None:
        self._store, self._journal, self._settings = store, Journal(store, feed), settings
        self._feed, self._pulse, self._pipeline = feed, Pulse(store), Pipeline(settings)
        self._journalled, self._saved_at = 0, time.monotonic()
        self._in_step = True  # the pipeline has taken exactly what the journal holds

    def follow(self, live: LiveFeed, stop: Event) -> Generator[StoryEvent, None, None]:
        """Yields each event once it is stored."""
        yield from self._recover()
        try:
            with closing(live.batches(self._journal.bookmark(), stop)) as batches:
                for batch in batches:
                    if batch.messages or live.status().connected:
                        self._pulse.beat(self._feed, time.time())
                    yield from self._take(batch)
                    if self._checkpoint_due():
                        self._checkpoint()
        finally:
            if self._in_step and self._journalled:
                self._checkpoint()

    def _recover(self) -> list[StoryEvent]:
        """The journal runs again under the settings that it had. Only other models could make it find news."""
        found: list[StoryEvent] = []
        if saved := self._journal.checkpoint():
            settings, snapshot = saved
            former = Pipeline(replace(settings, **{name: getattr(self._settings, name) for name in MODEL_SETTINGS}))
            former.cluster.restore(snapshot)
            for messages in self._journal.batches():
                found += self._keep(messages, former.process(messages))
            self._pipeline.cluster.restore(former.cluster.snapshot())
        self._checkpoint()
        return found

    def _take(self, batch: Batch) -> list[StoryEvent]:
        self._in_step = False
        output = self._pipeline.process(batch.messages)
        with self._store.transaction():
            self._journal.append(batch.messages, batch.bookmark)
            events = self._keep(batch.messages, output)
        self._in_step = True
        self._journalled += len(batch.messages)
        return events

    def _keep(self, taken: Sequence[Message[Raw]], output: Sequence[Message[StoryEvent]]) -> list[StoryEvent]:
        events = self._store.put(message.body for message in output)
        self._store.redact((message.body for message in taken), self._feed)  # another feed's ids may mean other posts
        return events

    def _checkpoint_due(self) -> bool:
        stale = time.monotonic() - self._saved_at > CHECKPOINT_SECONDS
        return self._journalled >= (1 if stale else CHECKPOINT_MESSAGES)

    def _checkpoint(self) -> None:
        self._journal.start_from(self._settings, self._pipeline.cluster.snapshot())
        self._journalled, self._saved_at = 0, time.monotonic()
