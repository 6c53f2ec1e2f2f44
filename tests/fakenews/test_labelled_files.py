"""Labelled files as users save them, and what their labels mean."""

import gzip

import pytest

from tipwire import TipwireError
from tipwire.training.text_models import Job

TEXTS = ["Garlic cures it, they say", "Prices rose by 2%"]


@pytest.fixture
def read(tmp_path):
    def read(content, **keywords):
        path = tmp_path / "data"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        job = Job(**keywords)
        return job.read(path)[0], "\n".join(job.warnings)

    return read


def table(*labels):
    return "text,label\n" + "".join(f"text {row},{label}\n" for row, label in enumerate(labels))


@pytest.mark.parametrize(
    "content",
    [
        'text,label\n"Garlic cures it, they say",fake\nPrices rose by 2%,real\n',
        "\ufeffOur claims, 2024\r\n\r\nVerdict; Claim \r\n"
        "FAKE;Garlic cures it, they say\r\n;\r\n True ;Prices rose by 2%\r\n",
        "id\ttweet\tclass\n1\tGarlic cures it, they say\tdeceptive\n2\tPrices rose by 2%\ttruthful",
        '{"text": "Garlic cures it, they say", "label": "fake"}\n\n{"label": "real", "text": "Prices rose by 2%"}\n',
        gzip.compress(
            b'[{"text": "Garlic cures it, they say", "label": "fake"},\n'
            b' {"text": "Prices rose by 2%", "label": "real"}]'
        ),
    ],
)
def test_every_form_gives_the_same_texts(read, content):
    data, warnings = read(content)
    assert (data.texts, data.fake.tolist(), warnings) == (TEXTS, [True, False], "")


def test_columns_can_be_named_joined_and_ignored(read):
    content = "kop,romp,oordeel,event\nDam,Bursts,fake,flood\n"
    columns = {"text": "kop+romp", "label": "Oordeel"}
    data, _ = read(content, columns=columns)
    assert (data.texts, data.groups) == (["Dam\nBursts"], ["flood"])
    assert read(content, columns=columns | {"group": ""})[0].groups == [None]
    with pytest.raises(TipwireError, match="no text column among 'kop', 'romp'"):
        read(content)
    with pytest.raises(TipwireError, match="no column 'site'"):
        read(content, columns=columns | {"group": "site"})


@pytest.mark.parametrize("labels", [(0, 1), ("true", "false"), ("fake", "real", "satire"), ("a", "b"), ("fake", "0")])
def test_unclear_labels_must_be_explained(read, labels):
    with pytest.raises(TipwireError, match=f"--fake LABEL: the labels are '{labels[0]}'"):
        read(table(*labels))


@pytest.mark.parametrize(
    ("labels", "given", "expected"),
    [
        ((0, 1, "1.0"), {"fake": 1}, [False, True, True]),
        ((0, 1), {"fake": "0"}, [True, False]),
        ((0, 1), {"real": "0"}, [False, True]),
        (("TRUE", "False"), {"fake": False}, [False, True]),
        (("fake", "real", "satire"), {"fake": "fake,satire"}, [True, False, True]),
        (("fake", "real", "satire"), {"fake": "fake"}, [True, False]),
        (("a", "b", "c"), {"fake": "a", "real": ["c"]}, [True, False]),
    ],
)
def test_labels_mean_what_the_user_says(read, labels, given, expected):
    data, warnings = read(table(*labels), **given)
    assert data.fake.tolist() == expected
    assert ("left out" in warnings) == (len(expected) < len(labels))


@pytest.mark.parametrize(
    ("content", "given", "message"),
    [
        (table("a", "b", "c"), {"fake": "a"}, "which labels mean real"),
        (table(0, 1), {"fake": "fake"}, "no text has the label 'fake'"),
        (table(0, 1), {"fake": 0, "real": 0}, "both fake and real"),
        ("", {}, "empty"),
        ("text,label\n", {}, "no rows"),
        ("text,label\nCafé,fake\n".encode("cp1252"), {}, "line 2: the text is not UTF-8"),
        (table("fake").encode("utf-16"), {}, "UTF-8"),
        (gzip.compress(table(*range(99)).encode())[:-30], {}, "cut off"),
    ],
)
def test_what_cannot_be_read_is_refused(read, content, given, message):
    with pytest.raises(TipwireError, match=message):
        read(content, **given)


def test_the_first_record_may_lack_a_key(read):
    data, warnings = read('{"label": "fake"}\n{"text": "Prices rose", "label": "real"}\n')
    assert data.texts == ["Prices rose"]
    assert "line 1" in warnings


def test_a_few_bad_rows_are_named_and_left_out(read):
    data, warnings = read(table("fake", "real", "", "real,extra", "fake"))
    assert len(data) == 3
    assert "line 4" in warnings
    assert "line 5: the row has 3 cells" in warnings
