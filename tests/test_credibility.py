"""The classify stage: the evidence about a story, and its verdict."""

import gzip
import os
import re
import subprocess
import sys
from base64 import b64decode
from datetime import timedelta
from itertools import pairwise

import pytest
from rich.console import Console
from scipy.special import logit

from tests.desk.test_report import rendered
from tests.streams import FERRY, START, deletion, post, posts, run
from tipwire import DEMO, TipwireError, models, replay
from tipwire.classify.model import Model
from tipwire.classify.signals import Investigator
from tipwire.classify.verdict import judge
from tipwire.cli.cards import card
from tipwire.core.messages import Member
from tipwire.core.posts import Profile, Purge
from tipwire.language import language
from tipwire.language.tokens import style_of, terms_of

MODEL = Model.load(models.SHIPPED / "en" / "credibility.npz")
NEW, OLD = (Profile(created_at=START - timedelta(days=days)) for days in (3, 900))
DENIALS = ["This is fake.", "Not true, I am at the port", "It's a hoax, stop sharing it", "That has been debunked"]


def member(item):
    tokens, is_reply = language("en").tokenise(item.text), item.reply_to is not None
    news = language("en").weights("filter").probability(tokens)
    return Member(item, tuple(terms_of(tokens)), tuple(style_of(tokens)), (), news, is_reply, answers_report=is_reply)


def score(stream, **lists):
    evidence = Investigator(language("en"), MODEL.readers, **lists).evidence([member(item) for item in stream])
    return judge(evidence, MODEL.fake, MODEL.rumour)


def cited(scored, kind):
    return next((found.post_ids for found in scored.reasons if found.kind == kind), None)


def ids(stream):
    return [item.id for item in stream]


def replies(texts, **fields):
    return posts(texts, start=60, reply_to="claim", **fields)


def reason(scored, words):
    return next((found for found in scored.reasons if words in found.text), None)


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


@pytest.mark.parametrize("copy", [{}, {"repost_of": "p0", "repost_user": "wire"}])
def test_repeating_a_claim_earns_it_nothing(copy):
    first = post(FERRY[0])
    assert score([first, *posts([FERRY[0]] * 200, **copy)]).fake_probability == score([first]).fake_probability
    assert run(posts([FERRY[0]] * 50, **copy))[-1].credibility.verdict == "not enough evidence"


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


def test_copies_trace_to_their_origin():
    stream = posts([FERRY[0]] * 5)
    assert cited(score(stream), "one_origin") == [stream[0].id]
    assert cited(score(posts(FERRY)), "one_origin") is None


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


@pytest.mark.parametrize(
    "text",
    [
        "Reports that a ferry capsized off Zanzibar are false",
        "Port authority denies that a ferry capsized near Zanzibar",
        "The Zanzibar ferry has not capsized and all passengers are safe, officials say",
        "We are aware of false reports circulating online that a ferry capsized off Zanzibar",
    ],
)
def test_an_official_denial_in_a_report_disputes_the_story(text):
    official = post(text, 30, user="ZanzibarPolice", profile=Profile(followers=80_000))
    scored = score([*posts(FERRY), official])
    assert (scored.verdict, cited(scored, "official_denials")) == ("disputed", [official.id])
    anyone = score([*posts(FERRY), post(text, 30)])
    assert (anyone.verdict, len(cited(anyone, "denials"))) == ("widely reported, not verified", 1)


@pytest.mark.parametrize(
    "text",
    [
        "Police deny reports of a second ferry capsized off Zanzibar",
        "Rebels deny responsibility: group denies responsibility for Zanzibar ferry capsize",
        "Minister denies reports that the captain was drunk",
        "Reports of 300 dead in Zanzibar ferry capsize are false",
        "Zanzibar ferry capsize death toll of 300 is false",
        "Owner denies it ignored warnings before Zanzibar ferry capsized",
        "Owner denies Zanzibar ferry capsize was its fault",
        "Minister denies knowing Zanzibar ferry could capsize",
        "Reports that a bus sank in the Zanzibar ferry capsize are false",
    ],
)
def test_a_denied_detail_disputes_nothing(text):
    denials = posts([text] * 4, 30, profile=Profile(followers=80_000))
    denials[0].user = "ZanzibarPolice"
    scored = score(posts(FERRY) + denials)
    assert (scored.verdict, cited(scored, "corrections")) == ("widely reported, not verified", ids(denials))


