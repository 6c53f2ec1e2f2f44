"""Produces a live feed from a topic of raw posts, in any JSON format that tipwire reads from files."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from math import inf
from threading import Event
from typing import Any, NamedTuple

from kafka import TopicPartition

from tipwire.daemons import metrics
from tipwire.daemons.bookmarks import Bookmark, FeedWriter, feed_writer
from tipwire.daemons.broker import Broker
from tipwire.daemons.clients import REQUEST_MS, Consumer
from tipwire.daemons.topics import Outgoing, dead_letter
from tipwire.errors import TipwireError
from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.lanes import Feed
from tipwire.ingest.limits import BadRecordError
from tipwire.ingest.live import Silence, received, unseen
from tipwire.ingest.ordering import position
from tipwire.ingest.recent import Recent
from tipwire.posts import Post, Record

POLL_MS = 200
PROBE_SECONDS = 5.0
READ_AHEAD = 10_000  # messages a partition


class Relay:
    def __init__(self, broker: Broker, feed: Feed, topic: str) -> None:
        self._broker = broker
        self._feed = feed
        self._topic = topic
        self._seen = Recent()  # the ids of what has been committed

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        source, feed = f"kafka:{self._topic}", self._feed
        while not stop.is_set():  # once more whenever the topic gains partitions
            with feed_writer(self._broker, feed.name) as writer:
                bookmark = writer.bookmark(source) or Bookmark(source=source)
                feed.resume(bookmark.seq, bookmark.clock)
                bookmark.lanes += [lane for lane in feed.lanes if lane not in bookmark.lanes]
                self._relay(_Inbox(writer.consumer, self._topic), writer, bookmark, stop, beat)

    def _relay(
        self, inbox: "_Inbox", writer: FeedWriter, bookmark: Bookmark, stop: Event, beat: Callable[[], None]
    ) -> None:
        feed, silence = self._feed, Silence(self._feed)
        while not stop.is_set() and inbox.complete():
            arrivals = inbox.take()
            fresh = unseen((record for arrival in arrivals for record in arrival.records), self._seen)
            messages = [*feed.extend(fresh.values()), *silence.ticks(broken=bool(arrivals) or inbox.behind)]
            if arrivals or messages:
                answers = writer.encode(messages, bookmark.lanes, live=True)
                answers += (arrival.refusal for arrival in arrivals if arrival.refusal)
                bookmark.seq, bookmark.clock = feed.seq, feed.clock.reading
                writer.commit(answers, bookmark, inbox.offsets())
                for key in fresh:
                    self._seen.add(key)
                metrics.count("produce", [[arrival.raw for arrival in arrivals]], answers)
            beat()


class _Arrival(NamedTuple):
    raw: Any
    records: list[Record]
    refusal: Outgoing | None

    @property
    def time(self) -> float:
        return next((record.created_at.timestamp() for record in self.records if isinstance(record, Post)), -inf)


class _Inbox:
    """A topic's partitions as one stream. Each keeps its order, and between them the earlier post goes first."""

    def __init__(self, consumer: Consumer, topic: str) -> None:
        self._consumer = consumer
        self._topic = topic
        self._queues: dict[TopicPartition, deque[_Arrival]] = {part: deque() for part in consumer.partitions(topic)}
        if not self._queues:
            raise TipwireError(f"there is no topic {topic!r} to read")
        consumer.assign(list(self._queues))
        for partition, start in consumer.beginning_offsets(list(self._queues)).items():
            committed = consumer.committed(partition, timeout_ms=REQUEST_MS)
            consumer.seek(partition, max(committed or 0, start))
            if committed is not None:
                metrics.report_expiry("produce", partition.partition, start - committed)
        self._positions = consumer.positions(self._queues)
        self._ends: dict[TopicPartition, int] = {}
        self._probe_due = 0.0

    @property
    def behind(self) -> bool:
        return any(self._positions[partition] < end for partition, end in self._ends.items())

    def complete(self) -> bool:
        return len(self._consumer.partitions(self._topic)) == len(self._queues)

    def take(self) -> list[_Arrival]:
        self._probe()
        for partition, raws in self._consumer.poll(POLL_MS).items():
            self._queues[partition] += map(_arrival, raws)
        self._positions = self._consumer.positions(self._queues)
        taken = list(self._merged())
        for partition, queue in self._queues.items():
            (self._consumer.pause if len(queue) > READ_AHEAD else self._consumer.resume)(partition)
        return taken

    def offsets(self) -> dict[TopicPartition, int]:
        """Of the first message in each partition that has not been taken."""
        return {part: queue[0].raw.offset if queue else self._positions[part] for part, queue in self._queues.items()}

    def _merged(self) -> Iterator[_Arrival]:
        """Stops where a partition with a backlog has to be read further."""
        backlogged = [self._queues[part] for part, end in self._ends.items() if self._positions[part] < end]
        while all(backlogged) and (queues := list(filter(None, self._queues.values()))):
            yield min(queues, key=lambda queue: queue[0].time).popleft()

    def _probe(self) -> None:
        """Learn the backlog. That also finds out a dead broker, which `poll` takes for a quiet one."""
        if time.monotonic() >= self._probe_due:
            self._probe_due = time.monotonic() + PROBE_SECONDS
            self._ends = self._consumer.end_offsets(list(self._queues))
            for partition, end in self._ends.items():
                metrics.LAG.labels("produce", partition.partition).set(max(end - self._positions[partition], 0))


def _arrival(raw: Any) -> _Arrival:
    """A message with no value is Kafka's own kind of deletion, not a post."""
    try:
        records = [] if raw.value is None else parse_record(raw.value)
    except BadRecordError as error:
        return _Arrival(raw, [], dead_letter("produce", raw, str(error)))
    return _Arrival(raw, sorted(received(records), key=position), None)
