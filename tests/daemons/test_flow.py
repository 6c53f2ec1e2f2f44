"""The daemons when nothing fails."""

import json
import subprocess
import sys
import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import jsonschema
import msgspec
import pytest

from deploy.local.servers import Redis, free_port
from tests.daemons.rig import by_lane, http, wait_for
from tests.streams import FERRY, RATES, deletion, posts
from tests.test_languages import mixed
from tipwire import DEMO, Post, produce, read_posts, replay
from tipwire.ingest.feed import Feed
from tipwire.runtime.kafka.reader import records
from tipwire.runtime.kafka.topics import VALUES, json_schema

encode = msgspec.json.encode


def raw_topic(rig, partitions=1):
    with rig.broker.admin() as admin:
        name = rig.deployment.named("raw")
        admin.create_topics({name: {"num_partitions": partitions, "replication_factor": 1}}, wait_for_metadata=True)
    return f"kafka:{name}"


def fresh(texts):
    return [msgspec.structs.replace(item, created_at=datetime.now(UTC)) for item in posts(texts)]


def test_kafka_publishes_what_replay_does_and_a_dump_can_be_replayed_twice(rig):
    daemon = rig.start("run", "all")
    said = rig.command("produce", DEMO).stderr
    assert "as feed replay." in said
    assert "warning" not in said
    assert "as feed replay-2." in rig.command("produce", DEMO).stderr
    assert rig.settle() == by_lane([*replay(DEMO), *replay(DEMO, feed="replay-2")])
    assert rig.command("stories", "--json", "--feed", "replay").stdout == rig.command("demo", "--json").stdout
    assert "BREAKING" in rig.command("stories").stdout
    assert "already been replayed" in rig.command("produce", DEMO, "--feed", "replay", code=1).stderr

    for record in records(rig.broker, "breaking-stories"):
        assert record.key.decode() == json.loads(record.value)["story_id"]
    for topic in VALUES.keys() - {"dead-letters"}:
        for value in (values := rig.read(topic))[:40] + values[-3:]:
            jsonschema.Draft202012Validator(json_schema(topic)).validate(value)

    assert "cluster       workers 1, lag 0" in rig.command("status").stdout
    daemon.stop()
    assert "no filter worker is running" in rig.command("status", code=1).stderr


def test_all_languages_are_published_once_across_a_crash(rig, tmp_path):
    stream = mixed()
    (path := tmp_path / "mixed.jsonl").write_bytes(b"\n".join(map(encode, [*stream, deletion(stream[1], 90)])))
    daemon = rig.start("run", "all")
    producer = rig.start("produce", path, "--lang", "all", "--speed", 30)
    wait_for(rig.stories)
    daemon.crash()
    assert producer.wait(60) == 0
    rig.start("run", "all")
    expected = list(replay(path, lang="all"))
    assert {event.lane for event in expected} == {"replay/en", "replay/es", "replay/de"}
    assert rig.settle(120) == by_lane(expected)


def test_replays_that_start_together_get_names_of_their_own(rig):
    producers = [rig.start("produce", DEMO) for _ in range(3)]
    assert [producer.wait(60) for producer in producers] == [0, 0, 0]
    assert sorted(Counter(value["lane"] for value in rig.read("tweets")).values()) == [len(rig.read("tweets")) / 3] * 3


def test_bad_messages_become_dead_letters_and_block_nothing(rig, two_lanes):
    parts, expected = two_lanes
    port = free_port()
    rig.start("run", "all", metrics=port)
    good = json.loads(encode(parts[0][0]))
    news = {"kind": "news_post", "post": good["body"], "terms": [1 << 30], "style": [], "news": 1, "role": "news"}
    rig.feed(parts[0])
    for partition in (2, 3):
        rig.send("tweets", [b"\xff{", None, b'{"id_str": "1", "text": "raw"}', encode(good | {"schema": 2})], partition)
    rig.send("news-tweets", [encode(good | {"body": news}), encode(good | {"body": news | {"terms": [1, 1]}})], 2)
    rig.send("story-clusters", [b"[" * 200_000])
    rig.feed([message for part in parts[1:] for message in part])
    assert rig.settle() == expected

    refused = rig.read("dead-letters")
    assert sorted(entry["stage"] for entry in refused) == ["cluster"] * 2 + ["filter"] * 8 + ["summarize"]
    jsonschema.validate(refused[0], json_schema("dead-letters"))
    garbled = next(entry for entry in refused if entry["value"] == "\\xff{")
    origin = {(record.topic, record.partition, record.offset): record for record in records(rig.broker, "tweets")}
    assert origin[garbled["topic"], garbled["partition"], garbled["offset"]].value == b"\xff{"
    assert "produce kafka:TOPIC" in garbled["cause"]
    assert (rig.status().dead_letters, rig.status().dead_letters_exact) == (11, True)
    assert 'tipwire_dead_letters_total{stage="filter"} 8.0' in http(port, "/metrics")[1]


