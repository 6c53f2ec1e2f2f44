"""`tipwire stories` and `tipwire status`: what a deployment has published, and how it is doing."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple

import msgspec
from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import RetriableError
from msgspec import Struct
from redis import RedisError

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, lane_feed
from tipwire.core.redis_errors import explained
from tipwire.core.story_posts import PostUpdate
from tipwire.runtime.kafka.broker import Broker, Layout, without_waiting
from tipwire.runtime.kafka.checkpoints import Checkpoint, connect
from tipwire.runtime.kafka.clients import Consumer
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.stages import groups, no_worker, read_group
from tipwire.runtime.kafka.topics import DEAD_LETTERS, INCOMING, VALUES, Cause, Causes, DeadLetter
from tipwire.runtime.pipeline import POSTS, STORIES

log = logging.getLogger(__name__)

POLL_MS = 1000
COUNTED_OFFSETS = 1000  # the most that `status` reads of the dead letters
RECENT_SECONDS = 3600  # a dead letter is a problem for this long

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
    dead_letter_causes: list[Cause]  # the commonest among the newest
    incoming_lag: int


class _DeadLetters(NamedTuple):
    total: int
    is_exact: bool
    newest: list[Any]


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
        topics = set(admin.list_topics())
        if missing := set(map(broker.deployment.named, VALUES)) - topics:
            raise TipwireError(f"there is no topic {min(missing)} yet: `tipwire run` and `tipwire produce` create it")
        layout = broker.layout(admin)
        incoming_lag = _incoming_lag(broker.deployment, topics, admin, consumer)
        found = groups(broker.deployment, admin, consumer)
        dead = _dead_letters(broker.deployment, consumer)
    stages = {name: StageStatus(group.workers, group.lag) for name, group in found.items()}
    problems = [no_worker(name) for name, stage in stages.items() if not stage.workers]
    if recent := [record for record in dead.newest if record.timestamp / 1000 > time.time() - RECENT_SECONDS]:
        cause = next((f", mostly for this cause: {it.cause}" for it in _causes(recent)), "")
        problems.append(f"messages went to {recent[0].topic} in the last hour{cause}")
    try:
        lanes = _lanes(broker.deployment, layout)
    except RedisError as error:
        lanes = {}
        problems.append(explained(error))
    return Status(stages, lanes, dead.total, dead.is_exact, problems, _causes(dead.newest), incoming_lag)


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


def _incoming_lag(deployment: Deployment, topics: set[str], admin: KafkaAdminClient, consumer: Consumer) -> int:
    topic = deployment.named(INCOMING)
    return read_group(deployment.feed_group(INCOMING), topic, admin, consumer).lag if topic in topics else 0


def _dead_letters(deployment: Deployment, consumer: Consumer) -> _DeadLetters:
    """Offsets alone do not tell their number, as commit markers take some up."""
    partitions = consumer.partitions(deployment.named(DEAD_LETTERS))
    starts = consumer.beginning_offsets(partitions)
    ends = consumer.end_offsets(partitions)
    total = sum(ends[partition] - starts[partition] for partition in partitions)
    if not total:
        return _DeadLetters(0, True, [])
    consumer.assign(partitions)
    sampled = 0
    for partition in partitions:
        first = max(starts[partition], ends[partition] - COUNTED_OFFSETS)
        consumer.seek(partition, first)
        sampled += ends[partition] - first
    read = consumer.read(partitions, ends)
    newest = [record for record in read if record.offset < ends[TopicPartition(record.topic, record.partition)]]
    return _DeadLetters(round(len(newest) * total / sampled), sampled == total, newest)


def _causes(records: list[Any]) -> list[Cause]:
    causes = Causes()
    for record in records:
        with suppress(ValueError, RecursionError):  # any client may write there
            causes.add(msgspec.json.decode(record.value or b"", type=DeadLetter))
    return causes.commonest()


def _lanes(deployment: Deployment, layout: Layout) -> dict[str, LaneStatus]:
    with connect(deployment) as redis:
        headers = [Checkpoint(redis, layout.identity, partition).header() for partition in range(layout.partitions)]
    return {
        lane: LaneStatus(partition, stories, int(time.time() - header.saved_at))
        for partition, header in enumerate(headers)
        if header
        for lane, stories in header.live_stories.items()
    }
