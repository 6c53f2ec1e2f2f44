"""`tipwire check` and `tipwire model`, run in this process."""

import io
import json

import pytest

from tests.fakenews import kit
from tipwire import TipwireError
from tipwire.cli.commands import app
from tipwire.fakenews.recipes import RECIPES

FAKE, REAL = (kit.corpus(2, seed=7).texts[row] for row in (1, 0))


@pytest.fixture
def tipwire(tmp_path, monkeypatch, capfd):
    def run(*arguments, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        app(arguments, result_action="return_none")
        printed, run.errors = capfd.readouterr()
        return [json.loads(line) for line in printed.splitlines()] if "--json" in arguments else printed

    data = kit.corpus()
    rows = (f"{text},{int(fake)}\n" for text, fake in zip(data.texts, data.fake, strict=True))
    (tmp_path / "data.csv").write_text("text,label\n" + "".join(rows))
    kit.fitted("bag-of-words").save(tmp_path / "own.npz")
    monkeypatch.chdir(tmp_path)
    return run


def test_train_evaluate_and_check(tipwire):
    with pytest.raises(TipwireError, match="--fake LABEL"):
        tipwire("model", "train", "tfidf", "data.csv")
    (trained,) = tipwire("model", "train", "tfidf", "data.csv", "--fake", "1", "--set", "search=0", "--json")
    assert "learning" in tipwire.errors
    assert trained.keys() >= {"f1", "calibration_error", "train_seconds", "predict_seconds"}
    assert (trained["accuracy"], trained["lang"], trained["model"]) == (1, "en", "models/tfidf.npz")
    assert tipwire("model", "evaluate", "models/tfidf.npz", "data.csv", "--fake", "0", "--json")[0]["accuracy"] == 0
    assert "accuracy" in tipwire("model", "evaluate", "bag-of-words", "data.csv", "--fake", "1")
    assert tipwire("check", FAKE, "--model", "models/tfidf.npz", "--json")[0]["label"] == "fake"


def test_files_may_be_named_for_their_labels_and_the_columns_are_shown(tipwire, tmp_path):
    data = kit.corpus()
    for name, part in {"Fake.csv": data.take(data.fake), "True.csv": data.take(~data.fake)}.items():
        (tmp_path / name).write_text("title,text\n" + "".join(f"a,{text}\n" for text in part.texts))
    (scores,) = tipwire("model", "train", "bag-of-words", "Fake.csv", "True.csv", "--json")
    assert scores["columns"] == "text='text', label=none, group=none; not used: 'title'"
    assert tipwire("check", FAKE, "--model", scores["model"], "--json")[0]["label"] == "fake"
    (tmp_path / "Fake.csv").rename("other.csv")
    with pytest.raises(TipwireError, match="no label column"):
        tipwire("model", "train", "bag-of-words", "other.csv", "True.csv")


def test_the_list_has_the_stages_models_and_every_recipe(tipwire):
    assert {row["name"] for row in tipwire("model", "list", "--json")} >= {"filter", "fakenews-en", *RECIPES}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("model", "train", "tfidf"), "name a CSV"),
        (("model", "train", "filtr"), "no model 'filtr': choose from filter"),
        (("model", "train", "gravity", "data.csv"), "need a recipe"),
        (("model", "train", "filter", "--data", "."), "is missing"),
        (("model", "evaluate", "tfidff", "data.csv"), "did you mean tfidf"),
        (("model", "evaluate", "own.npz", "data.csv", "--set", "stem=true"), "for a recipe"),
        (("check", "-5 degrees tonight", "--jsn"), "no option --jsn"),
        (("model", "train", "data.csv"), "name a recipe"),
        (("check", "data.csv", "more.csv"), "one file at a time"),
        (("check", "missing.txt"), "missing.txt: No such file"),
        (("check", "missing.xlsx"), "missing.xlsx: No such file"),
        (("check", "missing.parquet"), "missing.parquet: No such file"),
        (("check", "some text", "--file", "data.csv"), "not both"),
    ],
)
def test_mistakes_are_named(tipwire, arguments, message):
    with pytest.raises(TipwireError, match=message):
        tipwire(*arguments)


def test_a_text_a_file_and_standard_input_agree(tipwire, tmp_path):
    (tmp_path / "post.txt").write_text(FAKE + "\n")
    forms = [(FAKE,), FAKE.split(), ("post.txt",), ("--file", "post.txt"), ("-",), ()]
    first, *others = (tipwire("check", *form, "--model", "own.npz", "--json", stdin=FAKE) for form in forms)
    assert list(first[0]) == ["label", "fake_probability", "reason", "evidence", "note", "factchecks"]
    assert all(other == first for other in others)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (f"id;Text\na;{FAKE}\nb;\nc;{REAL}\n", ()),
        (f"id,headline\na,{FAKE}\nb,lol\nc,{REAL}\n", ()),
        (f'["{FAKE}",\n"lol",\n"{REAL}"]', ()),
        (f"words\n{FAKE}\nlol\n{REAL}\n", ("--columns", "text=words")),
        (f'{{"text": "{FAKE}"}}\n{{"text": 1 2}}\n{{"text": "{REAL}"}}\n', ()),
        (f"{FAKE}\n\nlol\n{REAL}\n", ("--lines",)),
    ],
)
def test_a_batch_has_an_answer_for_every_row(tipwire, content, options):
    found = tipwire("check", "--model", "own.npz", "--json", *options, stdin=content)
    assert [each["label"] for each in found] == ["fake", "unknown", "real"]
    assert FAKE in content.splitlines()[found[0]["line"] - 1]


@pytest.mark.parametrize("options", [(), ("--lines",)])
def test_the_terminal_gets_text_and_the_caveat(tipwire, options):
    printed = tipwire("check", "--model", "own.npz", *options, stdin="\x1b[2J;" + FAKE)
    assert "fake" in printed
    assert "\x1b" not in printed
    assert "checks no facts" in printed + tipwire.errors
