"""Files, folders, compression, JSON layouts and damage."""

import bz2
import gzip
import io
import json
import lzma
import zlib

import pytest

from tipwire.core import zstd
from tipwire.core.errors import TipwireError
from tipwire.ingest import read_posts
from tipwire.ingest.formats.values import MAX_DEPTH, MAX_RECORD_BYTES

DELETION = {"delete": {"status": {"id_str": "1"}}}


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress, lzma.compress, zstd.compress])
def test_compression_is_known_by_content(load, write, rows, monkeypatch, compress):
    packed = compress(lines(rows))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(packed)))
    assert list(read_posts([write(packed, "misnamed.xz")])) == list(read_posts(["-"])) == load(rows)


@pytest.mark.parametrize(
    "layout",
    [
        json.dumps,
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: json.dumps(rows, indent=0),
        lambda rows: json.dumps({"tweets": rows}, indent="\t"),
        lambda rows: json.dumps({"data": rows, "meta": {}}),
        lambda rows: "window.YTD.tweets.part0 = " + json.dumps(rows, indent=2),
        lambda rows: "\ufeff" + "\r\n\r\n".join(map(json.dumps, rows)),
        lambda rows: "".join(map(json.dumps, rows)) + "\n",
        lambda rows: "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]",
        lambda rows: lines(rows[:9]).decode() + "\n".join(json.dumps(row, indent=1) for row in rows[9:]),
    ],
)
def test_json_layouts(load, stats, rows, layout):
    rows = [row | {"text": row["text"] + ' }{ ["\\', "extra": [{"pad": "x" * 500}]} for row in rows]  # several chunks
    assert load(layout(rows)) == load(rows)
    assert not stats.problems


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": "9", "text": "cut o', "broken JSON"),
        (b'{"id": "9", "user": {"id": 1},', "broken JSON"),
        (b'{"id": "9", "user": {"id": 1}', "broken JSON"),
        (b"Connection reset", "not a JSON object"),
        (b'{"created_at": 1700000000, "text": "Caf\xe9"}', "not UTF-8"),
        (b'{"created_at": 1700000000, "text": null}', "no text"),
        (b'{"created_at": 1700000000, "text": "%b"}' % (b"x" * 100_001), "limit of 100,000"),
        (b'{"text": "%b"}' % (b"x" * MAX_RECORD_BYTES), "limit of 16 MB"),
        (b'{"a":' * 500_000 + b"1" + b"}" * 500_000, "nested deeper"),
        (b'{"tweets": [{"said": 1}]}', "no text column"),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("before", [0, 2])
def test_a_bad_line_costs_only_itself(load, stats, rows, line, cause, before):
    heard = []
    stats.on_problem = heard.append
    assert len(load(lines(rows[:before]) + line + b"\n" + lines(rows[before:]))) == len(rows)
    [problem] = heard
    assert (stats.bad, stats.notices) == (1, 0)
    assert str(problem).startswith(f"{problem.file}:{before + 1}: ")
    assert cause in problem.cause


def test_a_broken_object_in_a_pretty_array_costs_only_itself(load, stats, rows):
    assert len(load(json.dumps(rows, indent=2).replace('"Gauge 2 ', "Gauge 2 "))) == len(rows) - 1
    assert [problem.line for problem in stats.problems] == [8]


def test_nesting_up_to_the_limit_is_read(load, rows):
    nested = json.loads('{"a":' * (MAX_DEPTH - 1) + "1" + "}" * (MAX_DEPTH - 1))
    assert len(load(json.dumps([rows[0] | {"extra": nested}, rows[1]]))) == 2


def test_all_bad_records_are_counted_and_the_first_are_kept(load, stats, rows):
    load(lines(rows) + b"junk\n" * 50)
    assert (stats.bad, len(stats.problems)) == (50, 20)


