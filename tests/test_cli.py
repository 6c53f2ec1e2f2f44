import csv
import gzip
import json
import os
import random
import re
import subprocess
import sys

import msgspec
import pytest

from tests.processes import command
from tests.streams import FERRY, post, posts
from tipwire import DEMO, Replay, replay
from tipwire.cli.player import preparing
from tipwire.runtime.replay import LONGEST_PAUSE


def lines(records):
    return msgspec.json.Encoder().encode_lines(records).decode()


def test_json_is_what_the_python_api_gives_even_from_shuffled_overlapping_input():
    shuffled = DEMO.read_text(encoding="utf-8").splitlines() * 2
    random.Random(0).shuffle(shuffled)
    assert command("replay", "-", "--json", stdin="\n".join(shuffled)).stdout == lines(replay(DEMO))


def test_cards_and_summary_say_what_happened_and_keep_posts_as_text():
    hostile = [f"{text} \x1b[2J[bold]" for text in FERRY]
    stream = [*posts(hostile, user=None), post("bonjour", lang="fr")]
    result = command("replay", "-", stdin=lines(stream) + "{broken\n")
    assert "BREAKING" in result.stdout
    assert "[bold]" in result.stdout
    assert "\x1b" not in result.stdout + result.stderr
    for expected in ("standard input:12:", "1 bad record", "its own author", "--lang fr", "1 opened"):
        assert expected in result.stderr


def test_a_language_without_models_says_so():
    assert re.search("filter, sentiment, category", command("replay", DEMO, "--lang", "sw").stderr)


def test_a_run_tells_only_of_the_models_whose_lack_shows(capsys):
    with preparing({"pt": ["entities", "credibility"], "sw": ["idf", "category"]}):
        assert capsys.readouterr().err == "Language sw runs without these models, as there are none for it: category.\n"


def test_csv_has_a_row_a_story_and_no_formulas(tmp_path):
    stream = [*posts([f"={text}" for text in FERRY]), post("lol", 20)]
    result = command(
        "replay", "--set", "min_uniques=3", "-", "--csv", "--assignments", tmp_path / "a", stdin=lines(stream)
    )
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert (row["posts"], row["headline"][:2]) == ("10", "'=")
    assigned = [f"{item.id},{row['story_id']},{row['topic_id']}" for item in stream[:-1]]
    expected = ["post_id,story_id,topic_id", *assigned, f"{stream[-1].id},,"]
    assert (tmp_path / "a").read_text().splitlines() == expected


def test_posts_maps_columns():
    result = command(
        "posts", "-", "--columns", "text=said,user=who", stdin="id,date,said,who\n7,2026-05-04,hello,ann\n"
    )
    read = json.loads(result.stdout)
    assert (read["id"], read["created_at"], read["user"], read["text"]) == ("7", "2026-05-04T00:00:00Z", "ann", "hello")


def test_evaluate_prints_scores():
    scores = json.loads(command("evaluate", DEMO, "--labels", DEMO.with_name("demo.labels.csv"), "--json").stdout)
    assert (scores["alerts"], scores["precision"]) == (6, 1)


def test_a_cut_off_archive_gives_its_posts_and_fails(tmp_path):
    (path := tmp_path / "cut.gz").write_bytes(gzip.compress(DEMO.read_bytes())[:9000])
    result = command("posts", path, code=1)
    assert result.stdout.count("\n") > 50
    assert "cut off" in result.stderr


def test_a_failed_replay_leaves_an_existing_output_alone(tmp_path):
    (kept := tmp_path / "kept.csv").write_text("precious")
    assert "no such file" in command("replay", tmp_path / "absent", "--assignments", kept, code=1).stderr
    assert "is an input" in command("replay", kept, "--assignments", kept, code=1).stderr
    assert "is an input" in command("replay", tmp_path, "--assignments", kept, code=1).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "tipwire", "posts", str(DEMO)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_loads_no_heavy_library():
    code = "import sys, tipwire.cli.commands; print({'numpy', 'spacy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert "replay" in command("--help").stdout


def test_speed_paces_a_replay_and_skips_long_gaps(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr("time.sleep", lambda wait: clock.append(clock.pop() + wait))
    list(Replay([post("a", 0), post("b", 30), post("c", 80_000)], speed=10))
    assert clock == [pytest.approx(6 + LONGEST_PAUSE)]


@pytest.mark.parametrize(
    ("arguments", "doing"),
    [(["posts"], "Reading"), (["replay", "--json", "--posts", os.devnull], "Writing")],
)
def test_a_terminal_is_told_what_it_waits_for(arguments, doing):
    terminal = os.environ | {"TTY_COMPATIBLE": "1", "TERM": "xterm"}
    assert doing in command(*arguments, DEMO, environment=terminal).stderr
    assert doing not in command(*arguments, DEMO).stderr
