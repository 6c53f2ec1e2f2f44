"""What Bluesky asks of the stages: accounts that go, and reposts with no words."""

import json

import tipwire
from tests.sources.jetstream import Jetstream
from tests.streams import FERRY, RATES, START, post, posts, run
from tipwire import Post, Settings
from tipwire.cluster import Cluster
from tipwire.core.posts import Purge
from tipwire.filter import Filter
from tipwire.ingest.feed import Feed


def test_a_purge_takes_an_accounts_words_out_of_every_story():
    gone = [post(f"{FERRY[0]} today", 20, user="Ana"), post(f"{RATES[0]} today", 21, user="Ana")]
    copies = [post("", 22, repost_of=gone[0].id), post(FERRY[1], 23, repost_of="unseen", repost_user="Ana")]
    stream = [Purge("nobody", START), *posts(FERRY), *posts(RATES, 10), *gone, *copies]
    assert [event.posts for event in run(stream)[-2:]] in ([13, 9], [9, 13])
    assert [event.posts for event in run([*stream, Purge("ANA")])[-2:]] in ([10, 8], [8, 10])


def test_a_purge_is_the_same_after_a_restore():
    stream = [Purge("nobody", START), *posts(FERRY), *posts(FERRY[:3], 10, user="ana"), Purge("ana")]
    messages = Filter(Settings()).process(Feed("replay", "en", 60).messages(stream))
    cluster, restored = Cluster(Settings()), Cluster(Settings())
    cluster.process(messages[:-2])
    restored.restore(cluster.snapshot())
    assert (reports := restored.process(messages[-2:])) == cluster.process(messages[-2:])
    assert reports[-1].body.posts == 10


def test_a_textless_repost_finds_its_original_in_any_lane():
    stream = posts(FERRY, lang="es")
    closed = run([*stream, post("", 20, repost_of=stream[0].id)], lang="en,es")[-1]
    assert (closed.lane, closed.posts, closed.sources) == ("replay/es", 11, run(stream, lang="es")[-1].sources)


def test_a_dump_is_purged_in_a_replay_and_read_posts_gives_purges_on_request(tmp_path):
    stream, path = posts(FERRY), tmp_path / "dump.jsonl"
    with Jetstream() as server:
        events = map(server.event, [*stream, Purge(stream[0].user, stream[-1].created_at)])
        path.write_text("".join(f"{json.dumps(event)}\n" for event in events))
    assert list(tipwire.replay(path))[-1].posts == 9
    assert set(map(type, tipwire.read_posts(path))) == {Post}
    assert set(map(type, tipwire.read_posts(path, purges=True))) == {Post, Purge}
