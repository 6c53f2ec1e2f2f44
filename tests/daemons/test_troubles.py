"""Users' own producers and topics, and troubles that must not pass in silence."""

import json
import signal
from contextlib import closing, contextmanager
from functools import partial
from threading import Event

import msgspec
import pytest
from kafka import KafkaProducer
from kafka.errors import KafkaError

from deploy.local.servers import free_port
from tests.daemons.rig import by_lane, http, wait_for
from tests.daemons.test_flow import encode, fresh, raw_topic
from tests.daemons.test_serve import served
from tests.streams import FERRY, RATES
from tipwire import DEMO, produce, replay, run
from tipwire.runtime.kafka.broker import Broker, in_background
from tipwire.runtime.kafka.stages import ABSENT_SECONDS, STUCK_SECONDS, Group, StageMonitor
from tipwire.runtime.kafka.topics import INCOMING, VALUES, Outgoing
from tipwire.runtime.kafka.transactions import Transactions


def as_tweets(texts, first_id):
    return [
        encode(
            {
                "id_str": str(number),
                "created_at": f"{post.created_at:%a %b %d %H:%M:%S +0000 %Y}",
                "user": {"screen_name": post.user},
                "text": post.text,
                "lang": "en",
            }
        )
        for number, post in enumerate(fresh(texts), first_id)
    ]


def make_topics(rig, namespace, **partitions):
    """Gives the broker of that namespace, whose deployment would make 12 partitions."""
    with rig.broker.admin() as admin:
        topics = {
            f"{namespace}.{name}": {"num_partitions": count, "replication_factor": 1}
            for name, count in partitions.items()
        }
        admin.create_topics(topics, wait_for_metadata=True)
    return Broker(msgspec.structs.replace(rig.deployment, namespace=namespace, partitions=12))


def delete_topic(rig, topic):
    with rig.broker.admin() as admin:
        admin.delete_topics([rig.deployment.named(topic)])
        wait_for(lambda: rig.deployment.named(topic) not in admin.list_topics())


def test_raw_tweets_come_in_once_whichever_filter_worker_reads_them(rig):
    def post_ids():
        return [value["body"]["id"] for value in rig.read("tweets") if value["body"]["kind"] == "post"]

    workers = [rig.start("run", "all"), rig.start("run", "filter")]
    wait_for(lambda: [len(worker.partitions("filter")) for worker in workers] == [2, 2])
    assert rig.read("tweets") == []
    rig.send(INCOMING, [*as_tweets(FERRY, 100), b"not json"])
    (opened, *_) = wait_for(lambda: rig.stories().get(f"{INCOMING}/en"))
    assert "ferry" in opened.headline.text.lower()

    (reader,) = (worker for worker in workers if 0 in worker.partitions("filter"))
    (logged,) = wait_for(lambda: reader.logged("dead letters"))
    assert (logged["topic"], logged["offset"]) == (rig.deployment.named(INCOMING), len(FERRY))
    reader.crash()
    rig.send(INCOMING, as_tweets(RATES, 200))
    assert rig.status().incoming_lag == len(RATES)
    expected = [*range(100, 100 + len(FERRY)), *range(200, 200 + len(RATES))]
    wait_for(lambda: len(post_ids()) >= len(expected))
    assert post_ids() == list(map(str, expected))


def test_the_topic_of_raw_tweets_may_be_deleted_while_it_is_read(rig):
    rig.broker.prepare(INCOMING)
    rig.send(INCOMING, as_tweets(FERRY[:1], 100))
    daemon = rig.start("run", "filter")
    wait_for(lambda: rig.read("tweets"))
    with rig.broker.admin() as admin:
        admin.delete_topics([rig.deployment.named(INCOMING)])
    wait_for(lambda: daemon.logged("reconnecting"))
    rig.send(INCOMING, as_tweets(RATES[:1], 200))
    wait_for(lambda: "200" in [value["body"].get("id") for value in rig.read("tweets")])


def forget_offsets(rig, feed):
    """As Kafka does after a week."""
    group = rig.deployment.feed_group(feed)
    with rig.broker.admin() as admin:
        admin.delete_groups([group])
        assert not admin.list_group_offsets(group)[group]


