import tracemalloc

import hypothesis
import pytest
from hypothesis import strategies as st

from tests.streams import FERRY, post
from tipwire import Settings
from tipwire.core.messages import MAX_TERMS, Message
from tipwire.filter import Filter
from tipwire.language import language
from tipwire.language.tokens import style_of, terms_of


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
    assert verdict(post("haha pizza yako tamu sana"), "sw") == "news"


def test_a_long_post_is_cut_to_its_first_terms():
    long = post(" ".join(f"{n}" for n in range(1000, 2000)))
    assert len(Filter(Settings()).process([Message("test/sw", 1, 0, long)])[0].body.terms) == MAX_TERMS


@hypothesis.given(
    st.lists(st.lists(st.sampled_from(["ferry", "Ferry!", "sinks", "the", "lol", "😱", "http://a.b"])), max_size=6)
)
@hypothesis.settings(deadline=None)
def test_a_batch_is_read_and_scored_as_its_posts_are_alone(wordings):
    posts = [post(" ".join(words), reply_to="1") for words in wordings]
    lanes = ["test/en", "other/en"] * len(posts)
    output = Filter(Settings()).process(Message(lanes[seq], seq, 0, item) for seq, item in enumerate(posts))
    for item, message in zip(posts, output, strict=True):
        tokens, judged = language("en").tokenise(item.text), message.body
        assert (list(judged.terms), list(judged.style)) == (terms_of(tokens), style_of(tokens))
        assert judged.news == pytest.approx(language("en").weights("filter").probability(tokens))


def test_long_posts_are_read_a_few_at_a_time():
    batch = [Message("test/en", seq, 0, post("a " * 49_000 + f"ferry {seq} sinks", reply_to="1")) for seq in range(30)]
    stage = Filter(Settings())
    alone = [stage.process([message])[0] for message in batch]
    tracemalloc.start()
    together = stage.process(batch)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert together == alone
    assert peak < 20 << 20
