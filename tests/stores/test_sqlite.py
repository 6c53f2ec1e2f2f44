import random
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from math import inf
from zlib import crc32

import pytest

from tests.stores.samples import event, ids, story_post
from tipwire import TipwireError
from tipwire.core.posts import Deletion
from tipwire.desk.store import FORMAT, database
from tipwire.desk.store.keys import post_key
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.desk.store.terms import post_terms, story_terms


@pytest.fixture
def path(tmp_path):
    return tmp_path / "desk.db"


@pytest.fixture
def store(path):
    with closing(SqliteStore(path)) as store:
        yield store


def run_sql(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(("seed", "longest"), [(0, 50), (4, 600), (2, 2500)])
def test_deleted_text_leaves_the_disk(store, path, seed, longest):
    """Stories of many sizes change in turn, so that SQLite moves rows between pages."""
    pick, numbers = random.Random(seed), range(1000)
    for revision in range(1, 6):
        texts = {it: f"secret{it}x " + "a" * pick.randrange(longest) for it in pick.sample(numbers, 600)}
        store.put(event(str(number), text, revision=revision) for number, text in texts.items())
    kept = set(map(int, ids(store.changes(0, 1000)))) - set(gone := pick.sample(numbers, 600))
    for first in range(0, len(gone), 50):
        store.redact(Deletion(f"{number}-1") for number in gone[first : first + 50])
    found = set(map(int, re.findall(rb"secret(\d+)x", on_disk(store, path))))
    assert found <= kept
    assert len(found) > 0.9 * len(kept)  # some straddle two pages


def on_disk(store, path):
    assert store.scrub()
    return b"".join(file.read_bytes() for file in path.parent.iterdir())


@pytest.mark.parametrize(("seed", "longest"), [(0, 50), (4, 600), (2, 2500)])
def test_deleted_edited_and_expired_posts_leave_the_disk(store, path, seed, longest):
    pick = random.Random(seed)
    for turn in range(6):
        texts = {it: f"secret{turn}{it}x " + "a" * pick.randrange(longest) for it in pick.sample(range(2000), 500)}
        store.put_posts(story_post(str(number), text, f"s{number % 9}") for number, text in texts.items())
        if turn == 0:
            first_stored = time.time()
        store.redact(Deletion(str(number)) for number in pick.sample(range(2000), 200))
    assert store.expire(first_stored, -inf)
    kept = {stored.post.text.split()[0].encode() for stored in store.posts_after(0, 2000)}
    found = set(re.findall(rb"secret\d+x", on_disk(store, path)))
    assert found <= kept
    assert len(found) > 0.9 * len(kept) > 500


def test_the_hashes_of_deleted_words_leave_the_disk_when_the_index_is_compacted(store, path):
    for number in range(3):
        store.put_posts([story_post(str(number), f"Ferry {'regretted' * (number == 1)}")])
    ending = max(post_terms(story_post("1", "regretted")).split(), key=len)[-20:].encode()
    store.redact([Deletion("1")])
    assert ending in on_disk(store, path)
    list(store.catalog().compact())
    assert ending not in on_disk(store, path)
    assert len(store.catalog().posts_with([post_key("0"), post_key("1"), post_key("2")])) == 2


def test_the_terms_are_those_of_this_format():
    """An entry leaves the index by its terms. If they change, raise the format and build the index again."""
    text = "RT @ann: U.S. ferry's crew #SearchAndRescue 1,200 Beyoncé 東京で地震 والزلزال https://example.org"
    terms = sorted([*post_terms(story_post("1", text)).split(), *story_terms(event(text=text, sources=1)).split()])
    assert (FORMAT, crc32(" ".join(terms).encode())) == (2, 4096522893)


def test_a_transaction_is_all_or_nothing_and_holds_up_no_reader(store):
    with suppress(KeyError), store.transaction() as connection, ThreadPoolExecutor() as pool:
        connection.execute("CREATE TABLE journal (line)")
        store.put([event()])
        assert store.get("s1")
        assert pool.submit(store.get, "s1").result(5) is None
        raise KeyError
    assert (store.get("s1"), store.last_change()) == (None, 0)
    with store.transaction() as connection:
        connection.execute("CREATE TABLE journal (line)")


@pytest.mark.parametrize(
    "make", [lambda path: path.write_text("a,b\n" * 500), lambda path: run_sql(path, "CREATE TABLE stories (x)")]
)
def test_another_programs_file_is_refused_and_left_alone(path, make):
    make(path)
    before = path.read_bytes()
    with pytest.raises(TipwireError, match=r"desk\.db is not a tipwire database"):
        SqliteStore(path)
    assert path.read_bytes() == before


def test_a_newer_format_is_refused(store, path):
    run_sql(path, "PRAGMA user_version = 3")
    with pytest.raises(TipwireError, match=r"has format 3.*upgrade"):
        SqliteStore(path)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TipwireError, match="in a folder that exists"):
        SqliteStore(tmp_path / "nowhere" / "desk.db")


def test_a_locked_file_can_be_read_and_says_why_it_cannot_be_written(store, path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.05)
    store.put([event()])
    with store.transaction(), closing(SqliteStore(path)) as other:
        assert other.get("s1")
        assert other.redact([Deletion("unknown")]) == 0
        with pytest.raises(TipwireError, match="locked by another program"):
            other.put([event("s2")])


def test_a_full_disk_loses_nothing_that_was_stored(store):
    store.put([event()])
    with store.transaction() as connection:
        connection.execute("PRAGMA max_page_count = 60")
    with pytest.raises(TipwireError, match="disk is full"):
        store.put(event(str(number), "a" * 5000) for number in range(100))
    store.put([event("s2")])
    assert ids(store.changes(0)) == ["s1", "s2"]
