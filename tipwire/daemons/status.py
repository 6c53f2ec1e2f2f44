"""`tipwire status`: how the whole deployment stands, from Kafka and Redis."""

import time

from kafka import KafkaAdminClient
from msgspec import Struct
from redis import RedisError

from tipwire.daemons.broker import Broker, Layout, without_waiting
from tipwire.daemons.checkpoints import Checkpoint, connect
from tipwire.daemons.clients import Consumer
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.reader import records
from tipwire.daemons.topics import DEAD_LETTERS, STEPS, VALUES, Step
from tipwire.errors import TipwireError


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
    problems: list[str]


def status(deployment: Deployment | None = None) -> Status:
    broker = Broker(deployment or Deployment.from_environment())
    with without_waiting(), broker.admin() as admin, broker.consumer() as consumer:
        if missing := set(map(broker.deployment.named, VALUES)).difference(admin.list_topics()):
            raise TipwireError(f"there is no topic {min(missing)} yet: `tipwire run` and `tipwire produce` create it")
        layout = broker.layout(admin)
        stages = {name: _stage(step, broker.deployment, admin, consumer) for name, step in STEPS.items()}
    problems = [f"no {name} worker is running" for name, stage in stages.items() if not stage.workers]
    try:
        lanes = _lanes(broker.deployment, layout)
    except RedisError as error:
        lanes = {}
        problems.append(f"cannot use Redis (TIPWIRE_REDIS): {error}")
    return Status(stages, lanes, sum(1 for _ in records(broker, DEAD_LETTERS)), problems)


def _stage(step: Step, deployment: Deployment, admin: KafkaAdminClient, consumer: Consumer) -> StageStatus:
    group, inputs = deployment.group(step.name), consumer.partitions(deployment.named(step.reads))
    committed = {partition: kept.offset for partition, kept in admin.list_group_offsets(group)[group].items()}
    starts, ends = consumer.beginning_offsets(inputs), consumer.end_offsets(inputs)
    lag = sum(max(ends[partition] - max(committed.get(partition, 0), starts[partition]), 0) for partition in inputs)
    return StageStatus(len(admin.describe_groups([group])[group]["members"]), lag)


def _lanes(deployment: Deployment, layout: Layout) -> dict[str, LaneStatus]:
    with connect(deployment) as redis:
        headers = [Checkpoint(redis, layout.identity, partition).header() for partition in range(layout.partitions)]
    return {
        lane: LaneStatus(partition, stories, int(time.time() - header.saved_at))
        for partition, header in enumerate(headers)
        if header
        for lane, stories in header.live_stories.items()
    }
