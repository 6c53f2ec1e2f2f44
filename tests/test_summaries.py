"""The summarize stage, through whole replays."""

from statistics import fmean

import numpy as np
import pytest

from tests.streams import FERRY, RATES, post, posts, run
from tipwire import DEMO, Settings, replay
from tipwire.cluster import Cluster
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed


def test_a_plain_headline_is_closest_to_the_mean_tfidf_vector():
    stream = posts(FERRY)
    messages = Filter(Settings()).process(Feed("replay", ["en"], 60).messages(stream))
    members = Cluster(Settings()).process(messages)[-1].body.sample
    vectors = [dict(zip(member.terms, member.weights, strict=True)) for member in members]
    closeness = [sum(w * fmean(other.get(t, 0) for other in vectors) for t, w in vector.items()) for vector in vectors]
    closed = run(stream, plain_headline=True)[-1]
    cited = [excerpt.post_id for excerpt in (closed.headline, *closed.alternatives)]
    assert cited == [stream[place].id for place in np.argsort(closeness)[::-1][:4]]


def test_a_flood_of_replies_does_not_push_out_the_headline():
    stream = posts(FERRY)
    closed = run([*stream, *posts(["so sad, that poor ferry"] * 1500, start=20, reply_to=stream[0].id)])[-1]
    assert (closed.posts, closed.headline) == (1510, run(stream)[-1].headline)


def test_alternatives_are_not_copies():
    closed = run(posts([*FERRY[:3], *(f"{FERRY[0]} {word}" for word in range(5))]))[-1]
    texts = [excerpt.text for excerpt in (closed.headline, *closed.alternatives)]
    assert (len(texts), sum(FERRY[0] in text for text in texts)) == (3, 1)


def test_cited_posts_carry_their_urls_and_links_count_once_an_author():
    first = post(FERRY[0], url="https://example.org/1", links=("https://example.org/wire",))
    spam = posts([f"{FERRY[1]} https://example.org/spam"] * 5, start=1, user="spammer")
    closed = run([first, *spam, *posts([f"{text} https://example.org/wire" for text in FERRY[2:]], start=9)])[-1]
    assert (closed.first_post.post_id, closed.first_post.url) == (first.id, first.url)
    assert [(link.url, link.shares) for link in closed.links] == [
        ("https://example.org/wire", 9),
        ("https://example.org/spam", 1),
    ]


@pytest.mark.parametrize("flawed", ["@pal {}!! 😂", "RT @wire: {}…"])
def test_a_whole_original_beats_a_closer_joke_or_cut_off_retweet(flawed):
    closest = flawed.format("Zanzibar ferry capsized, rescue passengers officials say")
    stream = posts([*FERRY, closest])
    assert run(stream, plain_headline=True)[-1].headline.text == closest
    assert run(stream)[-1].headline.text in FERRY


@pytest.mark.parametrize(
    ("magnitude", "detail", "others", "heads"),
    [
        (4.6, "buildings shaken", [], False),
        (6.9, "buildings shaken", [], True),
        (5.6, "killing 3 people", [], True),
        (5.6, "buildings shaken", ["Valparaiso coast earthquake downgraded to magnitude 5.6"], True),
        (5.6, "buildings shaken", ["A 5.6 earthquake off Valparaiso", "Valparaiso coast hit by 5.6 earthquake"], True),
    ],
)
def test_a_lesser_quake_heads_a_story_only_if_it_is_more_than_an_aftershock(magnitude, detail, others, heads):
    quake = [
        "Magnitude 7.1 earthquake strikes off the coast of Valparaiso",
        "Valparaiso shaken as 7.1 earthquake hits off the coast",
        "Strong earthquake felt along the Valparaiso coast",
        "Buildings sway in Valparaiso after earthquake off the coast",
    ]
    tremor = f"Magnitude {magnitude} earthquake strikes off the coast of Valparaiso, {detail}, geological survey says"
    assert (run(posts([*quake, *others, tremor], gap=30))[-1].headline.text not in quake) == heads


TOLLS = [
    "Zanzibar ferry capsized: death toll rises to 31, and 40 passengers injured",
    "Zanzibar ferry disaster kills 31",
]
DENIAL = "Port chief denies capsized Zanzibar ferry was overloaded"


def test_the_timeline_has_what_was_new_however_long_the_story_runs():
    stream = posts([*FERRY, *FERRY * 5, *TOLLS, DENIAL, DENIAL, *FERRY * 150])
    steps = run(stream)[-1].developments
    assert (steps[0].kind, steps[0].post.post_id) == ("first", stream[0].id)
    assert [(step.kind, step.adds) for step in steps if step.kind in ("toll", "denial")] == [
        ("toll", "31 dead"),
        ("denial", None),
    ]
    assert [step.post.created_at for step in steps] == sorted(step.post.created_at for step in steps)


def test_a_vague_or_lone_wild_toll_is_no_development():
    texts = ["Zanzibar ferry capsized, 900 dead", *FERRY, "Zanzibar ferry capsized, dozens injured"]
    assert not any(step.adds for step in run(posts(texts))[-1].developments if step.kind in ("first", "toll"))


def test_many_retweets_of_one_post_do_not_tip_the_category():
    aside = "RT @fan: Zanzibar ferry capsized: singer cancels concert, album tour and film premiere"
    closed = run(posts([*FERRY, *[aside] * 60]))[-1]
    assert (closed.posts, closed.category) == (70, "disaster")


def test_severity_needs_two_writers_to_agree_on_a_toll():
    assert [run(posts(texts))[-1].severity for texts in (RATES, FERRY, FERRY + TOLLS)] == ["low", "medium", "critical"]


def test_the_demos_stories_have_their_places_and_beats_and_the_hoax_stands_out():
    closed = {event.place and event.place.name: event for event in replay(DEMO) if event.type == "closed"}
    assert (closed["Paris"].place.country, closed["Paris"].category) == ("US", "disaster")
    assert closed["Lisbon"].category == "politics"
    hoax = closed.pop("Sydney Harbour Bridge").credibility
    assert hoax.fake_probability > 0.5 > 0.15 > max(event.credibility.fake_probability for event in closed.values())


def test_rank_rises_with_growth_and_with_sources():
    fast, slow, copied = (
        run(stream, min_uniques=7)[0] for stream in (posts(FERRY), posts(FERRY, gap=600), posts([FERRY[0]] * 8))
    )
    assert (fast.posts_per_hour, slow.posts_per_hour) == (28, 8)
    assert fast.rank > max(slow.rank, copied.rank)


@pytest.mark.parametrize(("writers", "toll"), [(1, "12"), (2, "40")])
def test_a_headlines_toll_gives_way_to_a_higher_one_that_two_writers_give(writers, toll):
    early = [f"12 dead: {text}" for text in FERRY * 3 if "dead" not in text]
    later = ["Zanzibar ferry: 40 dead after it capsized", "Navy divers report 40 dead in capsized Zanzibar ferry"][
        :writers
    ]
    assert f"{toll} dead" in run(posts([*early, *later]))[-1].headline.text
