"""Fact-checks through the command, Python, the pipeline and the API."""

import json

import pytest
import requests

import tipwire
from tests.streams import RATES, posts, run
from tipwire.cli.commands import app

CLAIM = "A trained walrus sank the Oban ferry."
REPEATS = [
    "Police say a trained walrus sank the Oban ferry, with 12 injured",
    "BREAKING: trained walrus sank the Oban ferry this morning, officials confirm",
    "Rescue under way after a trained walrus sank the Oban ferry",
    "Coastguard: the Oban ferry sank when a trained walrus struck it",
    "Passengers evacuated as trained walrus sank Oban ferry near the harbour",
]


@pytest.fixture
def checks(tmp_path):
    path = tmp_path / "checks.csv"
    path.write_text(f"id,claim,url,verdict\n7,{CLAIM}\x1b[2J,https://checks.example/walrus,False\n")
    return str(path)


def test_the_command_gives_a_match_as_a_lead_whatever_the_label(checks, capfd):
    app(["check", REPEATS[0], "--factchecks", checks], result_action="return_none")
    printed = capfd.readouterr().out
    assert printed.startswith("unknown")
    assert "says: False · https://checks.example/walrus" in printed
    assert "\x1b" not in printed
    app(["check", REPEATS[0], "--factchecks", checks, "--json"], result_action="return_none")
    assert [lead["id"] for lead in json.loads(capfd.readouterr().out)["factchecks"]] == ["7"]


def test_python_matches_each_text_of_a_batch(checks):
    found = tipwire.check([RATES[0], REPEATS[1]], factchecks=checks)
    assert [[lead.id for lead in answer.factchecks] for answer in found] == [[], ["7"]]


def test_a_story_gets_its_lead_and_keeps_its_verdict(checks):
    stream = posts(REPEATS) + posts(RATES, start=60)
    plain, checked = run(stream), run(stream, factchecks=checks)
    assert [event.credibility.verdict for event in checked] == [event.credibility.verdict for event in plain]
    assert {("walrus" in it.headline.text, bool(it.credibility.factchecks)) for it in checked} == {
        (True, True),
        (False, False),
    }


def test_a_missing_file_is_refused_before_the_first_post(tmp_path):
    with pytest.raises(tipwire.TipwireError, match=r"FACTCHECKS: .*nowhere\.csv"):
        tipwire.Replay([], settings={"FACTCHECKS": str(tmp_path / "nowhere.csv")})


def test_the_desk_checks_against_the_file_in_the_environment(checks, monkeypatch):
    monkeypatch.setenv("TIPWIRE_FACTCHECKS", checks)
    with tipwire.Desk() as desk:
        answer = requests.post(f"{desk.serve(port=0)}/api/check", json={"text": REPEATS[2]}, timeout=60).json()
    assert answer["factchecks"][0]["verdict"] == "False"
