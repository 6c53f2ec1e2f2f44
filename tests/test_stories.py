"""How stories open, grow, merge and close."""

from itertools import pairwise

import pytest
import spacy

from tests.streams import FERRY, RATES, of_type, post, posts, run, seconds, varied
from tipwire import DEMO, Replay, TipwireError, replay
from tipwire.training.evaluation import read_labels

CHATTER = "omg i love my cat so much she is sleeping on my pillow lol"


@pytest.mark.parametrize("authors", [3, 7])
def test_clear_news_opens_at_the_least_number_of_authors_and_closes_at_the_end(authors):
    stream = posts(FERRY)
    opened, closed = run(stream, min_uniques=authors)
    assert (opened.type, opened.revision, seconds(opened)) == ("opened", 1, authors - 1)
    assert (opened.posts, opened.authors, opened.sources) == (authors, authors, authors)
    assert (closed.type, closed.revision, closed.story_id) == ("closed", 2, opened.story_id)
    assert closed.post_ids == [item.id for item in stream]
    assert closed.first_seen == stream[0].created_at
    assert "Zanzibar" in [entity.name for entity in closed.entities]


def test_events_that_overlap_in_time_stay_apart():
    stream = sorted(posts(FERRY) + posts(RATES), key=lambda item: item.created_at)
    assert sorted(event.posts for event in of_type("closed", run(stream))) == [8, 10]


QUAKE = [
    "Strong earthquake of magnitude 7.1 strikes {}, tsunami warning issued",
    "BREAKING: powerful earthquake hits {}, tsunami warning for the coast",
    "{} earthquake: residents flee the coast after tsunami warning",
    "Buildings collapse as magnitude 7.1 earthquake shakes {}",
    "Rescue teams search rubble after earthquake in {}, officials say",
    "Geological survey puts {} earthquake at magnitude 7.1",
    "Tsunami waves reach {} after powerful earthquake",
    "Power cuts across {} as aftershocks follow strong earthquake",
]


@pytest.mark.parametrize(
    ("other", "sizes"),
    [
        ("Japan", [16, 16]),
        ("Tokyo", [16, 16]),
        ("South Africa", [16, 16]),
        ("the U.S.", [16, 16]),
        ("Valparaiso", [32]),
    ],
)
def test_two_earthquakes_in_the_same_words_stay_apart_only_in_different_countries(other, sizes):
    stream = posts([text.format(place) for text in QUAKE * 2 for place in ("Chile", other)])
    stream.append(post(RATES[0], 1000))  # time for stray posts to fold in
    assert [event.posts for event in of_type("closed", run(stream))] == sizes


@pytest.mark.parametrize(
    "places", [("New Mexico", "Albuquerque"), ("New South Wales", "Sydney"), ("Georgia", "Atlanta")]
)
def test_a_name_that_holds_another_countrys_splits_no_story(places):
    assert run(posts([text.format(place) for text in QUAKE for place in places]))[-1].posts == 16


def test_a_few_posts_about_both_earthquakes_do_not_join_them():
    texts = [text.format(place) for text in QUAKE * 4 for place in ("Chile", "Japan")]
    texts[6:60:12] = [QUAKE[0].format("Japan and Chile")] * 5
    assert len(of_type("closed", run(posts(texts)))) == 2


def test_a_post_that_names_a_second_country_too_still_joins():
    aid = "Japan sends rescue teams to Chile after powerful earthquake"
    assert run(posts([*(text.format("Chile") for text in QUAKE), aid]))[-1].posts == 9


def test_one_author_never_opens_a_story():
    assert run(posts(FERRY * 5, user="loner")) == []


def test_replies_join_their_parent_but_do_not_open_its_story():
    source = post(FERRY[0])
    replies = posts(["oh no"] * 20, start=1, reply_to=source.id)
    assert run([source, *replies]) == []
    closed = run([source, *replies, *posts(FERRY[1:], start=30)])[-1]
    assert (closed.posts, closed.authors, closed.sources) == (30, 30, 10)


@pytest.mark.parametrize("text", [FERRY[0], f"RT @wire: {FERRY[0]}", ""], ids=["whole", "prefixed", "textless"])
def test_a_much_retweeted_report_is_a_story_with_one_source(text):
    source = post(FERRY[0])
    closed = run([source, *posts([text] * 30, start=1, repost_of=source.id)])[-1]
    assert (closed.posts, closed.sources, closed.headline.post_id) == (31, 1, source.id)


def test_a_short_headline_can_be_a_story():
    assert run(posts(["BREAKING: Prime minister resigns"] * 8, repost_of="unseen"))


