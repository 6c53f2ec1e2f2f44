"""Watchlists that ask for one story of each topic, and the notices of follow-ups."""

import pytest

from tests.alerts.kit import event, hook, until
from tests.streams import RATES, START
from tipwire import Deletion, TipwireError
from tipwire.alerts import Preview, delivering, dispatcher
from tipwire.alerts.targets import digest
from tipwire.core.events import Excerpt
from tipwire.desk.mutes import Mutes


def story(name, topic, revision=1, **fields):
    return event(name, revision, topic_id=topic, **fields)


def other(name, topic, revision=1, **fields):
    """One that the watchlist does not match."""
    return story(name, topic, revision, text=RATES[0], **fields)


CASES = {
    "one a topic": ([story("a", "a"), story("b", "a"), story("c", "c"), story("b", "a", 2)], "a new, c new"),
    "the first that matches": ([other("a", "a"), story("b", "a"), story("c", "a"), story("a", "a", 2)], "b new"),
    "its own changes": (
        [story("a", "a"), story("a", "a", 2, severity="high"), story("b", "a", severity="high")],
        "a new, a escalated",
    ),
    "graver stories": (
        [
            story("a", "a"),
            story("b", "a"),
            story("c", "a", severity="high"),
            story("d", "a", severity="high"),
            story("b", "a", 2, severity="critical"),
            story("a", "a", 2, severity="medium"),
        ],
        "a new, c new, b new, a escalated",
    ),
    "the sent story changes topic": ([other("a", "a"), story("b", "b"), story("b", "a", 2), story("c", "a")], "b new"),
    "only another story shows the merge": (
        [other("b", "b"), other("c", "b"), story("d", "b"), other("c", "a", 2), story("e", "a")],
        "d new",
    ),
    "a held story changes topic": ([story("b", "b"), story("c", "b"), story("c", "a", 2)], "b new"),
    "the sent story merges": (
        [
            story("a", "a"),
            story("a", "a", 2, type="merged", merged_into="z"),
            story("b", "a"),
            story("z", "y", 2),
            story("c", "y"),
        ],
        "a new",
    ),
    "the sent story closes": ([story("a", "a"), story("a", "a", 2, type="closed"), story("b", "a")], "a new"),
    "events without topics": ([event("a"), event("b"), story("c", "a")], "a new, b new"),
}


@pytest.fixture
def firsts(load, receiver):
    return load('terms = "ferry"', "first_of_topic = true", f"webhooks = {hook(receiver)}")


def run(store, watchlists, *events):
    with delivering(store, watchlists, desk_url="http://127.0.0.1:8750") as deliveries:
        store.put(events)
        assert deliveries.drain(20) == 0


def heard(receiver):
    return ", ".join(map(" ".join, receiver.heard()))


@pytest.mark.parametrize(("events", "sent"), CASES.values(), ids=CASES)
def test_the_preview_and_a_desk_that_restarts_at_each_event_agree(store, firsts, receiver, events, sent):
    preview = Preview(firsts)
    assert ", ".join(f"{one.story_id} {notice.why}" for one in events for notice in preview.notices(one)) == sent
    for one in events:
        run(store, firsts, one)
    assert heard(receiver) == sent


def test_catching_up_sends_the_story_that_opened_first(sqlite_store, firsts, receiver):
    run(sqlite_store, firsts)
    for one in (story("a", "a"), story("b", "a", minute=1), story("a", "a", 2, minute=2)):
        sqlite_store.put([one])
    run(sqlite_store, firsts)
    assert heard(receiver) == "a new"


def test_a_hidden_story_does_not_stand_for_its_topic(sqlite_store, firsts, receiver):
    Mutes(sqlite_store).dismiss("a")
    run(sqlite_store, firsts, story("a", "a"), story("b", "a", minute=1))
    assert heard(receiver) == "b new"
    assert receiver.accepted[0].json["data"]["follows"] is None


def test_nor_does_one_that_was_deleted_while_it_waited(sqlite_store, firsts, receiver):
    receiver.answer = lambda request: 500
    with delivering(sqlite_store, firsts) as deliveries:
        sqlite_store.put([story("a", "a"), story("b", "a", minute=1)])
        until(lambda: receiver.requests)
        sqlite_store.redact([Deletion("post-a")])
        assert deliveries.drain(20) == 0
    receiver.answer = lambda request: 200
    run(sqlite_store, firsts, story("b", "a", 2))
    assert heard(receiver) == "b new"


def test_a_log_from_before_topics_carries_on(sqlite_store, firsts, receiver):
    target = firsts[0].targets[0].key
    conditions = (
        b'{"name":"Desk","terms":["ferry"],"entities":[],"categories":[],"places":[],"min_severity":"low",'
        b'"min_fake_probability":0,"max_fake_probability":1,"verdicts":[],"targets":[]}'
    )
    cursor = b'{"change":0,"definition":"%s","defined_at":{},"format":1}' % digest(conditions, target).encode()
    announced = {"a": b'{"severity":"low","verdicts":["not enough evidence"]}'}
    sqlite_store.write_notes({dispatcher.SHELF: {"desk": cursor}, f"alerts.told.{digest('desk', target)}": announced})
    run(sqlite_store, firsts)
    assert sqlite_store.notes(dispatcher.SHELF) == {"desk": cursor}
    run(sqlite_store, firsts, story("b", "a"), story("c", "c"))
    assert heard(receiver) == "c new"


def test_the_key_takes_only_true_or_false(load):
    with pytest.raises(TipwireError, match="first_of_topic: expected true or false"):
        load('first_of_topic = "false"')


def test_a_webhook_says_what_a_story_follows(sqlite_store, hooked, receiver):
    run(sqlite_store, hooked, other("a", "a"), story("b", "a"))
    sqlite_store.redact([Deletion("post-a")])
    run(sqlite_store, hooked, story("c", "a"))
    known, deleted = (request.json["data"]["follows"] for request in receiver.accepted)
    assert (known["story_id"], known["headline"]["text"]) == ("a", RATES[0])
    assert (known["url"], deleted) == ("http://127.0.0.1:8750/stories/a", None)


def test_so_do_a_chat_and_the_preview(sqlite_store, load, receiver):
    watchlists = load('terms = "ferry"', f'notify = "json://{receiver.address}"')
    events = [story("a", "a", text="<b>Storm</b>", verdict="disputed"), story("b", "a")]
    run(sqlite_store, watchlists, *events)
    assert "Follows: “‹b›Storm‹/b›” (disputed)" in receiver.accepted[0].json["message"]
    preview = Preview(watchlists)
    assert [notice.follows.story_id for one in events for notice in preview.notices(one)] == ["a"]


def test_a_chat_puts_a_doubting_verdict_beside_the_claim_and_not_its_denial(sqlite_store, load, receiver):
    claim = Excerpt("claim", "A ferry sank", None, None, START)
    denied = story("a", "a", text="No ferry sank", verdict="likely false", first_post=claim)
    run(sqlite_store, load(f'notify = "json://{receiver.address}"'), denied, story("b", "a"))
    first, follow_up = (request.json["message"] for request in receiver.accepted)
    assert "The claim in doubt: “A ferry sank”\nCredibility: likely false" in first
    assert "Follows: “A ferry sank” (likely false)" in follow_up