@pytest.mark.parametrize("made_anew", [False, True])
def test_a_topics_feed_carries_on_after_kafka_has_forgotten_its_offsets(rig, made_anew):
    def follow(until):
        relay = rig.start("produce", source, "--feed", "wire")
        wait_for(lambda: until in [value["body"].get("id") for value in rig.read("tweets")])
        relay.stop()
        return relay

    source = raw_topic(rig)
    rig.send("raw", as_tweets(FERRY[:2], 100))
    assert follow(until="101").logged("reading from the oldest message")
    forget_offsets(rig, "wire")
    if made_anew:
        delete_topic(rig, "raw")
        raw_topic(rig)
    rig.send("raw", as_tweets(RATES[:3], 200))
    assert follow(until="202").logged("restored the feed's place, which Kafka had forgotten")
    written = rig.read("tweets")
    assert [it["body"]["id"] for it in written if it["body"]["kind"] == "post"] == ["100", "101", "200", "201", "202"]
    assert [it["seq"] for it in written] == list(range(1, len(written) + 1))


def test_a_live_source_gets_its_cursor_back_after_kafka_has_forgotten_it(rig):
    class Wire:
        name = "wire"

        def read(self, cursor, sink, stop):
            cursors.append(cursor)
            sink.put(fresh(FERRY), "page 2")

    cursors = []
    produce(Wire(), deployment=rig.deployment)
    forget_offsets(rig, "wire")
    produce(Wire(), deployment=rig.deployment)
    assert cursors == [None, "page 2"]


def test_topics_that_differ_in_partitions_work_and_raw_tweets_in_the_wrong_one_are_reported(rig, monkeypatch):
    namespace = f"{rig.deployment.namespace}-uneven"
    rig.broker = make_topics(rig, namespace, **dict.fromkeys(VALUES, 4) | {"tweets": 3, "story-posts": 1})
    rig.deployment, rig.fields["namespace"] = rig.broker.deployment, namespace
    rig.send("tweets", as_tweets(FERRY, 100), partition=2)
    daemon = rig.start("run", "all")
    rig.command("produce", DEMO)
    assert rig.settle() == by_lane(replay(DEMO))

    (logged,) = daemon.logged("dead letters")
    assert (logged["stage"], logged["count"]) == ("filter", len(FERRY))
    assert f"write raw tweets to {namespace}.{INCOMING}" in logged["cause"]
    said = rig.command("status", code=1)
    assert f"{len(FERRY)} from {namespace}.tweets, by filter: {logged['cause']}" in said.stdout
    assert "dead-letters in the last hour" in said.stderr
    monkeypatch.setattr("tipwire.runtime.kafka.reader.RECENT_SECONDS", 0)
    assert (rig.status().problems, rig.status().dead_letter_causes[0].count) == ([], len(FERRY))


@pytest.mark.parametrize(("existing", "expected"), [(1, 12), (3, 3)])
def test_missing_topics_follow_an_existing_one(rig, existing, expected):
    assert make_topics(rig, f"{rig.deployment.namespace}-new", tweets=existing).prepare().partitions == expected


def test_a_deleted_topic_comes_back_like_the_others(rig):
    name = rig.deployment.named("tweets")
    delete_topic(rig, "tweets")
    with closing(Transactions(rig.broker, name, name)) as transactions:
        transactions._producer.config["max_block_ms"] = 1500  # how long it waits for the topic
        with pytest.raises(KafkaError):
            transactions.commit([Outgoing("tweets", 0, b"", b"{}")], {}, None)
    with rig.broker.admin() as admin:
        assert name not in admin.list_topics()

    with KafkaProducer(bootstrap_servers=rig.deployment.kafka) as stranger:
        assert stranger.partitions_for(name) == {0}
    with (
        closing(Transactions(rig.broker, name, name)) as transactions,
        pytest.raises(KafkaError, match="no partition 3"),
    ):
        transactions.commit([Outgoing("tweets", 3, b"", b"{}")], {}, None)
    assert Broker(msgspec.structs.replace(rig.deployment, partitions=12)).prepare().partitions == 4


