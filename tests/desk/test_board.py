from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from tests.stores.samples import ZANZIBAR, event, excerpt, ids, merger, story_post
from tests.streams import START
from tests.test_matching import CASES
from tipwire.core.events import Credibility, Entity
from tipwire.core.posts import Deletion
from tipwire.desk.board import Board
from tipwire.desk.mutes import Mute
from tipwire.desk.queries import Query
from tipwire.desk.store.sqlite import SqliteStore


def board_of(*events):
    board = Board(SqliteStore(None))
    board.store.put(events)
    return board


def found(board, **query):
    return ids(board.find(Query(**query)).stories)


@pytest.fixture
def board():
    parts = {
        "place": ZANZIBAR,
        "category": "disaster",
        "severity": "critical",
        "entities": [Entity("Red Cross", "ORG")],
    }
    later = {"sources": 6, "first_seen": START + timedelta(hours=1)}
    disputed = Credibility(0.4, 0.6, "disputed")
    return board_of(
        event("ferry", "Ferry capsizes, U.S. warning", alternatives=[excerpt("2", "Divers #SearchAndRescue")], **parts),
        event(
            "rates", "Norway's bank raises rates", hours=1, severity="medium", credibility=disputed, posts=90, **later
        ),
        event(
            "tour",
            "Beyoncé tour 東京で地震",
            hours=2,
            type="closed",
            lane="other/ja",
            user="Fan_Club",
            category="sport",
        ),
    )


@pytest.mark.parametrize(
    ("q", "expected"),
    [
        *[(q, ["ferry"]) for q in ("ferries", "capsized FERRY", "zanz", "red cross", "diver", "rescue", "us")],
        *[(q, ["tour"]) for q in ("beyonce", "地震", "@fan_club")],
        ("#SearchAndRescue", ["ferry"]),
        ("norway rate", ["rates"]),
        *[(q, []) for q in ("ferry norway", "war", "🔥", "' OR 1=1 --", "=")],
    ],
)
def test_search(board, q, expected):
    assert found(board, q=q) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"category": "disaster"}, {"ferry"}),
        ({"category": "sport, disaster"}, {"ferry", "tour"}),
        ({"category": ["sport", "business"]}, {"tour"}),
        ({"near": "-6.8,39.28,80"}, {"ferry"}),  # Dar es Salaam is 72 km away
        ({"near": "-6.8,39.28"}, set()),
        ({"near": "0,0,30000"}, {"ferry"}),
        ({"bbox": "30,-10,40,0"}, {"ferry"}),
        ({"bbox": "30,-5,40,0"}, set()),
        ({"lang": "JA"}, {"tour"}),
        ({"min_sources": 6}, {"rates"}),
        ({"until": "2026-05-04T12:30"}, {"ferry", "tour"}),
        ({"severity": "medium"}, {"ferry", "rates"}),
        ({"verdict": "disputed"}, {"rates"}),
        ({"country": "tz"}, {"ferry"}),
        ({"feed": "other"}, {"tour"}),
        ({"feed": "unknown"}, set()),
        ({"state": "live"}, {"ferry", "rates"}),
        ({"state": "closed"}, {"tour"}),
        ({"since": "2026-05-04T13:00", "state": "live", "category": ""}, {"rates"}),
    ],
)
def test_filters(board, query, expected):
    assert set(found(board, **query)) == expected


def test_a_box_and_a_circle_may_cross_the_180th_meridian():
    board = board_of(*(event(str(lon), place=replace(ZANZIBAR, lon=lon)) for lon in (179.9, -179.9, 0.0)))
    assert found(board, bbox="170,-10,-170,0") == found(board, near="-6.16,180,20") == ["179.9", "-179.9"]


@pytest.mark.parametrize(("lang", "term", "text", "finders"), CASES)
def test_words_match_in_a_post_as_in_a_headline(lang, term, text, finders):
    board = board_of(event(headline=None, lane=f"test/{lang}"))
    board.store.put_posts([story_post("1", text, lane=f"test/{lang}", user=None)])
    assert bool(found(board, q=term)) == ("search" in finders)


def test_the_gravest_come_first_and_then_go_by_rank():
    ranks = {"low": 90, "critical": 1, "high": 2}
    board = board_of(*(event(name, severity=name, rank=rank) for name, rank in ranks.items()))
    board.store.put([event("higher", severity="high", rank=2.1), event("fresh", hours=24 * 3650)])
    assert found(board, sort="severity") == ["critical", "higher", "high", "fresh", "low"]


