import pytest

from tests.streams import FERRY, post
from tipwire import Settings
from tipwire.filter import Filter
from tipwire.messages import MAX_TERMS, Message


def verdict(item, lang="en", **settings):
    output = Filter(Settings(**settings)).process([Message(f"test/{lang}", 1, 0, item)])
    return "dropped" if not output else output[0].body.role


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (FERRY[0], "news"),
        ("omg so sad about this, I hope everyone is safe", "reaction"),
        ("@shop lol thanks, I love my pizza! Please DM me", "dropped"),
        ("Earthquake https://example.org", "dropped"),
    ],
)
def test_posts_are_news_reactions_or_dropped(text, expected):
    assert verdict(post(text)) == expected


def test_a_reply_survives_whatever_it_says():
    assert verdict(post("lol", reply_to="1")) == "follower"


def test_eyewitnesses_are_ignored_only_on_request():
    witness = post("I'm watching police evacuate the station after an explosion")
    assert verdict(witness) == "news"
    assert verdict(witness, ignore=("im",)) == "dropped"


def test_ignore_matches_whole_words_and_not_stems():
    assert verdict(post("Mining accident traps 30 workers, officials say"), ignore=("mine",)) == "news"


def test_a_language_with_no_model_keeps_every_long_enough_post():
    assert verdict(post("mdr trop bien ta pizza"), "fr") == "news"


def test_a_long_post_is_cut_to_its_first_terms():
    long = post(" ".join(f"{n}" for n in range(1000, 2000)))
    assert len(Filter(Settings()).process([Message("test/fr", 1, 0, long)])[0].body.terms) == MAX_TERMS
