"""What every stage promises, checked on the demo stream in two languages."""

import os
import subprocess
import sys
from collections import defaultdict
from functools import cache
from itertools import pairwise

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.streams import FERRY, RATES, deletion, post, posts, varied
from tests.synthetic import day
from tipwire import DEMO, Deletion, Post, Settings, TipwireError, load_settings, read_posts
from tipwire.classify import Classify
from tipwire.cluster import Cluster, registry
from tipwire.cluster.profiles import Profiles
from tipwire.cluster.snapshot import unpack
from tipwire.cluster.topics import Topics
from tipwire.core.messages import Filtered, Message, Raw, StoryCluster, StorySummary
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed
from tipwire.summarize import Summarize

STAGES = {"filter": Filter, "cluster": Cluster, "summarize": Summarize, "classify": Classify}
INPUT_TYPES = {"filter": Raw, "cluster": Filtered, "summarize": StoryCluster, "classify": StorySummary}

every_stage = pytest.mark.parametrize("name", STAGES)
every_preset = pytest.mark.parametrize("preset", ["default", "classic"])
cuts = st.lists(st.floats(0, 1), min_size=1, max_size=4)


def configured(preset):
    return load_settings(preset, overrides={"min_uniques": 3} if preset == "classic" else {})


@cache
def flow(preset):
    """Each stage's input and output when it takes the stream in one batch."""
    records = []
    for record in read_posts(DEMO):
        records.append(record)
        if isinstance(record, Post) and len(records) % 3:
            records.append(msgspec.structs.replace(record, lang="fr"))
    messages, flows = list(Feed("test", ["en", "fr"], 60).messages(records)), {}
    for name, stage in STAGES.items():
        flows[name] = messages, (messages := stage(configured(preset)).process(messages))
        assert messages
    return flows


def batches(messages, shares):
    bounds = [0, *sorted(int(share * len(messages)) for share in shares), len(messages)]
    return [messages[start:end] for start, end in pairwise(bounds)]


def restarted(name, stage, preset):
    fresh = STAGES[name](configured(preset))
    if isinstance(stage, Cluster):
        fresh.restore(stage.snapshot())
    return fresh


@every_stage
@every_preset
def test_one_message_at_a_time_equals_one_batch(name, preset):
    (messages, expected), stage = flow(preset)[name], STAGES[name](configured(preset))
    assert [output for message in messages for output in stage.process([message])] == expected


@every_stage
@settings(max_examples=8)
@given(shares=cuts)
def test_any_batching_gives_the_same_output(name, shares):
    (messages, expected), stage = flow("default")[name], STAGES[name](Settings())
    assert [output for batch in batches(messages, shares) for output in stage.process(batch)] == expected


@every_stage
@every_preset
@settings(max_examples=5)
@given(shares=cuts)
def test_restarting_equals_never_stopping(name, preset, shares):
    (messages, expected), stage, output = flow(preset)[name], None, []
    for batch in batches(messages, shares):
        stage = restarted(name, stage, preset)
        output += stage.process(batch)
    assert output == expected


@settings(max_examples=5)
@given(share=st.floats(0, 1))
def test_the_stage_may_go_on_while_its_snapshot_is_packed(share):
    (before, after), stage = batches(eventful_messages(), [share]), Cluster(Settings())
    stage.process(before)
    expected, pieces = stage.snapshot(), stage.snapshot_in_steps()
    stage.process(after)
    assert b"".join(pieces) == expected


@cache
def eventful_messages():
    """A day's reports, of which some share a link and some are deleted later."""
    records = []
    for number, (report, event) in enumerate([pair for pair in day(seed=2, events=12) if pair[1]], 1):
        links = (f"https://example.org/{event}",) if number % 7 == 0 else ()
        records.append(msgspec.structs.replace(report, links=links))
        if number % 25 == 0:
            records.append(Deletion(records[-15].id))
    return Filter(Settings()).process(Feed("test", "en", 60).messages(records))


def watched(monkeypatch, owner, name, calls):
    original = getattr(owner, name)

    def noted(*arguments):
        calls.append((name, result := original(*arguments)))
        return result

    monkeypatch.setattr(owner, name, noted)