def topics(board, **query):
    return [(topic.topic_id, ids(topic.stories), topic.total) for topic in board.topics(Query(**query)).topics]


def test_a_topic_has_one_entry_with_its_gravest_and_newest_stories():
    board = board_of(
        *(event(f"v{it}", "Vote", hours=it / 60, topic_id="v0") for it in range(6)), event("ferry", rank=9)
    )
    board.store.put([event("top", "Result", topic_id="v0", rank=20), event("riot", topic_id="v0", severity="high")])
    assert topics(board) == [("v0", ["top", "riot", "v5", "v4"], 8), ("ferry", ["ferry"], 1)]
    assert topics(board, q="ferry") == [("ferry", ["ferry"], 1), ("v0", ["riot"], 1)]
    page = board.topics(Query(limit=1, offset=1))
    assert (page.topics[0].topic_id, page.total, page.stories) == ("ferry", 2, 9)
    assert topics(board, q="nothing") == topics(board_of()) == []


def test_entries_follow_topics_that_merge_or_are_linked_across_languages():
    board = board_of(event("a"), event("b"), event("closed", topic_id="b"), event("c", lane="other/en"))
    assert [total for _, _, total in topics(board)] == [1, 2, 1]
    board.store.put([event("b", revision=2, topic_id="a"), event("c", revision=2, lane="other/en", related_to="b")])
    assert topics(board) == topics(Board(board.store)) == [("a", ["a", "b", "closed", "c"], 4)]


def test_pages_cover_every_story_once_in_order():
    board = board_of(*(event(str(number), posts=number % 7) for number in range(1100)))
    pages = [board.find(Query(sort="posts", limit=300, offset=offset)) for offset in range(0, 1500, 300)]
    stories = [story for page in pages for story in page.stories]
    assert {page.total for page in pages} == {len(set(ids(stories)))} == {len(stories)} == {1100}
    assert [it.event.posts for it in stories] == sorted((number % 7 for number in range(1100)), reverse=True)


def test_rank_fades_with_age_in_every_era():
    years = 24 * 3650
    board = board_of(
        *(event("weak", rank=1), event("strong", rank=9)),
        event("yesterday", rank=40, hours=years - 24),
        event("big", rank=20, hours=years - 3),
        event("fresh", rank=5, hours=years),
    )
    assert found(board) == ["big", "fresh", "yesterday", "strong", "weak"]
    assert found(board, sort="newest", limit=3) == ["fresh", "big", "yesterday"]


def test_closing_does_not_make_a_story_fresh():
    board = board_of(event("old"), event("new", hours=10), event("old", revision=2, hours=18, posts=8, type="closed"))
    assert found(board) == found(board, sort="updated") == ["new", "old"]


def test_now_is_the_latest_event_but_goes_on_in_a_quiet_live_feed(board):
    assert board.now == START + timedelta(hours=2)
    clock = datetime.now(UTC)
    board.store.put([event("live", hours=(clock - START) / timedelta(hours=1) - 3)])
    assert board.now >= clock


def test_the_index_follows_updates_deletions_and_merges(board):
    assert found(board, q="norway") == ["rates"]
    board.store.put([event("rates", "Krone jumps", revision=2)])
    assert (found(board, q="norway"), found(board, q="krone")) == ([], ["rates"])
    board.store.redact([Deletion("rates-1")])
    assert found(board, q="krone") == []
    board.store.put([merger("tour", into="rates"), merger("rates", into="ferry", revision=3)])
    assert (found(board), board.totals().stories, board.totals().feeds) == (["ferry"], 1, ["replay"])
    assert board.story("tour").event.story_id == "ferry"


def test_merges_that_lead_nowhere_give_no_story():
    board = board_of(merger("a", into="b"), merger("b", into="a"), merger("c", into="unknown"))
    assert board.story("a") is board.story("c") is None


def test_it_hides_just_what_the_alerts_do(board):
    board.store.put([event("spam", "Win a prize", user="spammer", sources=1), event("wide", "Quake", user="spammer")])
    board.mutes.dismiss("tour")
    for mute in (Mute("term", "cross red"), Mute("term", "bank prize"), Mute("account", "spammer")):
        board.mutes.mute(mute)
    hidden = {story.event.story_id for story in board.store.changes(0) if board.mutes.hides(story.event)}
    assert set(found(board, hidden=True)) == hidden == {"tour", "ferry", "spam"}
    assert set(found(board)) == {"rates", "wide"}
    board.store.put([event("spam", "Quake", revision=2), event("rates", "Bank's prize", revision=2)])
    assert set(found(board)) == {"spam", "wide"}
