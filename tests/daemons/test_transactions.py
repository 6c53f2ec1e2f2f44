"""A broker that stops in mid-commit can end a transaction without telling its partitions. The next writer does."""

from contextlib import closing

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from kafka.admin import ConfigResource
from kafka.producer.transaction_manager import TxnOffsetCommitHandler
from kafka.structs import ConsumerGroupMetadata

from tests.daemons.rig import wait_for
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


def leave_hanging(rig, name, partition, end):
    """Writes a record and an offset that get no marker, beside a record in another partition that does."""
    producer = rig.broker.producer(name)
    manager = producer._transaction_manager
    producer.init_transactions()
    producer.begin_transaction()
    manager._partitions_in_transaction.add(partition)
    producer.send(partition.topic, b"unmarked", partition=partition.partition).get(10)
    producer.send(partition.topic, b"marked", partition=partition.partition + 1).get(10)
    manager._pending_txn_offset_commits[partition] = OffsetAndMetadata(7)
    offsets = TxnOffsetCommitHandler(manager, ConsumerGroupMetadata(name), {partition: OffsetAndMetadata(7)}, None)
    manager.retry(offsets)
    producer._sender.wakeup()
    wait_for(lambda: not manager._pending_txn_offset_commits)
    if end:
        getattr(producer, end)()
    producer.abandon()


@pytest.mark.parametrize(
    ("end", "values", "offset"),
    [
        ("commit_transaction", {b"unmarked", b"marked", b"later"}, 7),
        ("abort_transaction", {b"later"}, None),
        (None, {b"unmarked", b"later"}, 7),  # what lacks a marker is then of the transaction before the open one
    ],
)
def test_a_hanging_transaction_ends_as_it_was_meant_to(rig, trusting_broker, end, values, offset):
    name = rig.deployment.group("writer")
    partitions = [TopicPartition(rig.deployment.named("tweets"), number) for number in (0, 1)]
    leave_hanging(rig, name, partitions[0], end)
    rig.send("tweets", [b"later"])
    with rig.broker.consumer(group_id=name, auto_offset_reset="earliest") as consumer:
        assert consumer.end_offsets(partitions)[partitions[0]] == 0
        with closing(Transactions(rig.broker, name, name)):
            committed = consumer.settled_offset(partitions[0], 10_000)
        wait_for(lambda: all(consumer.end_offsets(partitions).values()))
        assert {record.value for record in consumer.read(partitions)} == values
        assert (committed and committed.offset) == offset
