"""The Kafka cluster: its clients and its topics."""

import logging
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import (
    InvalidPartitionsError,
    InvalidReplicationFactorError,
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
)

from tipwire.core.errors import TipwireError
from tipwire.runtime.kafka.clients import REQUEST_MS, Client, Consumer, Producer, opened
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.topics import BOOKMARKS, DEAD_LETTERS, HELD, VALUES

log = logging.getLogger(__name__)

MAX_MESSAGE_BYTES = 8 << 20  # a cluster of 213 posts, each of X's greatest length
BATCH_BYTES = 128 << 10
FRAMING_BYTES = 1024
CONNECT_MS = 5000
HOUR_MS = 3_600_000

Result = TypeVar("Result")


class Layout(NamedTuple):
    partitions: int
    identity: str  # changes if the topics are made anew, so that old checkpoints are not taken for theirs
    largest_value: int  # bytes


class Broker:
    def __init__(self, deployment: Deployment) -> None:
        self.deployment = deployment
        self._lane_topics = [deployment.named(topic) for topic in VALUES if topic != DEAD_LETTERS]
        self._options = deployment.kafka_options() | {
            "client_id": "tipwire",
            "bootstrap_timeout_ms": CONNECT_MS,
            "request_timeout_ms": REQUEST_MS,
            "reconnect_backoff_max_ms": 2000,
        }

    def admin(self) -> closing[KafkaAdminClient]:
        return closing(self._connect(KafkaAdminClient))

    @contextmanager
    def consumer(self, **options: Any) -> Iterator[Consumer]:
        """It sees only committed messages, and never commits or skips by itself."""
        defaults = {
            "isolation_level": "read_committed",
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "allow_auto_create_topics": False,
            "max_partition_fetch_bytes": 2 * BATCH_BYTES,  # so that a backlog in one partition delays no other for long
            "max_poll_records": 5000,
            "metrics_enabled": False,
        }
        consumer = self._connect(Consumer, **defaults | options)
        try:
            yield consumer
        finally:
            consumer.close(timeout_ms=2000)

    def producer(self, transactional_id: str) -> Producer:
        return self._connect(
            Producer,
            transactional_id=transactional_id,
            transaction_timeout_ms=int(1000 * self.deployment.session_seconds),
            allow_auto_create_topics=False,
            compression_type="lz4",
            batch_size=BATCH_BYTES,
            linger_ms=100,  # a commit sends at once
            max_request_size=MAX_MESSAGE_BYTES + FRAMING_BYTES,
            max_block_ms=2 * REQUEST_MS,
            metrics_enabled=False,
        )

    def prepare(self, *more: str) -> Layout:
        """Create the topics that are missing: those that every deployment has, and `more`."""
        with self.admin() as admin:
            existing = set(admin.list_topics())
            counts = _partition_counts(admin, [name for name in self._lane_topics if name in existing])
            partitions = min((count for count in counts.values() if count > 1), default=self.deployment.partitions)
            for topic in (*VALUES, *more):
                name = self.deployment.named(topic)
                if name not in existing:
                    self._create(admin, topic, partitions if name in self._lane_topics else 1)
                elif counts.get(name) == 1:
                    _widen(admin, name, partitions)
            return self.layout(admin)

    def layout(self, admin: KafkaAdminClient) -> Layout:
        """Lanes use the partitions that every topic has."""
        names = self._lane_topics
        described = {topic["name"]: topic for topic in admin.describe_topics(names)}
        partitions = min(len(described[name]["partitions"]) for name in names)
        if partitions < 2:
            raise KafkaError("the topics are not ready yet: `tipwire run` and `tipwire produce` prepare them")
        resources = [ConfigResource("topic", name, ["max.message.bytes"]) for name in names]
        configs = admin.describe_configs(resources, config_filter="all")["topic"].values()
        limit = min(MAX_MESSAGE_BYTES, *(int(config["max.message.bytes"]["value"]) for config in configs))
        identity = described[self.deployment.named("news-tweets")]["topic_id"]
        return Layout(partitions, str(identity), limit - FRAMING_BYTES)

    def topic_id(self, name: str) -> str:
        """Empty if there is no such topic."""
        with self.admin() as admin:
            return str(admin.describe_topics([name])[0]["topic_id"]) if name in admin.list_topics() else ""

    def whole_topic(self, topic: str) -> Iterator[Any]:
        """Every committed record of a compacted topic, if it exists."""
        partition = TopicPartition(self.deployment.named(topic), 0)
        if not self.topic_id(partition.topic):
            return
        with self.consumer(isolation_level="read_uncommitted") as consumer:
            ends = consumer.end_offsets([partition])  # past any commit whose marker is still on its way
        with self.consumer(auto_offset_reset="earliest", fetch_max_wait_ms=20) as consumer:
            yield from consumer.read([partition], ends)

    def _create(self, admin: KafkaAdminClient, topic: str, partitions: int) -> None:
        retention = int(self.deployment.retention_hours * HOUR_MS)
        specification = {
            "num_partitions": partitions,
            "replication_factor": self.deployment.replicas or min(len(admin.describe_cluster()["brokers"]), 3),
            "configs": {
                "cleanup.policy": "compact" if topic in (HELD, BOOKMARKS) else "delete",
                "retention.ms": str(retention),
                "segment.ms": str(min(retention, HOUR_MS)),  # Kafka deletes only whole, closed segments
                "max.message.bytes": str(MAX_MESSAGE_BYTES),
            },
        }
        try:
            admin.create_topics({self.deployment.named(topic): specification}, wait_for_metadata=True)
        except InvalidReplicationFactorError:
            if self.deployment.replicas:
                raise TipwireError("TIPWIRE_REPLICAS is more than the number of brokers that are up") from None
            raise
        except TopicAlreadyExistsError:  # another process was quicker
            admin.wait_for_topics([self.deployment.named(topic)])

    def _connect(self, client: type[Client], **options: Any) -> Client:
        """A client only logs why it cannot connect, and then times out. This puts the cause in the error."""
        causes = _Causes(logging.ERROR)
        logger = logging.getLogger("kafka.net.connection")
        logger.addHandler(causes)
        try:
            return opened(client, self._options | options)
        except KafkaTimeoutError:
            raise KafkaConnectionError(f"cannot connect to {self.deployment.kafka}: {causes.last}") from None
        finally:
            logger.removeHandler(causes)


