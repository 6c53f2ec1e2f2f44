"""What a browser is shown when something is wrong."""

from collections import deque
from threading import Event, Thread
from unittest.mock import Mock

from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.client import desk_over
from tests.sources.jetstream import Jetstream
from tests.streams import FERRY, post
from tipwire.alerts.delivery import TargetStatus
from tipwire.desk.store import StoreError
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.ingest.sources import bluesky
from tipwire.ingest.sources.feed import LiveFeed

chromium, page = browser.chromium, browser.page


def test_a_browser_gets_pages_and_a_program_json():
    with desk_over(store := SqliteStore(None)) as desk:
        assert "No such page" in desk.get("/nowhere").text
        assert desk.get("/api/nowhere").json() == {"detail": "Not Found"}
        store.catalog = store.notes = Mock(side_effect=StoreError("cannot use <Redis>"))
        page = desk.get("/")
        assert (page.status_code, "<p>cannot use &lt;Redis&gt;</p>" in page.text) == (503, True)
        assert desk.get("/api/stories").json() == {"detail": "cannot use <Redis>"}


def test_a_failing_alert_target_has_a_banner():
    targets = [TargetStatus("Quakes", "cms", 1, 0, 0, "HTTP 500"), TargetStatus("Floods", "mail", 0, 1, 0, None)]
    with desk_over(SqliteStore(None), status=lambda: {"alerts": targets}) as desk:
        page = desk.get("/").text
    assert "Quakes are not reaching cms: HTTP 500" in page
    assert "Floods are not" not in page


def test_a_live_source_that_is_silent_or_gone_has_a_banner_until_it_delivers(page, monkeypatch):
    monkeypatch.setattr(bluesky, "SILENCE_SECONDS", 0.5)
    page.add_init_script("{ const repeat = setInterval; window.setInterval = (job) => repeat(job, 100) }")
    server, stop = Jetstream([post(FERRY[0])]), Event()
    live, host = LiveFeed(server.source, window=60), server.url.split("/")[2]
    reading = Thread(target=deque, args=[live.batches(None, stop), 0])
    with desk_over(SqliteStore(None), status=live.status) as desk:
        try:
            with server:
                server.silent = True
                reading.start()
                page.goto(desk.url)
                expect(page.locator("#trouble")).to_contain_text(f"{host} sent nothing for 0.5 seconds")
                attempts = len(server.requests)
                while len(server.requests) < attempts + 2:  # a new connection is no sign of life
                    assert not live.status().connected
                    stop.wait(0.05)
                monkeypatch.setattr(bluesky, "SILENCE_SECONDS", 30)
                server.silent = False
                expect(page.locator("#signal b")).to_have_text("Live")
                expect(page.locator("#trouble")).to_be_empty()
            expect(page.locator("#trouble")).to_contain_text(f"{host} refused the connection")
        finally:
            stop.set()
            reading.join()
