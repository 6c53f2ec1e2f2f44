"""What both stores must do."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import msgspec

from tests.stores.samples import event, excerpt, ids, merger
from tests.streams import START, post
from tipwire import DEMO, Replay, read_posts
from tipwire.core.events import Development
from tipwire.core.posts import Deletion, Purge
from tipwire.desk.store.base import GROWTH_POINTS, MOST_REVISIONS


def test_holds_the_last_event_of_each_story_in_a_replay(store, reopen):
    events = list(Replay(read_posts(DEMO)))
    assert store.put(events) == events
    last = {it.story_id: it for it in events}
    kept = {it.event.story_id: it.event for it in reopen().changes(0) if not it.event.merged_into}
    assert kept
    assert all(last[name] == it for name, it in kept.items())
    assert store.put(events) == []


def test_a_passed_revision_changes_nothing(store):
    store.put([event(revision=2, posts=20)])
    before = store.get("s1"), store.last_change()
    assert store.put([event(revision=1), event(text="Other", revision=2)]) == []
    assert (store.get("s1"), store.last_change()) == before


def test_changes_give_each_story_once_in_the_order_of_its_last_change(store):
    assert (store.last_change(), store.changes(0), store.get("a")) == (0, [], None)
    store.put([event("a"), event("b"), event("c")])
    store.put([event("a", revision=2)])
    b, _, a = store.changes(0)
    assert ids(store.changes(0, limit=2)) == ["b", "c"]
    assert ids(store.changes(b.change)) == ["c", "a"]
    assert a.change == store.last_change() == b.change + 2
    assert ids(store.many(["c", "nothing", "a"])) == ["c", "a"]


def test_growth_is_bounded_and_keeps_its_ends(store):
    store.put(event(revision=hour, hours=hour, posts=10 * hour) for hour in range(1, 200))
    story = store.get("s1")
    assert len(story.growth) == GROWTH_POINTS
    assert (story.growth[0], story.growth[-1]) == ((START, 1), (story.event.at, 1990))
    assert story.opened_at == event(hours=1).at


def test_a_count_is_dated_by_its_newest_post_and_not_by_its_report(store):
    first, second = (START + timedelta(hours=hours) for hours in (1, 2))
    store.put([event(hours=1.5, last_post_at=first), event(revision=2, hours=3, posts=12, last_post_at=second)])
    assert store.get("s1").growth == [(START, 1), (first, 7), (second, 12)]
    store.put([event(revision=3, hours=20, type="closed", posts=11, last_post_at=second)])  # one was deleted
    assert store.get("s1").growth == [(START, 1), (first, 7), (second, 11)]


def test_a_long_history_keeps_its_ends_and_its_turns(store):
    store.put(event(revision=it, posts=it, severity="high" if 9 <= it < 30 else "low") for it in range(1, 100))
    revisions = [it.revision for it in store.get("s1").history]
    assert (len(revisions), revisions[:3], revisions[-1]) == (MOST_REVISIONS, [1, 9, 30], 99)


def test_a_merged_story_keeps_no_text(store):
    store.put([event("a"), merger("a", into="b")])
    assert store.get("a").event.merged_into == "b"
    assert b"Ferry" not in msgspec.json.encode(store.get("a"))


def test_a_deleted_post_leaves_every_part_of_a_closed_story_for_good(store):
    gone, other = excerpt("gone", "Regretted words"), excerpt("other", "Second best")
    parts = {"headline": gone, "first_post": gone, "alternatives": [other], "post_ids": ["gone", "other"]}
    parts |= {"type": "closed", "developments": [Development("toll", "12 regretted", gone)]}
    store.put([event(**parts), event("bystander")])
    before = store.last_change()
    assert store.redact([Deletion("gone"), post("Not a deletion", id="other")]) == 1
    (story,) = store.changes(before)
    assert (story.event.headline, story.event.post_ids) == (other, ["other"])
    assert b"egretted" not in msgspec.json.encode(story)
    store.put([event(revision=2, **parts)])
    assert b"egretted" not in msgspec.json.encode(store.get("s1"))


def test_a_purge_takes_an_accounts_posts_by_name_or_id(store):
    named = excerpt("at://did:plc:abc/app.bsky.feed.post/1", "Hello", "ann.example")
    store.put([event("a", user="@Leaver"), event("b", headline=named), event("c")])
    assert store.redact([Purge("leaver"), Purge("did:plc:abc")]) == 2
    assert [bool(story.event.headline) for story in store.many("abc")] == [False, False, True]
    store.put([event("a", revision=2, user="leaver"), event("reinstated", user="leaver")])
    assert [bool(story.event.headline) for story in store.many(["a", "reinstated"])] == [False, True]


def test_deletions_that_match_nothing_write_nothing(store):
    store.put([event(), event(revision=2, headline=excerpt("next", "Newer"))])
    before = store.last_change()
    assert store.redact([*(Deletion(str(number)) for number in range(10_000)), Deletion("s1-1")]) == 0
    assert store.redact([Deletion("next")], feed="another") == 0
    assert store.last_change() == before
    assert store.redact([Deletion("next")], feed="replay") == 1


def test_forgetting_begins_an_epoch_in_which_a_story_may_start_again(store):
    store.put([event("a", revision=5), event("b")])
    epoch, last = store.epoch(), store.last_change()
    assert store.epoch() == epoch
    store.forget(["a"])
    assert (ids(store.changes(0)), store.epoch() == epoch, store.redact([Deletion("a-1")])) == (["b"], False, 0)
    assert store.put([event("a")])
    assert ids(store.changes(last)) == ["a"]


def test_notes(store, reopen):
    store.write_notes({"one": {"a": b"1", "é'\"": b"", "c": b"\xff"}, "two": {"a": b"2"}})
    store.write_notes({"one": {"a": None, "absent": None}})
    assert reopen().notes("one") == {"é'\"": b"", "c": b"\xff"}
    assert store.notes("one", ["é'\"", "a"]) == {"é'\"": b""}
    assert (store.notes("two"), store.notes("two", []), store.notes("three")) == ({"a": b"2"}, {}, {})


def test_a_lease_has_one_holder_until_it_is_given_up_or_runs_out(store, reopen):
    other = reopen()
    assert [store.lease("job", "a", 60), store.lease("job", "a", 60), other.lease("job", "b", 0)] == [True, True, False]
    assert not other.lease("job", "b", 60)
    store.lease("job", "a", 0)
    assert other.lease("job", "b", 0.05)
    time.sleep(0.1)
    assert store.lease("job", "a", 60)


def test_writers_that_race_announce_each_event_once(reopen):
    events = [event(f"s{number}", revision=revision) for revision in (1, 2, 3) for number in range(15)]

    def write(store):
        return [(news.story_id, news.revision) for it in events for news in store.put([it])]

    shared = reopen()
    with ThreadPoolExecutor() as pool:
        announced = [news for part in pool.map(write, [shared, shared, reopen(), reopen()]) for news in part]
    assert sorted(announced) == sorted((it.story_id, it.revision) for it in events)
    assert len({story.change for story in shared.changes(0)}) == 15
