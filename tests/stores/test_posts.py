"""What both stores must do with posts."""

import time
from datetime import timedelta
from math import inf

import pytest
from msgspec.structs import replace

from tests.stores.samples import event, ids, merger, story_post
from tipwire import TipwireError
from tipwire.core.events import Excerpt
from tipwire.core.posts import Deletion, Media, Purge
from tipwire.core.story_posts import RemovedPost
from tipwire.desk.board import Board
from tipwire.desk.queries import PostQuery, Query
from tipwire.desk.store import catalog
from tipwire.desk.store.retention import DAY_SECONDS, Retention, expiring


@pytest.fixture
def board(store, reopen):
    """Another process's, which was running before anything was stored."""
    board = Board(reopen())
    board.refresh()
    return board


def listed(board, story_id="s1", **query):
    return [post.post_id for post in board.posts(story_id, PostQuery(**query)).posts]


def hits(board, q):
    return {it.event.story_id: it.match and it.match.post_id for it in board.find(Query(q=q)).stories}


def test_posts_may_come_before_their_story_and_twice(store, board):
    posts = [story_post("1", media=(Media("image", "https://example.org/1.jpg"),)), story_post("2", "Divers arrive")]
    store.put_posts(posts)
    assert (board.find().total, hits(board, "divers")) == (0, {})
    store.put([event()])
    last = store.last_post()
    store.put_posts(posts)
    assert (board.posts("s1").posts, store.last_post(), store.posts_after(last)) == (posts, last, [])


def test_the_feed_gives_each_post_as_it_now_stands(store, reopen):
    assert (store.last_post(), store.posts_after(0)) == (0, [])
    store.put_posts([story_post("1"), story_post("2"), story_post("3"), story_post("1", lane="other/en")])
    first, second = store.posts_after(0, limit=2)
    store.put_posts([story_post("1", "Edited"), RemovedPost(lane="replay/en", post_id="3")])
    other, edited = reopen().posts_after(second.number)
    assert (other.id, edited.post.text, edited.stored_at) == (("other/en", "1"), "Edited", first.stored_at)
    assert edited.number == store.last_post()
    assert store.stored_posts([("replay/en", "1"), ("replay/en", "3")]) == [edited]


def test_copies_fold_into_the_earliest(store, board):
    texts = ["RT @ann: Ferry sinks, 4 dead https://t.co/a", "Ferry sinks: 4 dead", "FERRY SINKS 4 DEAD via @bob"]
    store.put_posts(
        story_post(str(it), text, minutes=minutes) for it, text, minutes in zip("abc", texts, (2, 1, 3), strict=True)
    )
    store.put_posts([story_post("d", "Ferry sinks, 40 dead", minutes=4)])
    page = board.posts("s1")
    assert ([(post.post_id, post.copies) for post in page.posts], page.total) == ([("b", 3), ("d", 1)], 2)
    assert listed(board, fold=False) == ["b", "a", "c", "d"]
    store.redact([Deletion("b")])
    assert [(post.post_id, post.copies) for post in board.posts("s1").posts] == [("a", 2), ("d", 1)]


def test_posts_are_sorted_filtered_and_paged(store, board):
    store.put_posts(
        [
            story_post("1", "Ferry sinks", priority=0.4, tags=("damage",)),
            story_post("2", "We are trapped", minutes=1, priority=0.9, tags=("help", "damage")),
            story_post("3", "Thoughts and prayers", minutes=2),
            story_post("4", "Trapped in traffic", "s2"),
        ]
    )
    assert [listed(board, sort=sort) for sort in ("time", "newest", "priority")] == [[*"123"], [*"321"], [*"213"]]
    assert (listed(board, tag="help"), listed(board, q="trap"), listed(board, q="🔥")) == (["2"], ["2"], [])
    assert (listed(board, limit=1, offset=1), board.posts("s1", PostQuery(offset=9)).total) == (["2"], 3)
    assert board.posts("s1").tags == {"help": 1, "damage": 2}
    assert [post.post_id for post in board.all_posts("s1", PostQuery(limit=2))] == [*"123"]
    assert (listed(board, "unknown"), listed(board, "unknown", q="ferry")) == ([], [])


