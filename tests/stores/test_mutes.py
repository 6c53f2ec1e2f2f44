import pytest

from tests.desk.client import desk_over
from tests.stores.samples import event, excerpt, merger
from tipwire import TipwireError
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.store.sqlite import SqliteStore


@pytest.fixture
def mutes():
    return Mutes(SqliteStore(None))


def test_mutes_reach_other_processes_and_can_be_undone(reopen, monkeypatch):
    monkeypatch.setattr("tipwire.desk.mutes.FRESH_SECONDS", 0)
    editor, other = Mutes(reopen()), Mutes(reopen())
    assert not other.hides(event())
    editor.dismiss("s1")
    assert (other.hides(event()), other.hides(event("s2"))) == (True, False)
    editor.restore("s1")
    assert editor.mute(Mute("term", " Zanzibar  FERRY")) == Mute("term", "zanzibar ferry")
    assert other.current().mutes == (Mute("term", "zanzibar ferry"),)
    assert other.hides(event())
    editor.unmute(Mute("term", "Zanzibar ferry"))
    assert not other.hides(event())


def test_choices_survive_a_restart(reopen):
    mutes = [{"kind": "account", "value": "spammer"}, {"kind": "term", "value": "lottery"}]
    store = reopen()
    store.put([event("kept"), event("dismissed"), event("term", "Lottery"), event("spam", user="spammer", sources=1)])
    with desk_over(store) as desk:
        desk.put("/api/dismissed/dismissed")
        assert [desk.post("/api/mutes", json=mute).json()["hid"] for mute in (*mutes, *mutes)] == [1, 1, 0, 0]
    store.close()
    with desk_over(reopen()) as desk:
        assert (desk.ids(), desk.get("/api/mutes").json()) == (["kept"], mutes)
        desk.delete("/api/dismissed/dismissed")
        assert desk.ids(hidden=True) == ["term", "spam"]


def test_a_story_in_view_stays_so_when_it_merges_into_a_dismissed_one(store, reopen):
    editor, alerts = Mutes(store), Mutes(reopen())
    store.put([event("dismissed"), event("also dismissed"), event("muted", "Lottery"), event("listed")])
    editor.dismiss("dismissed")
    editor.dismiss("also dismissed")
    editor.mute(Mute("term", "lottery"))
    store.put([merger(name, into="dismissed") for name in ("also dismissed", "muted", "never seen")])
    assert alerts.hides(event("dismissed"))
    store.put([merger("listed", into="dismissed")])
    assert not alerts.hides(event("dismissed"))


def test_a_muted_account_hides_its_own_stories_and_only_loses_the_headline_of_others(mutes):
    mutes.mute(Mute("account", "@Spammer"))
    second = excerpt("2", "Said better", "other")
    widely_reported = event(user="spammer", sources=3, alternatives=[second])
    assert mutes.hides(event(user="SPAMMER", sources=2))
    assert not mutes.hides(widely_reported)
    assert mutes.shown(widely_reported).headline == second


@pytest.mark.parametrize("mute", [("term", "!!"), ("term", "a" * 101), ("account", "@"), ("account", "a\x1b")])
def test_a_mute_that_could_not_work_is_refused(mutes, mute):
    with pytest.raises(TipwireError):
        mutes.mute(Mute(*mute))


def test_mutes_are_limited(mutes, monkeypatch):
    monkeypatch.setattr("tipwire.desk.mutes.MAX_MUTES", 1)
    mutes.mute(Mute("term", "one"))
    mutes.mute(Mute("term", "one"))
    with pytest.raises(TipwireError, match="remove one"):
        mutes.mute(Mute("term", "two"))