@contextmanager
def running(daemon, *arguments, **options):
    stop = Event()
    outcome = in_background(partial(daemon, *arguments, stop=stop, **options))
    try:
        yield
    finally:
        stop.set()
        outcome.result(40)


def test_a_dead_stage_shows_in_the_desk_the_health_checks_and_the_log(rig, monkeypatch, caplog):
    def runner():
        return desk.get("/api/status").json()["runner"]

    monkeypatch.setattr("tipwire.runtime.kafka.stages.LOOK_SECONDS", 0.3)
    monkeypatch.setattr("tipwire.runtime.kafka.stages.ABSENT_SECONDS", 0.5)
    ports = [str(free_port()), str(free_port())]
    of_desk, of_stage = (msgspec.structs.replace(rig.deployment, metrics=port) for port in ports)
    rig.start("run", "filter", "cluster", "classify")
    cause = "no summarize worker is running: start `tipwire run summarize`"
    with served(deployment=of_desk) as desk, running(run, "classify", deployment=of_stage):
        wait_for(lambda: runner()["cause"] == cause)
        assert "no summarize worker is running" in desk.get("/").text
        for port in ports:
            wait_for(lambda port=port: json.loads(http(port, "/health")[1] or "{}").get("summarize") == cause)
            assert http(port, "/health")[0] == 503
            wait_for(lambda port=port: http(port, "/health/self")[0] == 200)
            assert "summarize" not in http(port, "/health/self")[1]
        assert cause in [record.cause for record in caplog.records if record.message == "a stage is down"]

        with running(run, "summarize", deployment=rig.deployment):
            wait_for(lambda: runner()["connected"] and all(http(port, "/health")[0] == 200 for port in ports))


def test_a_stage_is_down_if_it_stays_absent_or_stuck_and_not_if_it_is_slow_or_restarts():
    monitor, longest = StageMonitor(), int(STUCK_SECONDS)
    for second in range(longest + 1):
        assert ("absent" in monitor.down) == (second > ABSENT_SECONDS)
        assert "stuck" not in monitor.down
        seen = {
            "idle": Group(1, {}),
            "slow": Group(1, {0: range(second, 1000)}),
            "restarting": Group(second % 10, {}),
            "absent": Group(0, {}),
            "stuck": Group(second % 2, {0: range(second, 1000), 3: range(7, 8 + second)}),
        }
        monitor.observe(seen, second)
    assert monitor.down.keys() == {"absent", "stuck"}
    assert "partition 3" in monitor.down["stuck"]


def test_a_replay_that_is_told_to_stop_says_so_and_can_be_resumed(rig):
    rig.start("run", "all")
    producer = rig.start("produce", DEMO, "--speed", 200)
    wait_for(rig.stories)
    producer.send_signal(signal.SIGTERM)
    assert producer.wait(40) == 1
    assert "repeat the command with --feed replay" in producer.log.read_text()
    assert "Read " not in producer.log.read_text()
    assert len(rig.read("tweets")) < 400
    rig.command("produce", DEMO, "--feed", "replay")
    assert rig.settle() == by_lane(replay(DEMO))


def test_the_ticks_of_a_source_that_is_disconnected_are_no_sign_of_life(rig, monkeypatch):
    class Failing:
        name = "wire"

        def read(self, cursor, sink, stop):
            sink.connected()
            sink.put(fresh(FERRY))
            stop.wait(0.5)
            sink.disconnected("it is down", 60)
            stop.wait()

    def ticks():
        return sum(value["body"]["kind"] == "tick" for value in rig.read("tweets"))

    monkeypatch.setattr("tipwire.desk.store.NOTE_SECONDS", 0)
    monkeypatch.setattr("tipwire.desk.store.SILENT_SECONDS", 3)
    options = {"deployment": rig.deployment, "settings": {"window_size_in_seconds": 1}}
    with served(deployment=rig.deployment) as desk, running(produce, Failing(), **options):
        wait_for(lambda: ticks() >= 4, pause=0.5)
        assert "feed wire has been silent" in desk.get("/api/status").json()["runner"]["cause"]
