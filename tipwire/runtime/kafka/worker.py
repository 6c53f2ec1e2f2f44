"""A stage's consumer: polls, answers and commits, for whichever partitions its group gives it."""

import logging
import socket
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from threading import Event
from typing import Any
from uuid import uuid4

from kafka import ConsumerRebalanceListener, TopicPartition
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.errors import KafkaError

from tipwire.classify import Classify
from tipwire.core.errors import TipwireError
from tipwire.core.messages import Stage
from tipwire.core.settings import Settings, SettingsLike, as_settings
from tipwire.filter import Filter
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.broker import Broker, Layout, Transactions
from tipwire.runtime.kafka.clients import REQUEST_MS, Consumer
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.supervisor import supervise
from tipwire.runtime.kafka.task import CannotResumeError, PartitionState, Task
from tipwire.runtime.kafka.topics import STEPS, Outgoing, Step, is_valid
from tipwire.summarize import Summarize

log = logging.getLogger(__name__)

POLL_MS = 200
PROBE_SECONDS = 2.0


class Worker:
    def __init__(
        self, step: Step, new_task: Callable[[PartitionState], Task], broker: Broker, name: str, *, start_over: bool
    ) -> None:
        self._step = step
        self._new_task = new_task
        self._broker = broker
        self._deployment = broker.deployment
        self._name = name
        self._start_over = start_over
        self._resumed: set[int] = set()  # partitions, which start over only the first time
        self._tasks: dict[TopicPartition, Task] = {}
        self._probe_due = 0.0

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        """One session. An error ends it and its state, and the next starts again from what was committed."""
        group = self._deployment.group(self._step.name)
        layout = self._broker.prepare()
        self._tasks = {}
        monitoring.forget(self._step.name)
        with (
            closing(Transactions(self._broker, f"{group}-{self._name}")) as transactions,
            self._broker.consumer(**self._group_options(group)) as consumer,
        ):
            rebalances = _Rebalances(consumer)
            topic = self._deployment.named(self._step.reads)
            consumer.subscribe([topic], listener=rebalances)
            consumer.partitions(topic)  # or, as the group's leader, it might share out none
            while not stop.is_set():
                if self._turn(consumer, transactions, rebalances, layout):
                    beat()
            for task in self._tasks.values():
                task.release()

    def _group_options(self, group: str) -> dict[str, object]:
        session_ms = int(1000 * self._deployment.session_seconds)
        return {
            "group_id": group,
            "group_instance_id": self._deployment.worker or None,
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": min(1000, session_ms // 4),
            "partition_assignment_strategy": [
                RoundRobinPartitionAssignor
            ],  # neighbouring lanes go to different workers
        }

    def _turn(self, consumer: Consumer, transactions: Transactions, rebalances: "_Rebalances", layout: Layout) -> bool:
        """Returns whether this worker is a member of its group."""
        polled = consumer.poll(POLL_MS) if consumer.joined() else {}
        if not polled and not consumer.joined():
            self._probe(consumer)
            return False
        membership = consumer.group_metadata()
        is_member: bool = membership.generation_id >= 0
        if rebalances.happened():
            self._reassign(consumer, layout)
        answers: list[Outgoing] = []
        for partition, position in consumer.positions(self._tasks).items():
            answers += self._tasks[partition].take(polled.get(partition, []), position)
        if offsets := {partition: offset for partition, task in self._tasks.items() if (offset := task.progress())}:
            if not is_member:  # the broker would take this commit without checking it
                raise KafkaError("this worker has been dropped from its group")
            transactions.commit(answers, offsets, membership)
            monitoring.count(self._step.name, polled.values(), answers)
        for task in self._tasks.values():
            task.committed()
        self._probe(consumer)
        return is_member

    def _reassign(self, consumer: Consumer, layout: Layout) -> None:
        """A task keeps its state if its partition comes back, and nobody else has committed there meanwhile."""
        earlier, self._tasks = self._tasks, {}
        for partition in earlier.keys() - consumer.assignment():
            earlier.pop(partition).release()
        monitoring.forget(self._step.name)
        for partition in sorted(consumer.assignment()):
            standing, task = self._standing(consumer, partition, layout), earlier.pop(partition, None)
            task = self._tasks[partition] = task if task and task.is_current(standing) else self._take_over(standing)
            consumer.seek(partition, task.position)
            consumer.resume(partition)
        log.info("assigned", extra={"partitions": sorted(task.partition for task in self._tasks.values())})

    def _standing(self, consumer: Consumer, partition: TopicPartition, layout: Layout) -> PartitionState:
        # Long enough for the last worker's open transaction to time out.
        patience_ms = 1000 * self._deployment.session_seconds + 2 * REQUEST_MS
        committed = consumer.settled_offset(partition, patience_ms)
        log_start = consumer.beginning_offsets([partition])[partition]
        orphaned = not committed and self._has_answers(consumer, partition.partition)
        return PartitionState(partition.topic, partition.partition, committed, log_start, orphaned, layout)

    def _has_answers(self, consumer: Consumer, partition: int) -> bool:
        """Whether this stage has written to the partition. A stranger's bad messages do not count."""
        output = [TopicPartition(self._deployment.named(self._step.writes), partition)]
        if consumer.beginning_offsets(output) == consumer.end_offsets(output):
            return False
        with self._broker.consumer(auto_offset_reset="earliest") as reader:
            return any(is_valid(self._step.writes, record.value) for record in reader.read(output))

    def _take_over(self, standing: PartitionState) -> Task:
        if standing.committed:
            monitoring.report_expiry(
                self._step.name, standing.partition, standing.log_start - standing.committed.offset
            )
        task = self._new_task(standing)
        try:
            task.resume(standing)
        except CannotResumeError as error:
            if not self._start_over or standing.partition in self._resumed:
                raise
            log.warning("starting over", extra={"partition": standing.partition, "cause": error.cause})
            task.start_over()
        self._resumed.add(standing.partition)
        return task

    def _probe(self, consumer: Consumer) -> None:
        """Measure the lag. That also finds out a dead broker, which `poll` takes for a quiet one."""
        if time.monotonic() >= self._probe_due:
            self._probe_due = time.monotonic() + PROBE_SECONDS
            ends = consumer.end_offsets([*self._tasks] or [TopicPartition(self._deployment.named(self._step.reads), 0)])
            for partition, task in self._tasks.items():
                monitoring.LAG.labels(self._step.name, task.partition).set(max(ends[partition] - task.position, 0))


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs during `poll`, on the client's I/O thread, where nothing slow may be done."""

    def __init__(self, consumer: Consumer) -> None:
        self._consumer = consumer
        self._happened = False

    def happened(self) -> bool:
        happened, self._happened = self._happened, False
        return happened

    def on_partitions_revoked(self, _: Collection[TopicPartition]) -> None:
        """No transaction is open during a poll, so there is nothing to finish."""

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._happened = True
        for partition in assigned:  # nothing is read until its task says where to begin
            self._consumer.pause(partition)
            self._consumer.seek(partition, 0)


