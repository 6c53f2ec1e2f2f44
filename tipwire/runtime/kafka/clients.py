"""kafka-python's clients, mended where they would hang or raise the wrong thing. Only this module knows its insides."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.coordinator.base import MemberState
from kafka.errors import KafkaConnectionError, KafkaError, KafkaTimeoutError, LeaderNotAvailableError
from kafka.net.compat import KafkaNetClient

Client = TypeVar("Client")
Offsets = dict[TopicPartition, int]

REQUEST_MS = 10_000
JOIN_MS = 2000


class DisplacedError(KafkaError):  # type: ignore[misc]
    """Another process has started under this one's name."""


def opened(kind: type[Client], options: dict[str, Any]) -> Client:
    """A client that fails to connect would keep its thread and sockets."""
    made: list[KafkaNetClient] = []

    def network(**configs: Any) -> KafkaNetClient:
        made.append(KafkaNetClient(**configs))
        return made[-1]

    try:
        return kind(**options, kafka_client=network)  # type: ignore[call-arg]
    except BaseException:
        for client in made:
            client.close()
        gc.collect()  # the sockets of earlier attempts are closed only when their cycles are collected
        raise


class Consumer(KafkaConsumer):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        # The client drops this option, and would make a deleted topic anew with one partition.
        self._cluster.config["allow_auto_create_topics"] = False

    def partitions(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(topic, number) for number in sorted(self.partitions_for_topic(topic))]

    def positions(self, wanted: Iterable[TopicPartition]) -> Offsets:
        """Where it reads next. That is past any commit markers, which take up offsets too."""
        found = {partition: self.position(partition, REQUEST_MS) for partition in wanted}
        if None in found.values():
            raise KafkaTimeoutError("the broker does not answer")
        return found

    def beginning_offsets(self, wanted: list[TopicPartition]) -> Offsets:
        return _from_leaders(super().beginning_offsets, wanted)

    def end_offsets(self, wanted: list[TopicPartition]) -> Offsets:
        return _from_leaders(super().end_offsets, wanted)

    def settled_offset(self, partition: TopicPartition, timeout_ms: float) -> OffsetAndMetadata | None:
        """The group's committed offset. The broker answers only once no open transaction may change it."""
        try:
            return self.committed(partition, metadata=True, timeout_ms=timeout_ms)
        except KafkaTimeoutError:
            raise KafkaTimeoutError(
                f"no answer on the offsets of group {self.config['group_id']}: if the broker is up and this goes on, "
                "a transaction hangs there (see Recover, in the manual's page on Kafka)"
            ) from None

    def read(self, wanted: list[TopicPartition], ends: Offsets | None = None) -> Iterator[Any]:
        """Reads on to `ends`, or to the present end of these partitions."""
        if not self.assignment():
            self.assign(wanted)
        ends = ends or self.end_offsets(wanted)
        while any(position < ends[partition] for partition, position in self.positions(wanted).items()):
            polled = self.poll(100)
            yield from chain.from_iterable(polled.values())
            if not polled:
                self.end_offsets(wanted)  # raises if the broker is dead, which `poll` takes for quiet

    def joined(self) -> bool:
        """Works on a rebalance that `poll` began, and returns whether it is over.

        Left to short polls, the client can lose the result of a join, and then never gets its partitions.
        """
        if self._coordinator.rejoining:
            self._coordinator.request_rejoin()
            self._coordinator.poll(timeout_ms=JOIN_MS)
        elif self._coordinator.state == MemberState.STABLE and not self._coordinator._heartbeat_enabled:
            raise DisplacedError("another worker has this TIPWIRE_WORKER")  # the client only falls silent
        return not self._coordinator.rejoining


class Producer(KafkaProducer):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._metadata.config["allow_auto_create_topics"] = False  # as for the consumer
        self._watched: Any = None  # the connection to the coordinator

    def commit_transaction(self) -> None:
        """From now on, losing the coordinator is fatal. The client would reconnect, and build on a hanging commit."""
        super().commit_transaction()
        connection = self._sender._client._manager._conns.get(self._transaction_manager._transaction_coordinator)
        if connection is None:
            self._fail()
        elif connection is not self._watched:
            self._watched = connection
            connection.close_future.add_errback(lambda _: self._fail())

    def check(self) -> None:
        """Raises if it can write no more."""
        if self._transaction_manager.has_fatal_error():
            raise self._transaction_manager.last_error

    def send_to(self, topic: str, partition: int, **record: Any) -> None:
        try:
            self.send(topic, partition=partition, **record)
        except ValueError:
            if partition in self.partitions_for(topic):
                raise
            raise KafkaError(f"topic {topic} has no partition {partition}: give it as many as the others") from None

    def include(self, partition: TopicPartition) -> None:
        """Add a partition to the transaction without writing to it."""
        self._transaction_manager.maybe_add_partition_to_transaction(partition)

    def abandon(self) -> None:
        """Close at once. `close` alone leaves its thread running if anything is unsent."""
        with suppress(KafkaError):
            self.close(timeout=0)
        self._sender.force_close()

    def _fail(self) -> None:
        self._transaction_manager.transition_to_fatal_error(KafkaConnectionError("the broker hung up"))


def _from_leaders(ask: Callable[[list[TopicPartition]], Offsets], wanted: list[TopicPartition]) -> Offsets:
    try:
        return ask(wanted)
    except KeyError as error:  # an outage like any other
        raise LeaderNotAvailableError(f"{error} has no leader") from None
