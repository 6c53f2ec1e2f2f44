import csv
import io
from xml.etree import ElementTree

import feedparser
import jsonschema
import pytest

from tests.desk.client import desk_over
from tests.stores.samples import ZANZIBAR, event, excerpt, merger, story_post
from tipwire.core.events import Credibility
from tipwire.desk.store.sqlite import SqliteStore

ATOM = {"": "http://www.w3.org/2005/Atom"}
MARKUP = '=cmd() <script>alert("x")</script> ]]> &amp;\x00\x1b\ufffe\nend'


@pytest.fixture(scope="module")
def desk():
    store = SqliteStore(None)
    plain, marked = (
        excerpt("1", "Ferry capsizes", url="https://example.org/1"),
        excerpt("2", MARKUP, "+x", "javascript:1"),
    )
    store.put(
        [event("ferry", headline=plain, place=ZANZIBAR, rank=9, category="disaster"), event("markup", headline=marked)]
    )
    store.put([merger("old", into="ferry"), event("empty", headline=None, rank=0)])
    store.put_posts(story_post(str(it), f"Witness {it // 2}", "ferry", minutes=it) for it in range(120))
    store.put_posts([story_post("help", MARKUP, "old", minutes=999, priority=0.9, tags=("help",), url="javascript:1")])
    with desk_over(store, status=lambda: {"source": "test"}) as client:
        yield client


def test_list_search_and_get(desk):
    assert (desk.ids(), desk.ids(q="ferries", category="")) == (["ferry", "markup", "empty"], ["ferry"])
    assert desk.get("/api/stories?limit=1&offset=1").json()["total"] == 3
    assert desk.get("/api/stories/markup").json()["event"]["headline"]["text"] == MARKUP
    assert desk.get("/api/stories/nothing").status_code == 404


def test_a_merged_id_leads_to_its_successor(desk):
    answer = desk.get("/api/stories/old")
    assert ([step.status_code for step in answer.history], answer.json()["event"]["story_id"]) == ([307], "ferry")


def test_answers_fit_the_openapi_description(desk):
    description = desk.get("/openapi.json").json()
    for method, path, body in [
        *[("get", f"/api/{name}", None) for name in ("stories", "stories/{story_id}", "status", "mutes")],
        *[
            ("get", f"/api/{name}", None)
            for name in ("topics", "stories/{story_id}/posts", "stories/{story_id}/history")
        ],
        ("post", "/api/check", {"text": "Ferry capsizes off Zanzibar, officials say"}),
    ]:
        schema = description["paths"][path][method]["responses"]["200"]["content"]["application/json"]["schema"]
        assert "$ref" in str(schema)
        answer = desk.request(method, path.format(story_id="ferry"), json=body)
        jsonschema.validate(answer.json(), schema | {"components": description["components"]})
    assert "HTTPValidationError" not in str(description)
    assert desk.get("/docs").status_code == 404


@pytest.mark.parametrize(
    "query",
    [
        *["limit=0", "limit=1001", "offset=-1", f"offset={10**30}", "sort=best", "category=gossip", "country=USA"],
        *["since=soon", "since=1e400", "hidden=maybe", "verdict=true", "q=" + "a" * 201, "catgory=sport"],
        *["near=Lyon", "near=91,0", "near=1,2,nan", "near=1,2,3,4", "bbox=1,2,3", "bbox=0,9,1,8", "lang=english"],
        *["until=0000-00-00", "min_sources=-1", "category=sport,gossip"],
        "q=" + "+".join(map(str, range(33))),
    ],
)
def test_a_bad_parameter_is_named(desk, query):
    for path in ("stories", "stories.csv"):
        answer = desk.get(f"/api/{path}?{query}")
        assert answer.status_code == 422
        assert answer.json()["detail"].startswith(
            tuple(f"{query.partition('=')[0]}: {it}" for it in ("give", "there is no"))
        )


def test_a_bad_filter_is_answered_with_what_it_takes(desk):
    answer = desk.get("/api/stories/ferry/posts?sort=best&limit=many").json()["detail"]
    assert answer == 'sort: give one of "time", "newest", "priority"; limit: give a whole number from 1 to 1,000'


def test_several_categories_may_be_repeated_or_listed(desk):
    assert desk.ids(category=["sport", "disaster"]) == desk.ids(category="sport,disaster", near="-6,39") == ["ferry"]


def test_posts_are_paged_and_a_hit_quotes_one(desk):
    page = desk.get("/api/stories/old/posts?sort=priority&limit=2").json()
    assert ([(it["text"], it["copies"]) for it in page["posts"]], page["total"]) == (
        [(MARKUP, 1), ("Witness 0", 2)],
        61,
    )
    assert desk.get("/api/stories?q=witness+7").json()["stories"][0]["match"]["text"] == "Witness 7"
    assert desk.get("/api/stories/nothing/posts").status_code == 404


def test_the_csv_of_posts_has_them_all_as_text(desk):
    def rows(query):
        return list(csv.DictReader(io.StringIO(desk.get(f"/api/stories/ferry/posts.csv?{query}").text)))

    assert [len(rows(query)) for query in ("", "fold=false", "limit=5", "offset=60")] == [61, 121, 5, 1]
    (row,) = rows("tag=help")
    assert (row["text"][:7], row["url"], row["tags"]) == ("'=cmd()", "", "help")


