"""Writes a feed into the `tweets` topic. Each batch commits with a bookmark, from which the next writer carries on."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Literal

import msgspec
from kafka import OffsetAndMetadata, TopicPartition
from kafka.structs import ConsumerGroupMetadata
from msgspec import Struct

from tipwire.daemons.broker import Broker
from tipwire.daemons.clients import REQUEST_MS, Consumer
from tipwire.daemons.topics import TWEETS, Outgoing, lane_partitions, outgoing
from tipwire.daemons.transactions import Transactions
from tipwire.errors import TipwireError
from tipwire.messages import Message, Raw


class Bookmark(Struct, kw_only=True):
    format: Literal[1] = 1
    source: str  # what the feed is made from
    seq: int = 0  # of the last message written
    clock: float | None = None
    lanes: list[str] = []  # all that a live feed has had, in order, as that decides their partitions
    checksum: int = 0  # of a replay's messages so far
    ended: bool = False
    live: str | None = None  # a live source's own bookmark, in place of seq and clock


class FeedWriter:
    """A feed has one writer: making this one fences any other. The bookmark is an offset of the feed's own group."""

    def __init__(self, broker: Broker, feed: str, transactions: Transactions, consumer: Consumer) -> None:
        self.consumer = consumer
        self.layout = broker.prepare()
        self._group = ConsumerGroupMetadata(_group(broker, feed))
        self._place = _place(broker)
        self._transactions = transactions
        self._feed = feed

    def bookmark(self, source: str) -> Bookmark | None:
        committed = self.consumer.settled_offset(self._place, REQUEST_MS)
        try:
            found = msgspec.json.decode(committed.metadata, type=Bookmark) if committed else None
        except msgspec.DecodeError:
            raise TipwireError(f"this tipwire cannot read the bookmark of feed {self._feed}") from None
        if found and found.source != source:
            raise TipwireError(f"feed {self._feed} is made from {found.source}: choose another name with --feed")
        return found

    def encode(self, messages: list[Message[Raw]], lanes: list[str], *, live: bool) -> list[Outgoing]:
        partitions = lane_partitions(lanes, self.layout.partitions, live=live)
        return [outgoing(TWEETS, partitions[message.lane], message) for message in messages]

    def commit(self, messages: list[Outgoing], bookmark: Bookmark, read: Mapping[TopicPartition, int] = {}) -> None:
        """`read` gives the offsets reached in a source topic."""
        offsets = {partition: OffsetAndMetadata(offset) for partition, offset in read.items()}
        offsets[self._place] = OffsetAndMetadata(0, msgspec.json.encode(bookmark).decode())
        self._transactions.commit(messages, offsets, self._group)


@contextmanager
def feed_writer(broker: Broker, feed: str, *, claiming: bool = False) -> Iterator[FeedWriter]:
    """Those that only claim a name fence each other, and never the feed's writer."""
    group = _group(broker, feed)
    name = broker.deployment.group(f"claim-{feed}") if claiming else group
    with closing(Transactions(broker, name)) as transactions, broker.consumer(group_id=group) as consumer:
        yield FeedWriter(broker, feed, transactions, consumer)


def is_taken(broker: Broker, feed: str) -> bool:
    """Looks without fencing the feed's writer."""
    with broker.consumer(group_id=_group(broker, feed), isolation_level="read_uncommitted") as consumer:
        return consumer.committed(_place(broker), timeout_ms=2 * REQUEST_MS) is not None


def _group(broker: Broker, feed: str) -> str:
    return broker.deployment.group(f"feed-{feed}")


def _place(broker: Broker) -> TopicPartition:
    return TopicPartition(broker.deployment.named(TWEETS), 0)
