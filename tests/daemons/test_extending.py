"""A user's own sources and steps, on a real broker."""

import signal
from threading import Event

import pytest

import tipwire
from tests.daemons.rig import by_lane, wait_for
from tests.extensions import Archive, ferry, large_only
from tests.streams import FERRY, posts, run
from tipwire import DEMO, TipwireError, produce, replay
from tipwire.ingest.feed import Feed
from tipwire.runtime.kafka.broker import in_background

LARGE_ONLY = ("--set", "STEPS=tests.extensions:large_only")
EARLIER_STAGES = ("run", "filter", "cluster", "summarize")


def demo_messages():
    return list(Feed("replay", "en", 60).messages(tipwire.read_posts(DEMO)))


def post_ids(rig, feed):
    bodies = (message["body"] for message in rig.read("tweets") if message["lane"] == f"{feed}/en")
    return [body["id"] for body in bodies if body["kind"] == "post"]


def test_own_sources_and_steps_from_python(rig):
    stop, stream = Event(), posts(FERRY)
    options = {"steps": lambda event: {"seen": event.posts}, "stop": stop, "deployment": rig.deployment}
    running = in_background(lambda: tipwire.run(**options))
    try:
        assert produce(ferry(), deployment=rig.deployment).name == "ferry"
        for known in (5, 10):
            produce(Archive(stream[:known]), deployment=rig.deployment)
        rig.command("produce", "python:tests.extensions:ferry", "--feed", "named")
        published = rig.settle()
    finally:
        stop.set()
        running.result(40)
    assert post_ids(rig, "archive") == [item.id for item in stream]
    assert {lane: events[0].extra for lane, events in published.items()} == {
        f"{feed}/en": {"seen": run(stream)[0].posts} for feed in ("ferry", "archive", "named")
    }
    with pytest.raises(TipwireError, match="after the classify stage"):
        tipwire.run("filter", **options)


def test_paths_may_still_come_from_a_generator(rig):
    assert produce(DEMO.parent.glob(DEMO.name), deployment=rig.deployment).name == "replay"


def test_held_stories_outlast_kills_and_a_step_that_raises(rig):
    messages = demo_messages()
    rig.start(*EARLIER_STAGES)
    rig.feed(messages[:150])
    failing = rig.start("run", "classify", "--set", "STEPS=tests.extensions:broken", worker="a")
    assert failing.wait(60) == 1
    assert "the step broken" in failing.logged("stopping")[0]["cause"]
    for step, part in (("offsets", []), ("commit", messages[150:300])):
        rig.feed(part)
        doomed = rig.start(step, "SIGKILL", "run", "classify", *LARGE_ONLY, module="tests.daemons.saboteur", worker="a")
        assert doomed.wait(60) == -signal.SIGKILL
    rig.start("run", "classify", *LARGE_ONLY, worker="a")
    rig.feed(messages[300:])
    assert rig.settle() == by_lane(replay(DEMO, steps=large_only))
    assert not rig.read("dead-letters")


def test_a_worker_with_no_steps_opens_what_an_earlier_one_held(rig):
    messages = demo_messages()
    rig.start(*EARLIER_STAGES)
    holding = rig.start("run", "classify", "--set", "STEPS=tests.extensions:drop_all")
    rig.feed(messages[:200])
    wait_for(holding.partitions)
    assert not rig.settle()
    holding.stop()
    rig.send("held-stories", [b"junk"])
    rig.start("run", "classify")
    rig.feed(messages[200:])
    firsts = {event.story_id: event for event in reversed(rig.settle()["replay/en"])}
    assert {event.type for event in firsts.values()} == {"opened"}
    assert max(event.revision for event in firsts.values()) > 1
