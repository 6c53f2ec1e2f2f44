"""Two lanes of real tweets go through the daemons while things fail. Events and posts must be those of `replay`."""

import random
import signal
import sys
import time

import msgspec

import tipwire
from benchmarks.common import print_header, print_row, stream
from benchmarks.servers import servers
from tests.daemons import saboteur
from tests.daemons.rig import by_lane, wait_for
from tipwire.ingest.feed import Feed
from tipwire.runtime.pipeline import STAGES

LANGUAGES = "en,es"  # the rig's two lanes
PARTS = 120


class Run:
    """A daemon for each stage, and a stream that is fed to them part by part."""

    def __init__(self, rig, messages):
        self.rig = rig
        size = len(messages) // PARTS + 1
        self.parts = (messages[start : start + size] for start in range(0, len(messages), size))
        self.daemons = {stage: self.start(stage) for stage in STAGES}

    def start(self, stage, *sabotage):
        module = saboteur.__name__ if sabotage else "tipwire"
        return self.rig.start(*sabotage, "run", stage, module=module, worker="a")

    def play(self, parts=PARTS):
        self.rig.feed([message for _ in range(parts) for message in next(self.parts, [])])

    def replace(self, stage, *sabotage):
        self.daemons[stage].crash()
        self.daemons[stage] = self.start(stage, *sabotage)
        return self.daemons[stage]

    def play_until_sabotaged(self, daemon):
        wait_for(daemon.partitions)
        while "sabotaged" not in daemon.log.read_text():
            self.play(1)
            time.sleep(1)


def nothing(run, kafka, redis):
    pass


def twenty_kills_at_random_moments(run, kafka, redis):
    pick = random.Random()
    for stage in pick.sample([*STAGES] * 5, 20):
        wait_for(run.daemons[stage].partitions)
        run.play(5)
        time.sleep(pick.uniform(0, 0.3))
        run.replace(stage)


def a_kill_at_each_step_of_each_stages_commit(run, kafka, redis):
    for stage in STAGES:
        for step in saboteur.STEPS:
            if step != "checkpoint" or stage == "cluster":
                run.play_until_sabotaged(run.replace(stage, step, "SIGKILL"))
        run.replace(stage)


def a_paused_worker_that_wakes_up_fenced(run, kafka, redis):
    run.play(30)
    sleeper = run.replace("cluster", "offsets", "SIGSTOP")
    run.play_until_sabotaged(sleeper)
    run.rig.start("run", "cluster")
    run.play(30)
    run.rig.settle(120)
    sleeper.send_signal(signal.SIGCONT)
    run.play(20)
    wait_for(lambda: sleeper.logged("reconnecting") and len(sleeper.partitions()) == 6)


def a_broker_restart(run, kafka, redis):
    run.play(30)
    run.rig.settle()
    run.play(30)
    kafka.stop()
    kafka.start()


def a_redis_restart_and_a_kill_meanwhile(run, kafka, redis):
    run.play(30)
    wait_for(lambda: run.rig.status().lanes)
    redis.kill()
    run.play(30)
    daemon = run.replace("cluster")
    wait_for(lambda: daemon.logged("reconnecting"))
    redis.start()


def one_worker_to_two_and_back(run, kafka, redis):
    run.play(30)
    run.rig.settle()
    second = run.rig.start("run", "all")
    while not all(len(second.partitions(stage)) == 6 for stage in STAGES):
        run.play(1)
        time.sleep(0.3)
    run.play(30)
    run.rig.settle()
    run.play(10)
    second.stop()


FAILURES = [
    nothing,
    twenty_kills_at_random_moments,
    a_kill_at_each_step_of_each_stages_commit,
    a_paused_worker_that_wakes_up_fenced,
    a_broker_restart,
    a_redis_restart_and_a_kill_meanwhile,
    one_worker_to_two_and_back,
]


def main():
    """The second lane is the same stream, taken for a language with no models."""
    english = list(tipwire.read_posts(stream("mixed_en")))
    records = [copy for post in english for copy in (post, msgspec.structs.replace(post, lang="es"))]
    messages = list(Feed("replay", LANGUAGES, 60).messages(records))
    updates = [update for batch in tipwire.Replay(records, lang=LANGUAGES).with_posts() for update in batch]
    events = by_lane(update for update in updates if isinstance(update, tipwire.StoryEvent))
    posts = by_lane(update for update in updates if not isinstance(update, tipwire.StoryEvent))
    outcomes = []
    print_header("What fails", "Events", "Story posts", "Exactly those of replay")
    with servers() as (kafka, redis, new_rig):
        for fail in FAILURES:
            with new_rig(checkpoint_seconds=2) as rig:
                run = Run(rig, messages)
                fail(run, kafka, redis)
                run.play()
                published = rig.settle(300), by_lane(tipwire.story_posts(deployment=rig.deployment))
            outcomes.append(published == (events, posts))
            counts = (f"{sum(map(len, lanes.values())):,}" for lanes in published)
            print_row(fail.__name__.replace("_", " "), *counts, "Yes" if outcomes[-1] else "No")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
