"""`watch` and `serve --db` as processes, against the Jetstream stand-in."""

import json
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from threading import Event

import pytest
import requests
from numba.core.compiler_lock import global_compiler_lock
from numba.core.event import trigger_event

import tipwire
from tests.alerts.kit import SECRET, Receiver, hook
from tests.processes import command
from tests.sources.jetstream import Jetstream, did, microseconds
from tests.stores.samples import event as story
from tests.stores.samples import excerpt
from tests.streams import FERRY, RATES, deletion, post, posts
from tipwire.cluster.snapshot import unpack
from tipwire.desk.store import Heartbeat
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.desk.top_bar import signal as top_bar
from tipwire.runtime.journal import Journal
from tipwire.runtime.pipeline import Pipeline


@pytest.fixture(autouse=True)
def _seven_authors(monkeypatch):
    """So that five posts are a cluster and no story, and ten bring no update."""
    monkeypatch.setenv("MIN_UNIQUES", "7")


@contextmanager
def running(*arguments):
    """Gives the process, with the desk's address as `url`."""
    line = [sys.executable, "-m", "tipwire", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = next(found[0] for said in process.stderr if (found := re.search(r"http://\S+", said)))
            yield process
        finally:
            process.kill()


def get(process, path):
    return requests.get(process.url + path, timeout=10).json()


def first_event(server, db, **options):
    with tipwire.Watch(server.source, db=db, port=None, **options) as run:
        return next(iter(run))


def test_kill_9_loses_no_story_and_announces_none_twice(tmp_path):
    ferry, rates = posts(FERRY), posts(RATES, start=20)
    with Jetstream([*ferry, *rates[:5]]) as server:
        watch = ("watch", server.source, "--db", tmp_path / "w.db", "--json", "--record", tmp_path / "dump.jsonl")
        with running(*watch) as process:
            announced = [json.loads(process.stdout.readline())]
        server.kept_from = server.event(rates[5])["time_us"]  # only the database has the first five now
        server.publish(rates[5:])
        with running(*watch) as process:
            announced.append(json.loads(process.stdout.readline()))
            assert get(process, "/api/stories")["total"] == 2
            assert "Live" in requests.get(process.url, timeout=10).text
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
            assert '"opened"' not in process.stdout.read()
    assert [(event["type"], event["posts"]) for event in announced] == [("opened", 7), ("opened", 7)]
    replayed = [event.story_id for event in tipwire.replay(tmp_path / "dump.jsonl") if event.type == "opened"]
    assert replayed == [event["story_id"] for event in announced]

    with running("serve", "--db", tmp_path / "w.db") as process:
        assert get(process, "/api/stories?q=norway")["total"] == 1


def test_a_crash_while_storing_a_batch_takes_it_again(tmp_path, monkeypatch):
    put = SqliteStore.put

    def failing(store, events):
        if put(store, events):
            raise OSError
        return []

    with Jetstream(posts(FERRY)) as server:
        with monkeypatch.context() as patch:
            patch.setattr(SqliteStore, "put", failing)
            with pytest.raises(OSError, match=r"^$"):
                first_event(server, tmp_path / "w.db")
        assert first_event(server, tmp_path / "w.db").type == "opened"


def test_clusters_outlast_a_stop_and_a_change_of_settings(tmp_path):
    rates = posts(RATES, start=20)
    with Jetstream([*posts(FERRY), *rates[:5]]) as server:
        assert "Zanzibar" in first_event(server, tmp_path / "w.db").headline.text
        server.publish(rates[5:6])
        event = first_event(server, tmp_path / "w.db", settings={"MIN_UNIQUES": 6})
    assert (event.type, event.posts) == ("opened", 6)


def test_a_deleted_post_leaves_the_disk_by_the_next_checkpoint(tmp_path, monkeypatch):
    monkeypatch.setattr("tipwire.runtime.watch.CHECKPOINT_SECONDS", 0)
    ferry, stop = posts([f"{FERRY[0]} xyzzy", *FERRY[1:]]), Event()

    def on_disk():
        return b"xyzzy" in b"".join(path.read_bytes() for path in tmp_path.iterdir())

    with Jetstream(ferry) as server, tipwire.Watch(server.source, db=tmp_path / "w.db", port=None, stop=stop) as run:
        events = iter(run)
        next(events)
        assert on_disk()
        server.publish([deletion(ferry[0], 30), *posts(RATES, start=200)])
        assert next(events).type == "updated"
        stop.set()
        list(events)
        assert not on_disk()


def test_the_page_shows_a_handle_that_the_stream_gave(tmp_path):
    ferry = posts(FERRY)
    with Jetstream() as server, tipwire.Watch(server.source, db=tmp_path / "w.db", port=0) as run:
        for item in ferry:
            named = {"did": did(item.user), "time_us": microseconds(item.created_at), "kind": "identity"}
            server.publish([named | {"identity": {"did": did(item.user), "handle": f"{item.user}.example"}}, item])
        author = next(iter(run)).headline.user.removeprefix("did:plc:")
        assert f"@{author}.example" in requests.get(run.desk.url, timeout=10).text


def test_a_feed_has_one_watcher(tmp_path):
    with Jetstream() as server, tipwire.Watch(server.source, db=tmp_path / "w.db", port=None):
        refusal = command("watch", server.source, "--db", tmp_path / "w.db", "--port", 0, code=1)
    assert "another tipwire is watching" in refusal.stderr


def test_replay_serves_until_it_is_stopped():
    with running("replay", tipwire.DEMO, "--serve", "--csv") as process:
        assert any("The replay is over" in said for said in process.stderr)
        assert get(process, "/api/stories")["total"] == 6
        process.terminate()
        assert process.wait(30) == 0


def test_replay_writes_a_report_but_not_over_its_input(tmp_path):
    (tmp_path / "out.html").write_text("<!DOCTYPE html>An earlier report")
    command("replay", tipwire.DEMO, "--report", tmp_path / "out.html")
    assert "Valparaiso" in (tmp_path / "out.html").read_text()
    assert "would overwrite" in command("replay", tmp_path, "--report", tmp_path / "out.html", code=1).stderr


def test_replay_only_shows_a_watchlists_notices_unless_told_to_send(tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    with Receiver() as receiver:
        watchlist = tmp_path / "watchlists.toml"
        watchlist.write_text(f'[[watchlist]]\nname = "Quakes"\nterms = "earthquake"\nwebhooks = {hook(receiver)}')
        shown = command("replay", tipwire.DEMO, "--watchlist", watchlist).stderr
        assert not receiver.requests
        sent = command("replay", tipwire.DEMO, "--watchlist", watchlist, "--send").stderr
    assert receiver.heard()
    assert f"Quakes: sent {len(receiver.heard())} notice" in sent
    assert [why for _, why in receiver.heard()] == re.findall(r"Quakes would send \((\w+)\)", shown)


def test_a_dropped_language_closes_its_stories_and_leaves_the_checkpoint(tmp_path):
    with Jetstream(posts(FERRY)) as server:
        first_event(server, tmp_path / "w.db")
        assert first_event(server, tmp_path / "w.db", lang="fr").type == "closed"
    with closing(SqliteStore(tmp_path / "w.db")) as store:
        assert "jetstream/en" not in dict(unpack(Journal(store, "jetstream").checkpoint()[1]))


def test_it_leaves_signs_of_life_and_deletes_in_its_own_feed_only(tmp_path, monkeypatch):
    gone = post("Deleted at once")
    with closing(SqliteStore(tmp_path / "w.db")) as store, Jetstream([gone, deletion(gone, 1)]) as server:
        headline = excerpt(f"at://{did(gone.user)}/app.bsky.feed.post/{gone.id}", "Same id")
        store.put(story(feed, lane=f"{feed}/en", headline=headline) for feed in ("jetstream", "other"))
        server.publish(posts(FERRY, start=2))
        first_event(server, tmp_path / "w.db")
        assert (store.get("jetstream").event.headline, store.get("other").event.headline) == (None, headline)
        assert not Heartbeat(store).silence()
        monkeypatch.setattr("tipwire.desk.store.SILENT_SECONDS", 0)
        assert "feed jetstream has been silent" in Heartbeat(store).silence()


@pytest.mark.parametrize("option", ["--report", "--assignments"])
def test_replay_never_writes_over_a_database(tmp_path, option):
    SqliteStore(db := tmp_path / "w.db").close()
    before = db.read_bytes()
    assert "would overwrite" in command("replay", tipwire.DEMO, option, db, code=1).stderr
    assert db.read_bytes() == before


def test_it_reads_on_while_it_compiles_and_says_so(tmp_path, monkeypatch):
    ferry, run_stages, shown = posts(FERRY), Pipeline.run, []

    def compiling(pipeline, batch):
        if batch and not shown:
            with global_compiler_lock, trigger_event("numba:compile"):
                server.publish(ferry[2:])
                deadline = time.monotonic() + 10
                while "10 posts read" not in top_bar(run.live.status()).detail and time.monotonic() < deadline:
                    time.sleep(0.01)
                shown.append(top_bar(run.live.status()))
        return run_stages(pipeline, batch)

    monkeypatch.setattr(Pipeline, "run", compiling)
    with Jetstream(ferry[:2]) as server, tipwire.Watch(server.source, db=tmp_path / "w.db", port=None) as run:
        next(iter(run))
        assert (top_bar(run.live.status()).label, run.live.status().posts) == ("Live", 10)
    assert (shown[0].label, shown[0].detail) == (
        "Preparing",
        "Compiling, on the first run only · jetstream · 10 posts read",
    )


def test_it_never_waits_so_long_that_windows_would_ignore_ctrl_c(tmp_path, monkeypatch):
    """There, a signal is handled only once the main thread wakes."""
    timeouts = []

    def noting(wait):
        def noted(self, timeout=None):
            caller = sys._getframe(1).f_globals["__name__"]
            is_ours = caller.startswith(("tipwire.ingest", "tipwire.runtime.watch"))
            if is_ours and threading.current_thread() is threading.main_thread():
                timeouts.append(timeout)
            return wait(self, timeout)

        return noted

    monkeypatch.setattr(Event, "wait", noting(Event.wait))
    monkeypatch.setattr(threading.Thread, "join", noting(threading.Thread.join))
    with Jetstream(posts(FERRY)) as server:
        first_event(server, tmp_path / "w.db")
    assert timeouts
    assert all(timeout is not None and timeout <= 0.5 for timeout in timeouts)
