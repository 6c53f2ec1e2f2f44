import time
from contextlib import closing, contextmanager, suppress
from functools import partial
from queue import Queue
from threading import Event

import msgspec
import pytest
from kafka.errors import KafkaError
from msgspec.structs import replace
from redis import Redis

from deploy.local.servers import free_port
from tests.alerts.kit import SECRET, Receiver, hook
from tests.daemons.rig import wait_for
from tests.desk.client import Client
from tests.stores.samples import event
from tipwire import DEMO, Desk, StoryEvent, StoryPost, TipwireError, replay, story_posts
from tipwire.core.messages import Message, Tick
from tipwire.core.posts import Deletion, Purge
from tipwire.desk.store import Heartbeat
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.runtime.kafka.broker import Broker, in_background
from tipwire.runtime.kafka.serve import serve
from tipwire.runtime.kafka.topics import VALUES
from tipwire.runtime.pipeline import POSTS, STORIES, TWEETS

LIVE, REPLAY = 0, 3  # partitions


@contextmanager
def served(**options):
    stop, urls = Event(), Queue()
    outcome = in_background(partial(serve, port=0, stop=stop, on_ready=urls.put, **options))
    try:
        with Client(urls.get(timeout=30)) as client:
            yield client
    finally:
        stop.set()
        outcome.result(40)


def publish(rig, *values, topic=STORIES, partition=REPLAY):
    rig.send(topic, [it if isinstance(it, bytes) else msgspec.json.encode(it) for it in values], partition)


def headlines(desk):
    events = [story["event"] for story in desk.get("/api/stories").json().get("stories", [])]
    return {it["story_id"]: it["headline"] and it["headline"]["text"] for it in events}


def test_it_serves_a_file_that_another_is_writing(tmp_path):
    with pytest.raises(TipwireError, match="there is no database"):
        serve(db=tmp_path / "desk.db")
    with closing(SqliteStore(tmp_path / "desk.db")) as store, served(db=tmp_path / "desk.db") as desk:
        with desk.events() as frames:
            store.put([event()])
            assert next(frames)["data"]["event"]["story_id"] == "s1"
        assert desk.ids(q="ferry") == ["s1"]


def test_it_follows_stories_and_deletions_and_rebuilds_an_emptied_redis(rig, redis):
    publish(rig, b"not an event", msgspec.json.encode(event("zoneless")).replace(b'Z"', b'"', 1))
    publish(rig, replace(event("last-post-zoneless"), last_post_at=event().at.replace(tzinfo=None)))
    publish(rig, event("a", "One"), event("b", "Two"), event("c", "Three", user="leaver"))
    with served(deployment=rig.deployment) as desk:
        wait_for(lambda: headlines(desk) == {"a": "One", "b": "Two", "c": "Three"})
        notices = [("other/en", Deletion("a-1")), ("replay/en", Deletion("b-1")), ("replay/en", Purge("leaver"))]
        publish(rig, b'"deletion"', *(Message(lane, 1, 0, body) for lane, body in notices), topic=TWEETS)
        wait_for(lambda: headlines(desk) == {"a": "One", "b": None, "c": None})
        with Redis.from_url(redis.url) as client:
            client.flushall()
        publish(rig, event("d", "Four"))
        wait_for(lambda: headlines(desk) == {"a": "One", "b": None, "c": None, "d": "Four"})


def test_it_keeps_the_posts_that_replay_does_across_a_crash_and_an_emptied_redis(rig, redis):
    with Desk() as local:
        local.put(replay(DEMO))
        expected = sorted((it.story_id, it.post_id, it.copies, it.priority) for it in local.posts())
    daemon = rig.start("run", "all", worker="a")
    producer = rig.start("produce", DEMO, "--speed", 3000)
    with served(deployment=rig.deployment) as desk:
        wait_for(rig.stories)
        daemon.crash()
        rig.start("run", "all", worker="a")
        assert producer.wait(60) == 0
        rig.settle()
        published = [it for batch in replay(DEMO).with_posts() for it in batch if not isinstance(it, StoryEvent)]
        assert list(story_posts(deployment=rig.deployment)) == published
        assert len(rig.command("stories", "--posts").stdout.splitlines()) == len(published)
        wait_for(lambda: served_posts(desk) == expected)
        with Redis.from_url(redis.url) as client:
            client.flushall()
        publish(rig, event("late"))
        wait_for(lambda: "late" in headlines(desk) and served_posts(desk) == expected)


def served_posts(desk):
    pages = [desk.get(f"/api/stories/{story_id}/posts?limit=500").json() for story_id in headlines(desk)]
    found = [post for page in pages for post in page.get("posts", [])]
    return sorted((it["story_id"], it["post_id"], it["copies"], it["priority"]) for it in found)


