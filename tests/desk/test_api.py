import csv
import io
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.desk.client import desk_over
from tests.stores.samples import ZANZIBAR, event, excerpt, merger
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
    store.put([event("ferry", headline=plain, place=ZANZIBAR, rank=9), event("markup", headline=marked)])
    store.put([merger("old", into="ferry"), event("empty", headline=None, rank=0)])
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
        "q=" + "+".join(map(str, range(33))),
    ],
)
def test_a_bad_parameter_is_named(desk, query):
    for path in ("stories", "stories.csv"):
        answer = desk.get(f"/api/{path}?{query}")
        assert answer.status_code == 422
        assert answer.json()["detail"].startswith(query.partition("=")[0] + ": ")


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
    (row,) = csv.DictReader(io.StringIO(desk.get("/api/stories.csv?q=script").text))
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
