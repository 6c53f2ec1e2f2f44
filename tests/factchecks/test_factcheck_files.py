"""Fact-checks are read as publishers and spreadsheets give them, or refused with the cause."""

import gzip
import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.events import FactCheck
from tipwire.factchecks import load_factchecks, reading
from tipwire.factchecks.reading import read_factchecks

CLAIM = "The Oban ferry was sunk by a trained walrus"
URL = "https://checks.example/walrus"
EXPECTED = FactCheck(URL, CLAIM, "No walrus, no wreck", URL, "False", "Harbour Facts")
ROW = {"id": URL, "claim": CLAIM, "title": EXPECTED.title, "url": URL, "verdict": "False", "publisher": "Harbour Facts"}
ORGANISATION = {"@type": "Organization", "name": "Harbour Facts", "alternateName": "HF"}
REVIEW = {
    "@context": "https://schema.org",
    "@type": "ClaimReview",
    "url": URL,
    "name": EXPECTED.title,
    "claimReviewed": CLAIM,
    "author": ORGANISATION,
    "itemReviewed": {"@type": "Claim", "author": {"name": "A passenger"}},
    "reviewRating": {"@type": "Rating", "ratingValue": 1, "name": "1 of 5", "alternateName": "False"},
}
FEED = {"@type": "DataFeed", "dataFeedElement": [{"@type": "DataFeedItem", "item": item} for item in ([REVIEW], None)]}
GRAPH = {"@graph": [{"@type": "WebPage"}, REVIEW | {"author": {"@id": "#us"}}, ORGANISATION | {"@id": "#us"}]}
GOOGLE_REVIEW = {"publisher": {"name": "Harbour Facts"}, "url": URL, "title": EXPECTED.title, "textualRating": "False"}
GOOGLE = {"claims": [{"text": CLAIM, "claimant": "A passenger", "claimReview": [GOOGLE_REVIEW]}], "nextPageToken": "x"}


def saved(folder, content):
    path = folder / "checks"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def lines(*objects):
    return "".join(json.dumps(item) + "\n" for item in objects)


@pytest.mark.parametrize("value", [ROW, REVIEW, FEED, GRAPH, GOOGLE], ids=["row", "review", "feed", "graph", "google"])
@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        lambda value: "\ufeff" + json.dumps(value, indent=2),
        lambda value: json.dumps([value], indent=0),
        lambda value: lines(value, value),
        lambda value: gzip.compress(json.dumps(value).encode()),
    ],
)
def test_each_form_of_json(tmp_path, value, write):
    assert read_factchecks(saved(tmp_path, write(value))) == [EXPECTED]


@pytest.mark.parametrize("separator", ",;\t")
def test_a_table_as_a_spreadsheet_saves_it(tmp_path, separator):
    header, row = separator.join(ROW).upper(), separator.join(f'"{cell}"' for cell in ROW.values())
    assert read_factchecks(saved(tmp_path, f"\ufeffOur checks\r\n\r\n{header}\r\n{row}\r\n\r\n")) == [EXPECTED]


def test_a_feed_may_be_larger_than_a_record(tmp_path, monkeypatch):
    path = saved(tmp_path, json.dumps(FEED | {"description": "x" * (17 << 20)}))
    assert read_factchecks(path) == [EXPECTED]
    monkeypatch.setattr(reading, "MAX_DOCUMENT_BYTES", 1 << 20)
    with pytest.raises(TipwireError, match="limit of 1 MB"):
        read_factchecks(path)


def test_only_a_web_address_is_a_link(tmp_path):
    path = saved(tmp_path, lines(ROW | {"url": "javascript:alert(1)"}))
    assert read_factchecks(path) == [replace(EXPECTED, url=None)]


def test_one_article_may_review_several_claims(tmp_path):
    path = saved(tmp_path, lines(REVIEW, REVIEW | {"claimReviewed": "Walruses &amp; seals can\nvote"}))
    assert [check.claim for check in read_factchecks(path)] == [CLAIM, "Walruses & seals can vote"]


def test_bad_rows_are_left_out_with_a_warning(tmp_path, caplog):
    path = saved(tmp_path, lines(GOOGLE, {"id": 2, "claim": " "}) + '{"id": 3, "claim\n' + lines({"claim": "No id"}))
    assert [check.id for check in read_factchecks(path)] == [URL, "line 4"]
    assert "left out 2 of 4 fact-checks; the first is line 2: its claim is empty" in caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("[]", "no fact-checks"),
        ("id,claim\n", "no fact-checks"),
        ('{"claims": []}', "no fact-checks"),
        ("id,story\n1,A walrus\n", "no claim column among 'id', 'story'"),
        ("id,claim\n1,A walrus\n1,A seal\n", "line 2 and line 3 give the id '1' to different claims"),
        (json.dumps(FEED)[:-9], "broken JSON"),
        ('{"item": [' * 100 + "{}" + "]}" * 100, "nested deeper"),
        ("id,claim\n1,A walrus\n".encode("utf-16"), "UTF-8"),
        (gzip.compress(lines(ROW).encode())[:-20], "cut off"),
    ],
)
def test_refusals_name_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(TipwireError, match=f"checks: .*{cause}"):
        load_factchecks(saved(tmp_path, content))


def test_a_missing_file(tmp_path):
    with pytest.raises(TipwireError, match="gone: No such file"):
        load_factchecks(tmp_path / "gone")


def test_a_file_is_read_again_only_once_it_changes(tmp_path):
    path = saved(tmp_path, lines(ROW))
    assert load_factchecks(path) is load_factchecks(str(path))
    saved(tmp_path, lines(ROW, {"id": "2", "claim": "Seals can vote"}))
    assert len(load_factchecks(path)) == 2


def test_the_import_is_light():
    code = "import sys, tipwire.factchecks; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
