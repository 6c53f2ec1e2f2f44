"""How the stages are doing, by what Kafka knows of their groups. So any process can tell that one is down."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import inf
from threading import Event, Thread
from typing import NamedTuple

from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.broker import Broker
from tipwire.runtime.kafka.clients import Consumer
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.pipeline import STAGES

log = logging.getLogger(__name__)

LOOK_SECONDS = 5.0
# Both leave time for a restart. With the session that a dead worker outlasts, they keep within a minute.
ABSENT_SECONDS = 20.0
STUCK_SECONDS = 40.0


class Group(NamedTuple):
    workers: int
    unread: dict[int, range]  # the offsets, for each partition that has any

    @property
    def lag(self) -> int:
        return sum(map(len, self.unread.values()))


def groups(deployment: Deployment, admin: KafkaAdminClient, consumer: Consumer) -> dict[str, Group]:
    """By stage, looked at in the order of the flow."""
    return {
        name: read_group(deployment.group(name), deployment.named(spec.reads), admin, consumer)
        for name, spec in STAGES.items()
    }


def read_group(name: str, topic: str, admin: KafkaAdminClient, consumer: Consumer) -> Group:
    inputs = consumer.partitions(topic)
    committed = {partition: kept.offset for partition, kept in admin.list_group_offsets(name)[name].items()}
    starts, ends = consumer.beginning_offsets(inputs), consumer.end_offsets(inputs)
    unread = {it.partition: range(max(committed.get(it, 0), starts[it]), ends[it]) for it in inputs}
    workers = len(admin.describe_groups([name])[name]["members"])
    return Group(workers, {partition: offsets for partition, offsets in unread.items() if offsets})


def no_worker(stage: str) -> str:
    return f"no {stage} worker is running"


class StageMonitor:
    """A stage is down if for a while it has had no worker, or has left messages unread without moving on."""

    def __init__(self) -> None:
        self.down: dict[str, str] = {}  # the cause, by stage
        self._absent_since: dict[str, float] = {}
        self._unread_since: dict[tuple[str, int, int], float] = {}  # by stage, partition and first unread offset
        self._logged = -inf

    @contextmanager
    def looking(self, broker: Broker) -> Iterator[None]:
        """On a thread of its own, which is not waited for, as it may be waiting for the broker."""
        stop = Event()
        Thread(target=self._keep_looking, args=(broker, stop), name="monitor", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def observe(self, seen: Mapping[str, Group], now: float) -> None:
        absent = [stage for stage, group in seen.items() if not group.workers]
        unread = [
            (stage, partition, offsets.start)
            for stage, group in seen.items()
            for partition, offsets in group.unread.items()
        ]
        self._absent_since = {stage: self._absent_since.get(stage, now) for stage in absent}
        self._unread_since = {place: self._unread_since.get(place, now) for place in unread}
        down = {}
        for (stage, partition, _), since in self._unread_since.items():
            if now - since >= STUCK_SECONDS:
                down[stage] = f"the {stage} stage is stuck on partition {partition}: see its log"
        for stage, since in self._absent_since.items():
            if now - since >= ABSENT_SECONDS:
                down[stage] = f"{no_worker(stage)}: start `tipwire run {stage}`"
        self._report(down, seen, now)
        self.down = down

    def _report(self, down: Mapping[str, str], seen: Mapping[str, Group], now: float) -> None:
        for stage in seen:
            monitoring.STAGE_UP.labels(stage).set(stage not in down)
            if stage in self.down and stage not in down:
                log.info("a stage is back", extra={"stage": stage})
        if down.keys() - self.down.keys() or now - self._logged >= monitoring.REPEAT_SECONDS:
            self._logged = now
            for stage, cause in down.items():
                log.error("a stage is down", extra={"stage": stage, "cause": cause, "lag": seen[stage].lag})

    def _keep_looking(self, broker: Broker, stop: Event) -> None:
        while not stop.wait(LOOK_SECONDS):
            try:
                with broker.admin() as admin, broker.consumer() as consumer:
                    while not stop.is_set():
                        self.observe(groups(broker.deployment, admin, consumer), time.monotonic())
                        stop.wait(LOOK_SECONDS)
            except KafkaError as error:
                self.observe({}, time.monotonic())  # an outage is no stage's fault
                log.warning("cannot look at the stages", extra={"cause": f"Kafka: {error}"})