@pytest.mark.parametrize(
    ("compress", "decompressor"),
    [(gzip.compress, lambda: zlib.decompressobj(31)), (lzma.compress, lzma.LZMADecompressor)],
)
def test_a_cut_off_file_gives_every_readable_post(load, stats, rows, compress, decompressor):
    cut = compress(lines(rows))[:-500]
    assert len(load(cut)) == decompressor().decompress(cut).count(b"}") > 0
    assert len(stats.truncated) == 1
    assert "cut off" in stats.problems[-1].cause


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("[]", "empty"),
        ("id,text\n1,Fog\n".encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04\x14\0\0\0", "unpack a zip"),
        (b"\x1f\x8b\x08", "cut off"),
        pytest.param(gzip.compress(b"x" * 2 * MAX_RECORD_BYTES, 1), "too long", id="one long line"),
        (b"BZh9 is not bzip2", "damaged"),
        ([{"limit": {"track": 1}}, DELETION], "only deletions or notices"),
    ],
)
def test_a_file_without_posts_is_an_error(load, content, cause):
    with pytest.raises(TipwireError, match=f"dump0.*no readable post.*{cause}"):
        load(content)


def test_errors_come_before_the_first_record(write, rows, tmp_path):
    with pytest.raises(TipwireError, match="empty"):
        next(read_posts([write(rows), write("")]))
    with pytest.raises(TipwireError, match="absent: no such file"):
        next(read_posts([write(rows), tmp_path / "absent"]))


def test_deletions_and_notices_may_have_files_of_their_own(load, stats, rows):
    load([DELETION], rows, [{"limit": {"track": 1}}])
    assert (stats.files, stats.posts, stats.deletions, stats.notices) == (3, len(rows), 1, 1)


def test_a_folder_may_hold_other_files(write, stats, rows, tmp_path):
    write(rows[:2], "a.jsonl")
    write(rows[2:3], "deep/er/b")
    write(rows[3:], ".cache/c.jsonl")
    write("# Harbour posts\n\nCollected in May.\n", "README.md")
    write('window.YTD.like.part0 = [{"like": {"tweetId": "1"}}]', "like.js")
    write(b"\x89PNG\r\n\x1a\n\0\0\0", "logo.png")
    assert len(list(read_posts([tmp_path], report=stats))) == 3
    assert (stats.files, stats.bad, stats.problems, len(stats.skipped)) == (2, 0, [], 3)


def test_a_folder_without_posts_says_why(write, tmp_path):
    with pytest.raises(TipwireError, match="holds no files"):
        next(read_posts([tmp_path]))
    write("id,said\n1,Fog\n", "posts.csv")
    with pytest.raises(TipwireError, match=r"posts\.csv.*no text column"):
        next(read_posts([tmp_path]))


def test_progress_counts_bytes_on_disk(load, stats, rows):
    steps, contents = [], [gzip.compress(lines(rows)), lines(rows)]
    stats.on_progress = lambda *step: steps.append(step)
    load(*contents)
    total = sum(map(len, contents))
    assert steps == sorted(steps)
    assert steps[-1] == (total, total)


def test_python_warns_of_all_that_files_lose(write, rows):
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    write(gzip.compress(lines)[:-200], "dumps/cut")
    write(lines + b"{broken\n", "dumps/flawed")
    notes = write("Nothing to see", "dumps/notes")
    with pytest.warns(UserWarning, match="tipwire: ") as caught:
        list(read_posts(notes.parent))
    cut, bad, skipped = (str(warning.message) for warning in caught)
    assert "cut: cut off" in cut
    assert "bad record" in bad
    assert f"skipped {notes}" in skipped


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
@pytest.mark.parametrize("later_text", ["Fog", 'They call it "fog"'])
def test_an_unclosed_quote_in_an_array_on_one_line_loses_one_post(load, stats, rows, separators, later_text):
    rows[100]["text"] = later_text
    rows[200]["mentions"] = [{"id": "7"}, {"id": "8"}]
    text = json.dumps(rows, separators=separators).replace('reads 125 mm"', "reads 125 mm")
    assert [post.id for post in load(text)] == [row["id"] for row in rows if row["id"] != "5"]
    assert stats.bad == 1
