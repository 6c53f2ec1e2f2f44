"""Kafka's transactions, on which exactly-once delivery rests."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition
from kafka.admin import TransactionDescription, TransactionState
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    KafkaError,
    KafkaTimeoutError,
    TopicAuthorizationFailedError,
    TransactionalIdNotFoundError,
)
from kafka.structs import ConsumerGroupMetadata

from tipwire.runtime.kafka.broker import Broker, in_background
from tipwire.runtime.kafka.clients import REQUEST_MS, DisplacedError
from tipwire.runtime.kafka.topics import BOOKMARKS, HELD, VALUES, Outgoing

_FENCED = re.compile("ProducerFenced|InvalidProducerEpoch|FencedInstanceId")
_ABORTED = (TransactionState.PREPARE_ABORT, TransactionState.COMPLETE_ABORT)


class Ending(NamedTuple):
    """How a writer's last transaction ended, and the partitions where it still seems open."""

    aborted: bool
    unmarked: list[TopicPartition]


class Transactions:
    """Writes messages and the offsets of `group` that caused them, all or nothing.

    Opening one fences any earlier writer of that name, and settles the transaction that it left open.
    After an error it must be closed: whether the commit happened is then known only from the committed offsets.
    """

    def __init__(self, broker: Broker, name: str, group: str) -> None:
        self._deployment = broker.deployment
        ending = _last_ending(broker, name)  # first, as fencing makes the broker forget it
        self._producer = broker.producer(name)
        try:
            self._producer.init_transactions()
            if ending:
                self._repeat(ending, group)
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

    def close(self) -> None:
        self._producer.abandon()

    def _repeat(self, ending: Ending, group: str) -> None:
        """End an empty transaction in the same way, which writes any markers that the last one lacks.

        Kafka writes none to a partition that has no leader, as while a lone broker stops, yet reports success.
        Readers there would wait for ever. We may not look where offsets are kept, so the group always gets one.
        """
        with self._transaction({}, ConsumerGroupMetadata(group), abort=ending.aborted):
            for partition in ending.unmarked:
                self._producer.include(partition)

    @contextmanager
    def _transaction(
        self, offsets: Mapping[TopicPartition, OffsetAndMetadata], group: ConsumerGroupMetadata, *, abort: bool = False
    ) -> Iterator[None]:
        producer = self._producer
        began = time.time()
        try:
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


def _last_ending(broker: Broker, name: str) -> Ending | None:
    """One that is still open is aborted by the fencing. The one before it was committed, or it would not have begun."""
    with broker.admin() as admin:
        last = _last_transaction(admin, name)
        if last is None or last.state == TransactionState.EMPTY:
            return None
        topics = {broker.deployment.named(topic) for topic in (*VALUES, HELD, BOOKMARKS)} & {*admin.list_topics()}
        return Ending(last.state in _ABORTED, list(_open_partitions(admin, topics, last.producer_id)))


def _last_transaction(admin: KafkaAdminClient, name: str) -> TransactionDescription | None:
    deadline = time.monotonic() + 2 * REQUEST_MS / 1000
    while True:
        try:
            return admin.describe_transactions([name])[name]
        except TransactionalIdNotFoundError:
            return None
        except (CoordinatorNotAvailableError, CoordinatorLoadInProgressError):  # as on a new broker
            if time.monotonic() > deadline:
                raise
        time.sleep(0.1)


def _open_partitions(admin: KafkaAdminClient, topics: Iterable[str], producer_id: int) -> Iterator[TopicPartition]:
    for topic in admin.describe_topics(list(topics)):
        partitions = [TopicPartition(topic["name"], number) for number in range(len(topic["partitions"]))]
        with suppress(TopicAuthorizationFailedError):
            for partition, state in admin.describe_producers(partitions).items():
                open_ids = [it.producer_id for it in state.active_producers if it.current_transaction_start_offset >= 0]
                if producer_id in open_ids:
                    yield partition
