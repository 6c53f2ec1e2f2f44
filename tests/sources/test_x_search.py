"""Recent search: as the filler of the stream's gaps, and as a source of its own."""

import time

import pytest

from tests.sources import x_server
from tests.sources.x_server import CUT, RULES, SEARCH, Reading, cursor_from, spent, tweet, until
from tipwire.core.posts import Location
from tipwire.ingest.sources.x import api, search

x, hurried = x_server.x, x_server.hurried


def missed(count, age=100):
    return [tweet(f"Missed {n}", age=age - n / 100) for n in range(count)]


def texts(tweets):
    return [each["text"] for each in tweets]


def test_a_drop_is_filled_oldest_first_without_holding_up_the_stream(x):
    x.searchable.clear()
    with Reading() as reading:
        until(lambda: reading.connects and reading.cursor)
        before_the_drop = reading.cursor
        x.archive += missed(25, age=2)
        x.send(CUT)
        until(lambda: x.asked(SEARCH))
        x.send({"data": tweet("Live")}, b"\r\n")
        until(lambda: reading.texts == ["Live"])
        assert reading.cursor == before_the_drop
        x.searchable.set()
        until(lambda: len(reading.records) > 1)
    assert (reading.texts, reading.gaps) == (["Live", *texts(x.archive)], [])


def test_a_restart_is_filled_from_the_cursor_by_xs_clock(x):
    x.clock_ahead = -3600
    x.archive += [tweet("Seen", age=4000), *missed(3, age=3700), tweet("Yet to come", age=3000)]
    with Reading(cursor=cursor_from(3800)) as reading:
        until(lambda: reading.records)
    assert reading.texts == texts(x.archive[1:-1])
    assert cursor_from(3650) < reading.cursor < cursor_from(3550)


def test_a_heartbeat_that_is_read_late_does_not_skip_the_time_between(x, monkeypatch):
    with Reading() as reading:
        until(lambda: reading.cursor)
        before = reading.cursor
        monkeypatch.setattr(api.Api, "now", lambda self: time.time() + 3600)
        x.send(b"\r\n")
        until(lambda: reading.cursor != before)
    assert reading.cursor < cursor_from(-60)


def test_a_fill_leaves_half_of_the_budget_and_counts_the_rest_as_a_gap(x):
    x.archive += missed(400)
    with Reading(cursor=cursor_from(200), cap=300) as reading:
        until(lambda: reading.records)
    assert 100 <= spent() <= 150
    assert reading.texts == texts(x.archive[-spent() :])
    assert ["daily cap" in gap for gap in reading.gaps] == [True]


def test_a_fill_holds_a_bounded_number_of_posts(x, monkeypatch):
    monkeypatch.setattr(search, "MAX_POSTS", 10)
    x.archive += missed(30)
    with Reading(cursor=cursor_from(200)) as reading:
        until(lambda: reading.records)
    assert (len(reading.records), len(reading.gaps)) == (10, 1)


@pytest.mark.parametrize("kind", ["x", "x-search"])
def test_what_is_older_than_a_week_is_a_gap(x, kind):
    x.archive += missed(2)
    with Reading(kind, cursor=cursor_from(30 * 86400)) as reading:
        until(lambda: reading.records)
    assert (reading.texts, reading.gaps) == (texts(x.archive), ["X's search reaches back only 7 days"])


def test_the_stream_goes_on_if_search_is_denied(x):
    x.fail(SEARCH, 403)
    with Reading(cursor=cursor_from(200)) as reading:
        until(lambda: reading.gaps)
        x.send({"data": tweet()})
        until(lambda: reading.records)
    assert (reading.error, reading.connects) == (None, 1)


@pytest.mark.parametrize("kind", ["x", "x-search"])
def test_failed_pages_are_asked_for_again_and_paid_for_once(x, hurried, kind):
    x.archive += missed(25)
    x.fail(SEARCH, 503)
    x.fail(SEARCH, 429)
    x.fail(SEARCH, 200, b"{broken")
    x.fail(SEARCH, 200, b"{cut", content_length=99)
    x.fail(SEARCH, 200, {"errors": [{"title": "Internal error"}]})
    with Reading(kind, cursor=cursor_from(200)) as reading:
        until(lambda: reading.records)
    assert (reading.texts, reading.gaps, spent()) == (texts(x.archive), [], 25)


@pytest.mark.parametrize("kind", ["x", "x-search"])
def test_a_stop_in_mid_search_keeps_the_cursor(x, kind):
    x.searchable.clear()
    with Reading(kind, cursor=(cursor := cursor_from(200))) as reading:
        until(lambda: x.asked(SEARCH))
    assert reading.cursor == cursor
    x.searchable.set()
    until(lambda: spent() == 0)


def test_polling_gives_each_post_once(x, monkeypatch):
    monkeypatch.setattr(search, "INTERVAL", 0.05)
    monkeypatch.setattr(search, "SECONDS_A_QUERY", 0)
    x.archive += missed(130)
    with Reading("x-search", cursor=cursor_from(200)) as reading:
        until(lambda: reading.records)
        x.archive.append(tweet("Next", age=-1))
        until(lambda: "Next" in reading.texts)
    assert reading.texts == texts(x.archive)
    assert not x.asked(RULES)


def test_polling_waits_for_the_rate_limit_to_reset(x):
    x.fail(SEARCH, 429, x_rate_limit_remaining=0, x_rate_limit_reset=int(time.time()) + 600)
    with Reading("x-search") as reading:
        until(lambda: reading.drops)
    assert 570 < reading.waits[0] <= 602


def test_a_bad_post_does_not_spoil_its_page(x):
    x.archive += [tweet(None, age=9), tweet("Good", age=8)]
    with Reading("x-search") as reading:
        until(lambda: reading.records)
    assert (reading.texts, len(reading.unread)) == (["Good"], 1)


def test_a_newer_cursor_is_refused(x):
    with Reading(cursor="x2:5") as reading:
        until(lambda: reading.error)
    assert "newer" in reading.error


@pytest.mark.parametrize("spelling", [x_server.GUIDES, x_server.OPENAPI])
def test_authors_places_and_chinese_come_under_either_spelling(x, spelling):
    x.spelling[SEARCH] = spelling
    x.places.append({"id": "p", "full_name": "Taipei, Taiwan", "country_code": "TW"})
    x.archive += [*missed(15), tweet("地震", age=9, author_id="7", lang="zh-TW", geo={"place_id": "p"})]
    with Reading("x-search", cursor=cursor_from(200), lang=["zh"]) as reading:
        until(lambda: reading.records or reading.error)
    last = reading.records[-1]
    assert (last.user, last.lang, last.location) == ("ana", "zh", Location(place="Taipei, Taiwan", country="TW"))
    assert x.asked(SEARCH)[-1]["query"] == '"flood" (lang:zh-CN OR lang:zh-TW)'
    assert len(x.asked(SEARCH)) == (2 if spelling is x_server.GUIDES else 3)


def test_the_user_is_not_blamed_for_a_spelling_that_tipwire_lacks(x):
    x.spelling[SEARCH] = {}
    with Reading("x-search") as reading:
        until(lambda: reading.error)
    assert "upgrade tipwire" in reading.error
    assert "--track" not in reading.error
