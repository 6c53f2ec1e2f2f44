"""The classify stage: what corroborates a story, and its scores, reasons and verdict."""

import gzip
import os
import re
import subprocess
import sys
from base64 import b64decode

import pytest
from rich.console import Console
from scipy.special import logit

from tests.credibility.kit import DENIALS, MODEL, NEW, cited, reason, replies, score
from tests.desk.test_report import rendered
from tests.streams import FERRY, post, posts, run
from tipwire import DEMO, replay
from tipwire.cli.cards import card
from tipwire.core.posts import Profile
from tipwire.language import language


def test_a_disaster_report_is_not_called_fake_for_its_topic():
    assert run(posts(FERRY), min_uniques=3)[0].credibility.verdict == "not enough evidence"
    for event in run(posts(FERRY), min_uniques=7):
        assert event.credibility.fake_probability < 0.15
        assert event.credibility.verdict == "widely reported, not verified"


def test_wording_counts_but_never_accuses():
    alarming = score([post("BREAKING: Reports of 12 dead, gunman holding hostages, police say")])
    assert score([post("Our thoughts are with you all")]).fake_probability < alarming.fake_probability < 0.25
    assert alarming.rumour_probability > 0.5
    assert alarming.verdict == "not enough evidence"


def test_violence_does_not_count_against_a_story():
    grave, light = (
        score([post(f"BREAKING: {what} in the centre of Lyon, police say")])
        for what in ("Gunman kills hostages", "Choir wins trophies")
    )
    assert grave.fake_probability == light.fake_probability


def test_independent_reports_lower_the_score_and_come_with_their_posts():
    stream = posts(FERRY)
    scored = score(stream)
    assert scored.fake_probability < score(stream[:1]).fake_probability
    reports = reason(scored, "independent reports")
    assert [(it.post_id, it.text) for it in reports.posts] == [(it.id, it.text) for it in stream[:3]]
    assert cited(scored, "officials")[0] == stream[0].id


@pytest.mark.parametrize(
    "stream",
    [
        posts(["ROLL TIDE!", "roll tide baby", "lol tide rolling again", "I love my tide so much", "omg go tide"]),
        posts([f"Apparently {text}" for text in FERRY]),
        posts([f"{text} via @shipnews" for text in FERRY]),
        posts([f"{text} - Reuters" for text in FERRY]),
        posts(FERRY, links=("https://example.com/ferry",)),
        posts(FERRY, user="one"),
        posts(FERRY, profile=Profile(followers=0)),
        posts([f"{FERRY[0]} | {tail}" for tail in ("Top stories", "World news daily", "Africa wire", "Ship feed")]),
    ],
    ids=["talk", "hearsay", "one credit", "one agency", "one link", "one writer", "no followers", "one headline"],
)
def test_what_corroborates_nothing(stream):
    assert score(stream).verdict == "not enough evidence"


def test_outlets_are_known_by_their_links_and_counted_once():
    def linking(*hosts):
        return score([post(FERRY[0], links=(f"https://{host}/a",)) for host in hosts])

    one = linking("www.bbc.com", "bbc.in", "news.bbc.co.uk")
    assert (one.verdict, reason(one, "outlet").text) == (
        "sourced to a news outlet",
        "sourced to 1 news outlet: bbc.co.uk",
    )
    assert linking("bbc.in", "reut.rs", "www.lemonde.fr").verdict == "widely reported, not verified"
    assert linking("bbc.com.example.net", "bbc.com@example.net", "notbbc.com").verdict == "not enough evidence"


@pytest.mark.parametrize(
    ("followers", "verdict"), [(9_000_000, "sourced to a news outlet"), (90, "not enough evidence")]
)
def test_an_outlets_name_needs_its_following(followers, verdict):
    assert score([post(FERRY[0], user="Reuters", profile=Profile(followers))]).verdict == verdict


def test_an_eyewitness_is_evidence_and_a_viewer_is_not():
    witness = post("I just saw a ferry roll over from my balcony")
    viewers = posts(
        ["I just saw the news about that ferry", "I just saw that a boat sank", "I just saw on CNN a wreck"]
    )
    assert cited(score([post(FERRY[0]), witness, *viewers]), "eyewitnesses") == [witness.id]


@pytest.mark.parametrize(
    ("text", "cites"),
    [
        ("Captain of capsized ferry is in police custody. Witnesses say it was overloaded", False),
        ("Ferry capsized off Zanzibar with 200 aboard, says Lt. Gov. Ali Juma", True),
    ],
)
def test_officials_are_cited_within_a_sentence(text, cites):
    assert (language("en").rules.voices.basis(text) == "official") == cites


def test_one_post_is_sourced_to_one_outlet():
    links = ("https://bbc.in/a", "https://reut.rs/a", "https://lemonde.fr/a")
    assert score(posts([FERRY[0]] * 3, links=links)).verdict == "sourced to a news outlet"


def test_the_reasons_add_up_to_the_score():
    stream = posts([FERRY[2]] * 6, profile=NEW) + posts(FERRY[3:]) + replies([*DENIALS, *["Source?"] * 4])
    scored = score(stream)
    effects = [found.effect for found in scored.reasons]
    assert MODEL.fake.constant + sum(effects) == pytest.approx(logit(scored.fake_probability), abs=0.1)
    assert effects == sorted(effects, key=abs, reverse=True)
    assert all(set() < set(found.post_ids) <= {item.id for item in stream} for found in scored.reasons)
    assert scored.rumour_probability >= scored.fake_probability


def test_the_demos_hoax_stands_out():
    closed = [event for event in replay(DEMO) if event.type == "closed"]
    *true, hoax = sorted(closed, key=lambda event: event.credibility.fake_probability)
    assert "Sydney" in hoax.headline.text
    assert hoax.credibility.verdict in ("disputed", "likely false")
    assert hoax.credibility.fake_probability > 3 * true[-1].credibility.fake_probability


def test_a_verdict_under_a_denial_says_what_it_doubts():
    hoax = [event for event in replay(DEMO) if event.credibility.verdict == "likely false"][-1]
    assert "are false" in hoax.headline.text
    console = Console(width=400, record=True)
    console.print(card(hoax))
    assert re.search(r"claim +BREAKING: Sydney Harbour Bridge has COLLAPSED", console.export_text())
    packed = re.findall(r"H4sI[\w+/=]+", rendered([hoax]))[0]  # the story's page
    panel = gzip.decompress(b64decode(packed)).decode().partition("The claim, as first reported")[2]
    assert "has COLLAPSED" in panel.partition("Chance it is false")[0]


def test_the_hash_seed_changes_nothing():
    code = "import tipwire; print(ascii([event.credibility for event in tipwire.replay(tipwire.DEMO)]))"
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "7"}, text=True)
    assert printed.strip() == ascii([event.credibility for event in replay(DEMO)])


@pytest.mark.parametrize(
    ("text", "is_witness"), [("I just heard a huge explosion", True), ("I just heard the bridge collapsed", False)]
)
def test_hearing_of_an_event_is_not_hearing_it(text, is_witness):
    assert (language("en").rules.voices.basis(text) == "eyewitness") == is_witness
