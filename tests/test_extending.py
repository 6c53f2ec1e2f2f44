"""A user's own sources and steps, in one process."""

import json
from collections import defaultdict
from contextlib import closing
from datetime import datetime
from threading import Event

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tipwire
from tests import extensions
from tests.extensions import Archive, drop_all, ferry
from tests.processes import command
from tests.stores.samples import event as story
from tests.streams import FERRY, RATES, deletion, post, posts, varied
from tipwire import DEMO, DROP, Post, Replay, TipwireError, replay
from tipwire.cluster import registry
from tipwire.core.messages import Message
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.sources import open_source
from tipwire.ingest.sources.feed import Buffer, Status
from tipwire.runtime import steps
from tipwire.runtime.journal import Journal
from tipwire.runtime.steps import Steps


def watched(source, folder, **options):
    with tipwire.Watch(source, db=folder / "w.db", port=None, **options) as run:
        return list(run)


def through(stage, *events):
    return [message.body for message in stage.process(Message(event.lane, 1, 0, event) for event in events)]


@pytest.mark.parametrize(
    ("make", "feed"),
    [(lambda: ferry, "ferry"), (ferry, "ferry"), (lambda: posts(FERRY), "custom"), (lambda: lambda: ferry(), "custom")],
)
def test_a_function_or_an_iterable_is_a_source(tmp_path, make, feed):
    assert [(event.type, event.lane) for event in watched(make(), tmp_path)] == [("opened", f"{feed}/en")]


def test_a_source_resumes_from_its_cursor(tmp_path):
    stream = posts(FERRY)
    settings = {"MIN_UNIQUES": 7}
    assert not watched(Archive(stream[:5]), tmp_path, settings=settings)
    with tipwire.Watch(Archive(stream), db=tmp_path / "w.db", port=None, settings=settings) as run:
        assert [event.post_ids for event in run] == [[item.id for item in stream[:7]]]
    assert (run.live.status().posts, run.live.status().gaps) == (5, 0)


@pytest.mark.parametrize("make", [iter, Archive])
def test_a_source_waits_for_room(tmp_path, monkeypatch, make):
    monkeypatch.setattr("tipwire.ingest.sources.feed.CAPACITY", 50_000)
    with tipwire.Watch(make(list(varied(400))), db=tmp_path / "w.db", port=None) as run:
        list(run)
    assert (run.live.status().posts, run.live.status().missed) == (400, 0)


def test_after_stop_a_source_does_not_wait_and_its_cursor_skips_nothing(monkeypatch):
    monkeypatch.setattr("tipwire.ingest.sources.feed.CAPACITY", 1)
    buffer = Buffer(Status(source="late"), None)
    taken = []

    class Late:
        name = "late"

        def read(self, cursor, sink, stop):
            stop.set()
            sink.put([post("fits")], "1")
            sink.put([post("does not fit")], "2")
            taken.extend(buffer.take(10))
            sink.put([post("would fit again")], "3")

    open_source(Late, (), "en", None, None).read(None, buffer, Event())
    taken.extend(buffer.take(10))
    assert ([record.text for record in taken], buffer.cursor) == (["fits"], "1")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (7, "int is not a source"),
        ([{"text": "hello"}], "gave a dict, not a Post"),
        ([Post("1", datetime.fromisoformat("2026-05-04"), "ann", "hello")], "bad Post.*timezone"),
        ([post("hello", id=1)], "bad Post.*id"),
        (lambda: 1 / 0, r"source custom raised ZeroDivisionError at .*test_extending\.py:\d+"),
        (map(int, "a"), r"raised ValueError at .*\.py:\d+"),
        (type("Long", (), {"name": "long", "read": lambda *given: given[2].put([], "x" * 1001)}), "up to 1000 bytes"),
        ("python:absent_module:posts", "No module named 'absent_module'.*PYTHONPATH"),
        ("python:tests.extensions:absent", "no attribute 'absent'"),
    ],
)
def test_a_bad_source_is_named(tmp_path, source, cause):
    with pytest.raises(TipwireError, match=cause):
        watched(source, tmp_path)


def test_the_command_line_finds_sources_and_steps_by_entry_point(tmp_path, monkeypatch):
    (info := tmp_path / "newsroom-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: newsroom\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[tipwire.sources]\nwire = tests.extensions:ferry\n[tipwire.steps]\ndesk = newsroom:desk\n"
    )
    (tmp_path / "newsroom.py").write_text("def desk(event): return {'desk': 'africa'}")
    monkeypatch.syspath_prepend(tmp_path)
    options = ("--db", tmp_path / "w.db", "--port", 0, "--json", "--set", "STEPS=desk")
    event = json.loads(command("watch", "wire:Mombasa", *options).stdout)
    assert (event["lane"], event["extra"]) == ("wire/en", {"desk": "africa"})
    assert "Mombasa" in event["headline"]["text"]


def test_cards_show_fields_and_the_summary_counts_what_was_held():
    result = command("demo", "--set", "STEPS=tests.extensions:large_only")
    assert "Your steps held back" in result.stderr
    assert result.stdout.count(" size ") == 2 * result.stdout.count(" trust ") > 0


def test_steps_add_fields_in_order_and_change_nothing_else():
    def first(event):
        event.posts = -1
        return {"a": (1, 2), "b": 1}

    plain = list(replay(DEMO))
    added = list(replay(DEMO, steps=[first, lambda event: {"b": event.extra["a"]}, lambda _: None]))
    assert added == [msgspec.structs.replace(event, extra={"a": [1, 2], "b": [1, 2]}) for event in plain]
    assert b"extra" not in msgspec.json.encode(list(replay(DEMO, steps=lambda _: {})))


