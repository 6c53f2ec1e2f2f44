"""Topics and the time of the newest post, in the API, on the page and in the report."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import assert_inert, ferry, marked_up, story
from tests.desk.client import Client
from tests.stores.samples import event, ids, merger
from tests.streams import START
from tipwire.core.posts import Deletion
from tipwire.desk import rendering
from tipwire.desk.board import Board
from tipwire.desk.queries import Query
from tipwire.desk.store.sqlite import SqliteStore

chromium, page, desk, in_background = browser.chromium, browser.page, browser.desk, browser.in_background


@pytest.fixture
def board():
    board = Board(SqliteStore(None))
    board.store.put([event("a"), event("b", topic_id="a"), event("c", topic_id="c"), event("d", topic_id="c")])
    return board


def found(board, **query):
    return ids(board.find(Query(**query)).stories)


def followed(board, story_id):
    first = board.mutes.followed_by(board.story(story_id).event)
    return first and first.story_id


def test_a_topic_is_found_by_any_of_its_stories(board):
    board.store.put([event("e", topic_id="held")])
    assert [found(board, topic=name) for name in ("a", "b", "held", "none")] == [["a", "b"], ["a", "b"], ["e"], []]


def test_a_story_that_had_closed_goes_along_when_topics_merge(board):
    assert found(board, topic="c") == ["c", "d"]
    board.store.put([event("c", revision=2, topic_id="a")])
    assert found(board, topic="a") == sorted(found(Board(board.store), topic="c")) == ["a", "b", "c", "d"]


def test_topics_that_name_each_other_are_one(board):
    board.store.put([event("a", revision=2, topic_id="b")])
    assert sorted(found(board, topic="a")) == ["a", "b"]


def test_a_follow_up_follows_the_story_that_carries_the_first_on(board):
    assert [followed(board, name) for name in "abcd"] == [None, "a", None, "c"]
    board.store.put([merger("a", into="d"), merger("c", into="d"), event("e", topic_id="held")])
    assert [followed(board, name) for name in "bde"] == ["d", None, None]


def test_a_hidden_or_deleted_first_story_is_not_quoted(board):
    board.mutes.dismiss("a")
    board.store.redact([Deletion("c-1")])
    assert [followed(board, name) for name in "bd"] == [None, None]


def test_activity_is_the_newest_post_and_not_the_latest_event(board):
    board.store.put([event("a", revision=2, hours=9, last_post_at=START + timedelta(hours=1))])
    board.store.put([event("b", revision=2, hours=20, type="closed", last_post_at=START + timedelta(hours=2))])
    assert found(board, sort="updated", since=START + timedelta(hours=1)) == ["b", "a"]
    assert found(board, since=START + timedelta(hours=3)) == []


def test_the_api_and_its_exports_filter_by_topic(desk):
    desk.store.put([event("a"), event("b", topic_id="a", last_post_at=START), event("c")])
    with Client(desk.url) as client:
        assert client.ids(topic="a") == ["a", "b"]
        assert client.get("/api/stories.csv?topic=a").text.endswith(f",a,{START.isoformat()},,,,\n")
        features = client.get("/api/stories.geojson?topic=a").json()["features"]
    assert [feature["properties"]["topic_id"] for feature in features] == ["a", "a"]


def ferry_topic():
    latest = START + timedelta(minutes=4)
    return [
        ferry(),
        story("arrest", "Captain arrested", 9, topic_id="ferry", last_post_at=latest),
        marked_up(),
        story("after", "A follow-up of markup", topic_id="markup"),
    ]


@pytest.mark.parametrize("live", [True, False])
def test_a_card_leads_to_what_it_follows_and_that_to_its_topic(page, desk, tmp_path, live):
    desk.store.put(ferry_topic())
    report = tmp_path / "report.html"
    report.write_text(rendering.render_report(Board(desk.store), title="Monday"), encoding="utf-8")
    page.goto(f"{desk.url}/?sort=newest" if live else report.as_uri())
    assert_inert(page)
    expect(page.locator("#card-arrest .kicker")).to_contain_text("Last post 6 min ago" if live else "Last post")
    expect(page.locator("#card-arrest .follows")).to_have_text("Follows Ferry capsizes off Zanzibar Disputed")
    page.click("#card-arrest .follows a")
    expect(page.locator("#topic li a")).to_have_text(["Captain arrested"])
    page.click("#topic li a")
    expect(page.locator("#story .follows a")).to_have_text("Ferry capsizes off Zanzibar")
    if live:
        page.click("#topic > p a")
        page.wait_for_url("**/?topic=*")
        page.select_option("[name=sort]", "posts")
        expect(page.locator("#heading")).to_have_text("Largest")
        expect(page.locator("#count")).to_have_text("2 stories in this topic")
        desk.store.redact([Deletion("post-ferry")])
        expect(page.locator("#card-arrest .follows a")).to_have_text("Divers join the rescue")


def test_a_report_does_not_link_to_a_story_that_it_left_out(board, monkeypatch):
    monkeypatch.setattr(rendering, "MOST_STORIES", 1)
    board.store.put([event("b", "Captain arrested", revision=2, topic_id="a", posts=99)])
    html = rendering.render_report(board, title="Monday")
    assert "<bdi>Ferry capsizes off Zanzibar</bdi>" in html
    assert "#story=a" not in html
