"""What 0.2.0's `watch` kept: its file, recording and delivery log, each source's bookmark, and X's ledger.

It followed Bluesky through the demo's first 230 records. Its webhook took three notices and refused the fourth.
"""

import json
import sqlite3
import time
from collections import Counter
from contextlib import closing
from threading import Event, Thread

import msgspec
import numpy as np
import pytest

import tipwire
from tests.alerts.kit import SECRET, Receiver, until
from tests.sources import mastodon_server, serving, x_server
from tests.sources.following import Following
from tests.sources.jetstream import Jetstream
from tests.streams import of_type
from tests.upgrade.archives import holds, stored, unpacked
from tipwire.alerts import delivering
from tipwire.core.messages import TOKENS
from tipwire.desk.store import carrying_on
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.sources.x import budget
from tipwire.ingest.sources.x.api import Api
from tipwire.models.linear import Weights

x, trusted = x_server.x, serving.trusted

RECORDS = list(tipwire.read_posts(tipwire.DEMO))
TAKEN = 230
WEBHOOKS = stored("watch", "webhooks.json")
STORIES = {body["data"]["story"]["story_id"] for bodies in WEBHOOKS.values() for body in bodies.values()}
BOOKMARKS = {json.loads(it)["source"].partition("-127")[0]: it for it in stored("watch", "bookmarks.json")}


@pytest.fixture
def folder(tmp_path):
    return unpacked("watch", tmp_path)


@pytest.fixture
def receiver(monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv("HOOK_URL", receiver.url)
        monkeypatch.setenv("HOOK_SECRET", SECRET)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield receiver


def finish_the_demo(db, **options):
    """The server sends it all again, as it answers a cursor from the start of its segment."""
    stop, events = Event(), []
    with Jetstream(RECORDS) as server, tipwire.Watch(server.source, db=db, port=None, stop=stop, **options) as run:
        thread = Thread(target=events.extend, args=[run])
        thread.start()
        try:
            until(lambda: run.live.status().posts >= len(RECORDS) - TAKEN, 60)
        finally:
            stop.set()
            thread.join()
        assert run.live.status().posts == len(RECORDS) - TAKEN
    return events


def test_after_a_stop_the_stories_carry_on_and_the_recording_has_each_post_once(folder):
    events = finish_the_demo(folder / "stopped.db", record=folder / "recording.jsonl")
    assert {event.story_id for event in of_type("updated", events)} >= STORIES
    assert len(of_type("opened", events)) == 6 - len(STORIES)
    replay = tipwire.replay(folder / "recording.jsonl")
    assert (len(of_type("closed", replay)), replay.report.posts, replay.report.bad) == (6, 444, 0)
    lines = map(json.loads, (folder / "recording.jsonl").read_bytes().splitlines())
    assert Counter(line["body"]["kind"] for line in lines if "body" in line)["post"] == 444


def test_after_a_crash_a_story_that_is_found_under_another_id_merges_and_is_not_announced_again(folder, receiver):
    finish_the_demo(folder / "killed.db")
    watchlists = tipwire.load_watchlists(folder / "watchlists.toml")
    with closing(SqliteStore(folder / "killed.db")) as store, delivering(store, watchlists) as deliveries:
        assert deliveries.drain(20) == 0
        live = {story.event.story_id for story in store.changes(0) if story.event.type in ("opened", "updated")}
        successors = {carrying_on(store, story_id).event.story_id for story_id in STORIES}
    assert (len(live), len(successors & live)) == (6, len(STORIES))
    assert sum(why == "new" for _, why in receiver.heard()) == 6 - len(WEBHOOKS["sent"])


def test_after_a_crash_a_story_that_is_not_found_again_closes(folder, tmp_path):
    (tmp_path / "en").mkdir()
    Weights(np.zeros(TOKENS, np.float32), constant=-20).save(tmp_path / "en" / "filter.npz")
    events = finish_the_demo(folder / "killed.db", settings={"MODEL_FOLDER": str(tmp_path)})
    assert {(event.story_id, event.type) for event in events} == {(story_id, "closed") for story_id in STORIES}


def test_a_recording_gives_back_its_posts(folder):
    def told(records):
        return Counter((it.text, it.created_at) for it in records if isinstance(it, tipwire.Post) and not it.repost_of)

    assert told(tipwire.read_posts(folder / "recording.jsonl")) == told(RECORDS[:TAKEN])


def test_the_notice_that_waited_is_sent_as_it_would_have_been_and_no_other(folder, receiver):
    watchlists = tipwire.load_watchlists(folder / "watchlists.toml")
    with closing(SqliteStore(folder / "stopped.db")) as store, delivering(store, watchlists) as deliveries:
        assert deliveries.drain(20) == 0
        assert [(target.sent, target.failed) for target in deliveries.status()] == [(4, 0)]
        ((name, then),), (request,) = WEBHOOKS["refused"].items(), receiver.requests
        with closing(sqlite3.connect(folder / "stopped.db")) as db:
            query = "SELECT body FROM stories WHERE id = ?"
            ((story,),) = db.execute(query, [then["data"]["story"]["story_id"]])
    then["data"]["story"] = json.loads(story)["event"]  # a notice carries the story as it stands
    assert request.headers["webhook-id"] == name
    assert holds(request.json, then)


def test_the_story_in_a_webhook_is_a_story_event():
    for body in WEBHOOKS["sent"].values():
        event = msgspec.convert(body["data"]["story"], tipwire.StoryEvent)
        assert holds(json.loads(msgspec.json.encode(event)), body["data"]["story"])


def test_mastodon_numbers_on_from_its_bookmark(trusted, monkeypatch):
    monkeypatch.setenv("TIPWIRE_MASTODON_TOKEN", mastodon_server.TOKEN)
    server = mastodon_server.Mastodon([mastodon_server.status(2)])
    with server, Following(server.source, BOOKMARKS["mastodon"]) as following:
        following.until(lambda: following.bodies(tipwire.Post))
    assert following.messages[0].seq == json.loads(BOOKMARKS["mastodon"])["seq"] + 1


@pytest.mark.parametrize("source", ["x", "x-search"])
def test_x_searches_from_its_bookmark(source, x):
    cursor = int(json.loads(BOOKMARKS[source])["cursor"].removeprefix("x1:")) / 1000
    x.clock_ahead = cursor + 600 - time.time()
    x.archive += [x_server.tweet("Seen", age=900 - x.clock_ahead), x_server.tweet("Missed", age=300 - x.clock_ahead)]
    with Following(source, BOOKMARKS[source], track="flood") as following:
        following.until(lambda: following.bodies(tipwire.Post))
    assert [post.text for post in following.bodies(tipwire.Post)] == ["Missed"]


def test_xs_ledger_remembers_what_was_paid_for(x, folder, monkeypatch):
    monkeypatch.setattr("platformdirs.user_state_path", lambda name: folder / "state" / name)
    ledger = budget.Ledger(Api.from_environment().account, 10)
    with closing(sqlite3.connect(ledger.path)) as db:
        ((day,),) = db.execute("SELECT day FROM spent")
    monkeypatch.setattr(budget, "today", lambda: day)
    x.send({"data": x_server.tweet(id="1")}, {"data": x_server.tweet(id="2")})
    assert ledger.room() == 9
    with x_server.Reading() as reading:
        until(lambda: len(reading.records) == 2)
    assert ledger.room() == 8
