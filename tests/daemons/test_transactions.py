"""A broker that stops in mid-commit can end a transaction without telling its partitions. The next writer does."""

from contextlib import closing
from unittest.mock import patch

import pytest
from kafka import KafkaAdminClient, OffsetAndMetadata, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import KafkaConnectionError, NotLeaderForPartitionError
from kafka.producer.transaction_manager import TxnOffsetCommitHandler
from kafka.structs import ConsumerGroupMetadata

from tests.daemons.rig import wait_for
from tipwire.runtime.kafka.topics import Outgoing
from tipwire.runtime.kafka.transactions import Transactions

VERIFYING = "transaction.partition.verification.enable"


@pytest.fixture
def trusting_broker(rig):
    """It takes a transaction's records in partitions that the coordinator knows nothing of."""

    def verify(value):
        with rig.broker.admin() as admin:
            admin.alter_configs([ConfigResource("broker", "1", {VERIFYING: value})])
            asked = [ConfigResource("broker", "1", [VERIFYING])]
            wait_for(lambda: admin.describe_configs(asked)["broker"]["1"].get(VERIFYING, {}).get("value") == value)

    verify("false")
    yield
    verify("true")


def begin_hanging(producer, group, partition):
    """Writes a record and an offset that will get no marker, beside a record in another partition that will."""
    manager = producer._transaction_manager
    producer.init_transactions()
    producer.begin_transaction()
    manager._partitions_in_transaction.add(partition)
    producer.send(partition.topic, b"unmarked", partition=partition.partition).get(10)
    producer.send(partition.topic, b"marked", partition=partition.partition + 1).get(10)
    manager._pending_txn_offset_commits[partition] = OffsetAndMetadata(7)
    offsets = TxnOffsetCommitHandler(manager, ConsumerGroupMetadata(group), {partition: OffsetAndMetadata(7)}, None)
    manager.retry(offsets)
    producer._sender.wakeup()
    wait_for(lambda: not manager._pending_txn_offset_commits)


@pytest.mark.parametrize(
    ("afterwards", "offset"),
    [
        ("nothing", 7),
        ("a writer starts before the leaders", 7),
        ("the next is left open", None),
        ("the next is aborted", None),  # as the broker does when it times out
        ("a writer fences and dies", None),
    ],
)
def test_a_hanging_commit_loses_nothing(rig, trusting_broker, caplog, afterwards, offset):
    name = rig.deployment.group("writer")
    partitions = [TopicPartition(rig.deployment.named("tweets"), number) for number in (0, 1)]
    producer = rig.broker.producer(name)
    begin_hanging(producer, name, partitions[0])
    producer.commit_transaction()
    if afterwards.startswith("the next"):
        producer.begin_transaction()
        producer.send(partitions[1].topic, b"uncommitted", partition=1).get(10)
    if afterwards == "the next is aborted":
        producer.abort_transaction()
    producer.abandon()
    if afterwards == "a writer fences and dies":
        producer = rig.broker.producer(name)
        producer.init_transactions()
        producer.abandon()
    if afterwards == "a writer starts before the leaders":
        no_leader = patch.object(KafkaAdminClient, "describe_producers", side_effect=NotLeaderForPartitionError)
        with no_leader, pytest.raises(NotLeaderForPartitionError):
            Transactions(rig.broker, name, name)
    rig.send("tweets", [b"later"])

    with rig.broker.consumer(group_id=name, auto_offset_reset="earliest") as consumer:
        assert consumer.end_offsets(partitions)[partitions[0]] == 0
        with closing(Transactions(rig.broker, name, name)):
            committed = consumer.settled_offset(partitions[0], 10_000)
        wait_for(lambda: all(consumer.end_offsets(partitions).values()))
        assert {record.value for record in consumer.read(partitions)} == {b"unmarked", b"marked", b"later"}
    assert (committed and committed.offset) == offset
    assert ("a batch may repeat" in caplog.text) == (offset is None)


def test_an_ordinary_open_transaction_is_aborted_without_a_warning(rig, caplog):
    name = rig.deployment.group("writer")
    partition = TopicPartition(rig.deployment.named("tweets"), 0)
    producer = rig.broker.producer(name)
    producer.init_transactions()
    producer.begin_transaction()
    producer.send(partition.topic, b"uncommitted", partition=0).get(10)
    producer.abandon()
    rig.send("tweets", [b"later"])

    Transactions(rig.broker, name, name).close()
    with rig.broker.consumer(auto_offset_reset="earliest") as consumer:
        wait_for(lambda: consumer.end_offsets([partition])[partition])
        assert [record.value for record in consumer.read([partition])] == [b"later"]
    assert "a batch may repeat" not in caplog.text


def test_a_writer_begins_nothing_after_a_restart_of_the_broker(rig, kafka):
    """Its last commit may hang, and would then share the fate of the next transaction."""
    name = rig.deployment.group("writer")
    batch = [Outgoing("tweets", 0, b"", b"{}")], {}, ConsumerGroupMetadata(name)
    with closing(Transactions(rig.broker, name, name)) as transactions:
        transactions.commit(*batch)
        transactions.check()
        kafka.stop()
        kafka.start()
        with pytest.raises(KafkaConnectionError, match="hung up"):
            transactions.check()
        with pytest.raises(KafkaConnectionError, match="hung up"):
            transactions.commit(*batch)
