"""Writes a feed into the `tweets` topic. Each batch commits with a bookmark, from which the next writer carries on."""

import logging
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from threading import Event

from kafka import OffsetAndMetadata, TopicPartition
from kafka.structs import ConsumerGroupMetadata

from tipwire.core.errors import TipwireError
from tipwire.core.messages import Message, Raw, Tick
from tipwire.ingest.sources.feed import Batch, Bookmark, LiveFeed
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.bookmarks import Backup
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.clients import REQUEST_MS, Consumer
from tipwire.runtime.kafka.topics import DISCONNECTED, Outgoing, lane_partitions, outgoing
from tipwire.runtime.kafka.transactions import Transactions
from tipwire.runtime.pipeline import TWEETS

log = logging.getLogger(__name__)

IDLE_COMMIT_SECONDS = 5.0  # with no messages, a commit saves the cursor and finds out a dead broker


class FeedWriter:
    """A feed has one writer: making this one fences any other. The bookmark is an offset of the feed's own group."""

    def __init__(
        self, broker: Broker, feed: str, transactions: Transactions, consumer: Consumer, backup: Backup | None
    ) -> None:
        self.consumer = consumer
        self.layout = broker.prepare()
        self._group = ConsumerGroupMetadata(broker.deployment.feed_group(feed))
        self._bookmark_partition = _bookmark_partition(broker)
        self._transactions = transactions
        self._backup = backup
        self._feed = feed

    def bookmark(self, source: str) -> Bookmark | None:
        """One that Kafka has forgotten is put back from the backup, with its offsets."""
        if committed := self.consumer.settled_offset(self._bookmark_partition, REQUEST_MS):
            return Bookmark.decode(committed.metadata, source, self._feed)
        if not (self._backup and (kept := self._backup.load(source))):
            return None
        log.info("restored the feed's place, which Kafka had forgotten", extra={"feed": self._feed})
        self.commit([], *kept)
        return kept[0]

    def encode(self, messages: list[Message[Raw]], lanes: Sequence[str], *, live: bool) -> list[Outgoing]:
        partitions = lane_partitions(lanes, self.layout.partitions, live=live)
        return [outgoing(TWEETS, partitions[message.lane], message) for message in messages]

    def commit(self, messages: list[Outgoing], bookmark: Bookmark, read: Mapping[TopicPartition, int] = {}) -> None:
        """`read` gives the offsets reached in a source topic."""
        offsets = {partition: OffsetAndMetadata(offset) for partition, offset in read.items()}
        offsets[self._bookmark_partition] = OffsetAndMetadata(0, bookmark.encode().decode())
        copies = self._backup.messages(bookmark, read) if self._backup else []
        self._transactions.commit(messages + copies, offsets, self._group)


@contextmanager
def feed_writer(
    broker: Broker, feed: str, backup: Backup | None = None, *, claiming: bool = False
) -> Iterator[FeedWriter]:
    """Those that only claim a name fence each other, and never the feed's writer."""
    group = broker.deployment.feed_group(feed)
    name = broker.deployment.group(f"claim-{feed}") if claiming else group
    with closing(Transactions(broker, name, group)) as transactions, broker.consumer(group_id=group) as consumer:
        yield FeedWriter(broker, feed, transactions, consumer, backup)


def is_taken(broker: Broker, feed: str) -> bool:
    """Looks without fencing the feed's writer."""
    with broker.consumer(group_id=broker.deployment.feed_group(feed), isolation_level="read_uncommitted") as consumer:
        return consumer.committed(_bookmark_partition(broker), timeout_ms=2 * REQUEST_MS) is not None


class Follower:
    """Writes a live source, which stays connected through a Kafka outage while its posts wait in the buffer.

    `run` may be called again after an error, with the same event.
    """

    def __init__(self, broker: Broker, live: LiveFeed) -> None:
        self._broker = broker
        self._live = live
        self._batches: Generator[Batch, None, None] | None = None
        self._batch: Batch | None = None  # taken from the source, but not known to be committed
        self._done: Bookmark | None = None
        self._commit_due = 0.0

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        with feed_writer(self._broker, self._live.name, Backup(self._broker, self._live.name)) as writer:
            stored = writer.bookmark(self._live.source.name)
            if self._batches is None:
                self._done = stored
                self._batches = self._live.batches(stored, stop)
            elif stored and stored != self._done:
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
        if not self._batch or stored != self._batch.bookmark:
            raise TipwireError(f"another process writes feed {self._live.name}: stop it, or choose another --feed")
        self._batch = None
        self._done = stored

    def _commit(self, batch: Batch, writer: FeedWriter) -> None:
        self._batch = batch
        messages = writer.encode(batch.messages, batch.bookmark.lanes, live=True)
        if not self._live.status().connected and all(isinstance(it.body, Tick) for it in batch.messages):
            messages = [message._replace(headers=[DISCONNECTED]) for message in messages]
        writer.commit(messages, batch.bookmark)
        self._batch = None
        self._done = batch.bookmark
        self._commit_due = time.monotonic() + IDLE_COMMIT_SECONDS
        monitoring.MESSAGES.labels("produce").inc(len(batch.messages))


def _bookmark_partition(broker: Broker) -> TopicPartition:
    return TopicPartition(broker.deployment.named(TWEETS), 0)
