"""`tipwire run`: a Kafka consumer for each named stage."""

import logging
import socket
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from functools import partial
from threading import Event
from uuid import uuid4

from kafka import ConsumerRebalanceListener, TopicPartition
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.errors import KafkaError

from tipwire.core.collector import collection_paused
from tipwire.core.errors import TipwireError
from tipwire.core.settings import Settings, SettingsLike, as_settings
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.broker import Broker, Layout
from tipwire.runtime.kafka.clients import REQUEST_MS, Consumer
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.supervisor import Job, run_daemon
from tipwire.runtime.kafka.task import CannotResumeError, PartitionState, PublishingTask, Task
from tipwire.runtime.kafka.topics import HELD, INCOMING, Outgoing, is_valid
from tipwire.runtime.kafka.transactions import Transactions
from tipwire.runtime.pipeline import STAGES, STORIES, StageSpec
from tipwire.runtime.steps import Step, StepsLike, load_steps

log = logging.getLogger(__name__)

POLL_MS = 200
PROBE_SECONDS = 2.0


def run(
    stages: str | Sequence[str] = "all",
    *,
    settings: SettingsLike = None,
    steps: StepsLike = (),
    start_over: bool = False,
    stop: Event | None = None,
    deployment: Deployment | None = None,
) -> None:
    """Run stages as Kafka consumers until `stop` is set, then drain."""
    names = [name.lower() for name in ([stages] if isinstance(stages, str) else stages)]
    if unknown := [name for name in names if name not in (*STAGES, "all")]:
        raise TipwireError(f"there is no stage {unknown[0]!r}: choose from {', '.join(STAGES)} and all")
    specs = [spec for spec in STAGES.values() if spec.name in names or "all" in names]
    if steps and not any(spec.writes == STORIES for spec in specs):
        raise TipwireError("steps run after the classify stage: give them to the workers that run it")
    broker = Broker(deployment or Deployment.from_environment())
    name = broker.deployment.worker or f"{socket.gethostname()}-{uuid4().hex[:8]}"
    chosen = as_settings(settings)
    workers = {spec.name: _Worker(spec, chosen, steps, broker, name, start_over=start_over) for spec in specs}
    jobs: dict[str, Job] = {stage: worker.run for stage, worker in workers.items()}
    if "filter" in workers:
        from tipwire.runtime.kafka.incoming import Incoming  # only this stage needs ingest

        jobs[INCOMING] = Incoming(broker, chosen, workers["filter"].has_first_partition).run
    run_daemon(jobs, stop or Event(), broker)


