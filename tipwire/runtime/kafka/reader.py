"""`tipwire stories` and `tipwire status`: what a deployment has published, and how it is doing."""

import logging
import time
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import RetriableError
from msgspec import Struct
from redis import RedisError

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, lane_feed
from tipwire.core.story_posts import PostUpdate
from tipwire.runtime.kafka.broker import Broker, Layout, without_waiting
from tipwire.runtime.kafka.checkpoints import Checkpoint, connect
from tipwire.runtime.kafka.clients import Consumer
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.topics import DEAD_LETTERS, VALUES
from tipwire.runtime.pipeline import POSTS, STAGES, STORIES, StageSpec

log = logging.getLogger(__name__)

POLL_MS = 1000
COUNTED_OFFSETS = 1000  # the most that `status` reads of the dead letters

_posts = msgspec.json.Decoder(Message[PostUpdate])


class StageStatus(Struct):
    workers: int
    lag: int  # in offsets, which commit markers take up too


class LaneStatus(Struct):
    partition: int
    live_stories: int
    checkpoint_age_seconds: int


class Status(Struct):
    stages: dict[str, StageStatus]
    lanes: dict[str, LaneStatus]  # as of their last checkpoints
    dead_letters: int
    dead_letters_exact: bool  # or estimated from the newest
    problems: list[str]


def stories(
    *, follow: bool = False, feed: str | None = None, deployment: Deployment | None = None
) -> Iterator[StoryEvent]:
    """The committed story events that Kafka holds, each lane's in order. With `follow`, new ones too, for ever."""
    for record in records(Broker(deployment or Deployment.from_environment()), STORIES, follow=follow):
        if (event := story_event(record)) and feed in (None, lane_feed(event.lane)):
            yield event


def story_posts(
    *, follow: bool = False, feed: str | None = None, deployment: Deployment | None = None
) -> Iterator[PostUpdate]:
    """Likewise, the posts that joined or left those stories."""
    for record in records(Broker(deployment or Deployment.from_environment()), POSTS, follow=follow):
        if (message := post_update(record)) and feed in (None, lane_feed(message.lane)):
            yield message.body


def status(deployment: Deployment | None = None) -> Status:
    broker = Broker(deployment or Deployment.from_environment())
    with without_waiting(), broker.admin() as admin, broker.consumer(auto_offset_reset="earliest") as consumer:
        if missing := set(map(broker.deployment.named, VALUES)).difference(admin.list_topics()):
            raise TipwireError(f"there is no topic {min(missing)} yet: `tipwire run` and `tipwire produce` create it")
        layout = broker.layout(admin)
        stages = {name: _stage(spec, broker.deployment, admin, consumer) for name, spec in STAGES.items()}
        dead_letters, exact = _count_dead_letters(broker.deployment, consumer)
    problems = [f"no {name} worker is running" for name, stage in stages.items() if not stage.workers]
    try:
        lanes = _lanes(broker.deployment, layout)
    except RedisError as error:
        lanes = {}
        problems.append(f"cannot use Redis (TIPWIRE_REDIS): {error}")
    return Status(stages, lanes, dead_letters, exact, problems)


def story_event(record: Any) -> StoryEvent | None:
    try:
        return msgspec.json.decode(record.value or b"", type=StoryEvent)
    except (ValueError, RecursionError) as error:
        log.warning("partition %s, offset %s is not a story event: %s", record.partition, record.offset, error)
        return None


def post_update(record: Any) -> Message[PostUpdate] | None:
    try:
        return _posts.decode(record.value or b"")
    except (ValueError, RecursionError) as error:
        log.warning("partition %s, offset %s is not a story's post: %s", record.partition, record.offset, error)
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


def _stage(spec: StageSpec, deployment: Deployment, admin: KafkaAdminClient, consumer: Consumer) -> StageStatus:
    group = deployment.group(spec.name)
    inputs = consumer.partitions(deployment.named(spec.reads))
    committed = {partition: kept.offset for partition, kept in admin.list_group_offsets(group)[group].items()}
    starts, ends = consumer.beginning_offsets(inputs), consumer.end_offsets(inputs)
    lag = sum(max(ends[partition] - max(committed.get(partition, 0), starts[partition]), 0) for partition in inputs)
    return StageStatus(len(admin.describe_groups([group])[group]["members"]), lag)


def _count_dead_letters(deployment: Deployment, consumer: Consumer) -> tuple[int, bool]:
    """Their number, and whether it is exact. Offsets alone do not tell, as commit markers take some up."""
    partitions = consumer.partitions(deployment.named(DEAD_LETTERS))
    starts = consumer.beginning_offsets(partitions)
    ends = consumer.end_offsets(partitions)
    total = sum(ends[partition] - starts[partition] for partition in partitions)
    if not total:
        return 0, True
    consumer.assign(partitions)
    sampled = 0
    for partition in partitions:
        first = max(starts[partition], ends[partition] - COUNTED_OFFSETS)
        consumer.seek(partition, first)
        sampled += ends[partition] - first
    found = sum(
        record.offset < ends[TopicPartition(record.topic, record.partition)]
        for record in consumer.read(partitions, ends)
    )
    return round(found * total / sampled), sampled == total


def _lanes(deployment: Deployment, layout: Layout) -> dict[str, LaneStatus]:
    with connect(deployment) as redis:
        headers = [Checkpoint(redis, layout.identity, partition).header() for partition in range(layout.partitions)]
    return {
        lane: LaneStatus(partition, stories, int(time.time() - header.saved_at))
        for partition, header in enumerate(headers)
        if header
        for lane, stories in header.live_stories.items()
    }