@contextmanager
def without_waiting() -> Iterator[None]:
    """For commands that do not wait out an outage."""
    try:
        yield
    except KafkaError as error:
        raise TipwireError(f"cannot use Kafka (TIPWIRE_KAFKA): {error}") from None


def _partition_counts(admin: KafkaAdminClient, names: list[str]) -> dict[str, int]:
    described = admin.describe_topics(names) if names else []
    return {topic["name"]: len(topic["partitions"]) for topic in described}


def _widen(admin: KafkaAdminClient, name: str, partitions: int) -> None:
    """Kafka makes a topic with one partition when another client asks for a missing one. Lanes need two or more."""
    try:
        admin.create_partitions({name: partitions})
    except InvalidPartitionsError:  # another process was quicker
        pass
    except TopicAuthorizationFailedError:
        raise TipwireError(
            f"topic {name} has one partition, and tipwire may not add more: run kafka-topics.sh --alter --topic {name} "
            f"--partitions {partitions}, or set TIPWIRE_NAMESPACE to use other topics"
        ) from None
    else:
        log.warning("added partitions", extra={"cause": f"topic {name} had only one, and now has {partitions}"})
    deadline = time.monotonic() + REQUEST_MS / 1000
    while _partition_counts(admin, [name])[name] < 2 and time.monotonic() < deadline:
        time.sleep(0.05)


class _Causes(logging.Handler):
    last = "no answer"

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.getMessage().partition("Connection lost: ")[2].removeprefix("KafkaConnectionError: ")
        if "disconnected" in cause:
            self.last = "it hung up; check the protocol, user name and password"
        elif cause and "Time" not in cause:  # the deadline cuts the last attempt short
            self.last = cause


def in_background(call: Callable[[], Result], name: str | None = None) -> Future[Result]:
    """Unlike an executor's, this thread does not keep the process from exiting."""
    outcome: Future[Result] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=attempt, name=name, daemon=True).start()
    return outcome
