"""Kafka forgets a group's offsets after an idle week, so a live feed also keeps its place in a compacted topic."""

import logging
from collections.abc import Mapping
from typing import Literal

import msgspec
from kafka import TopicPartition
from kafka.errors import TopicAuthorizationFailedError
from msgspec import Struct

from tipwire.core.errors import TipwireError
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.clients import Offsets
from tipwire.runtime.kafka.topics import BOOKMARKS, Outgoing

log = logging.getLogger(__name__)


class _Copy(Struct):
    bookmark: msgspec.Raw
    topic_id: str  # of the topic that the feed is read from. One that is made anew has another
    offsets: dict[int, int]  # in that topic, by partition
    format: Literal[1] = 1


class Backup:
    """A copy of one feed's bookmark and offsets, which is written in the same transactions as they are."""

    def __init__(self, broker: Broker, feed: str, topic: str = "") -> None:
        self._broker = broker
        self._feed = feed
        self._topic = topic
        self._topic_id = broker.topic_id(topic) if topic else ""
        self._is_allowed = _prepare(broker)

    def messages(self, bookmark: Bookmark, read: Mapping[TopicPartition, int]) -> list[Outgoing]:
        offsets = {partition.partition: offset for partition, offset in read.items()}
        copy = _Copy(msgspec.Raw(bookmark.encode()), self._topic_id, offsets)
        return [Outgoing(BOOKMARKS, 0, self._feed.encode(), msgspec.json.encode(copy))] if self._is_allowed else []

    def load(self, source: str) -> tuple[Bookmark, Offsets] | None:
        latest = {record.key: record.value for record in self._broker.whole_topic(BOOKMARKS)}
        if not (value := latest.get(self._feed.encode())):
            return None
        try:
            copy = msgspec.json.decode(value, type=_Copy)
        except (ValueError, RecursionError):
            raise TipwireError(f"the copy of feed {self._feed}'s bookmark is damaged: choose another --feed") from None
        offsets = copy.offsets if copy.topic_id == self._topic_id else {}
        read = {TopicPartition(self._topic, partition): offset for partition, offset in offsets.items()}
        return Bookmark.decode(bytes(copy.bookmark), source, self._feed), read


def _prepare(broker: Broker) -> bool:
    try:
        broker.prepare(BOOKMARKS)
    except TopicAuthorizationFailedError:
        cause = f"Kafka's ACLs do not allow {broker.deployment.named(BOOKMARKS)}"
        log.warning("after a week's stop this feed would begin again, and repeat posts", extra={"cause": cause})
        return False
    return True
