"""Writes messages and the offsets that caused them, all or nothing."""

import re
import time
from collections.abc import Callable, Iterable, Mapping

from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError, KafkaTimeoutError
from kafka.structs import ConsumerGroupMetadata

from tipwire.daemons.broker import Broker
from tipwire.daemons.clients import DisplacedError
from tipwire.daemons.threads import in_background
from tipwire.daemons.topics import Outgoing

_FENCED = re.compile("ProducerFenced|InvalidProducerEpoch|FencedInstanceId")


class Transactions:
    """Opening one fences any earlier writer of that name, and settles the transaction that it left open.

    After an error it must be closed: whether the commit happened is then known only from the committed offsets.
    """

    def __init__(self, broker: Broker, name: str) -> None:
        self._deployment = broker.deployment
        self._producer = broker.producer(name)
        try:
            self._producer.init_transactions()
        except BaseException:
            self.close()
            raise

    def commit(
        self,
        messages: Iterable[Outgoing],
        offsets: Mapping[TopicPartition, OffsetAndMetadata],
        group: ConsumerGroupMetadata,
    ) -> None:
        producer, named, began = self._producer, self._deployment.named, time.time()
        try:
            producer.begin_transaction()
            for topic, partition, key, value, timestamp_ms in messages:
                producer.send(named(topic), value, key, partition=partition, timestamp_ms=timestamp_ms)
            self._in_time(lambda: producer.send_offsets_to_transaction(offsets, group))
            self._in_time(producer.commit_transaction)
        except KafkaError as error:
            # A transaction that times out is fenced too. The client may wrap the error, and keep only its name.
            if _FENCED.search(str(error)) and time.time() - began < self._deployment.session_seconds:
                raise DisplacedError("another process writes this feed, or has this TIPWIRE_WORKER") from error
            raise

    def close(self) -> None:
        self._producer.abandon()

    def _in_time(self, call: Callable[[], object]) -> None:
        """The client would wait for ever. Past the transaction's own timeout, waiting is no use."""
        try:
            in_background(call).result(self._deployment.session_seconds)
        except TimeoutError:
            raise KafkaTimeoutError("the transaction got no answer") from None
