from datetime import UTC, datetime, timedelta

import pytest

from tests.stores.samples import ZANZIBAR, event, excerpt, ids, merger
from tests.streams import START
from tipwire.core.events import Credibility, Entity
from tipwire.core.posts import Deletion
from tipwire.desk.board import Board
from tipwire.desk.index import Query
from tipwire.desk.mutes import Mute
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
    disputed = Credibility(0.4, 0.6, "disputed")
    return board_of(
        event("ferry", "Ferry capsizes, U.S. warning", alternatives=[excerpt("2", "Divers #SearchAndRescue")], **parts),
        event("rates", "Norway's bank raises rates", hours=1, severity="medium", credibility=disputed, posts=90),
        event("tour", "Beyoncé tour 東京で地震", hours=2, type="closed", lane="other/en", user="Fan_Club"),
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
