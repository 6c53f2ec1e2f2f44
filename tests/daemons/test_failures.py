"""Whatever fails, the daemons publish exactly what `replay` does, or stop and say why."""

import random
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

from deploy.local.servers import free_port
from tests.daemons.rig import by_lane, http, wait_for
from tests.daemons.saboteur import STEPS as COMMIT_STEPS
from tipwire import DEMO, Deployment, Settings, models, replay
from tipwire.cluster import Cluster
from tipwire.runtime.kafka import broker
from tipwire.runtime.kafka.checkpoints import Checkpoint, Header, connect
from tipwire.runtime.kafka.reader import post_update, records
from tipwire.runtime.pipeline import POSTS, STAGES, Pipeline

SABOTEUR = "tests.daemons.saboteur"
STATELESS = ("run", "filter", "summarize", "classify")
NEVER = 86_400  # as an interval between checkpoints


@pytest.fixture
def play(rig, two_lanes):
    """Feeds the next tenths of the stream, by default all that are left."""
    parts = iter(two_lanes[0])
    return lambda tenths=10: rig.feed([message for _ in range(tenths) for message in next(parts, [])])


@pytest.fixture
def expected(two_lanes):
    return two_lanes[1]


def lose_redis(rig):
    with connect(rig.deployment) as redis:
        redis.flushall()


def expire(rig, topic):
    """What retention does to everything in a topic."""
    with rig.broker.admin() as admin, rig.broker.consumer() as consumer:
        admin.delete_records(consumer.end_offsets([TopicPartition(rig.deployment.named(topic), n) for n in range(4)]))


def refusal(rig, *options, stage="cluster"):
    daemon = rig.start("run", stage, *options)
    assert daemon.wait(60) == 1
    return daemon.logged("stopping")[0]["cause"]


def test_kills_at_random_moments(rig, play, expected):
    pick = random.Random(1)
    daemons = {stage: rig.start("run", stage, worker="a") for stage in STAGES}
    for stage in [*STAGES, *pick.choices(list(STAGES), k=4)]:
        wait_for(daemons[stage].partitions)
        play(1)
        time.sleep(pick.uniform(0, 0.4))
        daemons[stage].crash()
        daemons[stage] = rig.start("run", stage, worker="a")
    play()
    assert rig.settle() == expected


@pytest.mark.parametrize("stage", ["cluster", "classify"])
def test_a_kill_at_each_step_of_the_commit(rig, play, expected, two_lanes, stage):
    rig.start("run", *STAGES.keys() - {stage})
    for step in COMMIT_STEPS:
        if step != "checkpoint" or stage == "cluster":
            doomed = rig.start(step, "SIGKILL", "run", stage, module=SABOTEUR, worker="a")
            play(2)
            assert doomed.wait(60) == -signal.SIGKILL
    rig.start("run", stage)  # under another name, so it has to wait out the last one's session
    play()
    assert rig.settle() == expected
    posts = Pipeline(Settings()).run([message for part in two_lanes[0] for message in part]).posts
    assert by_lane(map(post_update, records(rig.broker, POSTS))) == by_lane(posts) != {}


@pytest.mark.parametrize("step", ["begin", "offsets", "commit"])
def test_a_paused_worker_wakes_up_fenced(rig, play, expected, step):
    rig.start(*STATELESS)
    sleeper = rig.start(step, "SIGSTOP", "run", "cluster", module=SABOTEUR)
    play(3)
    wait_for(lambda: "sabotaged" in sleeper.log.read_text())
    successor = rig.start("run", "cluster")
    play(3)
    rig.settle()
    sleeper.send_signal(signal.SIGCONT)
    wait_for(lambda: len(sleeper.partitions()) == len(successor.partitions()) == 2)
    play(2)
    successor.crash()
    play()
    assert rig.settle() == expected


def test_a_fenced_worker_cannot_overwrite_a_newer_checkpoint(rig):
    with connect(rig.deployment) as redis:
        checkpoint = Checkpoint(redis, "topics", 0)
        new = Cluster(Settings()).snapshot()
        saves = [(10, new), (9, b"stale"), (10, b"late")]
        saved = [checkpoint.save(Header(offset=offset, live_stories={}), state) for offset, state in saves]
        assert (saved, checkpoint.load()[1]) == ([True, False, False], new)


