"""A guess is checked against the data: the result is right, or a message names the cause."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.ingest.test_exports import CASES, ORIGINAL, TIME
from tipwire import TipwireError, read_posts
from tipwire.cli.summary import MOST_LINES, summarise_reading
from tipwire.ingest import ordering
from tipwire.ingest.formats.json_record import parse_record

TEXT = "The footbridge at Orlen Quay is shut after a barge struck it"


def table(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in [rows[0].keys(), *(row.values() for row in rows)])


@pytest.fixture(params=[table, lambda *rows: list(rows), lambda *rows: json.dumps({"data": rows})])
def read(request, load):
    return lambda *rows, **options: load(request.param(*rows), **options)


@pytest.mark.parametrize("name", ["dotted_time.csv", "time_utc_column.csv"])
def test_a_date_takes_its_time_from_another_column(name):
    noon = datetime(2026, 5, 4, 12, tzinfo=UTC)
    assert [post.created_at for post in read_posts(CASES / name)] == [noon + timedelta(minutes=n) for n in range(10)]


@pytest.mark.parametrize(
    "cells",
    [
        {"date": "2025-03-18 09.20.05"},
        {"date": "18.03.2025", "Uhrzeit": "09.20.05"},
        {"Date": "2025-03-18 00:00:00", "Time Posted": "9:20:05 AM"},
        {"Date": "2025-03-18", "Time (CET)": "10:20:05"},
        {"Date (UTC-5)": "2025-03-18 04:20:05"},
        {"date": "2025-03-18", "time": "18:20:05", "timezone": "Asia/Tokyo"},
        {"created_at": "2025-03-18 11:20:05", "time": 1742289605},
        {"created_at": "yesterday", "timestamp": 1742289605},
        {"date": "2025-03-18", "timestamp": "2025-03-18T09:20:05Z"},
        {"id": ORIGINAL, "date": "2025-03-18 14:50:05"},
        {"id": ORIGINAL, "date": "2025-03-18 16:20:05 WIB"},
        {"id": ORIGINAL, "created_at": "2020-02-03T10:00:00Z", "date": "2025-03-18T09:20:05Z"},
    ],
    ids=str,
)
def test_times(read, stats, cells):
    assert [post.created_at for post in read(cells | {"text": TEXT})] == [TIME]
    assert not stats.doubts


def test_the_time_of_collection_is_not_the_posts(read, stats):
    rows = [{"timestamp": 1790000000, "date": f"2025-03-18 09:2{n}:05", "text": TEXT} for n in range(3)]
    assert read(*rows)[0].created_at == TIME
    assert "--columns created_at=timestamp" in stats.doubts[0].cause


def test_an_id_of_another_network_moves_no_time(read):
    assert read({"id": "114200000000000771", "date": "2025-03-18 09:20:05", "text": TEXT})[0].created_at == TIME


def test_dates_without_times_are_pointed_out(read, stats):
    read({"date": "2025-03-18", "text": TEXT}, {"date": "2025-03-19", "text": TEXT})
    assert "midnight" in stats.doubts[0].cause


def test_an_impossible_date_is_a_bad_record(write, stats, rows):
    assert (
        len(list(read_posts(write((CASES / "year_0001.jsonl").read_text() + json.dumps(rows[0])), report=stats))) == 1
    )
    assert stats.bad == 10


@pytest.mark.parametrize(
    "cells",
    [
        {"text": "footbridge at Orlen Quay", "tweet": TEXT},
        {"text": "photo", "body": TEXT},
        {"full_text": "", "text": TEXT},
        {"full_text": TEXT[:30] + "…", "text": TEXT},
        {"text": TEXT, "content": f"<p>{TEXT}</p>"},
        {"full_text": TEXT, "text": f"RT @ana: {TEXT}"},
    ],
    ids=range(6),
)
def test_the_whole_text_is_read(read, stats, cells):
    assert read(cells | {"date": 1742289605})[0].text == TEXT
    assert not stats.doubts


@pytest.mark.parametrize("cells", [{"text": "Fog lies over the bay", "body": TEXT}, {"post": "photo", "body2": TEXT}])
def test_a_doubtful_text_names_the_other_column(read, stats, cells):
    other = list(cells)[1]
    assert read(cells | {"date": 1742289605}, columns={"text": other})[0].text == TEXT
    assert not stats.doubts
    read(cells | {"date": 1742289605})
    assert f"--columns text={other}" in stats.doubts[0].cause


def test_a_record_on_its_own_is_not_read_by_another(rows):
    for text, body in ("photo", TEXT), (TEXT, "photo"):
        assert parse_record(json.dumps(rows[0] | {"text": text, "body": body}).encode())[0].text == TEXT


def test_an_id_column_must_tell_posts_apart(read):
    posts = read(*({"post_id": 7, "id": n, "date": 1742289605, "text": f"Gauge {n}"} for n in range(1, 4)))
    assert [post.id for post in posts] == ["1", "2", "3"]


def test_the_address_gives_a_rounded_id_and_the_author(read):
    [post] = read({"id": "1.90193E+18", "text": TEXT, "url": f"https://x.com/ana/status/{ORIGINAL}?s=20"})
    assert (post.id, post.user) == (ORIGINAL, "ana")


@pytest.mark.parametrize(("given", "parent"), [("ana", None), (f"https://x.com/ana/status/{ORIGINAL}", ORIGINAL)])
def test_a_parent_is_an_id(read, rows, given, parent):
    assert read(rows[0] | {"reply_to": given})[0].reply_to == parent


def test_rounded_parents_are_pointed_out(read, stats, rows):
    assert read(rows[0] | {"reply_to": 1.9019265698661663e18})[0].reply_to is None
    assert "rounded" in stats.doubts[0].cause


def test_nested_keys(load):
    [post] = read_posts(CASES / "nested.jsonl", columns={"text": "allProperties.text"})
    assert (post.id, post.text) == ("1", "Bridge closed after a crash")
    record = {"when": {"utc": 1742289605}, "parts": [{"said": TEXT}], "by": {"nick": "ana"}}
    [post] = load([record], columns={"text": "parts.0.said", "user": "by.nick", "created_at": "when.utc"})
    assert (post.created_at, post.user, post.text) == (TIME, "ana", TEXT)
    with pytest.raises(TipwireError, match=r"no text column among 'when\.utc'"):
        load([record])


def test_a_language_may_be_spelt_out():
    assert {post.lang for post in read_posts(CASES / "language_english.csv")} == {"en"}


def test_stray_quotes_swallow_no_rows(load, stats):
    content = (CASES / "stray_quotes.tsv").read_text()
    assert len(load(content)) == 10
    assert len(load(content.replace(",", "").replace("\t", ","))) == 9
    assert "quote" in stats.problems[0].cause


def test_a_lone_carriage_return_is_part_of_the_text(load):
    assert [post.text for post in load("date,text,user\n1742289605,Fog\rat sea,ana\n")] == ["Fog\nat sea"]


@pytest.mark.parametrize("run_size", [1, ordering.RUN_SIZE])
def test_different_posts_with_one_id_are_all_kept(stats, monkeypatch, run_size):
    monkeypatch.setattr(ordering, "RUN_SIZE", run_size)
    monday, tuesday = CASES / "monday.csv", CASES / "tuesday.csv"
    posts = list(read_posts([tuesday, monday, tuesday], report=stats))
    assert (len({post.id for post in posts}), stats.shared_ids, stats.repeats) == (20, 10, 10)
    assert posts == list(read_posts([monday, tuesday]))
    assert posts[:10] == list(read_posts(monday))


def test_the_summary_says_what_was_chosen_and_is_short(write, stats, tmp_path, capsys):
    for number in range(50):
        write("Notes\n", f"{number}.txt")
    list(read_posts([tmp_path, CASES / "tcat.csv", CASES / "zeeschuimer.ndjson"], report=stats))
    summarise_reading(stats)
    said = capsys.readouterr().err
    assert "CSV from DMI-TCAT, with id=id, created_at=time, user=from_user_name, text=text" in said
    assert "Zeeschuimer" in said
    assert said.count("warning") == MOST_LINES + 1
