import pytest

from tests.stores.samples import event, excerpt
from tipwire import TipwireError
from tipwire.desk import mutes as module
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.store.sqlite import SqliteStore


@pytest.fixture
def choices():
    return Mutes(SqliteStore(None))


def test_choices_reach_other_processes_and_can_be_undone(reopen, monkeypatch):
    monkeypatch.setattr(module, "FRESH_SECONDS", 0)
    editor, other = Mutes(reopen()), Mutes(reopen())
    assert not other.hides(event())
    editor.dismiss("s1")
    assert (other.hides(event()), other.hides(event("s2"))) == (True, False)
    editor.restore("s1")
    assert editor.mute(Mute("term", " Zanzibar  FERRY")) == Mute("term", "zanzibar ferry")
    assert other.muted_by(event()) == other.mutes() == [Mute("term", "zanzibar ferry")]
    editor.unmute(Mute("term", "Zanzibar ferry"))
    assert not other.hides(event())


@pytest.mark.parametrize(
    ("term", "text", "hidden"),
    [
        ("war", "Storm warning", False),
        ("new york", "New rules", False),
        ("world cup", "Goal! #WorldCup", True),
        ("#WorldCup", "Goal! #worldcup", True),
        ("beyonce", "Beyoncé's tour", True),
        ("地震", "東京で地震が発生", True),
    ],
)
def test_a_term_mutes_by_whole_words(choices, term, text, hidden):
    choices.mute(Mute("term", term))
    assert choices.hides(event(text=text)) is hidden


def test_a_muted_account_hides_its_own_stories_and_only_loses_the_headline_of_others(choices):
    choices.mute(Mute("account", "@Spammer"))
    second = excerpt("2", "Said better", "other")
    widely_reported = event(user="spammer", sources=3, alternatives=[second])
    assert choices.hides(event(user="SPAMMER", sources=2))
    assert not choices.hides(widely_reported)
    assert choices.shown(widely_reported).headline == second


@pytest.mark.parametrize("mute", [("term", "!!"), ("term", "a" * 101), ("account", "@"), ("account", "a\x1b")])
def test_a_mute_that_could_not_work_is_refused(choices, mute):
    with pytest.raises(TipwireError):
        choices.mute(Mute(*mute))


def test_mutes_are_limited(choices, monkeypatch):
    monkeypatch.setattr(module, "MAX_MUTES", 1)
    choices.mute(Mute("term", "one"))
    choices.mute(Mute("term", "one"))
    with pytest.raises(TipwireError, match="remove one"):
        choices.mute(Mute("term", "two"))
