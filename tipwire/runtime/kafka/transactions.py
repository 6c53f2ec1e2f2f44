"""Kafka's transactions, on which exactly-once delivery rests."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial

from kafka import OffsetAndMetadata, TopicPartition
from kafka.admin import TransactionDescription, TransactionState
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    KafkaError,
    KafkaTimeoutError,
    NotCoordinatorError,
    TopicAuthorizationFailedError,
    TransactionalIdNotFoundError,
)
from kafka.structs import ConsumerGroupMetadata

from tipwire.runtime.kafka.broker import Broker, in_background
from tipwire.runtime.kafka.clients import REQUEST_MS, DisplacedError
from tipwire.runtime.kafka.topics import BOOKMARKS, HELD, VALUES, Outgoing

log = logging.getLogger(__name__)

_FENCED = re.compile("ProducerFenced|InvalidProducerEpoch|FencedInstanceId")
_COMMITTED = (TransactionState.PREPARE_COMMIT, TransactionState.COMPLETE_COMMIT)
_STARTING = (CoordinatorNotAvailableError, CoordinatorLoadInProgressError, NotCoordinatorError)


class Transactions:
    """Writes messages and the offsets of `group` that caused them, all or nothing.

    Opening one fences any earlier writer of that name, and settles the transaction that it left open.
    After an error it must be closed: whether the commit happened is then known only from the committed offsets.
    """

    def __init__(self, broker: Broker, name: str, group: str) -> None:
        self._deployment = broker.deployment
        # Fencing makes the broker forget how the last one ended, so what may fail in an outage comes first.
        last = _last_transaction(broker, name)
        hanging = _open_partitions(broker, last.producer_id) if last else []
        self._producer = broker.producer(name)
        try:
            self._producer.init_transactions()
            if last and last.state not in _COMMITTED:
                hanging = _open_partitions(broker, last.producer_id)  # less those that the fencing has settled
                self._drop_offsets(hanging, ConsumerGroupMetadata(group))
            if last:
                self._finish(hanging, ConsumerGroupMetadata(group))
        except BaseException:
            self.close()
            raise

    def commit(
        self,
        messages: Iterable[Outgoing],
        offsets: Mapping[TopicPartition, OffsetAndMetadata],
        group: ConsumerGroupMetadata,
    ) -> None:
        with self._transaction(offsets, group):
            for topic, partition, key, value, timestamp_ms, headers in messages:
                self._producer.send_to(
                    self._deployment.named(topic),
                    partition,
                    key=key,
                    value=value,
                    timestamp_ms=timestamp_ms,
                    headers=list(headers),
                )

    def check(self) -> None:
        """Raises if the broker has gone since the last commit, which may then hang until this is opened anew."""
        self._producer.check()

    def close(self) -> None:
        self._producer.abandon()

    def _finish(self, hanging: list[TopicPartition], group: ConsumerGroupMetadata) -> None:
        """Commit an empty transaction, which writes any markers that this writer's earlier ones lack.

        Kafka writes none to a partition that has no leader, as while a lone broker stops, yet reports success.
        Readers there would wait for ever. We may not look where offsets are kept, so the group always gets one.
        """
        with self._transaction({}, group):
            for partition in hanging:
                self._producer.include(partition)

    def _drop_offsets(self, hanging: list[TopicPartition], group: ConsumerGroupMetadata) -> None:
        """What hangs may or may not have been committed. Keeping only its messages can repeat them, but loses none."""
        with self._transaction({}, group, abort=True):
            if hanging:
                log.warning("a batch may repeat", extra={"cause": "Kafka left a transaction hanging"})

    @contextmanager
    def _transaction(
        self, offsets: Mapping[TopicPartition, OffsetAndMetadata], group: ConsumerGroupMetadata, *, abort: bool = False
    ) -> Iterator[None]:
        producer = self._producer
        began = time.time()
        try:
            producer.check()
            producer.begin_transaction()
            yield
            self._in_time(partial(producer.send_offsets_to_transaction, offsets, group))
            self._in_time(producer.abort_transaction if abort else producer.commit_transaction)
        except KafkaError as error:
            # A transaction that times out is fenced too. The client may wrap the error, and keep only its name.
            if _FENCED.search(str(error)) and time.time() - began < self._deployment.session_seconds:
                raise DisplacedError("another process writes this feed, or has this TIPWIRE_WORKER") from error
            raise

    def _in_time(self, call: Callable[[], object]) -> None:
        """The client would wait for ever. Past the transaction's own timeout, waiting is no use."""
        try:
            in_background(call).result(self._deployment.session_seconds)
        except TimeoutError:
            raise KafkaTimeoutError("the transaction got no answer") from None


def _last_transaction(broker: Broker, name: str) -> TransactionDescription | None:
    deadline = time.monotonic() + 2 * REQUEST_MS / 1000
    with broker.admin() as admin:
        while True:
            try:
                return admin.describe_transactions([name])[name]
            except TransactionalIdNotFoundError:
                return None
            except _STARTING:
                if time.monotonic() > deadline:
                    raise
            time.sleep(0.1)


def _open_partitions(broker: Broker, producer_id: int) -> list[TopicPartition]:
    states = {}
    with broker.admin() as admin:
        topics = {broker.deployment.named(topic) for topic in (*VALUES, HELD, BOOKMARKS)} & {*admin.list_topics()}
        for topic in admin.describe_topics(list(topics)):
            partitions = [TopicPartition(topic["name"], number) for number in range(len(topic["partitions"]))]
            with suppress(TopicAuthorizationFailedError):
                states.update(admin.describe_producers(partitions))
    return [
        partition
        for partition, state in states.items()
        for producer in state.active_producers
        if producer.producer_id == producer_id and producer.current_transaction_start_offset >= 0
    ]