def test_status_estimates_many_dead_letters_from_the_newest(rig, monkeypatch):
    monkeypatch.setattr("tipwire.runtime.kafka.reader.COUNTED_OFFSETS", 10)
    rig.send("dead-letters", [b"{}"] * 1200)
    assert (rig.status().dead_letters, rig.status().dead_letters_exact) == (1200, False)
    assert "dead letters  about 1,200" in rig.command("status", code=1).stdout


def test_metrics_health_and_status_follow_the_stream(rig, two_lanes):
    port = free_port()
    rig.start("run", "all", metrics=port)
    rig.feed([message for part in two_lanes[0][:9] for message in part if message.lane == "replay/en"])
    rig.settle()
    wait_for(lambda: [lane.live_stories for lane in rig.status().lanes.values()] == [6])
    assert http(port, "/health")[0] == 200
    metrics = dict(line.rsplit(" ", 1) for line in http(port, "/metrics")[1].splitlines() if line.startswith("tipwire"))
    assert sum(float(value) for name, value in metrics.items() if name.startswith("tipwire_live_stories")) == 6
    assert float(metrics['tipwire_messages_total{stage="filter"}']) == len(rig.read("tweets"))
    assert float(metrics['tipwire_delay_seconds_count{stage="classify"}']) > 0
    assert 'tipwire_lag{partition="0",stage="cluster"}' in metrics


def test_a_backlog_over_partitions_comes_in_order_of_time_and_once_across_a_crash(rig):
    source, stream = raw_topic(rig, 3), [record for record in read_posts(DEMO) if isinstance(record, Post)]
    stream = [
        msgspec.structs.replace(item, created_at=item.created_at + timedelta(microseconds=n))
        for n, item in enumerate(stream)
    ]
    for partition in range(3):
        rig.send("raw", [encode(item) for item in stream[:300][partition::3] for _ in range(2)], partition)
    rig.start("commit", "SIGKILL", "produce", source, module="tests.daemons.saboteur").wait(60)
    rig.send("raw", [b"not json", *map(encode, stream[300:])])
    relay = rig.start("produce", source)
    wait_for(lambda: sum(value["body"]["kind"] == "post" for value in rig.read("tweets")) >= len(stream))
    relay.stop()
    expected = json.loads(encode(list(Feed(source.removeprefix("kafka:"), "en", 60).extend(stream))))
    assert rig.read("tweets")[: len(expected)] == expected
    assert [(entry["stage"], entry["value"]) for entry in rig.read("dead-letters")] == [("produce", "not json")]


def test_a_topics_feed_ends_a_language_that_it_no_longer_follows(rig):
    def endings():
        return [value["lane"] for value in rig.read("tweets") if value["body"]["kind"] == "end"]

    source = raw_topic(rig)
    for turn, (languages, item) in enumerate(zip(["en,es", "en", "en"], fresh(FERRY), strict=False), 1):
        relay = rig.start("produce", source, "--feed", "live", "--lang", languages)
        rig.send("raw", [encode(item)])
        wait_for(lambda turn=turn: sum(value["body"]["kind"] == "post" for value in rig.read("tweets")) == turn)
        relay.stop()
    assert endings() == ["live/es"]