def test_quotes_that_report_in_their_own_words_open_their_parents_story():
    source = post(FERRY[0])
    assert run([source, *posts(FERRY[1:] * 2, start=1, quote_of=source.id)])[-1].sources > 5


def test_retweets_of_one_account_are_one_source():
    stream = posts([f"RT @Wire: {text}" for text in FERRY[:5]]) + posts(FERRY[5:], 5, repost_of="x", repost_user="wire")
    assert run(stream, min_story_news=0)[-1].sources == 1


def test_a_handle_is_one_author_in_any_spelling():
    assert not run(
        [post(text, user=user) for text, user in zip(FERRY, ("wire", "Wire", "@wire"), strict=False)], min_uniques=2
    )


def test_chatter_that_began_a_cluster_is_not_its_first_post():
    stream = [post("Zanzibar hotel bookings, spice farm tours and sunset cruises fell in March, says tourism board")]
    stream += posts(["Zanzibar tourism board says ferry capsized", *FERRY * 5], start=4000)
    closed = run(stream)[-1]
    assert closed.post_ids[0] == stream[0].id
    assert (closed.first_post.post_id, closed.first_seen) == (stream[1].id, stream[1].created_at)


def test_retweets_of_an_unseen_original_are_a_story():
    assert run(posts([FERRY[0]] * 8, repost_of="unseen"))[0].sources == 1


def test_near_copies_and_an_authors_repeats_count_once():
    copies = posts([f"{FERRY[0]} https://example.org/{n}" for n in range(3)] + [f"Sad: {FERRY[0]}"], start=20)
    closed = run([*posts(FERRY[:7]), *posts(FERRY[7:], start=10, user="desk"), *copies])[-1]
    assert (closed.posts, closed.authors, closed.sources) == (14, 12, 8)


@pytest.mark.parametrize(
    "text", [CHATTER, "GIVEAWAY! Retweet and follow to win 500 tokens in our airdrop, tag three friends #crypto"]
)
def test_copied_chatter_and_giveaways_are_not_news(text):
    assert run(posts([text] * 40)) == []


def test_a_reaction_joins_a_story_but_reactions_alone_make_none():
    reactions = posts(["omg that Zanzibar ferry, I feel so sick!"] * 20, start=20)
    lenient = {"min_news_to_join": 0, "min_story_news": 0, "min_entropy": 0}
    assert run(reactions, min_news_to_start=0, **lenient)
    assert not run(reactions, min_news_to_start=0.7, **lenient)
    closed = run([*posts(FERRY), reactions[0]], min_news_to_start=0.7, **lenient)[-1]
    assert reactions[0].id in closed.post_ids


@pytest.mark.parametrize(
    "setting",
    [{"MIN_UNIQUES": 11}, {"MIN_ENTROPY": 7}, {"MIN_TOKENS": 12}, {"IGNORE": "ferry"}, {"MIN_TWEETS_IN_SLICE": 11}],
    ids=str,
)
def test_each_threshold_can_hold_a_story_back(setting):
    assert run(posts(FERRY), **setting) == []


def test_the_window_length_decides_how_many_posts_share_a_slice():
    stream = posts(FERRY, gap=50)
    assert not run(stream, min_tweets_in_slice=5)
    assert run(stream, min_tweets_in_slice=5, window_size_in_seconds=600)


@pytest.mark.parametrize("search", [{"recent_posts": 0}, {"lsh_tables": 0}], ids=["tables", "scan"])
def test_the_neighbours_cosine_decides_when_there_are_no_profiles(search):
    stream = posts([f"{FERRY[0]} {number}" for number in range(10, 18)])
    settings = {"profiles": False, "merging": False, "lsh_tables": 36, "lsh_bits": 8, **search}
    assert run(stream, min_cossim_for_existing=0.7, **settings)
    assert not run(stream, min_cossim_for_existing=0.99, **settings)


def test_updates_follow_material_growth_at_most_once_a_window():
    events = run(posts([*FERRY[:4], *FERRY[5:]] * 70, gap=2))[:-1]
    assert len(of_type("updated", events)) >= 5
    for before, after in pairwise(events):
        assert seconds(after) - seconds(before) >= 60
        assert after.posts >= 1.5 * before.posts
        assert after.revision == before.revision + 1


