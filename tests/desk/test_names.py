"""What the page shows by name can be searched for and muted by that name."""

import pytest

from tests.desk.client import Client, desk_over
from tests.stores.samples import ZANZIBAR, event
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.sources.handles import APPVIEW, Handles
from tipwire.runtime.desk import Desk


@pytest.fixture
def desk():
    store, handles = SqliteStore(None), Handles(None)
    handles.learn("did:plc:ana", "ana.example")
    users = {"ana": "did:plc:ana", "web": "did:web:wire.example", "flat": "jo.bloggs"}
    store.put(event(story_id, "Ferry sinks", user=user, sources=1) for story_id, user in users.items())
    store.put([event("placed", "Boat sinks", place=ZANZIBAR)])
    with desk_over(store, names=handles) as client:
        yield client


def test_search_takes_handles_dids_and_countries(desk):
    assert desk.ids(q="@Ana.example ferry") == desk.ids(q="did:plc:ana") == ["ana"]
    assert desk.ids(q="wire.example") == ["web"]
    assert desk.ids(q="did") == desk.ids(q="plc") == []
    assert desk.ids(q="Tanzania") == ["placed"]


@pytest.mark.parametrize(("name", "hidden"), [("@ana.example", "ana"), ("wire.example", "web"), ("jo.bloggs", "flat")])
def test_an_account_is_muted_by_the_name_shown(desk, name, hidden):
    mute = {"kind": "account", "value": name}
    desk.post("/api/mutes", json=mute)
    assert desk.ids(hidden=True) == [hidden]
    desk.delete("/api/mutes", params=mute)
    assert desk.ids(hidden=True) == []


def test_an_unknown_handle_is_refused_with_advice(desk):
    answer = desk.post("/api/mutes", json={"kind": "account", "value": "@nobody.example"})
    assert (answer.status_code, "whole id" in answer.json()["detail"]) == (422, True)


@pytest.mark.parametrize(("feed", "asked"), [("bluesky", {("did:plc:ana", APPVIEW)}), ("jetstream", set())])
def test_a_desk_with_no_source_looks_up_only_the_authors_of_the_public_feed(feed, asked, monkeypatch):
    wanted = set()
    monkeypatch.setattr(Handles, "_want", lambda _, *request: wanted.add(request))  # so nothing is sent
    with Desk() as desk, Client(desk.serve(port=0)) as client:
        desk.put([event(user="did:plc:ana", lane=f"{feed}/en")])
        assert "did:plc:ana" in desk.report()
        assert wanted == set()
        assert "did:plc:ana" in client.get("/").text
    assert wanted == asked


def test_the_handles_that_were_shown_outlast_a_restart():
    store, handles = SqliteStore(None), Handles(None)
    store.put([event(user="did:plc:ana")])
    handles.learn("did:plc:ana", "ana.example")
    handles.learn("did:plc:unseen", "unseen.example")
    with desk_over(store, names=handles) as desk:
        desk.get("/")
    with desk_over(store, names=(handles := Handles(None))) as desk:
        assert desk.ids(q="@ana.example") == ["s1"]
        assert "@ana.example" in desk.get("/").text
        assert handles.shown("did:plc:unseen") == "did:plc:unseen"
        handles.learn("did:plc:ana", None)
    assert store.notes("names") == {}
