import pytest

from tests.streams import START, deletion, post, posts
from tipwire import Deletion, Post, TipwireError
from tipwire.ingest.feed import Feed

YEAR = 365 * 86_400


def clock(seconds):
    messages = Feed("f", ["en"], 60).messages([post("text", second) for second in seconds])
    return [message.at - START.timestamp() for message in messages if isinstance(message.body, Post)]


@pytest.mark.parametrize(
    ("claimed", "trusted"),
    [
        ([0, 10, 5, 20], [0, 10, 10, 20]),
        ([0, YEAR, 10], [0, 0, 10]),
        ([0, 10, YEAR], [0, 10, 10]),
        ([0, YEAR, YEAR + 1, YEAR + 2, YEAR + 3], [0, YEAR, YEAR + 1, YEAR + 2, YEAR + 3]),
        ([0, 9 * YEAR, YEAR, YEAR + 1, YEAR + 2], [0, YEAR, YEAR, YEAR + 1, YEAR + 2]),
    ],
    ids=["late", "outlier", "last outlier", "jump", "outlier before a jump"],
)
def test_the_clock_moves_forward_and_jumps_only_when_posts_agree(claimed, trusted):
    assert clock(claimed) == trusted


def test_posts_go_to_their_lane_and_everything_else_where_it_may_matter():
    feed = Feed("f", ["EN-gb", "fr", "de"], 60)
    french = post("a", lang="fr")
    stream = [french, post("b"), post("c", lang="ja"), deletion(french, 70), deletion(post("d"), 71)]
    messages = list(feed.messages(stream))
    assert [(message.lane, type(message.body).__name__) for message in messages] == [
        ("f/fr", "Post"),
        ("f/en", "Post"),
        *((lane, kind) for kind in ("Tick", "Deletion") for lane in ("f/en", "f/fr")),
        ("f/en", "Deletion"),
        *((lane, "End") for lane in ("f/en", "f/fr", "f/de")),
    ]
    assert [message.seq for message in messages] == list(range(1, 11))
    assert feed.other_languages == {"ja": 1}


def test_a_deletion_without_a_time_takes_the_clocks():
    messages = list(Feed("f", ["en"], 60).messages([Deletion("early"), post("a", 5), Deletion("late")]))
    assert [message.at for message in messages] == [START.timestamp() + 5] * 3


def test_waiting_ticks_once_for_each_window_that_ends():
    feed, start = Feed("f", "en", 60), START.timestamp()
    list(feed.extend([post("a", 5)]))
    assert [[tick.at - start for tick in feed.wait(start + second)] for second in (59, 61, 62, 125)] == [
        [],
        [60],
        [],
        [120],
    ]


def test_a_thin_live_stream_confirms_a_jump_across_batches():
    feed = Feed("f", "en", 60)
    for second in (0, YEAR, YEAR + 1, YEAR + 2):
        last = list(feed.extend([post("a", second)]))[-1]
    assert last.at - START.timestamp() == YEAR + 2


def test_track_keeps_whole_phrases_and_their_replies():
    feed = Feed("f", ["en"], 60, track=["storm surge", "Flood", "#abflood"])
    stream = posts(["Surge after the STORM", "storm only", "#FloodAlert", "#ABflood"])
    stream += [post("oh no", 9, reply_to=stream[0].id), post("oh yes", 9, reply_to=stream[1].id)]
    kept = [message.body.text for message in feed.messages(stream) if isinstance(message.body, Post)]
    assert (kept, feed.untracked) == (["Surge after the STORM", "#FloodAlert", "#ABflood", "oh no"], 2)


@pytest.mark.parametrize(("name", "lang", "cause"), [("a/b", "en", "feed cannot"), ("f", "elvish", "language code")])
def test_bad_names_are_refused(name, lang, cause):
    with pytest.raises(TipwireError, match=cause):
        Feed(name, [lang], 60)
