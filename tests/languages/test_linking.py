"""One event in several languages: one topic on the desk, and one notice."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.alerts.conftest import _impatient, load, receiver  # noqa: F401
from tests.alerts.kit import hook, until
from tests.streams import RATES, posts, run
from tipwire import Desk
from tipwire.alerts import Preview, Watchlist
from tipwire.core.events import Credibility
from tipwire.desk.board import Board
from tipwire.desk.linking import Linker
from tipwire.desk.queries import Query
from tipwire.desk.store.sqlite import SqliteStore

QUAKE = {
    "en": [
        "Strong earthquake hits {}, 30 dead, police say",
        "At least 30 killed as earthquake topples buildings in {}",
        "{} earthquake: 30 dead and power out, shelters open",
        "Rescuers search rubble in {} after earthquake kills 30",
    ],
    "es": [
        "Un fuerte terremoto sacude {} y deja 30 muertos",
        "Al menos 30 muertos por el terremoto en {}, según la policía",
        "Terremoto en {}: 30 muertos y edificios derrumbados",
        "Los rescatistas buscan supervivientes tras el terremoto de {}, con 30 muertos",
    ],
    "ja": [
        "{}で震度6の地震、30人死亡",
        "速報：{}で強い地震が発生し30人死亡",
        "{}の地震で建物が倒壊、30人死亡 避難所を開設",
        "警察によると{}の地震で30人死亡",
    ],
}


def quake(lang, place, start=0):
    return posts([text.format(place) for text in QUAKE[lang]], start, gap=20, lang=lang)


def followed(*streams):
    return run(sorted((post for stream in streams for post in stream), key=lambda post: post.created_at), lang="all")


@pytest.fixture(scope="module")
def events():
    return followed(
        quake("en", "Osaka"), posts(RATES, 100, lang="en"), quake("es", "Osaka", 300), quake("ja", "大阪", 600)
    )


def topics(store):
    groups = {}
    for story in Board(store).find(Query()).stories:
        groups.setdefault(story.event.topic_id, []).append(story.event.lane[-2:])
    return sorted(map(sorted, groups.values()))


def notices(events, **conditions):
    """Less those that only say that it is now widely reported."""
    preview = Preview([Watchlist("All", **conditions)])
    sent = [notice for event in events for notice in preview.notices(event)]
    return [
        (it.event.lane[-2:], it.why)
        for it in sent
        if it.why != "verdict" or "widely" not in it.event.credibility.verdict
    ]


def test_the_pipeline_links_nothing(events):
    assert len({event.topic_id for event in events}) == 4
    assert not any(event.same_as or event.related_to for event in events)


def test_the_desk_shows_one_topic_even_if_each_event_meets_a_new_process(events, tmp_path):
    for event in events:
        with closing(SqliteStore(tmp_path / "desk.db")) as store:
            store.put([event])
    with closing(SqliteStore(tmp_path / "desk.db")) as store:
        assert topics(store) == [["en"], ["en", "es", "ja"]]
        assert Board(store).find(Query(topic=events[0].story_id)).total == 3


def test_the_report_says_what_a_story_is_the_same_as(events):
    with Desk() as desk:
        desk.put(events)
        assert desk.report().count("Same event as") == 2


@pytest.mark.parametrize(
    ("place", "start"), [("Lima", 300), ("Sapporo", 300), ("Hokkaido", 300), ("Osaka", 2 * 86_400)]
)
def test_a_like_event_elsewhere_or_later_stays_apart(place, start):
    events = followed(quake("en", "Osaka"), quake("es", place, start))
    with closing(SqliteStore(None)) as store:
        store.put(events)
        assert topics(store) == [["en"], ["es"]]
    assert notices(events) == [("en", "new"), ("es", "new")]


def test_a_story_that_names_only_the_country_does_not_join_two_of_its_cities():
    events = followed(quake("en", "Japan"), quake("es", "Sapporo", 300), quake("ja", "大阪", 600))
    assert notices(events) == [("en", "new"), ("ja", "new")]


def test_a_story_with_no_category_is_not_linked_to_a_disaster_elsewhere():
    events = followed(quake("en", "Osaka"), quake("es", "Sapporo", 300))
    unsorted = [replace(event, category=None) if event.lane.endswith("es") else event for event in events]
    assert not any(event.related_to or event.same_as for event in map(Linker().linked, unsorted))


def test_a_disaster_with_no_known_place_may_be_another_and_gets_its_own_notice():
    events = followed(quake("en", "Osaka"), quake("es", "la capital", 300))
    assert notices(events) == [("en", "new"), ("es", "new")]


def test_two_events_in_one_city_stay_apart():
    fire = [
        "Großbrand in einem Wohnhaus in Hamburg, Feuerwehr im Einsatz",
        "Brand in Wohnhaus in Hamburg: mindestens 4 Tote",
        "Hamburg: Vier Tote bei Brand in Wohnhaus, sagt die Polizei",
    ]
    flood = [
        "Banjir besar melanda Hamburg, Jerman",
        "Banjir di Hamburg, ribuan warga dievakuasi",
        "Hamburg terendam banjir, 2 orang tewas",
    ]
    events = followed(posts(fire, gap=20, lang="de"), posts(flood, 300, gap=20, lang="id"))
    assert notices(events) == [("de", "new"), ("id", "new")]
    assert not any(event.related_to for event in map(Linker().linked, events))


def test_a_watchlist_hears_once_in_the_first_language_that_matches(events):
    assert notices(events, categories=("disaster",)) == [("en", "new")]
    assert notices(events, terms=("terremoto", "地震")) == [("es", "new")]


def test_it_hears_when_another_language_disputes_the_event(events):
    spanish = next(event for event in events if event.lane.endswith("es"))
    disputed = replace(spanish, revision=99, credibility=Credibility(verdict="disputed"))
    assert notices([*events, disputed], categories=("disaster",)) == [("en", "new"), ("es", "verdict")]


def test_a_second_story_in_one_language_is_not_taken_for_the_same_event(events):
    spanish = next(event for event in events if event.lane.endswith("es"))
    linker = Linker()
    linked = [linker.linked(event) for event in (events[0], spanish, replace(spanish, story_id="second"))]
    assert [event.same_as or None for event in linked] == [None, events[0].story_id, None]


def test_a_link_follows_a_merge(events):
    first, spanish = events[0], next(event for event in events if event.lane.endswith("es"))
    merged = replace(first, revision=9, type="merged", merged_into="heir")
    stream = [first, spanish, merged, replace(first, story_id="heir"), replace(spanish, revision=9)]
    assert list(map(Linker().linked, stream))[-1].same_as == "heir"
    assert notices(stream) == [("en", "new")]


def test_a_webhook_hears_once(events, load, receiver):  # noqa: F811
    with Desk() as desk:
        desk.alert(load(f"webhooks = {hook(receiver)}"))
        desk.put(event for event in events if event.type == "opened")
        until(lambda: not any(target.pending for target in desk.deliveries.status()))
        assert [target.sent for target in desk.deliveries.status()] == [2]
