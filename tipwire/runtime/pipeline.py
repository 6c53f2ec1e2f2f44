"""The four stages after ingest, chained in one process."""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tipwire.classify import Classify
from tipwire.cluster import Cluster
from tipwire.cluster.lane import Assignments
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, NewsPost, Raw
from tipwire.core.posts import Post
from tipwire.core.settings import Settings
from tipwire.filter import Filter
from tipwire.summarize import Summarize


class Pipeline:
    def __init__(self, settings: Settings, assignments: Assignments | None = None) -> None:
        self._filter = Filter(settings)
        self.cluster = Cluster(settings, assignments)
        self._summarize = Summarize(settings)
        self._classify = Classify(settings)
        self._assignments = assignments
        self.counts: Counter[str] = Counter()  # posts by the filter's verdict, and story events by type

    def process(self, batch: Sequence[Message[Raw]]) -> list[Message[StoryEvent]]:
        posts = [message.body.id for message in batch if isinstance(message.body, Post)]
        if self._assignments:
            self._assignments.enter(posts)
        with _collection_paused():
            filtered = self._filter.process(batch)
            events = self._classify.process(self._summarize.process(self.cluster.process(filtered)))
        kept = [message.body.role == "news" for message in filtered if isinstance(message.body, NewsPost)]
        self.counts.update(news=kept.count(True), reactions=kept.count(False), dropped=len(posts) - len(kept))
        self.counts.update(message.body.type for message in events)
        return events


@contextmanager
def _collection_paused() -> Iterator[None]:
    """The stages make many lists and no cycles, so collecting within a batch takes time and finds nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
