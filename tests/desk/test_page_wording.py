"""The words and shapes that the templates make of a story."""

from datetime import timedelta

import pytest

from tests.desk.browser import story
from tests.streams import START
from tipwire.core.events import Sentiment
from tipwire.desk import rendering
from tipwire.desk.rendering import growth
from tipwire.desk.store import Story
from tipwire.desk.top_bar import Signal, signal
from tipwire.ingest.sources.handles import Handles
from tipwire.language.tokens import is_web_address


@pytest.mark.parametrize(
    "url", [None, "", "javascript:alert(1)", "//a.example", "http:a.example", "https://", "http://[", "ftp://a.example"]
)
def test_only_web_addresses_are_linked(url):
    assert not is_web_address(url)
    assert is_web_address("HTTPS://a.example/b")


@pytest.mark.parametrize("url", ["https://bank.example@www.other.example/", "https://other.example\\@bank.example"])
def test_an_address_begins_with_the_host_that_it_leads_to(url):
    assert rendering.address(url).split("/")[0] == "other.example"


@pytest.mark.parametrize(
    ("user", "shown"),
    [
        ("did:plc:abcdefghijklmnopqrstuvwx", "did:plc:abcdef…uvwx"),
        ("did:web:news.example", "@news.example"),
        ("@wire", "@wire"),
        ("\u202eeriw", "@eriw"),
    ],
)
def test_authors(user, shown):
    assert rendering.author(user, Handles(None)) == shown


@pytest.mark.parametrize(
    ("text", "shown"),
    [("RT @wire: Dam\nbursts https://t.example/1", "Dam bursts"), ("https://t.example/1", "https://t.example/1")],
)
def test_headlines(text, shown):
    assert rendering.headline(story("s", text)) == shown


@pytest.mark.parametrize(
    ("minutes", "shown"), [(-5, "just now"), (59, "59 min ago"), (150, "2 h ago"), (2880, "4 May 2026, 12:00 UTC")]
)
def test_ages(minutes, shown):
    assert rendering.age(START, START + timedelta(minutes=minutes)) == shown


@pytest.mark.parametrize(
    ("shares", "shown"), [((0.3, 0.7, 0.0), "Neutral"), ((0.4, 0.3, 0.3), "Mixed"), ((0.6, 0.2, 0.2), "Positive")]
)
def test_moods(shares, shown):
    assert rendering.mood(Sentiment(*shares, 10, None)) == shown


def test_growth_has_each_count_at_its_own_time():
    counts = [(START + timedelta(minutes=minute), posts) for minute, posts in [(0, 1), (5, 10), (10, 18), (50, 20)]]
    line = growth(Story(story("s", "Dam", 1099, type="closed", posts=20), counts[1][0], counts, 1))
    assert (line.points, line.end) == ("0.0,95.0 10.0,50.0 20.0,10.0 100.0,0.0", counts[-1][0])


def test_only_a_desk_that_reads_posts_calls_itself_live():
    assert signal(None).label == signal({"source": "sqlite", "connected": True}).label == "Connected"
    assert signal({"source": "x", "connected": True, "posts": 1}) == Signal("good", "Live", "x · 1 post read")
