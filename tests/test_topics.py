"""One event, one story: what stays apart, what a topic holds together, and how much evidence a story needs."""

from datetime import timedelta
from pathlib import Path

import pytest

from tests.streams import FERRY, RATES, START, deletion, of_type, post, posts, run, seconds
from tests.test_stories import QUAKE
from tipwire import Replay, read_posts, replay
from tipwire.core.posts import Profile

CASES = Path(__file__).with_name("cases")
SHOOTING = [
    "Police in {} say a gunman opened fire inside a shopping mall",
    "Shooting at a {} mall, several people injured, police say",
    "Active shooter reported at a mall in {}, shoppers told to shelter",
    "{} police confirm mall shooting; suspect still at large",
    "{} mall on lockdown after gunman opens fire, officials say",
]
ALBUM = [
    "Paper Moons album by Mara Voss tops chart",
    "Singer Mara Voss shares new album Paper Moons",
    "Paper Moons album by Mara Voss breaks streaming record",
    "Singer Mara Voss announces tour for Paper Moons album",
    "Record label confirms million sales of Mara Voss album Paper Moons",
    "Mara Voss wins award for album Paper Moons",
]


def case(name):
    return of_type("closed", replay(CASES / name))


def test_a_burst_inside_a_running_topic_opens_its_own_story():
    stories = case("event_inside_topic.csv")
    (troops,) = [story for story in stories if "troops" in story.headline.text.lower()]
    assert troops.post_ids == [f"p{number}" for number in range(97, 109)]
    assert troops.topic_id != troops.story_id
    assert troops.topic_id in {story.story_id for story in stories}
    assert max(stories, key=lambda story: story.rank) is troops
    assert not any(story.headline.text.startswith(("Video from", "Latest on")) for story in stories)


def test_events_of_different_kinds_in_one_country_stay_apart():
    assert [story.posts for story in case("three_events_one_country.csv")] == [8, 8, 8]


def test_shootings_in_two_cities_are_two_stories_and_two_topics():
    stories = case("two_cities.jsonl")
    assert [(story.place.name, story.posts) for story in stories] == [("Dallas", 10), ("Chicago", 10)]
    assert all(story.topic_id == story.story_id for story in stories)


@pytest.mark.parametrize(
    ("places", "stories"),
    [
        (("Dallas", "Houston"), 2),
        (("Leeds", "Bristol"), 2),
        (("Texas", "Ohio"), 2),
        (("Dallas", "Ohio"), 2),
        (("Dallas", "Texas"), 1),
        (("Brooklyn", "New York"), 1),
    ],
)
def test_the_same_words_at_the_same_time_are_one_story_only_in_one_place(places, stories):
    stream = posts([text.format(place) for text in SHOOTING * 2 for place in places])
    assert len(of_type("closed", run(stream))) == stories


def test_a_giveaway_opens_nothing_and_a_copied_massacre_one_story():
    assert case("giveaway.csv") == []
    assert [story.sources for story in case("copied_headline.csv")] == [1]


def test_grave_news_opens_at_three_authors_and_soft_news_waits():
    assert run(posts(FERRY))[0].authors == 3
    assert run(posts(ALBUM * 5))[0].authors > 3


def test_accounts_that_look_like_bots_need_more_evidence():
    new = Profile(followers=0, created_at=START - timedelta(days=1))
    by_people, by_bots = (run(posts(ALBUM[:1] * 40, profile=profile), min_story_news=0.6) for profile in (None, new))
    assert not by_bots or by_bots[0].authors > by_people[0].authors


def test_a_shared_link_joins_posts_that_share_few_words():
    texts = ["Ferry capsizes off Zanzibar", "Survivors describe how the ferry rolled over, officials say"]
    for links, stories in (
        (("https://example.org/a", "http://www.example.org/a?utm_source=x"), 1),
        (("a:1", "a:2"), 2),
    ):
        stream = [post(text, second, links=(links[second],)) for second, text in enumerate(texts)]
        assert len(set(Replay(stream, assignments=True).assignments().values())) == stories


def test_a_link_that_unlike_posts_share_joins_nothing():
    stream = posts([FERRY[0], RATES[0]], links=("https://example.org/",))
    assert len(set(Replay(stream, assignments=True).assignments().values())) == 2


def test_a_quiet_cluster_folds_into_its_story():
    detail = post("Coast guard helicopters winch passengers from the upturned hull off Zanzibar", 30)
    stream = [*posts(FERRY), detail]
    assert detail.id not in run([*stream, post(RATES[0], 500)])[-1].post_ids
    played = Replay([*stream, post(RATES[0], 5000)], assignments=True)
    *_, updated, closed = played
    assert (updated.type, closed.type) == ("updated", "closed")
    assert updated.post_ids == closed.post_ids == [item.id for item in stream]
    assert played.assignments()[detail.id] == closed.story_id
    assert detail.id not in run([*stream, deletion(detail, 1000), post(RATES[0], 5000)])[-1].post_ids


def test_assignments_give_the_topic_that_the_events_do():
    played = Replay(read_posts(CASES / "event_inside_topic.csv"), assignments=True)
    for story in of_type("closed", played):
        assert {played.topics()[post_id] for post_id in story.post_ids} == {story.topic_id}


def test_a_deleted_post_is_in_no_topic():
    stream = posts(FERRY)
    assert Replay([*stream, deletion(stream[4], 20)], assignments=True).topics()[stream[4].id] is None


@pytest.mark.parametrize("windows", [60, 5])
def test_a_large_story_is_published_again_in_time_however_few_posts_come(windows):
    trickle = posts(FERRY[5:] * 4, start=600, gap=1700)
    events = run([*posts(FERRY[5:] * 60, gap=0.1), *trickle, post(RATES[0], 50_000)], update_windows=windows)
    for late in trickle:
        told = next(event for event in events if event.last_post_at >= late.created_at)
        assert told.type == "updated"
        assert told.at - late.created_at <= timedelta(minutes=windows)


def test_a_story_without_new_posts_is_not_published_again():
    events = run([*posts(FERRY), post(RATES[0], 50_000)])
    assert [event.type for event in events if seconds(event) > 3600] == ["closed"]


def test_a_few_reports_of_deaths_outrank_much_talk_of_a_match():
    match = [
        f"Rovers beat United 2-1 in the cup final, {n} fans at the stadium, goal {n + 1}" for n in range(1000, 1400, 2)
    ]
    flood = [f"{text.format('Peru')}, 363 dead" for text in QUAKE]
    ranks = {
        event.posts: event.rank for event in of_type("closed", run(posts(match, gap=0.1) + posts(flood, start=30)))
    }
    assert ranks[8] > 2 * ranks[200]
