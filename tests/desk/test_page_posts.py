"""The panel of a story's posts, in a browser. Every post here is made up."""

import csv
import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import MARKUP, assert_inert, checked_page, expect_cards, ferry
from tests.streams import START
from tipwire.core.posts import Media
from tipwire.core.story_posts import RemovedPost, StoryPost

chromium, desk, in_background, page = browser.chromium, browser.desk, browser.in_background, browser.page

CALL = "We are trapped under the hull"
PICTURE = "https://files.example/hull.jpg"


def post(number, text, **fields):
    usual = {"user": f"user{number}", "url": f"https://social.example/{number}", "priority": 0.1}
    at = START + timedelta(seconds=number)
    return StoryPost(lane="test/en", story_id="ferry", post_id=str(number), text=text, created_at=at, **usual | fields)


@pytest.fixture
def address(desk):
    """Of a story with 45 different posts, one of them three times."""
    desk.store.put([ferry()])
    desk.store.put_posts(
        [
            *(post(number, f"Ferry report number {number}") for number in range(42)),
            post(42, CALL, priority=0.95, tags=("help",), related=True),
            post(43, "The hull from the pier", tags=("media",), media=(Media("image", PICTURE), Media("video"))),
            *(post(number, "Twelve dead on the ferry", priority=0.4, tags=("casualties",)) for number in (44, 45, 46)),
        ]
    )
    return f"{desk.url}/stories/ferry"


def texts(page):
    return page.locator("#post-list blockquote")


def test_the_call_for_help_is_first_and_copies_are_folded(page, address):
    page.goto(address)
    call, toll = page.locator("#post-list > li").all()[:2]
    expect(call.locator(".marks > *")).to_have_text(["Urgent", "Call for help", "From this topic"])
    expect(toll.locator(".marks > *")).to_have_text(["Casualties", "Posted 3 times"])


def test_every_post_is_on_some_page_and_back_leads_to_the_list(page, desk, address):
    page.goto(desk.url)
    page.click(".card .open")
    page.wait_for_url(address)  # and for its scripts
    page.click("#sort-time")
    expect(texts(page).first).to_have_text("Ferry report number 0")
    seen = texts(page).all_inner_texts()
    for place in ("21 to 40 of 45", "41 to 45 of 45"):
        page.click("#post-next")
        expect(page.locator("#post-pages")).to_contain_text(place)
        expect(texts(page).first).to_be_in_viewport()
        seen += texts(page).all_inner_texts()
    assert len(seen) == len(set(seen)) == 45
    expect(page.locator("#post-next")).to_have_count(0)
    page.go_back()
    expect_cards(page, "Ferry capsizes")


def test_a_search_and_a_tag_narrow_the_list_and_its_csv_and_outlast_a_reload(page, address):
    page.goto(f"{address}?q=report")
    page.fill("#post-search input", "hull")
    page.keyboard.press("Enter")
    expect(texts(page)).to_have_count(2)
    page.click("#tag-help")
    expect(texts(page)).to_have_text([CALL])
    page.reload()
    expect(texts(page)).to_have_text([CALL])
    with page.expect_download() as download:
        page.click("#post-csv")
    assert [row["text"] for row in csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())] == [CALL]
    page.click("#tag-casualties")
    page.get_by_role("link", name="Show all").click()
    expect(texts(page)).to_have_count(20)
    expect(page.locator("#post-search input")).to_have_value("")


def test_media_are_links_and_load_nothing(page, address):
    """The fixture fails a test that asks another host for anything. A video with no address leads to its post."""
    page.goto(f"{address}?tag=media")
    links = page.locator("#posts .media a")
    expect(links).to_have_text([re.compile("^Picture"), re.compile("^Video")])
    assert [link.get_attribute("href") for link in links.all()] == [PICTURE, "https://social.example/43"]


def test_a_post_arrives_and_leaves_while_a_search_is_being_typed(page, desk, address):
    page.goto(f"{address}?tag=help")
    page.fill("#post-search input", "half a wor")
    desk.store.put_posts([RemovedPost(lane="test/en", post_id="42"), post(50, "Send a boat", tags=("help",))])
    desk.store.put([ferry(type="updated", revision=2)])
    expect(texts(page)).to_have_text(["Send a boat"])
    expect(page.locator("#post-search input")).to_have_value("half a wor")


def test_markup_stays_text(page, desk, address):
    media = (Media("image", "javascript:window.ran=1"),)
    desk.store.put_posts([post(50, MARKUP, user=MARKUP, url="javascript:window.ran=1", priority=1.0, media=media)])
    page.goto(address)
    expect(texts(page).first).to_have_text(MARKUP)
    assert_inert(page)


@pytest.mark.parametrize(("asked", "said"), [("tag=gossip", "tag:"), ("offset=900", "There are no more posts")])
def test_an_address_that_shows_nothing_says_why(page, address, asked, said):
    page.goto(f"{address}?{asked}")
    expect(page.locator("#posts")).to_contain_text(said)


def test_it_fits_a_narrow_phone(chromium, address):
    with checked_page(chromium, viewport={"width": 320, "height": 640}, has_touch=True, is_mobile=True) as phone:
        phone.goto(f"{address}?q=hull")
        expect(texts(phone)).to_have_count(2)
        assert phone.evaluate("document.documentElement.scrollWidth") == 320


def test_the_top_of_the_page_leads_to_the_calls_for_help(page, address):
    page.goto(address)
    link = page.get_by_role("link", name="1 call for help")
    expect(link).to_be_in_viewport()
    link.click()
    expect(texts(page)).to_have_text([CALL])
    expect(texts(page)).to_be_in_viewport()


def test_a_hit_in_the_headline_still_leads_to_the_other_posts(page, desk, address):
    desk.store.put_posts([post(99, ferry().headline.text)])
    page.goto(f"{desk.url}/?q=ferry")
    expect(page.locator(".hit > *")).to_have_text(["All the posts that match"])
