"""Chromium, a desk on loopback, and invented stories to show on it. Without Chromium tests skip, or in CI fail."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.streams import START
from tipwire.core.events import (
    Credibility,
    Development,
    Entity,
    Excerpt,
    Link,
    Place,
    Reach,
    Reason,
    Sentiment,
    StoryEvent,
)
from tipwire.desk.server import serving
from tipwire.desk.store.sqlite import SqliteStore

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"  # noqa: E501
# The page pauses for 700 ms between refreshes, which would be most of a test's time.
SHORT_PAUSES = "{ const wait = setTimeout; window.setTimeout = (job, ms) => wait(job, ms === 700 ? 50 : ms) }"
MARKUP = """"'></script></template><!-- end --><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{7*7}}"""

ZANZIBAR = Place("Zanzibar", "city", None, "TZ", -6.16, 39.2)
MOMBASA = Place("Mombasa", "city", None, "KE", -4.05, 39.66)
NORWAY = Place("Norway", "country", None, "NO", 62.0, 10.0)


def excerpt(text, user="wire"):
    return Excerpt(f"post-{user}", text, user, f"https://social.example/{user}/1", START)


def story(story_id, text, minute=0, user=None, **fields):
    usual = {
        "type": "opened",
        "revision": 1,
        "lane": "test/en",
        "at": START + timedelta(minutes=minute + 1),
        "first_seen": START,
        "headline": excerpt(text, user or story_id),
        "alternatives": [],
        "first_post": None,
        "links": [],
        "post_ids": [],
        "posts": 9,
        "authors": 8,
        "sources": 6,
        "entities": [],
        "merged_into": None,
        "rank": 5.0,
        "credibility": Credibility(),
    }
    return StoryEvent(story_id=story_id, **usual | fields)


def ferry(**fields):
    usual = {
        "category": "disaster",
        "severity": "critical",
        "place": ZANZIBAR,
        "rank": 40.0,
        "posts": 120,
        "entities": [Entity("Kilimanjaro Lines", "ORG")],
        "alternatives": [excerpt("Divers join the rescue", "harbour")],
        "developments": [Development("toll", "12 dead", excerpt("At least 12 dead, police say", "police"))],
        "links": [Link("https://news.example/ferry", 4)],
        "reach": Reach(10, {"TZ": 7, "KE": 3}, 120, "national"),
        "sentiment": Sentiment(0.1, 0.2, 0.7, 30, None),
        "credibility": Credibility(0.31, 0.6, "disputed", [Reason("denied by 3 authors", 1.2, ["post-harbour"])]),
    }
    return story("ferry", "Ferry capsizes off Zanzibar https://t.example/1", **usual | fields)


def newsday():
    """In the order of their ranks, and of their sizes."""
    return [
        ferry(),
        story("rates", "Norway raises interest rates", category="business", place=NORWAY, rank=20.0, posts=50),
        story("port", "Fire closes Mombasa port", category="disaster", severity="medium", place=MOMBASA, posts=20),
        story("prize", "Win the lottery today", user="Promo", sources=1, rank=1.0),
    ]


def marked_up():
    """With markup in every field that a post can reach."""
    post = Excerpt("post", MARKUP, MARKUP, "javascript:window.ran=1", START)
    return story(
        "markup",
        "",
        minute=5,
        headline=post,
        alternatives=[Excerpt("other", MARKUP, "other", f"https://social.example/{MARKUP}", START)],
        developments=[Development("name", MARKUP, post)],
        entities=[Entity(MARKUP, "PER")],
        links=[Link("data:text/html,x", 1), Link(" javascript:window.ran=1//https://a.example", 1)],
        place=Place(MARKUP, "city", MARKUP, MARKUP, 1.0, 2.0),
        reach=Reach(5, {MARKUP: 5}, 0, "local"),
        credibility=Credibility(0.1, 0.1, "disputed", [Reason(MARKUP, 1.0, ["post"])]),
    )


def storms(count, **fields):
    """In the order of their ranks."""
    return [story(f"s{n}", f"Storm number {n}", rank=500.0 - n, **fields) for n in range(count)]


def expect_cards(page, *beginnings):
    expect(page.locator(".card h2")).to_have_text([re.compile(f"^{words}") for words in beginnings])


def assert_inert(page):
    assert page.evaluate("window.ran") is None
    assert page.locator("img, [onerror], main script:not(#pages)").count() == 0
    schemes = page.eval_on_selector_all("a[href]", "links => links.map(link => link.protocol)")
    assert set(schemes) <= {"http:", "https:", "file:"}


class Desk:
    """A server that a test can stop, and start again at the same address."""

    def __init__(self, store):
        self.store, self.status, self._running = store, None, ExitStack()
        self.stop = self._running.close

    def start(self, port=0):
        self.url = self._running.enter_context(serving(self.store, port=port, status=lambda: self.status))
        self.port = int(self.url.rpartition(":")[2])


@pytest.fixture(scope="module")
def in_background():
    """Runs a job while the next test does, and fails at the module's end if the job did."""
    jobs = []
    with ThreadPoolExecutor() as pool:
        yield lambda job: jobs.append(pool.submit(job))
    for job in jobs:
        job.result()


@pytest.fixture
def desk(monkeypatch, in_background):
    """Stopping a server is mostly waiting, so no test waits for it."""
    monkeypatch.delenv("TIPWIRE_TOKEN", raising=False)
    stack = ExitStack()
    desk = Desk(stack.enter_context(closing(SqliteStore(None))))
    stack.callback(desk.stop)
    desk.start()
    yield desk
    in_background(stack.close)


@pytest.fixture(scope="module")
def chromium():
    """Not for the session: Playwright keeps an event loop running, which would be in other tests' way."""
    if not (path := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the page's tests need chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET.split())


@pytest.fixture
def page(chromium):
    with checked_page(chromium) as page:
        yield page


@contextmanager
def checked_page(chromium, **device):
    """A script error, a breach of the content policy or a request to another machine fails the test."""
    faults = []

    def check(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:")):
            faults.append(request.url)

    with chromium.new_context(**{"viewport": {"width": 1280, "height": 800}} | device, color_scheme="light") as context:
        context.on("request", check)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        context.add_init_script(SHORT_PAUSES)
        context.set_default_timeout(10_000)
        yield context.new_page()
    assert faults == []