def test_a_handle_about_policy_is_not_the_police():
    denial = post("Reports that a ferry capsized are false", user="policygeek", profile=Profile(followers=80_000))
    assert cited(score([*posts(FERRY), denial]), "official_denials") is None


def test_throwaway_accounts_cannot_dispute_a_story_by_typing_a_credit():
    texts = [f"RT @{name}: Reports that a ferry capsized are false, {name}" for name in ("alpha", "bravo", "delta")]
    assert cited(score(posts(FERRY) + posts(texts, 20, profile=Profile(followers=0))), "denials") is None


@pytest.mark.parametrize(("page", "disputed"), [("ferry", False), ("correction", True)])
def test_to_deny_a_trusted_sites_report_is_not_that_sites_denial(page, disputed):
    report = post(FERRY[0], links=("https://example.com/ferry",))
    denial = post("This is fake.", 20, links=(f"https://example.com/{page}",))
    assert (score([report, denial], trusted=["example.com"]).verdict == "disputed") == disputed


def test_a_flood_of_copies_does_not_wash_out_a_denial():
    denial = post("Reports that a ferry capsized off Zanzibar are false", 20, user="port")
    stream = [*posts(FERRY), denial, *posts([f"{text} {n}" for n in range(40) for text in FERRY], 30)]
    assert cited(run(stream, trusted="@port")[-1].credibility, "official_denials") == [denial.id]


@pytest.mark.parametrize("profile", [Profile(followers=0), None])
def test_twenty_accounts_that_post_one_headline_400_times(profile):
    stream = [post(FERRY[4], n, user=f"bot{n % 20}", profile=profile) for n in range(400)]
    assert run(stream)[-1].credibility.verdict == "suspicious spread"


@pytest.mark.parametrize("hosts", [["example.com"], ["bbc.in", "reut.rs", "lemonde.fr"]])
def test_a_flood_cannot_hide_behind_links(hosts):
    links = [(f"https://{host}/a",) for host in hosts]
    stream = [post(FERRY[4], n, user=f"bot{n % 20}", links=links[n % len(links)]) for n in range(400)]
    assert run(stream, trusted="example.com")[-1].credibility.verdict == "suspicious spread"


def test_a_flood_cannot_hide_behind_one_other_report():
    other = post(FERRY[2])
    scored = run([other, *(post(FERRY[4], n + 1, user=f"bot{n % 20}") for n in range(400))])[-1].credibility
    assert (scored.verdict, cited(scored, "sources")) == ("suspicious spread", [other.id])


def test_a_count_that_stops_short_says_so():
    assert reason(score(posts([FERRY[4]] * 20, profile=NEW)), "from at least 16 accounts")


def test_one_post_is_sourced_to_one_outlet():
    links = ("https://bbc.in/a", "https://reut.rs/a", "https://lemonde.fr/a")
    assert score(posts([FERRY[0]] * 3, links=links)).verdict == "sourced to a news outlet"


@pytest.mark.parametrize(
    "text", ["We are checking unconfirmed reports of a capsized ferry", "Has a ferry capsized off Zanzibar?"]
)
def test_a_trusted_account_vouches_only_once_it_reports(text):
    stream = [post(FERRY[0]), post(text, 10, user="port")]
    assert score(stream, trusted=["@port"]).verdict == "not enough evidence"
    report = post(FERRY[3], 20, user="port")
    assert cited(score([*stream, report], trusted=["@port"]), "trusted") == [report.id]


@pytest.mark.parametrize(
    "notice", [lambda it: deletion(it, 700), lambda it: Purge(it.user, START + timedelta(hours=1))]
)
def test_a_deleted_post_leaves_the_evidence(notice):
    denial = post("Reports that a ferry capsized off Zanzibar are false", 20, user="port")
    stream = [*posts(FERRY), denial]
    assert denial.text in repr(run(stream, trusted="@port")[-1].credibility)
    left = run([*stream, notice(denial)], trusted="@port")[-1].credibility
    assert (left.verdict, denial.text in repr(left)) == ("widely reported, not verified", False)