def test_a_search_reads_every_post_and_quotes_the_one_that_matched(store, board):
    store.put([event(), event("s2", "Storm")])
    store.put_posts(
        [story_post("1", "Trapped on the roof", user="Ann_Lee"), story_post("2", "Red sky, crossed fingers", "s2")]
    )
    store.put_posts([story_post("3", "Roofers wanted", "s2", user="did:plc:bob")])
    assert (hits(board, "roof"), hits(board, "roof trapping")) == ({"s1": "1", "s2": "3"}, {"s1": "1"})
    assert (hits(board, '"roof"'), hits(board, "@ann_lee"), hits(board, "did:plc:bob")) == (
        {"s1": "1"},
        {"s1": "1"},
        {"s2": "3"},
    )
    assert (hits(board, "zanzibar"), hits(board, "red roofers")) == ({"s1": None}, {})
    store.put_posts([story_post("1", "Safe now")])
    assert (hits(board, "trapped"), hits(board, "safe")) == ({}, {"s1": "1"})


def test_a_search_that_reads_only_the_newest_posts_says_so(store, board, monkeypatch):
    monkeypatch.setattr(catalog, "MOST_READ", 2)
    store.put(event(name, "Storm") for name in "abc")
    store.put_posts(story_post(name, f"Ferry {name}", name) for name in "abc")
    page = board.find(Query(q="ferry"))
    assert (ids(page.stories), page.partial, board.find(Query(q="ferry a")).partial) == (["b", "c"], True, False)


def test_a_repeated_search_follows_what_has_come_and_gone(store, board, monkeypatch):
    monkeypatch.setattr(catalog, "MOST_READ", 2)
    store.put(event(name, "Storm") for name in "abc")
    for name, found in ("a", "a"), ("b", "ab"), ("c", "bc"):
        store.put_posts([story_post(name, "Ferry", name)])
        assert sorted(hits(board, "ferry")) == list(found)
    store.redact([Deletion("c")])
    assert sorted(hits(board, "ferry")) == ["a", "b"]


def test_a_merge_takes_posts_along_even_those_that_come_later(store, board):
    store.put([event(name) for name in "abc"])
    store.put_posts([story_post("1", "Trapped", "a"), story_post("2", "Divers", "b")])
    assert hits(board, "trapped") == {"a": "1"}
    store.put([merger("a", into="b"), merger("b", into="c")])
    store.put_posts([story_post("3", "Late", "a")])
    last = store.last_post()
    store.put_posts([story_post("1", "Trapped", "a")])
    assert sorted(listed(board, "c")) == sorted(listed(board, "a")) == [*"123"]
    assert {stored.post.story_id for stored in store.posts_after(0)} == {"c"}
    assert (hits(board, "trapped"), store.last_post()) == ({"c": "1"}, last)


def test_deletions_and_purges_take_posts_and_their_reposts_for_good(store, board):
    posts = [
        story_post("1", "Regretted"),
        story_post("2", "RT Regretted", original_id="1"),
        story_post("3", "Regretted too", user="@Leaver"),
        story_post("4", "RT Regretted too", original_user="leaver"),
        story_post("at://did:plc:abc/app.bsky.feed.post/5", "Regretted also", user="ann.example"),
        story_post("6", "Kept"),
    ]
    store.put([event()])
    store.put_posts(posts)
    store.redact([Deletion("6")], feed="another")
    assert len(listed(board, fold=False)) == 6
    store.redact([Deletion("1"), Purge("leaver"), Purge("did:plc:abc")], feed="replay")
    assert (listed(board), hits(board, "regretted")) == (["6"], {})
    store.put_posts([*posts, story_post("7", "RT Regretted", original_id="1")])
    assert [stored.post.post_id for stored in store.posts_after(0)] == ["6"]


