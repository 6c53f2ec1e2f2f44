"""Denials and questions: which of them dispute a story, and which do not."""

from datetime import timedelta
from itertools import pairwise

import pytest

from tests.credibility.kit import DENIALS, cited, ids, reason, replies, score
from tests.streams import FERRY, START, deletion, post, posts, run
from tipwire.core.posts import Profile, Purge
from tipwire.language import language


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


def test_a_flood_of_copies_does_not_wash_out_a_denial():
    denial = post("Reports that a ferry capsized off Zanzibar are false", 20, user="port")
    stream = [*posts(FERRY), denial, *posts([f"{text} {n}" for n in range(40) for text in FERRY], 30)]
    assert cited(run(stream, trusted="@port")[-1].credibility, "official_denials") == [denial.id]


@pytest.mark.parametrize(
    "notice", [lambda it: deletion(it, 700), lambda it: Purge(it.user, START + timedelta(hours=1))]
)
def test_a_deleted_post_leaves_the_evidence(notice):
    denial = post("Reports that a ferry capsized off Zanzibar are false", 20, user="port")
    stream = [*posts(FERRY), denial]
    assert denial.text in repr(run(stream, trusted="@port")[-1].credibility)
    left = run([*stream, notice(denial)], trusted="@port")[-1].credibility
    assert (left.verdict, denial.text in repr(left)) == ("widely reported, not verified", False)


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


def test_a_fake_picture_does_not_dispute_a_widely_told_story():
    official = post("Police: this photo is fake", 20, user="zanzibarpolice", profile=Profile(followers=90_000))
    scored = score([*posts(FERRY), official])
    assert (scored.verdict, cited(scored, "corrections")) == ("widely reported, not verified", [official.id])


def test_a_fake_picture_disputes_a_story_that_is_that_picture():
    official = post("Police: this photo is fake", 20, user="zanzibarpolice", profile=Profile(followers=90_000))
    shared = posts([f"{text}, photo shows" for text in FERRY])
    assert score([*shared, official]).verdict in ("disputed", "likely false")
