"""Watchlists that read a story's posts: each case in the preview and through both stores."""

import re
from datetime import timedelta

import pytest

from tests.alerts.kit import event, hook, merged, until
from tests.streams import START, rescue_call
from tipwire import Deletion, Desk, RemovedPost, Replay, StoryEvent, StoryPost, TipwireError
from tipwire.alerts import Preview, delivering, dispatcher, notices
from tipwire.desk.mutes import Mute, Mutes

TRAPPED = "Please help, we are trapped below deck"


def post(post_id, text=TRAPPED, story="a", minute=1, priority=0.9, **fields):
    usual = {"lane": "replay/en", "user": f"writer_{post_id}", "url": None, "tags": ("help",)}
    created_at = START + timedelta(minutes=minute)
    return StoryPost(
        story_id=story, post_id=post_id, text=text, created_at=created_at, priority=priority, **usual | fields
    )


def put(store, *updates):
    for update in updates:
        (store.put if isinstance(update, StoryEvent) else store.put_posts)([update])


def heard(receiver):
    bodies = [request.json["data"] for request in receiver.accepted]
    return [(it["story"]["story_id"], it["why"], it["post"] and it["post"]["post_id"]) for it in bodies]


@pytest.fixture
def sent(store, load, receiver):
    """What a watchlist sends of these, with a restart after each. The preview must agree."""

    def sent(lines, *updates):
        watchlists = load(lines, f"webhooks = {hook(receiver)}")
        for update in updates:
            with delivering(store, watchlists) as deliveries:
                put(store, update)
                assert deliveries.drain(20) == 0
        preview = Preview(watchlists)
        shown = [notice for update in updates for notice in preview.notices(update)]
        assert [(it.event.story_id, it.why, it.post and it.post.post_id) for it in shown] == heard(receiver)
        return heard(receiver)

    return sent


def test_a_term_in_any_post_announces_its_story_once_whichever_is_stored_first(sent):
    updates = event(), post("1", "All is calm"), post("2"), post("3"), post("4", story="b"), event("b"), event("c")
    assert sent('terms = "trapped"', *updates) == [("a", "new", "2"), ("b", "new", "4")]


def test_a_term_in_the_headline_quotes_the_headline(sent):
    assert sent('terms = "ferry"', post("1", "The ferry is late"), event()) == [("a", "new", "post-a")]


def test_a_post_waits_for_its_story_to_match_through_a_merge_unless_it_is_removed(sent):
    updates = [event(), event("b"), post("1", priority=0.6), post("2"), RemovedPost(lane="replay/en", post_id="2")]
    updates += [merged("a", "b"), event("b", 2, severity="high")]
    assert sent('terms = "trapped"\nseverity = "high"', *updates) == [("b", "new", "1")]


def test_each_urgent_post_is_sent_but_not_its_copies_nor_again_after_a_merge(sent):
    updates = [post("1"), event(), post("2", "Lovely view", priority=0.1), post("3", f"RT @writer_1: {TRAPPED}")]
    updates += [post("4", "Two children are in the water"), event("b"), merged("a", "b"), event("b", 2)]
    updates += [event("b", 3, verdict="disputed"), post("5", story="b", minute=25 * 60)]
    expected = [("a", "post", "1"), ("a", "post", "4"), ("b", "verdict", None), ("b", "post", "5")]
    assert sent("urgent = true", *updates) == expected


def test_one_post_must_meet_all_the_conditions_on_posts(sent):
    updates = [event(), post("1", tags=("damage",)), post("2", "Send a boat"), post("3", priority=0.6), post("4")]
    assert sent('terms = "trapped"\ntags = "Help"\nmin_priority = 0.8', *updates) == [("a", "post", "4")]