def test_a_broker_restart(rig, kafka, play, expected):
    port = free_port()
    daemon = rig.start("run", "all", metrics=port)
    producer = rig.start("produce", DEMO, "--feed", "paced", "--speed", 600)
    play(5)
    wait_for(lambda: "paced/en" in rig.stories())
    kafka.stop()
    try:
        wait_for(lambda: daemon.logged("reconnecting"))
        assert http(port, "/health")[0] == 503
    finally:
        kafka.start()
    play()
    assert producer.wait(90) == 0
    assert rig.settle() == expected | by_lane(replay(DEMO, feed="paced"))
    wait_for(lambda: http(port, "/health")[0] == 200)
    daemon.stop()


def test_sigterm_during_an_outage_exits_cleanly(rig):
    daemon = rig.start("run", "filter", kafka=f"127.0.0.1:{free_port()}")
    wait_for(lambda: daemon.logged("reconnecting"))
    daemon.stop()


def test_a_redis_restart(rig, redis, play, expected):
    daemon = rig.start("run", "all")
    play(3)
    wait_for(lambda: rig.status().lanes)
    redis.kill()
    play(3)
    rig.settle()
    wait_for(lambda: daemon.logged("cannot checkpoint to Redis"))
    daemon.crash()
    daemon = rig.start("run", "all")
    wait_for(lambda: any("Redis" in entry["cause"] for entry in daemon.logged("reconnecting")))
    redis.start()
    play()
    assert rig.settle() == expected


def test_from_one_worker_to_two_and_back(rig, play, expected):
    first = rig.start("run", "all")
    play(3)
    rig.settle()
    second = rig.start("run", "all")
    play(1)
    for stage in STAGES:  # the lanes are in partitions 2 and 3, and each worker gets one
        wait_for(lambda stage=stage: sorted(worker.partitions(stage) for worker in (first, second)) == [[0, 2], [1, 3]])
    play(3)
    rig.settle()
    play(1)
    first.stop()
    play()
    assert rig.settle() == expected


def test_a_lost_or_damaged_checkpoint_is_rebuilt_from_the_log(rig, play, expected):
    rig.start(*STATELESS)
    for field in ("nothing", "state", "header", "nothing"):
        daemon = rig.start("run", "cluster")
        play(3)
        stories = rig.settle()
        daemon.stop()
        with connect(rig.deployment) as redis:
            for key in redis.scan_iter():
                redis.delete(key) if field == "nothing" else redis.hset(key, field, "junk")
    assert stories == expected


def test_without_its_checkpoint_or_its_log_the_stage_stops_until_told_to_start_over(rig, play):
    rig.start(*STATELESS)
    daemon = rig.start("run", "cluster")
    play(5)
    before = rig.settle()
    daemon.stop()
    lose_redis(rig)
    expire(rig, "news-tweets")
    play()
    assert "Redis has no checkpoint" in refusal(rig)
    assert rig.stories() == before
    daemon = rig.start("run", "cluster", "--start-over")
    assert rig.settle()["replay/en"][-1].type == "closed"
    assert daemon.logged("starting over")


def test_a_finished_replay_needs_neither_checkpoint_nor_log(rig, play, expected):
    daemon = rig.start("run", "all")
    play()
    rig.settle()
    daemon.stop()
    lose_redis(rig)
    expire(rig, "news-tweets")
    rig.start("run", "all")
    rig.command("produce", DEMO, "--feed", "later")
    assert rig.settle() == expected | by_lane(replay(DEMO, feed="later"))


def test_settings_may_change_after_a_clean_stop_but_not_after_a_crash(rig, play):
    rig.start(*STATELESS)
    daemon = rig.start("run", "cluster", checkpoint_seconds=NEVER)
    play(5)
    rig.settle()
    daemon.crash()
    changed = ("--set", "MIN_UNIQUES=1000", "--set", "LSH_TABLES=3")
    assert f"MIN_UNIQUES was {Settings().min_uniques}, and is now 1000" in refusal(rig, *changed)
    shutil.copytree(models.SHIPPED / "en", rig.folder / "models" / "xx")
    assert "the idf model was en:" in refusal(rig, "--set", f"MODEL_FOLDER={rig.folder / 'models'}")

    daemon = rig.start("run", "cluster", checkpoint_seconds=NEVER)
    play(1)
    before = rig.settle()["replay/en"]
    daemon.stop()
    rig.start("run", "cluster", *changed)
    play()
    after = rig.settle()["replay/en"][len(before) :]
    assert {event.story_id for event in after if event.type == "closed"} == {event.story_id for event in before}
    assert "opened" not in {event.type for event in after}