def test_a_post_that_left_its_story_may_come_back(store, board):
    store.put_posts([story_post("1")])
    assert listed(board) == ["1"]
    store.put_posts([RemovedPost(lane="replay/en", post_id="1")])
    store.put_posts([story_post("1", story_id="s2")])
    assert (listed(board), listed(board, "s2")) == ([], ["1"])


def test_a_forgotten_story_takes_its_posts(store, board):
    store.put([event()])
    store.put_posts([story_post("1", "Trapped")])
    assert listed(board) == ["1"]
    store.forget(["s1"])
    store.put([event()])
    assert (listed(board), hits(board, "trapped"), store.posts_after(0)) == ([], {}, [])


def test_posts_go_30_days_after_they_were_stored_and_stories_stay(store, board):
    store.put([event(type="closed")])
    store.put_posts([story_post("old", "Trapped")])
    between = time.time()
    store.put_posts([story_post("new", "Divers"), story_post("old", "Still trapped")])
    assert hits(board, "trapped") == {"s1": "old"}
    assert not Retention(store).expire(between + 29.9 * DAY_SECONDS)
    assert Retention(store).expire(between + 30 * DAY_SECONDS)
    assert (listed(board), hits(board, "trapped"), ids(board.find().stories)) == (["new"], {}, ["s1"])


def test_with_a_limit_ended_stories_go_in_the_same_epoch(store, board, monkeypatch):
    monkeypatch.setenv("TIPWIRE_KEEP_STORIES_DAYS", "1")
    store.put([event("old", type="closed"), event("live"), event("recent", type="closed", hours=2)])
    store.put_posts([story_post("1", story_id="old")])
    epoch = store.epoch()
    assert board.find().total == 3
    Retention(store).expire(event(hours=25).at.timestamp())
    assert (set(hits(board, "ferry")), board.totals().stories) == ({"live", "recent"}, 2)
    assert (store.epoch(), store.posts_after(0)) == (epoch, [])


def test_a_desk_without_limits_follows_those_last_given(store, reopen, monkeypatch):
    monkeypatch.setenv("TIPWIRE_KEEP_POSTS_DAYS", "Forever")
    Retention(store).days()
    monkeypatch.delenv("TIPWIRE_KEEP_POSTS_DAYS")
    assert Retention(reopen()).days() == {"posts": inf, "stories": inf}


def test_a_running_desk_drops_old_posts(store, monkeypatch):
    monkeypatch.setenv("TIPWIRE_KEEP_POSTS_DAYS", "1e-9")
    store.put_posts([story_post("1")])
    deadline = time.monotonic() + 10
    with expiring(store):
        while store.posts_after(0):
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.parametrize("days", ["0", "-1", "nan", "a month"])
def test_a_bad_limit_is_refused(days, monkeypatch):
    monkeypatch.setenv("TIPWIRE_KEEP_POSTS_DAYS", days)
    with pytest.raises(TipwireError, match="TIPWIRE_KEEP_POSTS_DAYS cannot be"):
        Retention(None)


def test_a_purge_spares_what_an_account_posted_after_it_came_back(store, board):
    before = story_post("1", "Regretted", user="leaver")
    after = replace(story_post("2", "Back again", user="leaver"), created_at=before.created_at + timedelta(hours=2))
    cited = Excerpt("2", after.text, after.user, None, after.created_at)
    store.put([event(headline=cited, first_post=replace(cited, post_id="1", created_at=before.created_at))])
    store.put_posts([before, after])
    purge = Purge("leaver", before.created_at + timedelta(hours=1))
    assert [store.redact([purge]), store.redact([purge])] == [1, 0]
    assert (listed(board), store.get("s1").event.headline, store.get("s1").event.first_post) == (["2"], cited, None)
    store.redact([Purge("leaver", after.created_at), purge])
    assert (listed(board), store.get("s1").event.headline) == ([], None)