def test_a_story_that_does_not_match_keeps_its_most_urgent_posts_until_it_closes(sent, monkeypatch, store):
    monkeypatch.setattr(notices, "MOST_PENDING", 2)
    waiting = [post(str(n), f"Trapped on deck {n}", priority=priority) for n, priority in enumerate([0.9, 0.6, 0.8])]
    ended = [event("b"), post("9", story="b"), event("b", 2, type="closed"), event("b", 3, severity="high")]
    found = sent('urgent = true\nseverity = "high"', event(), *waiting, *ended, event("a", 2, severity="high"))
    assert found == [("a", "post", "0"), ("a", "post", "2")]


def test_a_post_that_is_deleted_or_muted_while_it_waits_is_not_sent(store, load, receiver):
    watchlists = load("urgent = true", f"webhooks = {hook(receiver)}")
    receiver.answer = lambda _: 503
    with delivering(store, watchlists) as deliveries:
        put(store, event(), *(post(name, f"Trapped on deck {name}") for name in "123"))
        until(lambda: deliveries.status()[0].pending == 3)
    store.redact([Deletion("1")])
    Mutes(store).mute(Mute("account", "writer_2"))
    receiver.answer = lambda _: 200
    with delivering(store, watchlists) as deliveries:
        assert deliveries.drain(20) == 0
    assert heard(receiver) == [("a", "post", "3")]


def test_a_post_that_is_never_sent_does_not_silence_its_copies(store, load, receiver):
    watchlists = load("urgent = true", f"webhooks = {hook(receiver)}")

    def deliver(*posts):
        with delivering(store, watchlists) as deliveries:
            store.put_posts(posts)
            assert deliveries.drain(20) == 0

    put(store, event())
    Mutes(store).mute(Mute("account", "writer_muted"))
    deliver(post("muted", "Send a boat"), post("copy", "Send a boat", minute=2))
    Mutes(store).dismiss("a")
    deliver(post("hidden"))
    Mutes(store).restore("a")
    deliver(post("again", minute=3))
    assert heard(receiver) == [("a", "post", "copy"), ("a", "post", "again")]


def test_a_post_that_is_edited_while_it_waits_is_sent_once(store, load, receiver):
    watchlists = load("urgent = true", f"webhooks = {hook(receiver)}")
    receiver.answer = lambda _: (503, {"Retry-After": "600"})  # as a retry would withdraw the first notice
    with delivering(store, watchlists) as deliveries:
        put(store, event(), post("1", "Trapped on deck 2"))
        until(lambda: receiver.requests)
        put(store, post("1", "Trapped on deck 3"))
        until(lambda: deliveries.status()[0].pending == 2)
    receiver.answer = lambda _: 200
    with delivering(store, watchlists) as deliveries:
        assert deliveries.drain(20) == 0
    assert [request.json["data"]["post"]["text"] for request in receiver.accepted] == ["Trapped on deck 3"]


def test_a_new_watchlist_sends_no_earlier_post_even_after_a_merge(store, load, receiver, monkeypatch):
    monkeypatch.setattr(dispatcher, "BATCH", 2)
    put(store, event(), post("old"), event("b", minute=5))
    with delivering(store, load("urgent = true", f"webhooks = {hook(receiver)}")) as deliveries:
        put(store, merged("a", "b"), *(post(str(n), f"Trapped on deck {n}", minute=6) for n in range(5)))
        assert deliveries.drain(20) == 0
    assert heard(receiver) == [("b", "post", str(n)) for n in range(5)]


@pytest.mark.parametrize("condition", ['terms = "trapped"', 'tags = "help"'])
def test_the_call_for_help_reaches_a_chat(load, receiver, condition):
    with Desk() as desk:
        deliveries = desk.alert(load(condition, f'notify = "json://{receiver.address}/"'))
        desk.put(Replay(rescue_call(), lang="en"))
        assert deliveries.drain(20) == 0
    assert re.match(r"“Please help, my gran is trapped.*\nStory: “", receiver.accepted[0].json["message"], re.DOTALL)


def test_posts_cannot_be_held_to_one_story_of_a_topic(load):
    with pytest.raises(TipwireError, match="first_of_topic holds stories back"):
        load("urgent = true", "first_of_topic = true")