@pytest.mark.parametrize(
    ("text", "updates"),
    [
        ("Zanzibar ferry capsized, killing 5", 1),
        (FERRY[5], 0),
        ("Zanzibar ferry capsized, killing 300", 0),
        ("Police confirm 14 dead after Zanzibar ferry capsized", 1),
        ("Police say capsized Zanzibar ferry is a hoax", 1),
    ],
)
def test_one_post_is_a_material_change_only_with_a_new_toll_or_a_denial(text, updates):
    assert len(of_type("updated", run([*posts(FERRY[:8]), post(text, 100)], min_uniques=7))) == updates


def test_a_quiet_story_closes_on_time_and_later_posts_start_another():
    first, closed, second, _ = run([*posts(FERRY), *posts(FERRY, start=5000)], quiet_windows=10, min_uniques=7)
    assert (closed.type, seconds(closed)) == ("closed", 660)
    assert second.story_id != first.story_id


def test_one_post_dated_years_ahead_expires_nothing():
    stream = posts(FERRY)
    stream.insert(5, post(RATES[0], 10**8))
    assert [(event.posts, seconds(event)) for event in run(stream, min_uniques=7)] == [(7, 6), (10, 60)]


def test_stories_that_converge_merge_into_the_older():
    others = [text.replace("Norway", "Nordic") for text in RATES]
    bridges = [f"{ferry} as {rates}" for ferry in FERRY[:6] for rates in others[:5]]
    stream = posts(FERRY) + posts(others, start=20) + posts(bridges, start=40)
    run = Replay(stream, assignments=True)
    events = list(run)
    (older, newer), (merged,), (closed,) = (of_type(kind, events) for kind in ("opened", "merged", "closed"))
    assert (merged.story_id, merged.merged_into) == (newer.story_id, older.story_id)
    assert (closed.story_id, closed.posts) == (older.story_id, 48)
    assert set(run.assignments().values()) == {older.story_id}


def test_a_large_story_lists_its_newest_posts_and_estimates_its_counts():
    stream = posts(FERRY * 300, gap=0.1)
    closed = run(stream)[-1]
    assert (closed.posts, closed.authors, closed.sources) == (3000, pytest.approx(3000, rel=0.02), 10)
    assert closed.post_ids == [item.id for item in stream[-200:]]
    assert closed.first_post.post_id == stream[0].id


def test_an_opened_story_outlives_a_flood_of_unrelated_posts():
    stream = [*posts(FERRY), *varied(17_000, start=10, gap=0.001), post(FERRY[0], 30)]
    assert [event.posts for event in of_type("closed", run(stream))] == [11]


def test_classic_reports_at_each_windows_end_and_drops_after_three_empty_ones():
    text = (
        "Ferry capsizes off Zanzibar coast, 200 passengers missing, navy divers join rescue, police minister confirms"
    )
    events = run([*posts([text] * 8), post(text, 70), post(RATES[0], 1000)], "classic")
    assert [(event.type, seconds(event)) for event in events] == [("opened", 60), ("updated", 120), ("closed", 300)]


def test_a_language_without_a_recogniser_has_its_places_for_names():
    lieux = ["nord", "sud", "est", "ouest", "centre", "port", "gare", "marché"]
    opened = run(
        posts([f"Un violent incendie ravage un entrepôt chimique à Rouen, côté {x}" for x in lieux]), lang="fr"
    )[0]
    assert [(entity.name, entity.type) for entity in opened.entities] == [("Rouen", "LOC")]
    assert (opened.lane, opened.credibility.fake_probability) == ("replay/fr", None)


def test_any_spacy_pipeline_can_read_the_names(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "VESSEL", "pattern": "ferry"}])
    nlp.to_disk(tmp_path)
    assert [(e.name, e.type) for e in run(posts(FERRY), entity_model=str(tmp_path))[0].entities] == [
        ("ferry", "VESSEL")
    ]
    with pytest.raises(TipwireError, match="cannot load the spaCy pipeline 'absent'"):
        run(posts(FERRY), entity_model="absent")


def test_the_demo_opens_each_of_its_events_once_and_nothing_else():
    labels = read_labels(DEMO.with_name("demo.labels.csv"))
    found = [labels[event.headline.post_id] for event in of_type("opened", replay(DEMO))]
    assert sorted(found) == sorted(set(labels.values()) - {""})


def test_english_patterns_never_read_another_language():
    texts = [f"Der Verein spielt seit 2015 die beste Saison, sagt Trainer Nummer {n}, fake" for n in range(10, 20)]
    closed = run(posts(texts), lang="de", min_story_news=0)[-1]
    assert closed.severity == "low"
    assert [(step.kind, step.adds) for step in closed.developments] == [("first", None)]