def test_spam_that_trails_a_story_does_not_taint_it():
    assert score(posts(FERRY) + posts([FERRY[4]] * 8, 20, profile=NEW)).verdict == "widely reported, not verified"
    assert score(posts([FERRY[4]] * 8, profile=NEW) + posts(FERRY, 20)).verdict == "suspicious spread"


def test_one_report_from_a_trusted_account_opens_a_story():
    report = post(FERRY[4], user="PortDesk")
    opened = run([report], trusted="@portdesk")[0]
    assert (opened.type, opened.posts, opened.credibility.verdict) == ("opened", 1, "from a trusted source")
    assert not run([report])


@pytest.mark.parametrize(
    "item",
    [
        post("Good morning everyone, hope you all have a lovely day", user="portdesk"),
        post(f"RT @portdesk: {FERRY[4]}"),
        post(FERRY[4], user="portdesk", repost_of="1", repost_user="anyone"),
        post(FERRY[4], links=("https://example.com/a",)),
    ],
    ids=["chatter", "a typed credit", "its repost of another", "anyone's link"],
)
def test_what_trust_does_not_open(item):
    assert not run([item], trusted="@portdesk, example.com")


@pytest.mark.parametrize("entry", ["example.com", "https://WWW.Example.com/"])
def test_the_users_sites_cover_their_subdomains(entry):
    stream = [post(text, links=(f"https://news.example.com/{n}",)) for n, text in enumerate(FERRY)]
    assert score(stream[:2], trusted=[entry]).verdict == "from a trusted source"
    scored = score(stream, distrusted=[entry])
    assert (scored.verdict, cited(scored, "distrusted")) == ("suspicious spread", ids(stream[:5]))


def test_distrusted_accounts_cannot_dispute_a_story():
    denials = replies(DENIALS)
    assert score(posts(FERRY) + denials, distrusted=[it.user for it in denials]).verdict.startswith("widely")


def test_a_page_of_a_site_is_refused_as_a_source():
    with pytest.raises(TipwireError, match=r"TRUSTED cannot be \['https://x.com/name'\]: it takes accounts"):
        run([], trusted=["@fine", "https://x.com/name"])


def test_another_language_has_the_evidence_and_no_probability():
    text = "Ferja har kantret utenfor Bergen med mange passasjerer om bord"
    scored = run(posts([text] * 12, lang="nb", profile=NEW), lang="nb")[-1].credibility
    assert (scored.verdict, scored.fake_probability) == ("suspicious spread", None)


@pytest.mark.parametrize("as_replies", [True, False])
def test_each_denial_raises_the_score(as_replies):
    stream = posts(FERRY[:2]) + replies(["Source?", "so sad"])
    denials = replies(DENIALS * 4) if as_replies else posts([f"Ferry report {n} is false." for n in range(16)])
    scores = [score(stream + denials[:n]) for n in range(17)]
    assert all(before.fake_probability < after.fake_probability for before, after in pairwise(scores))
    assert [scores[n].verdict for n in (3, 16)] == ["disputed", "likely false"]


def test_replies_rescore_their_parents_story():
    stream = posts(FERRY)
    denials = posts(DENIALS, start=200, reply_to=stream[0].id)
    opened, *_, closed = (event.credibility for event in run(stream + denials))
    assert closed.fake_probability > opened.fake_probability
    assert (closed.verdict, closed.reasons[0].post_ids) == ("disputed", [denial.id for denial in denials])