def test_a_history_has_each_revision_and_lists_leave_it_out(desk):
    answer = desk.get("/api/stories/old/history").json()
    assert (answer["story_id"], [(it["type"], it["posts"]) for it in answer["history"]]) == ("ferry", [("opened", 7)])
    assert "history" not in desk.get("/api/stories").json()["stories"][0]


def test_a_feed_names_the_claim_that_a_verdict_doubts():
    store = SqliteStore(None)
    doubted = {"first_post": excerpt("first", "A ferry sank", "ana"), "credibility": Credibility(verdict="disputed")}
    store.put([event("a", "No ferry sank", **doubted)])
    with desk_over(store) as desk:
        [entry] = feedparser.parse(desk.get("/api/stories.atom").content).entries
    assert entry.summary.endswith("disputed · the claim in doubt: A ferry sank")


def test_a_feed_reader_gets_every_story_or_is_told_where_the_rest_are():
    store = SqliteStore(None)
    store.put(event(str(number), f"Storm <b>{number}</b>", place=ZANZIBAR) for number in range(94))
    with desk_over(store) as desk:
        whole, part = (feedparser.parse(desk.get(f"/api/stories.atom?q=storm{it}").content) for it in ("", "&limit=50"))
        (following,) = (link.href for link in part.feed.links if link.rel == "next")
        rest = feedparser.parse(desk.get(following.removeprefix(desk.url)).content)
    assert (whole.bozo, whole.version, len(whole.entries)) == (False, "atom10", 94)
    assert (whole.entries[0].title, whole.entries[0].where.coordinates) == ("Storm <b>0</b>", (39.2, -6.16))
    assert part.feed.subtitle == "50 of the 94 stories that match"
    assert [entry.id for entry in part.entries + rest.entries] == [entry.id for entry in whole.entries]
    assert "next" not in [link.rel for link in whole.feed.links + rest.feed.links]


@pytest.mark.parametrize(
    "path",
    [
        *["stories?q=%00%ff%ed%a0%80", "stories?since=0001-01-01T00:00%2B23:59", "stories.atom?q=%00&feed=%1b"],
        *["stories/%00", "stories/%ff", "events?after=-1", f"events?after={10**30}", "stories?q=%CC%81"],
    ],
)
def test_odd_requests_are_no_server_errors(desk, path):
    assert desk.get(f"/api/{path}").status_code in (200, 404, 422)


@pytest.mark.parametrize("body", [b"", b"\xff", b"[" * 9999, b'{"text": 1}', b'{"text": ""}', b'{"text": "\\ud800"}'])
def test_a_bad_body_is_refused(desk, body):
    assert [desk.post(path, data=body).status_code for path in ("/api/check", "/api/mutes")] == [422, 422]


def test_atom_keeps_posts_as_text(desk):
    ferry, markup, _ = ElementTree.fromstring(desk.get("/api/stories.atom").content).findall("entry", ATOM)
    assert markup.findtext("title", namespaces=ATOM) == '=cmd() <script>alert("x")</script> ]]> &amp; end'
    assert [link.get("href") for link in markup.findall("link", ATOM)] == [f"{desk.url}/stories/markup"]
    assert ferry.find("link[@rel='via']", ATOM).get("href") == "https://example.org/1"


def test_csv_keeps_posts_as_text(desk):
    (row,) = csv.DictReader(io.StringIO(desk.get("/api/stories.csv?topic=markup").text))
    assert (row["headline"][:7], row["user"], row["url"]) == ("'=cmd()", "'+x", "")


def test_geojson_puts_longitude_first(desk):
    ferry, markup = desk.get("/api/stories.geojson?limit=2").json()["features"]
    assert (ferry["geometry"], markup["geometry"]) == ({"type": "Point", "coordinates": [39.2, -6.16]}, None)
    assert ferry["properties"]["headline"] == "Ferry capsizes"


def test_dismissing_and_muting_can_be_undone(desk):
    mute = {"kind": "term", "value": "script"}
    assert desk.put("/api/dismissed/old").status_code == 204
    assert desk.put("/api/dismissed/nothing").status_code == 404
    assert desk.post("/api/mutes", json=mute).json() == mute | {"hid": 1}
    assert (desk.ids(), desk.ids(hidden=True), desk.get("/api/mutes").json()) == (
        ["empty"],
        ["ferry", "markup"],
        [mute],
    )
    desk.delete("/api/dismissed/ferry")
    desk.delete("/api/mutes", params=mute)
    assert desk.ids(hidden=True) == []
    assert "needs a word" in desk.post("/api/mutes", json=mute | {"value": "!"}).json()["detail"]


def test_status(desk):
    assert desk.get("/api/status").json().items() >= {"stories": 3, "runner": {"source": "test"}}.items()


def test_check_does_not_guess(desk):
    answer = desk.post("/api/check", json={"text": "lol"}).json()
    assert (answer["label"], answer["fake_probability"], bool(answer["reason"])) == ("unknown", None, True)
    assert desk.post("/api/check", json={"text": "a" * 10_001}).status_code == 422


def test_a_batch_of_checks_keeps_its_order(desk):
    texts = ["lol", "The health ministry reported 1,200 new cases and 14 deaths on Tuesday"]
    answers = desk.post("/api/check/batch", json=texts).json()
    assert answers == [desk.post("/api/check", json={"text": text}).json() for text in texts]
    assert [answer["label"] for answer in answers] == ["unknown", "real"]
    assert [desk.post("/api/check/batch", json=body).status_code for body in ([1], [""] * 2001)] == [422, 422]
