"""Deleted and edited posts leave their stories."""

import struct

import msgspec
import pytest

from tests.streams import FERRY, RATES, deletion, of_type, post, posts, run, seconds
from tipwire import Deletion, Settings
from tipwire.cluster import Cluster, registry
from tipwire.cluster.snapshot import unpack
from tipwire.core.posts import Location
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed


def test_a_deleted_post_leaves_its_story_at_the_next_update():
    stream = posts(FERRY)
    doomed = next(item for item in stream if item.id == run(stream)[-1].headline.post_id)
    updated = run([*stream, deletion(doomed, 200), post(RATES[0], 400)], min_uniques=7)[1]
    assert (updated.type, seconds(updated), updated.posts, updated.authors) == ("updated", 240, 9, 9)
    assert doomed.text not in repr(updated)


def test_a_story_closes_when_its_last_report_is_deleted():
    stream = posts(FERRY)
    _, closed = run([*stream, post("lol", 15, reply_to=stream[0].id), *(deletion(item, 20) for item in stream)])
    assert (closed.type, closed.posts, closed.headline, closed.credibility.fake_probability) == (
        "closed",
        1,
        None,
        None,
    )


@pytest.mark.parametrize(("text", "size"), [(f"Correction: {FERRY[0]}", 10), ("lol", 9)])
def test_an_edit_replaces_its_original(text, size):
    stream = posts(FERRY)
    closed = run([*stream, post(text, 20, edit_of=stream[0].id)])[-1]
    assert closed.posts == size
    assert stream[0].id not in closed.post_ids


def test_an_original_that_arrives_after_its_edit_is_left_out():
    original, *others = posts(FERRY)
    first, second = (post(f"Correction {n}: {FERRY[0]}", 20 * n, edit_of=original.id) for n in (1, 2))
    closed = run([*others, first, original, second])[-1]
    assert closed.post_ids == [item.id for item in (*others, second)]


def test_a_second_edit_replaces_the_first():
    stream = posts(FERRY)
    edits = posts([f"Correction {number}: {FERRY[0]}" for number in (1, 2)], start=20, edit_of=stream[0].id)
    assert run([*stream, *edits])[-1].post_ids == [item.id for item in (edits[1], *stream[1:])]


@pytest.mark.parametrize("seen", [True, False])
def test_reposts_go_with_their_original(seen):
    original = post(FERRY[0])
    stream = [*[original] * seen, *posts([FERRY[0]] * 3, 1, repost_of=original.id), *posts(FERRY[1:], 5)]
    closed = run([*stream, deletion(original, 30)])[-1]
    assert closed.posts == 9
    assert FERRY[0] not in repr(closed)


@pytest.mark.parametrize("dated", [True, False])
def test_a_closed_story_is_revised_and_stays_closed(dated):
    stream = posts(FERRY)
    notice = deletion(stream[0], 5000) if dated else Deletion(stream[0].id)
    late_reply = post("oh no", 4000, reply_to=stream[1].id)
    _, closed, revised = run([*stream, late_reply, notice], quiet_windows=10, min_uniques=7)
    assert (closed.type, closed.posts, revised.type, revised.posts, revised.revision) == ("closed", 10, "closed", 9, 3)
    assert FERRY[0] in repr(closed)
    assert FERRY[0] not in repr(revised)


def test_what_a_huge_story_last_published_can_still_be_deleted():
    stream = posts([f"{FERRY[n % 10]} {n}" for n in range(6000)], gap=0.001)
    later = posts(FERRY * 150, start=125, gap=0.001)
    published = of_type("updated", run([*stream, *later]))[0]
    doomed = next(item for item in stream if item.id == published.post_ids[0])
    assert run([*stream, *later, deletion(doomed, 130)])[-1].posts == 7499


def test_an_edit_keeps_its_place_and_its_replies_even_after_the_close():
    stream = posts(FERRY)
    edits = [
        post(f"{word}: {FERRY[0]}", second, edit_of=stream[0].id) for word, second in (("Update", 20), ("Last", 5000))
    ]
    closed = run([*stream, edits[0], post("oh no", 30, reply_to=stream[0].id), edits[1]], quiet_windows=10)[-1]
    assert (closed.type, closed.posts, closed.first_post.text) == ("closed", 11, edits[1].text)


@pytest.mark.parametrize("version", [0, 1])
def test_deleting_any_version_takes_every_repost_and_bars_later_ones(version):
    stream = posts(FERRY)
    versions = stream[0], post(f"Update: {FERRY[0]}", 20, edit_of=stream[0].id)
    early, late = ([post(each.text, second, repost_of=each.id) for each in versions] for second in (25, 40))
    closed = run([*stream, versions[1], *early, deletion(versions[version], 30), *late])[-1]
    assert closed.post_ids == [item.id for item in stream[1:]]


def test_exact_coordinates_stop_at_the_filter():
    state = snapshot(posts(FERRY, location=Location(-6.16394, 39.19793)))
    assert struct.pack(">d", -6.2) in state
    assert struct.pack(">d", -6.16394) not in state


def snapshot(records, **settings):
    cluster = Cluster(Settings(**settings))
    cluster.process(Filter(Settings()).process(Feed("test", "en", 60).extend(records)))
    return msgspec.msgpack.encode(dict(unpack(cluster.snapshot())))  # all that it holds, uncompressed


@pytest.mark.parametrize("quiet_windows", [1, 1000], ids=["closed", "live"])
def test_deleted_text_is_not_in_the_next_snapshot(quiet_windows):
    stream = posts(FERRY)
    state = snapshot([*stream, deletion(stream[0], 500)], quiet_windows=quiet_windows)
    assert FERRY[1].encode() in state
    assert FERRY[0].encode() not in state


def test_only_the_latest_closed_stories_are_kept(monkeypatch):
    monkeypatch.setattr(registry, "MAX_HELD_CLOSED", 15)
    state = snapshot([*posts(FERRY), *posts(RATES, start=500), *posts(["lol"] * 2, 1000, gap=60)], quiet_windows=1)
    assert RATES[0].encode() in state
    assert FERRY[0].encode() not in state