@pytest.mark.parametrize("stage", ["cluster", "classify"])
def test_offsets_that_were_moved_back_are_refused(rig, play, stage):
    daemon = rig.start("run", "all")
    play(5)
    rig.settle()
    daemon.stop()
    with rig.broker.consumer(group_id=rig.deployment.group(stage)) as consumer:
        consumer.commit({TopicPartition(rig.deployment.named(STAGES[stage].reads), 3): OffsetAndMetadata(0)})
    assert "moved by hand" in refusal(rig, stage=stage)


def test_lost_offsets_are_refused(rig, play):
    daemon = rig.start("run", "all")
    play(5)
    rig.settle()
    daemon.stop()
    with rig.broker.admin() as admin:
        admin.delete_groups([rig.deployment.group("classify")])
    assert "committed offset is gone" in refusal(rig, stage="classify")


def test_two_workers_with_one_name_do_not_take_turns_for_ever(rig, play, expected):
    twins = [rig.start("run", "filter", worker="twin") for _ in range(2)]
    rig.start("run", "cluster", "summarize", "classify")
    play(5)
    loser = wait_for(lambda: next((twin for twin in twins if twin.poll() is not None), None))
    assert "TIPWIRE_WORKER" in loser.logged("stopping")[0]["cause"]
    for twin in twins:
        twin.crash()
    rig.start("run", "filter", worker="twin")
    play()
    assert rig.settle() == expected


def test_failed_connections_leave_no_threads_or_sockets(monkeypatch, caplog):
    caplog.set_level("CRITICAL", "kafka")  # captured records would keep the sockets alive
    monkeypatch.setattr(broker, "CONNECT_MS", 100)
    nowhere = broker.Broker(Deployment(kafka=f"127.0.0.1:{free_port()}"))
    before = threading.active_count(), len(list(Path("/dev/fd").iterdir()))
    for attempt in (nowhere.admin, lambda: nowhere.consumer().__enter__(), lambda: nowhere.producer("p")) * 5:
        with pytest.raises(KafkaError):
            attempt()
    assert threading.active_count() <= before[0]
    assert len(list(Path("/dev/fd").iterdir())) <= before[1] + 4  # the last attempt's


def test_a_redis_that_does_not_answer_holds_stories_up_only_once(rig, redis, play, expected):
    daemon = rig.start("run", "all")
    play(3)
    rig.settle()
    redis.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: daemon.logged("cannot checkpoint to Redis"))
    play()
    wait_for(lambda: rig.stories() == expected)
    failures = daemon.logged("cannot checkpoint to Redis")
    waits = [line for line in failures if "ThreadPoolExecutor" not in str(line)]  # a save under way holds nothing up
    assert len(waits) <= 1


def test_messages_that_expired_unread_are_reported(rig, play):
    daemon = rig.start("run", "all")
    play(1)
    rig.settle()
    daemon.stop()
    play(1)
    expire(rig, "tweets")
    daemon = rig.start("run", "all")
    play()
    rig.settle()
    assert daemon.logged("retention deleted unread messages")


@pytest.mark.parametrize("step", ["offsets", "commit"])
def test_a_killed_replay_resumes_under_its_name(rig, step):
    rig.start("run", "all")
    assert rig.start(step, "SIGKILL", "produce", DEMO, "--speed", 2000, module=SABOTEUR).wait(60) == -signal.SIGKILL
    if step == "commit":
        assert "other posts" in rig.command("produce", DEMO, "--feed", "replay", "--track", "fire", code=1).stderr
    rig.command("produce", DEMO, "--feed", "replay")
    assert rig.settle() == by_lane(replay(DEMO))
