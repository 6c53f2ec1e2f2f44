"""Reading watchlists, and what they match."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.alerts.kit import event, merged
from tipwire import DEMO, TipwireError, replay
from tipwire.alerts import Preview, load_watchlists
from tipwire.alerts.watchlist import VERDICTS
from tipwire.core.events import Entity, Excerpt, Place

DOCS = Path(__file__).parents[2] / "docs" / "how-to"

GRENOBLE = Place("Grenoble", "city", "Auvergne-Rhône-Alpes", "FR", 45.18, 5.71)  # 93 km from Lyon
FRANCE = Place("France", "country", None, "FR", 46.0, 4.5)
BUFFALO = Place("Buffalo", "city", "New York", "US", 42.89, -78.88)
TAVEUNI = Place("Taveuni", "city", None, "FJ", -16.8, -179.98)
SURGE = Excerpt("first", "A storm surge", None, None, event().at)


@pytest.mark.parametrize(
    ("line", "meets", "misses"),
    [
        ('terms = "quake, flood"', {"text": "Floods in the north"}, {"text": "Fire in the north"}),
        ('terms = "storm surge"', {"first_post": SURGE}, {"first_post": replace(SURGE, text="Surge"), "text": "Storm"}),
        ('entities = "red cross"', {"entities": [Entity("Kenya Red Cross", "ORG")]}, {"text": "Red Cross arrives"}),
        ('entities = "Ford"', {"entities": [Entity("Ford", "ORG")]}, {"entities": [Entity("Oxford", "LOC")]}),
        ('category = ["Disaster", "sport"]', {"category": "sport"}, {"category": None}),
        ('Severity = "HIGH"', {"severity": "critical"}, {"severity": "medium"}),
        ("max-fake-probability = 0.3", {"fake": None}, {"fake": 0.31}),
        ("min_fake_probability = 0.3", {"fake": 0.3}, {"fake": None}),
        ('verdict = "Widely reported"', {"verdict": "widely reported, not verified"}, {"verdict": "disputed"}),
        ('places = { name = "Lyon, FR", radius_km = 100 }', {"place": GRENOBLE}, {"place": FRANCE}),
        ('places = ["lyon", { name = "Buffalo, New York", radius = 5 }]', {"place": BUFFALO}, {"place": GRENOBLE}),
        ('places = { name = "Lyon", radius_km = 600 }', {"place": FRANCE}, {"place": None}),
        ("places = { lat = -16.8, lon = 179.9, radius_km = 20 }", {"place": TAVEUNI}, {"place": BUFFALO}),
        ('places = "fr"', {"place": FRANCE}, {"place": BUFFALO}),
        ('places = ["Mexico", "France"]', {"place": GRENOBLE}, {"place": BUFFALO}),
        ('places = "Auvergne-Rhone-Alpes"', {"place": GRENOBLE}, {"place": FRANCE}),
        ('places = { name = "New York", kind = "region" }', {"place": BUFFALO}, {"place": GRENOBLE}),
        ('terms = "ferry"\nseverity = "high"', {"severity": "high"}, {"severity": "high", "text": "Bus crash"}),
    ],
)
def test_conditions(load, line, meets, misses):
    [watchlist] = load(line)
    assert watchlist.matches(event(**meets))
    assert not watchlist.matches(event(**misses))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('trems = "flood"', "watchlist 1: there is no key 'trems'; did you mean 'terms'?"),
        ('category = "sports"', "did you mean 'sport'?"),
        ('severity = "red"', "choose 'low' or 'medium'"),
        ('severity = "low"\nmin_severity = "high"', "given twice"),
        ("terms = []", "the list is empty"),
        ("terms = [7]", "expected some text"),
        ('terms = "@police"', "not mentions"),
        ("max_fake_probability = 30", "a number from 0 to 1, not 30"),
        ("max_fake_probability = nan", "a number from 0 to 1"),
        ("min_fake_probability = 0.6\nmax_fake_probability = 0.2", "no story can match"),
        ('places = "Paris"', 'could be "Paris, FR" or "Paris, Texas, US" or "Paris, CA"'),
        ('places = "Georgia"', '"Georgia, US" or "Georgia, GE"'),
        ('places = "CA"', "could be"),
        ('places = "Marseile"', 'did you mean "Marseille, FR"'),
        ('places = "Lyon, DE"', 'did you mean "Lyon, FR"'),
        ('places = "Europe"', "give lat and lon"),
        ("places = { lat = 45 }", "both lat and lon"),
        ("places = { lat = 145, lon = 4 }", "lat: expected a number from -90 to 90"),
        ('webhooks = "https://example.org/hunter2"', "expected a table"),
        ('webhooks = { url = "https://example.org", secret = "hunter2" }', "name the environment variable"),
        ('notify = "hunter2"', "expected a URL"),
        ('notify = ["json://example.org/hunter2", "json://example.org/hunter2"]', "one URL twice"),
        ('[[watchlist]]\nname = "desk"', "2 watchlists are named"),
        ("[[watchlist]]", "watchlist 2: it needs a name"),
        ("terms = flood", "is not TOML"),
        pytest.param("terms = " + "[" * 5000 + "]" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 1_000_000, "larger than the limit", id="large"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(load, line, message):
    with pytest.raises(TipwireError, match=re.escape(message)) as refusal:
        load(line)
    assert "hunter2" not in str(refusal.value)


def test_a_file_from_notepad(tmp_path):
    path = tmp_path / "lists.toml"
    path.write_bytes('[Watchlist]\r\nName = "Crues"\r\nTerms = "Rhône"\r\n'.encode("utf-8-sig"))
    assert [(watchlist.name, watchlist.terms) for watchlist in load_watchlists(path)] == [("Crues", ("Rhône",))]
    path.write_text('name = "Crues"')
    with pytest.raises(TipwireError, match=re.escape("[[watchlist]]")):
        load_watchlists(path)


def test_every_documented_verdict_can_be_watched():
    table = (DOCS / "credibility.md").read_text().partition("| Verdict | When |")[2].partition("\n\n")[0]
    assert set(re.findall(r"^\| `(.+?)`", table, re.MULTILINE)) == set(VERDICTS)


def test_the_documented_file_previews_without_its_secrets(tmp_path, monkeypatch):
    monkeypatch.delenv("HOOK_SECRET")
    path = tmp_path / "lists.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", (DOCS / "alerts.md").read_text(), re.DOTALL)[1])
    [notice] = Preview(load_watchlists(path)).notices(event())
    assert (notice.watchlist, notice.why, notice.targets) == ("Ferries", "new", ["webhook cms.example.org", "mailtos"])


def test_labels_differ_and_hold_no_secret(load):
    [watchlist] = load(
        'webhooks = { url = "https://me:hunter2@example.org/hunter2?key=hunter2", secret = "${KEY}" }',
        'notify = ["mailto://example.org:25?to=a@example.org", "mailto://example.org:25?to=b@example.org",',
        '"tgram://hunter2/1", "${SLACK}", { url = "tgram://hunter2/2", name = "Night desk" }]',
    )
    labels = [target.label for target in watchlist.targets]
    assert labels == ["webhook example.org", "mailto", "mailto #2", "tgram", "SLACK", "Night desk"]
    assert "hunter2" not in repr(watchlist)


def reasons(watchlists, *events):
    preview = Preview(watchlists)
    return [next((notice.why for notice in preview.notices(one)), None) for one in events]


def test_only_a_severity_above_any_announced_is_an_escalation(load):
    events = [event(severity=level) for level in ["low", "medium", "medium", "high", "low", "high", "critical"]]
    assert reasons(load('severity = "medium"'), *events) == [None, "new", None, "escalated", None, None, "escalated"]


def test_a_verdict_that_flaps_falls_silent_until_there_is_another(load):
    verdicts = ["not enough evidence", "disputed"] * 4 + ["not scored", "likely false"]
    given = reasons(load(), *(event(verdict=verdict) for verdict in verdicts))
    assert given == ["new", *["verdict"] * 3, *[None] * 5, "verdict"]


def test_a_correction_is_sent_though_the_story_no_longer_matches(load):
    events = event(), event(verdict="likely false", fake=0.8), event("b", fake=0.8)
    assert reasons(load("max_fake_probability = 0.3"), *events) == ["new", "verdict", None]


def test_a_doubted_story_with_no_score_does_not_pass_for_a_safe_one(load):
    events = event(verdict="likely false", fake=None), event("b", fake=None)
    assert reasons(load("max_fake_probability = 0.3"), *events) == [None, "new"]


def test_what_was_announced_passes_down_a_chain_of_merges(load):
    events = event(severity="high"), event("b"), merged("a", "b"), merged("b", "c"), event("c", severity="high")
    given = reasons(load(), *events, event("c", severity="critical"))
    assert given == ["new", "new", None, None, None, "escalated"]


def test_each_story_of_the_demo_is_announced_once(load):
    preview, events = Preview(load()), list(replay(DEMO))
    announced = [notice.event for one in events for notice in preview.notices(one) if notice.why == "new"]
    assert announced == [one for one in events if one.type == "opened"] != []


def test_a_preview_loads_no_library_for_sending():
    program = "import sys, tipwire.alerts; print(sorted({'apprise', 'requests'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
