"""The daily cap on what X bills."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.sources import x_server
from tests.sources.following import Following
from tests.sources.x_server import SEARCH, STREAM, TOKEN, Reading, spent, tweet, until
from tipwire.core.errors import TipwireError
from tipwire.core.messages import Tick
from tipwire.core.posts import Post
from tipwire.ingest import live
from tipwire.ingest.sources.x import api, budget, open_x
from tipwire.ingest.sources.x.budget import Ledger

x, hurried = x_server.x, x_server.hurried


def by_new_author(n):
    return {"data": tweet(author_id=str(n)), "includes": {"users": [{"id": str(n), "username": "ana"}]}}


def test_the_default_cap_is_five_dollars_and_users_count(x):
    x.send(*map(by_new_author, range(400)))
    with Reading() as reading:
        until(lambda: reading.drops and not x.open_streams)
    assert (len(reading.records), spent(), len(x.asked(STREAM))) == (332, 996, 1)
    assert reading.gaps == ["the daily cap of 1,000 reads ($5.00) is spent"]
    assert "--daily-cap" in reading.drops[0][0]


def test_repeats_within_a_day_are_free(x):
    x.send(*[by_new_author(1)] * 5)
    with Reading() as reading:
        until(lambda: len(reading.records) == 5)
    assert spent() == 3


@pytest.mark.parametrize("restart", [False, True])
def test_the_next_day_starts_afresh_and_fills_nothing(x, monkeypatch, restart):
    tomorrow = budget.today() + 1
    x.send(line := by_new_author(1))
    with Reading(cap=5) as reading:
        until(lambda: reading.drops and not x.open_streams)
        assert reading.cursor == ""
        if not restart:
            monkeypatch.setattr(budget, "today", lambda: tomorrow)
            until(lambda: reading.connects == 2)
    monkeypatch.setattr(budget, "today", lambda: tomorrow)
    with Reading(cursor="") as reading:
        until(lambda: reading.connects and x.open_streams == 1)
        x.send(line)
        until(lambda: reading.records)
    assert (spent(), x.asked(SEARCH)) == (3, [])


def test_search_stops_short_of_the_cap(x):
    x.archive += [tweet(age=5, author_id=str(n)) for n in range(200)]
    with Reading("x-search", cap=200) as reading:
        until(lambda: reading.drops)
    assert 150 < spent() == 3 * len(reading.records) <= 200
    assert reading.cursor == ""


def test_the_count_outlives_a_killed_process_and_binds_the_next(x, tmp_path):
    x.send(*map(by_new_author, range(20)))
    code = "from tests.sources.x_server import Reading; import time\nwith Reading(): time.sleep(60)"
    with subprocess.Popen([sys.executable, "-c", code]) as process:
        try:
            until(lambda: spent() == 60)
        finally:
            process.kill()
    x.requests.clear()
    for kind in ("x", "x-search"):
        with Reading(kind, cap=60) as reading:
            until(lambda: reading.drops)
        assert "daily cap" in reading.drops[0][0]
    assert not x.requests
    assert not any(TOKEN.encode() in bytes(file) + file.read_bytes() for file in tmp_path.rglob("x-*"))


def test_readers_at_once_cannot_overdraw_and_tokens_do_not_share(x):
    with ThreadPoolExecutor(8) as pool:
        holds = list(pool.map(lambda _: Ledger("a", 100).hold(10), range(40)))
    assert sum(map(bool, holds)) == 10
    assert Ledger("b", 100).room() == 100


@pytest.mark.parametrize("flaw", ["newer", "delete it"])
def test_nothing_is_read_without_a_sound_ledger(x, flaw):
    book = Ledger(api.Api.from_environment().account, 1)
    book.room()
    if flaw == "newer":
        with closing(sqlite3.connect(book.path)) as db:
            db.execute("PRAGMA user_version = 2")
    else:
        book.path.write_text("not a database" * 100)
    with Reading() as reading:
        until(lambda: reading.error)
    assert flaw in reading.error
    assert not x.requests


@pytest.mark.parametrize(("kind", "cap"), [("x", 0), ("x", -1), ("x-search", 49)])
def test_a_cap_too_small_for_one_read_is_refused(x, kind, cap):
    with pytest.raises(TipwireError, match="--daily-cap must be at least"):
        open_x(kind, ["flood"], ["en"], "x", cap)


def test_what_x_billed_is_kept_and_its_window_ends_at_the_cap(x, monkeypatch):
    monkeypatch.setattr(live, "QUIET_SECONDS", 0.1)
    x.send(by_new_author(1))
    with Following("x", window=1, track="matched by x alone", daily_cap=5) as feed:
        feed.until(lambda: feed.status.cause, posts=1)
        ticks = len(feed.bodies(Tick))
        feed.until(lambda: len(feed.bodies(Tick)) > ticks)
    assert len(feed.bodies(Post)) == 1