def test_a_snapshot_may_fall_on_either_side_of_a_fold_a_topic_merge_or_an_hourly_update(monkeypatch):
    messages, calls, places = eventful_messages(), [], defaultdict(list)
    watched(monkeypatch, Profiles, "best_to_fold", calls)
    watched(monkeypatch, Topics, "_merge", calls)
    stage, expected, reported = Cluster(Settings()), [], {}
    for place, message in enumerate(messages):
        for report in stage.process([message]):
            expected.append(report)
            story = report.body
            if story.type == "updated" and report.at - reported[story.story_id] > 3540:
                places["hourly update"].append(place)
            if story.type == "opened" and story.topic_id != story.story_id:
                places["follow-up"].append(place)
            reported[story.story_id] = report.at
        if any(name == "best_to_fold" and slot is not None for name, slot in calls):
            places["fold"].append(place)
        if ("_merge", None) in calls:
            places["topic merge"].append(place)
        calls.clear()
    assert places.keys() >= {"hourly update", "fold", "topic merge"}

    bounds = {place + side for found in places.values() for place in found[:: len(found) // 3 + 1] for side in (0, 1)}
    stage, output = Cluster(Settings()), []
    for start, end in pairwise(sorted({0, *bounds, len(messages)})):
        stage = restarted("cluster", stage, "default")
        output += stage.process(messages[start:end])
    assert output == expected


def test_a_snapshot_keeps_the_update_that_is_due_after_a_post_and_a_deletion():
    stream = posts(FERRY[5:] * 2)
    stream += [post(FERRY[5], 20), deletion(stream[1], 21), post(RATES[0], 500)]
    hasty = Settings(update_windows=1, min_uniques=10, min_story_news=0)
    messages = Filter(hasty).process(Feed("test", "en", 60).messages(stream))
    expected = Cluster(hasty).process(messages)
    for cut in range(9, len(messages)):
        before, after = Cluster(hasty), Cluster(hasty)
        output = before.process(messages[:cut])
        after.restore(before.snapshot())
        assert output + after.process(messages[cut:]) == expected


@every_stage
def test_messages_survive_json(name):
    messages, expected = flow("default")[name]
    received = msgspec.json.decode(msgspec.json.encode(messages), type=list[Message[INPUT_TYPES[name]]])
    assert STAGES[name](Settings()).process(received) == expected


@every_stage
def test_time_and_numbers_never_go_back_in_a_lane(name):
    for lane in ("test/en", "test/fr"):
        stamps = [(message.at, message.seq) for message in flow("default")[name][1] if message.lane == lane]
        assert all(before[0] <= after[0] and before[1] <= after[1] for before, after in pairwise(stamps))


def ingested(lang, shares):
    feed, output = Feed("test", lang, 60), []
    for batch in batches(list(read_posts(DEMO)), shares):
        stopped, feed = feed, Feed("test", lang, 60)
        feed.resume(stopped.seq, stopped.clock.now if output else None)
        output += feed.extend(batch)
    return [*output, *feed.messages([])]


@settings(max_examples=20)
@given(shares=cuts)
def test_ingest_gives_the_same_messages_however_it_is_batched_and_resumed(shares):
    assert ingested("en", shares) == ingested("en", [])


@settings(max_examples=10)
@given(shares=cuts)
def test_a_resumed_feed_of_many_lanes_adds_only_ticks_and_notices_that_change_no_report(shares):
    def outcome(messages):
        reports = Cluster(Settings()).process(Filter(Settings()).process(messages))
        carried = [message for message in messages if isinstance(message.body, Post)] + reports
        return [(message.lane, message.at, message.body) for message in carried]

    assert outcome(ingested("all", shares)) == outcome(ingested("all", []))


@pytest.mark.parametrize("change", [{"lsh_bits": 9, "recent_posts": 0}, {"window_size_in_seconds": 7}], ids=str)
def test_a_snapshot_carries_its_stories_over_to_other_settings(change):
    stream = posts([FERRY[0]] * 20, gap=30)
    messages = Filter(Settings()).process(Feed("test", "en", 60).messages(stream))
    before, after = Cluster(Settings()), Cluster(Settings(profiles=False, merging=False, **change))
    reports = before.process(messages[:-2])
    after.restore(before.snapshot())
    reports += after.process(messages[-2:])
    assert (len({report.body.story_id for report in reports}), reports[-1].body.posts) == (1, 20)
    assert sorted(report.at for report in reports) == [report.at for report in reports]


def snapshot_sizes(rounds):
    feed, stages = Feed("test", ["en"], 60), (Filter(Settings()), Cluster(Settings()))
    for records in rounds:
        stages[1].process(stages[0].process(list(feed.messages(records))[:-1]))
        ((_, state),) = unpack(stages[1].snapshot())
        state.arrays = {}  # they fill up to a fixed capacity
        yield len(msgspec.msgpack.encode(state))


def test_state_stops_growing_under_endless_new_stories():
    empty, full, later = snapshot_sizes([varied(1), varied(17_000, seed=1), varied(17_000, seed=2, start=170)])
    assert later - full < (full - empty) / 20


def test_state_stops_growing_under_one_endless_story():
    empty, full, later = snapshot_sizes([[post(FERRY[n % 10]) for n in range(size)] for size in (1, 1500, 3000)])
    assert later - full < (full - empty) / 20


def test_state_stops_growing_at_the_cap_on_held_posts(monkeypatch):
    monkeypatch.setattr(registry, "MAX_HELD", 1000)
    rounds = [[post(seed.text) for seed in varied(size, seed=size) for _ in range(5)] for size in (1, 300, 900)]
    empty, full, later = snapshot_sizes(rounds)
    assert later - full < (full - empty) / 4


def test_a_snapshot_of_another_format_is_refused():
    with pytest.raises(TipwireError, match="format 99"):
        Cluster(Settings()).restore(msgspec.msgpack.encode({"format": 99, "lanes": {}}))


def test_runs_repeat_byte_for_byte_whatever_the_hash_seed():
    command = [sys.executable, "-m", "tipwire", "demo", "--json"]
    first, second = (subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12")
    assert first == second != b""
