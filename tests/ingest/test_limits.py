"""Past a limit, every reader refuses with the cause, and without unpacking what is left."""

import json

import pytest

from tests.ingest.test_fuzz import RECORDING
from tipwire import TipwireError, load_settings, load_watchlists
from tipwire.core import zstd
from tipwire.ingest import read_stream, records
from tipwire.ingest.formats.values import MAX_RECORD_BYTES
from tipwire.ingest.records import opened
from tipwire.training.evaluation import read_labels

POST = b'{"id": 1, "created_at": 1700000000, "text": "Fog", "event": "fog"}\n'
TABLE = b"id,created_at,text,event\n1,1700000000,Fog,fog\n"


def endless(start, filler):
    """Unpacks to 64 GB."""
    return zstd.compress(start) + zstd.compress(filler * (1 << 24)) * 4096


def read_texts(path, read=lambda stream: records.rows(stream, {})):
    with opened(path) as stream:
        return list(read(stream))


@pytest.mark.parametrize(
    ("start", "filler"),
    [(POST + b'{"text": "', b"a"), (POST, b"a"), (POST, b"["), (POST, b"\n"), (TABLE, b"a"), (RECORDING, b"a")],
    ids=["string", "stray text", "brackets", "blank lines", "cell", "recording"],
)
def test_a_record_without_end_stops_its_file_and_keeps_the_posts_before(write, stats, start, filler):
    list(read_stream(write(endless(start, filler)), None, stats))
    assert (stats.posts, len(stats.truncated)) == (1, 1)
    assert stats.bad <= 1
    assert any("no record ends within 64 MB" in problem.cause for problem in stats.problems)


@pytest.mark.parametrize("read", [read_labels, read_texts, lambda path: read_texts(path, records.lines)])
def test_labels_and_texts_without_end_are_refused(write, read):
    with pytest.raises(TipwireError, match="no record ends"):
        read(write(endless(TABLE, b"a")))


def test_no_field_of_a_post_is_without_limit(load, stats):
    huge = json.loads(POST) | {"id": 2, "user": "a" * 2_000_000}
    assert [post.id for post in load([huge, json.loads(POST)])] == ["1"]
    assert "limit of 1 MB" in stats.problems[0].cause


def test_a_long_article_is_a_text_and_a_longer_one_is_not(write):
    article = "Fog, and more fog.\n" * 10_000 + "The end"
    assert [row.text for row in read_texts(write(f'text,label\n"{article}",real\n'))] == [article]
    assert "limit of 1,000,000" in read_texts(write([{"text": article * 6}]))[0].problem


@pytest.mark.parametrize("load", [lambda path: load_settings(config=path), load_watchlists])
@pytest.mark.parametrize(
    ("text", "cause"),
    [("#" * 1_000_001, "limit of 1,000,000"), ("a = " + "[" * 100_000, "nested"), ("a" + ".a" * 400_000, "nested")],
    ids=["size", "arrays", "keys"],
)
def test_toml_has_limits(write, load, text, cause):
    with pytest.raises(TipwireError, match=cause):
        load(write(text))


@pytest.mark.parametrize("indent", [None, 2])
def test_a_wrapper_too_large_for_a_record_gives_its_posts(load, stats, rows, indent):
    padded = [row | {"note": "]} " * 20_000} for row in rows]
    wrapper = {"schema": {"items": [{"name": "id"}]}, "data": padded, "meta": {"pages": [{"text": "no post"}]}}
    text = json.dumps(wrapper, indent=indent)
    assert len(text) > MAX_RECORD_BYTES
    posts = load(f"{text}\n{json.dumps(rows[-1] | {'id': '301'})}\n")
    assert [post.text for post in posts] == [row["text"] for row in (*rows, rows[-1])]
    assert (stats.bad, stats.truncated) == (0, [])