def test_a_held_story_opens_once_a_step_lets_it():
    events = list(replay(DEMO, settings={"STEPS": "tests.extensions:large_only"}))
    openings = [event for event in events if event.type == "opened"]
    assert 0 < len(openings) < 6
    assert all(event.revision > 1 and event.extra["size"] >= 15 for event in openings)
    assert {event.story_id for event in events if event.type == "closed"} == {event.story_id for event in openings}


def test_a_deletion_revises_a_closed_story_only_if_it_was_published():
    stream = [*posts(FERRY), *posts(RATES, start=20)]
    stream += [deletion(stream[0], 1000), deletion(stream[10], 1000)]
    settings = {"QUIET_WINDOWS": 2, "MIN_UNIQUES": 7}
    run = Replay(stream, settings=settings, steps=lambda e: DROP if "Norway" in e.headline.text else None)
    assert [(event.type, event.posts) for event in run] == [("opened", 7), ("closed", 10), ("closed", 9)]


@given(st.lists(st.booleans(), min_size=6, max_size=6), st.integers(0, 9))
def test_whatever_is_dropped_and_wherever_a_restart_falls_stories_are_whole(drops, restart):
    lives = [("a", "opened"), ("b", "opened"), ("c", "opened"), ("a", "updated"), ("b", "updated"), ("b", "merged")]
    lives += [("a", "updated"), ("a", "closed"), ("c", "closed"), ("a", "closed")]
    events = [story(name, type=kind, merged_into="a" if kind == "merged" else None) for name, kind in lives]
    answers, stored = iter(drops), []
    step = [lambda _: DROP if next(answers, True) else None]
    published = through(Steps(step, stored.append), *events[:restart])
    restarted = Steps(step)
    restarted.restore(stored)
    published += through(restarted, *events[restart:])

    kinds = defaultdict(list)
    for event in published:
        assert not event.merged_into or event.merged_into in kinds
        kinds[event.story_id].append(event.type)
    for life in kinds.values():
        assert (life[0], life.count("opened")) == ("opened", 1)
        assert life[-1] in ("closed", "merged")


def test_held_stories_are_forgotten_but_not_before_the_cluster_stage_forgets_them(monkeypatch):
    assert steps.MAX_HELD_CLOSED > registry.MAX_CLOSED
    monkeypatch.setattr(steps, "MAX_HELD_CLOSED", 2)
    changes = []
    lives = (story(name, type=kind) for name in "abcd" for kind in ("opened", "closed"))
    assert not through(Steps([drop_all], changes.append), story("live", type="opened"), *lives)
    assert {story_id for story_id, held in dict(changes).items() if held} == {"live", "c", "d"}


def test_watch_remembers_what_is_held_even_once_the_step_is_gone(tmp_path):
    stream = [*posts(FERRY), *posts(FERRY, start=70), *posts(["lol"], start=200)]
    assert not watched(Archive(stream[:10]), tmp_path, steps=drop_all)
    assert [(event.type, event.posts) for event in watched(Archive(stream), tmp_path)] == [("opened", 20)]
    with closing(SqliteStore(tmp_path / "w.db")) as store:
        assert not Journal(store, "archive").held()


@pytest.mark.parametrize(("before", "after", "expected"), [((), drop_all, "updated"), (drop_all, (), "opened")])
def test_catching_up_after_a_crash_does_not_ask_the_steps_again(tmp_path, monkeypatch, before, after, expected):
    stream = [*posts(FERRY), *posts(FERRY, start=70), *posts(["lol"], start=200)]
    watched(Archive([]), tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "start_from", lambda *_: None)  # as if it were killed before its checkpoint
        watched(Archive(stream[:10]), tmp_path, steps=before)
    assert [(event.type, event.posts) for event in watched(Archive(stream), tmp_path, steps=after)] == [(expected, 20)]


def test_a_held_story_that_merged_is_still_held_after_a_crash():
    changes = []
    life = [story("a", type="opened"), story("a", type="merged", merged_into="b")]
    assert not through(Steps([drop_all], changes.append), *life)
    assert dict(changes) == {"a": steps.Held(life[0].lane, closed=True)}


def test_watch_takes_a_batch_again_after_a_step_has_raised(tmp_path):
    source = Archive(posts(FERRY))
    with pytest.raises(TipwireError, match="broken"):
        watched(source, tmp_path, steps=extensions.broken)
    assert [event.type for event in watched(source, tmp_path)] == ["opened"]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (extensions.broken, r"step broken, given opened story \w+, raised AttributeError at .*extensions\.py:\d+"),
        (lambda event: event, "returned a StoryEvent: return a dict, None or tipwire.DROP"),
        (lambda _: False, "returned a bool"),
        (lambda _: {"a": object()}, "JSON cannot hold"),
        (lambda _: {"a": "x" * 70_000}, "limit of 64 KB"),
        ("absent", "there is no step 'absent'"),
        ("absent_module:step", "PYTHONPATH"),
        ("tests.streams:FERRY", "not a function"),
    ],
)
def test_a_bad_step_is_named(step, cause):
    with pytest.raises(TipwireError, match=cause):
        list(Replay(posts(FERRY), steps=step))
