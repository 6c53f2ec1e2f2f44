"""What 0.2.0's daemons left in Kafka and Redis, when they were stopped after a replay of the demo was killed midway."""

import json
import re
from collections import defaultdict
from contextlib import closing

import msgspec
import pytest
from kafka import OffsetAndMetadata, TopicPartition
from redis import Redis

import tipwire
from tests.alerts.kit import SECRET, Receiver
from tests.daemons.conftest import certificate, kafka, redis, tools  # noqa: F401
from tests.daemons.rig import Rig
from tests.streams import of_type
from tests.upgrade.archives import holds, stored, unpacked
from tipwire.alerts import delivering
from tipwire.desk.store.redis import RedisStore
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.kafka.topics import VALUES
from tipwire.runtime.pipeline import STAGES

TOPICS, OFFSETS = stored("kafka", "topics.json"), stored("kafka", "offsets.json")
EVENTS = TOPICS["breaking-stories"]
PARTITION = 1  # the replay's


def decoded(topic):
    return [msgspec.json.decode(json.dumps(value), type=VALUES[topic]) for value in TOPICS[topic]]


def published_from(first):
    """What comes of the messages that waited for this stage."""
    names, messages = list(STAGES), decoded(STAGES[first].reads)
    for name in names[names.index(first) :]:
        messages = STAGES[name].build(tipwire.Settings()).process(messages)
    return messages


@pytest.fixture
def keys(tmp_path):
    return msgspec.msgpack.decode((unpacked("kafka", tmp_path) / "redis.msgpack").read_bytes())


@pytest.mark.parametrize("topic", TOPICS)
def test_every_message_opens_whole(topic):
    now = json.loads(msgspec.json.encode(decoded(topic)))
    assert now
    assert holds(now, TOPICS[topic])


@pytest.mark.parametrize("first", ["summarize", "classify"])
def test_the_late_stages_publish_what_waited_for_them(first):
    messages = published_from(first)
    fields = ("story_id", "revision", "type", "posts", "authors", "post_ids")
    assert [[getattr(it.body, name) for name in fields] for it in messages] == [
        [event[name] for name in fields] for event in EVENTS
    ]


@pytest.mark.parametrize("first", ["filter", "cluster"])
def test_the_early_stages_find_the_stories_in_what_waited_for_them(first):
    messages = published_from(first)
    found = [set(message.body.post_ids) for message in messages]
    for event in {event["story_id"]: event for event in EVENTS}.values():
        assert any(len(post_ids.intersection(event["post_ids"])) > event["posts"] / 2 for post_ids in found)


def test_the_bookmarks_of_a_live_source_and_a_topic_keep_their_places():
    notes = {group: offsets[-1][3] for group, offsets in OFFSETS.items()}
    own = json.loads(json.loads(notes["tipwire-feed-jetstream"])["live"])
    live = Bookmark.decode(notes["tipwire-feed-jetstream"], "jetstream", "jetstream")
    assert (live.run, live.seq, live.clock, live.cursor) == (own["run"], own["seq"], own["clock"], own["cursor"])
    topic = Bookmark.decode(notes["tipwire-feed-raw"], "kafka:raw", "raw")
    assert (topic.seq, topic.lanes, live.lanes) == (2, ("raw/en",), ("jetstream/en",))


def test_the_delivery_log_in_redis_sends_only_what_waited(keys, redis, tmp_path, monkeypatch):  # noqa: F811
    with Redis.from_url(redis.url) as client:
        for key, (kind, values) in keys.items():
            client.hset(key, mapping=values) if kind == "hash" else client.zadd(key, values)
    with Receiver() as receiver, closing(RedisStore(Redis.from_url(redis.url))) as store:
        monkeypatch.setenv("HOOK_URL", receiver.url)
        monkeypatch.setenv("HOOK_SECRET", SECRET)
        with delivering(store, tipwire.load_watchlists(tmp_path / "watchlists.toml")) as deliveries:
            assert deliveries.drain(20) == 0
    refused = stored("kafka", "webhooks.json")["refused"]
    assert [request.headers["webhook-id"] for request in receiver.requests] == list(refused)


def test_the_replay_and_its_stories_carry_on_from_the_offsets_and_the_checkpoint(keys, kafka, redis, tmp_path):  # noqa: F811
    with Rig(kafka, redis, tmp_path, partitions=2) as rig:
        for group, offsets in OFFSETS.items():
            for topic, partition, offset, note in offsets:
                if partition == PARTITION or group == "tipwire-feed-demo":
                    rig.send(topic, [b"read before"] * offset, partition)
                    commit(rig, group, TopicPartition(rig.deployment.named(topic), partition), offset, note)
        (checkpoint,) = (values for key, (_, values) in keys.items() if re.fullmatch(rb"tipwire:checkpoint:.*:1", key))
        with Redis.from_url(redis.url) as client:
            client.hset(f"tipwire:checkpoint:{rig.broker.prepare().identity}:{PARTITION}", mapping=checkpoint)

        rig.command("produce", tipwire.DEMO, "--feed", "demo")
        rig.start("run", "all")
        events = rig.settle()["demo/en"]
        assert not rig.read("dead-letters")
    revisions = defaultdict(list)
    for event in decoded("breaking-stories") + events:
        revisions[event.story_id].append(event.revision)
    assert len(revisions) == len(of_type("closed", events)) == 6
    assert all(numbers == list(range(1, len(numbers) + 1)) for numbers in revisions.values())


def commit(rig, group, partition, offset, note):
    with rig.broker.consumer(group_id=rig.deployment.group(group.removeprefix("tipwire-"))) as consumer:
        consumer.commit({partition: OffsetAndMetadata(offset, note)})