class _Worker:
    """A stage's consumer: it polls, answers and commits, for whichever partitions its group gives it."""

    def __init__(
        self, spec: StageSpec, settings: Settings, steps: StepsLike, broker: Broker, name: str, *, start_over: bool
    ) -> None:
        self._spec = spec
        loaded = load_steps(settings, steps) if spec.writes == STORIES else []
        self._more_topics = [HELD] if loaded else []
        self._new_task = _task_factory(spec, settings, loaded, broker)
        self._broker = broker
        self._deployment = broker.deployment
        self._name = name
        self._start_over = start_over
        self._resumed: set[int] = set()  # partitions, which start over only the first time
        self._tasks: dict[TopicPartition, Task] = {}
        self._probe_due = 0.0
        self._dead_letters = monitoring.DeadLetterLog(spec.name)

    def has_first_partition(self) -> bool:
        """True of one worker in a group."""
        return TopicPartition(self._deployment.named(self._spec.reads), 0) in self._tasks

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        """One session. An error ends it and its state, and the next starts again from what was committed."""
        group = self._deployment.group(self._spec.name)
        layout = self._broker.prepare(*self._more_topics)
        self._tasks = {}
        monitoring.forget(self._spec.name)
        with (
            closing(Transactions(self._broker, f"{group}-{self._name}", group)) as transactions,
            self._broker.consumer(**self._group_options(group)) as consumer,
        ):
            rebalances = _Rebalances(consumer)
            topic = self._deployment.named(self._spec.reads)
            consumer.subscribe([topic], listener=rebalances)
            consumer.partitions(topic)  # or, as the group's leader, it might share out none
            while not stop.is_set():
                if self._turn(consumer, transactions, rebalances, layout):
                    beat()
            for task in self._tasks.values():
                task.release()
            self._dead_letters.flush()

    def _group_options(self, group: str) -> dict[str, object]:
        session_ms = int(1000 * self._deployment.session_seconds)
        return {
            "group_id": group,
            "group_instance_id": self._deployment.worker or None,
            "session_timeout_ms": session_ms,
            "heartbeat_interval_ms": min(1000, session_ms // 4),
            # Neighbouring lanes go to different workers.
            "partition_assignment_strategy": [RoundRobinPartitionAssignor],
        }

    def _turn(self, consumer: Consumer, transactions: Transactions, rebalances: "_Rebalances", layout: Layout) -> bool:
        """Returns whether this worker is a member of its group."""
        transactions.check()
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
            with collection_paused():
                answers += self._tasks[partition].take(polled.get(partition, []), position)
        offsets = {partition: offset for partition, task in self._tasks.items() if (offset := task.progress())}
        if offsets:
            if not is_member:  # the broker would take this commit without checking it
                raise KafkaError("this worker has been dropped from its group")
            transactions.commit(answers, offsets, membership)
            monitoring.count(self._spec.name, polled.values())
        self._dead_letters.add(answers)
        for task in self._tasks.values():
            task.committed()
        self._probe(consumer)
        return is_member

    def _reassign(self, consumer: Consumer, layout: Layout) -> None:
        """A task keeps its state if its partition comes back, and nobody else has committed there meanwhile."""
        earlier, self._tasks = self._tasks, {}
        for partition in earlier.keys() - consumer.assignment():
            earlier.pop(partition).release()
        monitoring.forget(self._spec.name)
        for partition in sorted(consumer.assignment()):
            state = self._partition_state(consumer, partition, layout)
            task = earlier.pop(partition, None)
            if task is None or not task.is_current(state):
                task = self._take_over(state)
            self._tasks[partition] = task
            consumer.seek(partition, task.position)
            consumer.resume(partition)
        log.info("assigned", extra={"partitions": sorted(task.partition for task in self._tasks.values())})

    def _partition_state(self, consumer: Consumer, partition: TopicPartition, layout: Layout) -> PartitionState:
        # Long enough for the last worker's open transaction to time out.
        patience_ms = 1000 * self._deployment.session_seconds + 2 * REQUEST_MS
        committed = consumer.settled_offset(partition, patience_ms)
        log_start = consumer.beginning_offsets([partition])[partition]
        is_used = partition.partition < layout.partitions
        orphaned = not committed and is_used and self._has_answers(consumer, partition.partition)
        return PartitionState(partition.topic, partition.partition, committed, log_start, orphaned, layout)

    def _has_answers(self, consumer: Consumer, partition: int) -> bool:
        """Whether this stage has written to the partition. A stranger's bad messages do not count."""
        output = [TopicPartition(self._deployment.named(self._spec.writes), partition)]
        if consumer.beginning_offsets(output) == consumer.end_offsets(output):
            return False
        with self._broker.consumer(auto_offset_reset="earliest") as reader:
            return any(is_valid(self._spec.writes, record.value) for record in reader.read(output))

    def _take_over(self, state: PartitionState) -> Task:
        if state.committed:
            monitoring.count_expired(self._spec.name, state.partition, state.log_start - state.committed.offset)
        task = self._new_task(state)
        try:
            task.resume(state)
        except CannotResumeError as error:
            if not self._start_over or state.partition in self._resumed:
                raise
            log.warning("starting over", extra={"partition": state.partition, "cause": error.cause})
            task.start_over()
        self._resumed.add(state.partition)
        return task

    def _probe(self, consumer: Consumer) -> None:
        """Measure the lag. That also finds out a dead broker, which `poll` takes for a quiet one."""
        if time.monotonic() >= self._probe_due:
            self._probe_due = time.monotonic() + PROBE_SECONDS
            ends = consumer.end_offsets([*self._tasks] or [TopicPartition(self._deployment.named(self._spec.reads), 0)])
            for partition, task in self._tasks.items():
                monitoring.LAG.labels(self._spec.name, task.partition).set(max(ends[partition] - task.position, 0))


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


def _task_factory(
    spec: StageSpec, settings: Settings, steps: list[Step], broker: Broker
) -> Callable[[PartitionState], Task]:
    if spec.stateful:
        from tipwire.runtime.kafka.recovery import cluster_tasks  # only this stage needs numba

        return cluster_tasks(spec, settings, broker.deployment)
    if spec.writes == STORIES:
        return partial(PublishingTask, spec, spec.build(settings), steps, broker)
    return partial(Task, spec, spec.build(settings))
