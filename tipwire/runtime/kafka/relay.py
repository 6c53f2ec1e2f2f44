"""Turns a topic of raw posts into a live feed."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from math import inf
from threading import Event
from typing import Any, NamedTuple

from kafka import TopicPartition
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Post, Record
from tipwire.ingest.feed import Feed
from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.formats.values import BadRecordError
from tipwire.ingest.live import Silence, received, unseen
from tipwire.ingest.ordering import Recent, position
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.bookmarks import Backup
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.clients import REQUEST_MS, Consumer
from tipwire.runtime.kafka.feeds import FeedWriter, feed_writer
from tipwire.runtime.kafka.topics import Outgoing, dead_letter

log = logging.getLogger(__name__)

LEFT_OUT_SECONDS = 600
POLL_MS = 200
PROBE_SECONDS = 5.0
READ_AHEAD = 10_000  # messages a partition


class NoTopicError(TipwireError):
    """The topic to follow does not exist."""


class Relay:
    """Writes a live feed from a topic of raw posts, in any JSON format that tipwire reads from files."""

    def __init__(self, broker: Broker, feed: Feed, topic: str) -> None:
        self._broker = broker
        self._feed = feed
        self._topic = topic
        self._seen = Recent()  # the ids of what has been committed
        self._dead_letters = monitoring.DeadLetterLog("produce")
        self._left_out = 0  # the posts in other languages that have been logged
        self._left_out_due = 0.0

    def run(self, stop: Event, beat: Callable[[], None], as_long_as: Callable[[], bool] = lambda: True) -> None:
        def going() -> bool:
            return not stop.is_set() and as_long_as()

        source = f"kafka:{self._topic}"
        feed = self._feed
        while going():  # once more whenever the topic gains partitions
            with feed_writer(self._broker, feed.name, Backup(self._broker, feed.name, self._topic)) as writer:
                bookmark = writer.bookmark(source) or Bookmark(source=source, feed=feed.name)
                feed.resume(bookmark.seq, bookmark.clock)
                endings = feed.end_others(list(bookmark.followed))
                bookmark = replace(bookmark.with_lanes(feed.lanes), seq=feed.seq)
                if endings:
                    writer.commit(writer.encode(endings, bookmark.lanes, live=True), bookmark)
                self._relay(_MergedTopic(writer.consumer, self._topic), writer, bookmark, going, beat)
        self._dead_letters.flush()

    def _relay(
        self,
        topic: "_MergedTopic",
        writer: FeedWriter,
        bookmark: Bookmark,
        going: Callable[[], bool],
        beat: Callable[[], None],
    ) -> None:
        feed = self._feed
        silence = Silence(feed)
        while going() and topic.complete():
            arrivals = topic.take()
            fresh = unseen((record for arrival in arrivals for record in arrival.records), self._seen)
            messages = [*feed.extend(fresh.values()), *silence.ticks(broken=bool(arrivals) or topic.behind)]
            refusals = [arrival.refusal for arrival in arrivals if arrival.refusal]
            if arrivals or messages:
                answers = writer.encode(messages, bookmark.lanes, live=True) + refusals
                writer.commit(answers, replace(bookmark, seq=feed.seq, clock=feed.clock.reading), topic.offsets())
                for key in fresh:
                    self._seen.add(key)
                monitoring.count("produce", [[arrival.raw for arrival in arrivals]])
            self._dead_letters.add(refusals)
            self._log_left_out()
            beat()

    def _log_left_out(self) -> None:
        others = self._feed.other_languages
        if others.total() > self._left_out and time.monotonic() >= self._left_out_due:
            self._left_out, self._left_out_due = others.total(), time.monotonic() + LEFT_OUT_SECONDS
            log.info("left out posts in other languages", extra={"so_far": dict(others.most_common(10))})


class _Arrival(NamedTuple):
    raw: Any
    records: list[Record]
    refusal: Outgoing | None

    @property
    def time(self) -> float:
        return next((record.created_at.timestamp() for record in self.records if isinstance(record, Post)), -inf)


class _MergedTopic:
    """A topic's partitions as one stream. Each keeps its order, and between them the earlier post goes first."""

    def __init__(self, consumer: Consumer, topic: str) -> None:
        self._consumer = consumer
        self._topic = topic
        self._queues: dict[TopicPartition, deque[_Arrival]] = {part: deque() for part in consumer.partitions(topic)}
        if not self._queues:
            raise NoTopicError(f"there is no topic {topic!r} to read")
        consumer.assign(list(self._queues))
        for partition, start in consumer.beginning_offsets(list(self._queues)).items():
            committed = consumer.settled_offset(partition, REQUEST_MS)
            consumer.seek(partition, max(committed.offset if committed else 0, start))
            if committed:
                monitoring.count_expired("produce", partition.partition, start - committed.offset)
            else:
                log.info("reading from the oldest message", extra={**partition._asdict(), "offset": start})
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
                monitoring.LAG.labels("produce", partition.partition).set(max(end - self._positions[partition], 0))


def _arrival(raw: Any) -> _Arrival:
    """A message with no value is Kafka's own kind of deletion, not a post."""
    try:
        records = [] if raw.value is None else parse_record(raw.value)
    except BadRecordError as error:
        return _Arrival(raw, [], dead_letter("produce", raw, str(error)))
    return _Arrival(raw, sorted(received(records), key=position), None)
