"""A recording replays into the stories of its live run."""

import gzip
import random

import pytest

import tipwire
from tests.sources.following import Following, Scripted
from tests.streams import FERRY, RATES, deletion, of_type, post, posts
from tipwire import DEMO, Post, Settings, TipwireError
from tipwire.core.messages import End, Message
from tipwire.runtime.pipeline import Pipeline


@pytest.fixture
def path(tmp_path):
    return tmp_path / "live.jsonl"


def record(records, path, bookmark=None, **options):
    source = Scripted.of(records)
    with Following(source, bookmark, record=path, **options) as feed:
        feed.until(source.done.is_set)
    return feed


def stories(*feeds):
    """Of runs that each carried on from the one before, with the closings that a replay adds."""
    messages = [message for feed in feeds for message in feed.messages]
    messages += [Message(lane, 0, messages[-1].at, End()) for lane in feeds[0].live.feed.lanes]
    return [message.body for message in Pipeline(Settings()).process(messages)]


def test_order_clock_lanes_and_ids_are_kept_across_a_restart(path):
    pick, demo = random.Random(1), [item for item in tipwire.read_posts(DEMO) if isinstance(item, Post)]
    stream = sorted(demo, key=lambda item: item.created_at.timestamp() + pick.uniform(0, 300))
    stream += [*posts(FERRY, lang="es"), deletion(stream[40], 0)]
    first = record(stream[:200], path, lang="en,es")
    second = record(stream[200:], path, first.bookmark, lang="en,es")
    expected = stories(first, second)
    assert {event.lane for event in expected} == {"scripted/en", "scripted/es"}
    run = tipwire.replay(path)
    assert list(run) == expected
    assert (run.report.posts, run.report.deletions, run.report.bad) == (len(stream) - 1, 1, 0)
    assert len(list(tipwire.read_posts(path))) == len(stream)
    assert tipwire.evaluate(path, DEMO.with_name("demo.labels.csv"))
    assert {event.lane for event in tipwire.replay(path, lang="es", feed="again")} == {"again/es"}
    (packed := path.with_suffix(".gz")).write_bytes(gzip.compress(path.read_bytes()))
    assert list(tipwire.replay(packed)) == expected


def test_what_a_crash_kept_from_the_store_is_not_replayed(path):
    first = record(posts(FERRY[:8]), path)
    record(posts(RATES, 10), path, first.bookmark)  # its bookmark is never stored
    with path.open("ab") as file:
        file.write(b'{"lane":"scripted/en","seq":')
    assert tipwire.replay(path).report.bad == 0
    third = record(posts(FERRY[8:], 20), path, first.bookmark)
    run = tipwire.replay(path)
    assert (list(run), run.report.bad, run.report.posts) == (stories(first, third), 0, len(FERRY))


def test_a_run_from_nothing_starts_its_own_stories(path):
    runs = [record(posts(FERRY, start), path) for start in (0, 20)]
    events = list(tipwire.replay(path))
    assert events == stories(runs[0]) + stories(runs[1])
    assert len(of_type("opened", events)) == 2


def test_a_damaged_line_is_reported_and_passed_over(path):
    record(posts(FERRY), path)
    path.write_bytes(path.read_bytes().replace(b'"seq":3', b'"seq":?'))
    run = tipwire.replay(path)
    assert (list(run)[-1].posts, run.report.problems[0].line) == (9, 4)


@pytest.mark.parametrize(("content", "cause"), [(b"my notes", "left alone"), (b'{"tipwire_recording":2}\n', "upgrade")])
def test_another_file_is_left_alone(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(TipwireError, match=cause):
        record([], path)
    assert path.read_bytes() == content


@pytest.mark.parametrize("read", [tipwire.replay, tipwire.read_posts])
def test_a_newer_recording_is_refused(path, read):
    path.write_bytes(b'{"tipwire_recording":2}\n')
    with pytest.raises(TipwireError, match="format 2"):
        list(read(path))


def test_a_recording_has_one_writer(path):
    with Following(Scripted.of([post(FERRY[0])]), record=path) as feed:
        feed.until(posts=1)
        with pytest.raises(TipwireError, match="another process"):
            record([], path)


def test_a_dropped_language_ends_its_own_lane_only(path):
    first = record([*posts(FERRY), *posts(RATES, 20, lang="es")], path, lang="en,es")
    second = record([post(FERRY[0], 40)], path, first.bookmark, lang="en")
    assert [message.lane for message in second.messages if isinstance(message.body, End)] == ["scripted/es"]
    assert list(tipwire.replay(path)) == stories(first, second)
    assert not record([], path, second.bookmark, lang="en").bodies(End)
