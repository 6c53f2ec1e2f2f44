"""Copies, floods and campaigns: how a story spreads."""

import pytest

from tests.credibility.kit import NEW, OLD, cited, reason, score
from tests.streams import FERRY, post, posts, run
from tipwire.core.posts import Profile


@pytest.mark.parametrize("copy", [{}, {"repost_of": "p0", "repost_user": "wire"}])
def test_repeating_a_claim_earns_it_nothing(copy):
    first = post(FERRY[0])
    assert score([first, *posts([FERRY[0]] * 200, **copy)]).fake_probability == score([first]).fake_probability
    assert run(posts([FERRY[0]] * 50, **copy))[-1].credibility.verdict == "not enough evidence"


def test_copies_trace_to_their_origin():
    stream = posts([FERRY[0]] * 5)
    assert cited(score(stream), "one_origin") == [stream[0].id]
    assert cited(score(posts(FERRY)), "one_origin") is None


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


def test_spam_that_trails_a_story_does_not_taint_it():
    assert score(posts(FERRY) + posts([FERRY[4]] * 8, 20, profile=NEW)).verdict == "widely reported, not verified"
    assert score(posts([FERRY[4]] * 8, profile=NEW) + posts(FERRY, 20)).verdict == "suspicious spread"


def test_another_language_has_the_evidence_and_no_probability():
    text = "Ferja har kantret utenfor Bergen med mange passasjerer om bord"
    scored = run(posts([text] * 12, lang="nb", profile=NEW), lang="nb")[-1].credibility
    assert (scored.verdict, scored.fake_probability) == ("suspicious spread", None)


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
