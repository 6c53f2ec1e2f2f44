"""What an update renews: always its counts, and its summary when there is something new to read."""

import pytest

from tests.streams import FERRY, RATES, deletion, of_type, post, posts, run
from tipwire.cluster.story import Story
from tipwire.core.memo import STORIES, StoryMemo
from tipwire.core.messages import Member

HOUR = 3600
ARREST = "Police arrested the captain and two owners of the capsized Zanzibar ferry over forged safety licences"


def settled_and_updated(stream, later):
    """The story's last event in its first two hours, and the one that `later` causes."""
    updates = of_type("updated", run([*stream, later, post(RATES[0], 5 * HOUR)]))
    return updates[-2:]


@pytest.fixture
def ferry():
    return posts([f"{text} {ending}" for ending in ("today", "tonight", "(photos)") for text in FERRY], gap=10)


def test_one_more_report_renews_the_counts_alone(ferry):
    later = post("Zanzibar ferry capsized with passengers aboard, rescue boats search", 3 * HOUR)
    before, after = settled_and_updated(ferry, later)
    assert (after.posts, after.authors) == (before.posts + 1, before.authors + 1)
    assert (after.last_post_at, after.post_ids[-1]) == (later.created_at, later.id)
    assert (after.headline, after.developments) == (before.headline, before.developments)


def test_one_report_of_a_turn_reaches_the_timeline(ferry):
    later = post(ARREST, 3 * HOUR)
    _, after = settled_and_updated(ferry, later)
    assert (after.developments[-1].post.post_id, after.developments[-1].turn) == (later.id, "arrest")


def test_a_deleted_headline_is_not_reused(ferry):
    headline = run(ferry)[-1].headline
    (deleted,) = (item for item in ferry if item.id == headline.post_id)
    _, after = settled_and_updated(ferry, deletion(deleted, 3 * HOUR))
    assert deleted.text not in repr(after)


def test_a_denial_reaches_the_verdict_however_many_came_before(ferry, monkeypatch):
    monkeypatch.setattr("tipwire.cluster.lifecycle.NOTABLE_WRITERS", 0)
    later = post("This is fake", 3 * HOUR, reply_to=ferry[0].id)
    _, after = settled_and_updated(ferry, later)
    assert later.id in [post_id for reason in after.credibility.reasons for post_id in reason.post_ids]


def test_a_story_whose_only_report_is_deleted_closes_with_no_headline():
    report = post(FERRY[0], user="wire")
    events = run([report, deletion(report, 10)], trusted=["@wire"])
    assert [(event.type, bool(event.headline)) for event in events] == [("opened", True), ("closed", False)]


def member(number, user):
    return Member(post("Ferry capsizes", number, user=user), (), (), (), None, comment=False)


def test_authors_who_come_back_after_their_posts_were_let_go_count_once():
    story = Story("s", 0, 0, 0)
    for start in range(0, 60_000, 1000):
        story.release([member(number, f"user{number % 20_000}") for number in range(start, start + 1000)])
    for number in range(1000):
        story.hold(member(number, f"user{number}"))
    assert story.authors == pytest.approx(20_000, rel=0.03)


@pytest.mark.filterwarnings("error")
def test_authors_are_close_where_the_sketch_changes_its_method():
    story = Story("s", 0, 0, 0, released=100_000)
    story.release([member(number, f"user3x{number}") for number in range(40_000)])
    assert story.authors == pytest.approx(40_000, rel=0.02)


def test_a_story_saved_without_a_sketch_keeps_its_estimate_of_authors():
    story = Story("s", 0, 0, 0, released=4000)
    for number in range(1000):
        story.hold(member(number, f"user{number}"))
    story.sketch_released()
    assert story.authors == pytest.approx(5000, rel=0.03)


def test_the_memo_works_again_only_for_other_arguments_or_a_forgotten_story():
    calls = []
    memo = StoryMemo(lambda words: calls.append(words) or len(words))
    assert [memo("a", ["x"]), memo("a", ["x"]), memo("a", ["x", "y"])] == [1, 1, 2]
    assert len(calls) == 2
    for story in range(STORIES):
        memo(str(story), [])
    memo("a", ["x", "y"])
    assert len(calls) == 3 + STORIES