def test_a_few_deniers_in_a_long_conversation_dispute_nothing():
    reports = posts(FERRY)
    texts = [DENIALS[n // 100 % 4] if n % 100 == 0 else "So sad, thinking of the families" for n in range(1200)]
    answers = [
        post(text, 60 + n, reply_to=reports[0].id, user=f"user{n % 60 if n % 100 else n}")
        for n, text in enumerate(texts)
    ]
    assert run(reports + answers)[-1].credibility.verdict == "widely reported, not verified"


def test_reposts_of_a_denial_are_not_more_deniers():
    stream = posts(FERRY)
    denial = post(DENIALS[0], 20, reply_to=stream[0].id)
    closed = run([*stream, denial, *posts([denial.text] * 6, 30, repost_of=denial.id)])[-1]
    assert (closed.posts, closed.credibility.verdict == "disputed") == (17, False)


def test_affirming_or_grieving_replies_dispute_nothing():
    stream, texts = posts(FERRY), ["This is not a hoax.", "It's not fake news", "this can't be real"]
    assert not reason(run([*stream, *posts(texts * 2, 20, reply_to=stream[0].id)])[-1].credibility, "denied")


def test_one_author_denies_once():
    stream = posts(FERRY)
    once, often = (score(stream + replies(DENIALS[:1] * n, user="crank")) for n in (1, 30))
    assert (once.fake_probability, once.verdict) == (often.fake_probability, often.verdict)


def test_questions_raise_the_score_and_sympathy_does_not():
    stream = [post(FERRY[0])]
    assert reason(score(stream + replies(["What is your source?", "Is this confirmed?"] * 2)), "questioned").effect > 0
    grief = replies(["So sad", "Praying for them", "Please tell me it's not true", "I hope this isn't true"])
    assert score(stream + grief) == score(stream)


@pytest.mark.parametrize(
    "text",
    ["Police seize fake passports", "Sprinter out after a false start", "He is fake tanning", "Is it not true?"],
)
def test_a_word_is_not_a_denial(text):
    assert not language("en").claims(text).refutes


def test_a_story_about_a_hoax_is_not_denied_by_those_who_agree():
    stream = posts([f"Bomb threat at gate {n} was a hoax, police say" for n in range(6)]) + replies(DENIALS[:1] * 3)
    assert reason(score(stream), "denied") is None


def test_new_accounts_that_copy_in_a_burst_are_a_campaign():
    stream = posts([f"{FERRY[0]} {n}" for n in range(8)], profile=NEW)
    scored = score(stream)
    assert (scored.verdict, scored.reasons[0].post_ids) == ("suspicious spread", [item.id for item in stream[:5]])


@pytest.mark.parametrize(
    "stream",
    [
        posts([FERRY[0]] * 8, profile=OLD),
        posts([FERRY[0]] * 8, profile=NEW, gap=3600),
        posts([FERRY[0]] * 8, profile=NEW, user="one"),
        [post(FERRY[0], profile=NEW, repost_of=f"original{n}") for n in range(8)],
        posts(FERRY, profile=NEW),
    ],
    ids=["old accounts", "slow", "one account", "reposts", "own words"],
)
def test_what_is_no_campaign(stream):
    assert reason(score(stream), "burst") is None


def test_a_missing_profile_field_counts_for_nothing():
    unknown, partial, old, new = (
        score(posts(FERRY, profile=profile)).fake_probability for profile in (None, Profile(following=0), OLD, NEW)
    )
    assert unknown == partial == old < new


def test_an_account_date_may_lack_a_time_zone():
    assert reason(score(posts(FERRY, profile=Profile(created_at=NEW.created_at.replace(tzinfo=None)))), "month old")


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


def test_a_fake_picture_does_not_dispute_a_widely_told_story():
    official = post("Police: this photo is fake", 20, user="zanzibarpolice", profile=Profile(followers=90_000))
    scored = score([*posts(FERRY), official])
    assert (scored.verdict, cited(scored, "corrections")) == ("widely reported, not verified", [official.id])


def test_a_fake_picture_disputes_a_story_that_is_that_picture():
    official = post("Police: this photo is fake", 20, user="zanzibarpolice", profile=Profile(followers=90_000))
    shared = posts([f"{text}, photo shows" for text in FERRY])
    assert score([*shared, official]).verdict in ("disputed", "likely false")


@pytest.mark.parametrize(
    ("text", "is_witness"), [("I just heard a huge explosion", True), ("I just heard the bridge collapsed", False)]
)
def test_hearing_of_an_event_is_not_hearing_it(text, is_witness):
    assert (language("en").rules.voices.basis(text) == "eyewitness") == is_witness