def test_a_quiet_live_feed_closes_its_windows_and_a_replay_leaves_it_alone(rig):
    source, settings = raw_topic(rig), {"window_size_in_seconds": 1, "quiet_windows": 8, "min_uniques": 7}
    rig.start("run", "all", **settings)
    rig.start("produce", source, "--feed", "live", metrics=(port := free_port()), **settings)
    wait_for(lambda: http(port, "/health")[0] == 200)  # or the posts would be old when they are read
    follower = subprocess.Popen(
        [sys.executable, "-m", "tipwire", "stories", "--follow", "--json", "--feed", "live"],
        env=rig.environment(),
        stdout=subprocess.PIPE,
    )
    try:
        from_the_future = msgspec.structs.replace(posts(RATES)[0], created_at=datetime.now(UTC) + timedelta(hours=9))
        rig.send("raw", map(encode, [*fresh(FERRY[:5]), from_the_future, *fresh(FERRY[5:])]))
        produce(DEMO, deployment=rig.deployment, settings=settings)
        wait_for(lambda: [event.type for event in rig.stories().get("live/en", [])] == ["opened", "closed"])
        opened, closed = (json.loads(follower.stdout.readline()) for _ in range(2))
    finally:
        follower.kill()
        follower.communicate()
    assert (opened["posts"], closed["posts"]) == (7, 10)
    assert datetime.fromisoformat(closed["at"]).timestamp() <= time.time()
    partitions = {record.key: record.partition for record in records(rig.broker, "tweets")}
    assert partitions[b"live/en"] < 2 <= partitions[b"replay/en"]


def test_tls_and_passwords_come_from_the_environment_and_stay_out_of_the_logs(rig, kafka, certificate, tmp_path):
    port, cert = free_port(), certificate / "cert.pem"
    tls = f"--tls-port {port} --tls-cert-file {cert} --tls-key-file {certificate / 'key.pem'} --tls-auth-clients no"
    secure = {
        "kafka": f"127.0.0.1:{kafka.secure_port}",
        "kafka_ca_file": cert,
        "kafka_username": "desk",
        "kafka_password": "kafka-secret",
        "redis": f"rediss://:redis-secret@127.0.0.1:{port}",
        "redis_ca_file": cert,
    }
    with Redis(tmp_path / "secure", *tls.split(), "--requirepass", "redis-secret"):
        daemon = rig.start("run", "all", **secure)
        rig.command("produce", DEMO, **secure)
        assert rig.settle() == by_lane(replay(DEMO))
        rig.command("status", **secure)
        faults = {
            "user name and password": {"kafka_password": "wrong-secret"},
            "certificate verify failed": {"kafka_ca_file": ""},
            "cannot use Redis": {"redis": f"rediss://127.0.0.1:{port}", "redis_password": "wrong-secret"},
        }
        for cause, fault in faults.items():
            said = rig.command("status", code=1, **secure | fault).stderr
            assert cause in said
            assert "secret" not in said
        daemon.stop()
    assert "secret" not in daemon.log.read_text()


@pytest.mark.parametrize(
    ("arguments", "fields", "cause"),
    [
        (["run", "sort"], {}, "there is no stage 'sort'"),
        (["produce", "kafka:absent"], {}, "there is no topic 'absent'"),
        (["produce", DEMO, "--feed", "incoming-tweets"], {}, "choose another name"),
        (["run", "filter"], {"incoming_lang": "elvish"}, "elvish"),
        (["stories"], {"namespace": "unused"}, "there is no topic unused.breaking-stories yet"),
        (["produce", DEMO], {"kafka": f"127.0.0.1:{free_port()}"}, "ECONNREFUSED"),
        (["status"], {"kafka": "127.0.0.1:abc"}, "TIPWIRE_KAFKA"),
        (["status"], {"namespce": "x"}, "did you mean TIPWIRE_NAMESPACE"),
        (["run", "filter"], {"namespace": "big", "replicas": 3}, "TIPWIRE_REPLICAS"),
        (["status"], {"partitions": "many"}, "TIPWIRE_PARTITIONS"),
    ],
)
def test_a_bad_set_up_is_named(rig, arguments, fields, cause):
    assert cause in rig.command(*arguments, code=1, **fields).stderr


def test_the_published_schema_is_the_current_one():
    published = Path(__file__).parents[2] / "docs" / "breaking-stories.schema.json"
    assert json.loads(published.read_text(encoding="utf-8")) == json.loads(encode(json_schema("breaking-stories")))