def test_it_passes_over_what_is_no_post_and_honours_a_deletion_that_follows_one(rig):
    fields = {"lane": "replay/en", "story_id": "a", "user": None, "url": None, "created_at": event().at}
    kept, gone = (StoryPost(post_id=name, text=f"Post {name}", **fields) for name in ("kept", "gone"))
    messages = [msgspec.json.encode(Message("replay/en", 1, 0, body)) for body in (gone, Deletion("gone"), kept)]
    publish(rig, b"not a post", messages[0].replace(b'Z"', b'"'), *messages, topic=POSTS)
    publish(rig, event("a"))
    with served(deployment=rig.deployment) as desk:
        wait_for(lambda: served_posts(desk) == [("a", "kept", 1, 0)])


def test_a_deployment_without_the_topic_of_posts_gets_one_like_its_others(rig):
    with rig.broker.admin() as admin:
        admin.delete_topics([rig.deployment.named(POSTS)])
        wait_for(lambda: rig.deployment.named(POSTS) not in admin.list_topics())
    assert Broker(msgspec.structs.replace(rig.deployment, partitions=12)).prepare().partitions == 4


def test_it_waits_out_an_outage_of_redis(rig, redis):
    redis.stop()
    with served(deployment=rig.deployment) as desk:
        answer = desk.get("/api/stories")
        assert (answer.status_code, "cannot use Redis" in answer.json()["detail"]) == (503, True)
        publish(rig, event("a", "One"))
        redis.start()
        wait_for(lambda: headlines(desk) == {"a": "One"})
        wait_for(lambda: desk.get("/api/status").json()["runner"]["connected"])


def test_it_serves_what_it_has_while_kafka_is_down(rig):
    publish(rig, event("a", "One"))
    with served(deployment=rig.deployment) as desk:
        wait_for(lambda: headlines(desk))
    with served(deployment=msgspec.structs.replace(rig.deployment, kafka=f"127.0.0.1:{free_port()}")) as desk:
        wait_for(lambda: desk.get("/api/status").json()["runner"]["cause"].startswith("cannot connect to the broker"))
        assert headlines(desk) == {"a": "One"}


def test_new_topics_replace_a_replay_and_close_a_live_feeds_stories(rig):
    publish(rig, event("a", "Old", revision=9), event("b", "Old"), event("kept", "Kept", lane="other/en"))
    publish(rig, event("past", "Past", lane="live/en"), partition=LIVE)
    with served(deployment=rig.deployment) as desk:
        wait_for(lambda: len(headlines(desk)) == 4)
        with rig.broker.admin() as admin:
            admin.delete_topics([rig.deployment.named(topic) for topic in VALUES])
        wait_for(lambda: prepared(rig))
        publish(rig, event("a", "New"))
        publish(rig, event("now", "Now", lane="live/en"), partition=LIVE)
        wait_for(lambda: headlines(desk) == {"a": "New", "kept": "Kept", "past": "Past", "now": "Now"})
        assert desk.ids(state="closed") == ["past"]


def prepared(rig):
    with suppress(KafkaError):
        return rig.broker.prepare()


def test_a_new_watchlist_is_told_of_news_and_not_of_what_kafka_already_held(rig, tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    publish(rig, event("history"))
    with Receiver() as receiver:
        watchlist = tmp_path / "watchlists.toml"
        watchlist.write_text(f'[[watchlist]]\nname = "Ferries"\nterms = "ferry"\nwebhooks = {hook(receiver)}')
        with served(deployment=rig.deployment, watchlist=watchlist) as desk:
            wait_for(lambda: desk.get("/api/status").json()["runner"]["connected"])
            publish(rig, event("news"))
            assert [story_id for story_id, _ in wait_for(receiver.heard)] == ["news"]


def test_it_says_when_nothing_feeds_its_file(tmp_path):
    with closing(SqliteStore(tmp_path / "desk.db")) as store, served(db=tmp_path / "desk.db") as desk:
        Heartbeat(store).beat("retired", time.time() - 3 * 86_400)
        Heartbeat(store).beat("wire", time.time() - 600)
        assert desk.get("/api/status").json()["runner"]["cause"].startswith("feed wire has been silent")
        assert "feed wire has been silent" in desk.get("/").text
        Heartbeat(store).beat("wire", time.time())
        assert desk.get("/api/status").json()["runner"]["connected"]


def test_a_silent_live_feed_is_an_outage_and_a_finished_replay_is_not(rig, monkeypatch):
    monkeypatch.setattr("tipwire.desk.store.SILENT_SECONDS", 0)
    publish(rig, Message("replay/en", 1, 0, Tick()), topic=TWEETS)
    publish(rig, Message("wire/en", 1, 0, Tick()), topic=TWEETS, partition=LIVE)
    with served(deployment=rig.deployment) as desk:
        wait_for(lambda: "feed wire" in (desk.get("/api/status").json()["runner"]["cause"] or ""))
        assert "replay" not in desk.get("/api/status").json()["runner"]["cause"]