# `tipwire run`: a worker for each named stage.


_STATELESS: dict[str, Callable[[Settings], Stage[Any, Any]]] = {
    "filter": Filter,
    "summarize": Summarize,
    "classify": Classify,
}


def run(
    stages: str | Sequence[str] = "all",
    *,
    settings: SettingsLike = None,
    start_over: bool = False,
    stop: Event | None = None,
    deployment: Deployment | None = None,
) -> None:
    """Run stages as Kafka consumers until `stop` is set, then drain."""
    names = [name.lower() for name in ([stages] if isinstance(stages, str) else stages)]
    if unknown := [name for name in names if name not in (*STEPS, "all")]:
        raise TipwireError(f"there is no stage {unknown[0]!r}: choose from {', '.join(STEPS)} and all")
    deployment, chosen = deployment or Deployment.from_environment(), as_settings(settings)
    broker, worker = Broker(deployment), deployment.worker or f"{socket.gethostname()}-{uuid4().hex[:8]}"
    jobs = {
        name: Worker(step, _tasks(name, chosen, deployment), broker, worker, start_over=start_over).run
        for name, step in STEPS.items()
        if name in names or "all" in names
    }
    supervise(jobs, stop or Event(), deployment.metrics)


def _tasks(name: str, settings: Settings, deployment: Deployment) -> Callable[[PartitionState], Task]:
    if name == "cluster":
        from tipwire.runtime.kafka.recovery import cluster_tasks  # only this stage needs numba

        return cluster_tasks(settings, deployment)
    return partial(Task, STEPS[name], _STATELESS[name](settings))
