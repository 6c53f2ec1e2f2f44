"""`tipwire stories`: reads what has been published."""

import logging
import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
from kafka import TopicPartition
from kafka.errors import RetriableError

from tipwire.daemons.broker import Broker, without_waiting
from tipwire.daemons.clients import Consumer
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.topics import STORIES
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent
from tipwire.messages import lane_feed

log = logging.getLogger(__name__)

POLL_MS = 1000


def stories(
    *, follow: bool = False, feed: str | None = None, deployment: Deployment | None = None
) -> Iterator[StoryEvent]:
    """The committed story events that Kafka holds, each lane's in order. With `follow`, new ones too, for ever."""
    for record in records(Broker(deployment or Deployment.from_environment()), STORIES, follow=follow):
        if (event := story_event(record)) and feed in (None, lane_feed(event.lane)):
            yield event


def story_event(record: Any) -> StoryEvent | None:
    try:
        return msgspec.json.decode(record.value or b"", type=StoryEvent)
    except (ValueError, RecursionError) as error:
        log.warning("partition %s, offset %s is not a story event: %s", record.partition, record.offset, error)
        return None


def records(broker: Broker, topic: str, *, follow: bool = False) -> Iterator[Any]:
    name = broker.deployment.named(topic)
    with without_waiting(), broker.consumer(auto_offset_reset="earliest") as consumer:
        if follow:
            broker.prepare()
        if not (assigned := consumer.partitions(name)):
            raise TipwireError(f"there is no topic {name} yet: `tipwire run` and `tipwire produce` create it")
        yield from _follow(consumer, assigned) if follow else consumer.read(assigned)


def _follow(consumer: Consumer, partitions: list[TopicPartition]) -> Iterator[Any]:
    while True:
        try:
            yield from consumer.read(partitions)
            yield from chain.from_iterable(consumer.poll(POLL_MS).values())
        except RetriableError as error:
            log.warning("Kafka does not answer, still trying: %s", error)
            time.sleep(1)
