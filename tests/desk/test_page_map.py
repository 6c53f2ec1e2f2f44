"""The map, and the desk on a phone."""

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import NORWAY, ferry, newsday, storms, story
from tipwire.core.events import Credibility, Place
from tipwire.desk import pages

chromium, desk, in_background, page = browser.chromium, browser.desk, browser.in_background, browser.page

LONDON = Place("London", "city", None, "GB", 51.5, -0.13)
MADRID = Place("Madrid", "city", None, "ES", 40.4, -3.7)
SYDNEY = Place("Sydney", "city", None, "AU", -33.9, 151.2)
STATES = Place("United States", "country", None, "US", 39.8, -98.5)

LAND_UNDER = """(marker) => {
    const { x, y, width, height } = marker.getBoundingClientRect();
    const screen = document.querySelector(".map svg").getScreenCTM().inverse();
    const point = new DOMPoint(x + width / 2, y + height / 2).matrixTransform(screen);
    return [...world.children].find((land) => land.isPointInFill(point)).id;
}"""


@pytest.fixture
def phone(chromium):
    with browser.checked_page(chromium, viewport={"width": 320, "height": 568}, has_touch=True, is_mobile=True) as page:
        yield page


def view(page):
    return [float(number) for number in page.locator(".map svg").get_attribute("viewBox").split()]


def test_a_country_is_shaded_and_a_group_stands_where_most_of_it_is(desk, page):
    places = [MADRID, LONDON, LONDON, STATES, SYDNEY]
    desk.store.put([story(f"s{n}", "News", place=place, rank=9.0 - n) for n, place in enumerate(places)])
    page.goto(desk.url)
    assert page.get_by_role("button", name="3 stories: London, Madrid").evaluate(LAND_UNDER) == "land-GB"
    states = page.get_by_role("button", name="1 story: United States")
    expect(states).to_have_text("US")
    assert states.evaluate(LAND_UNDER) == "land-US"
    expect(page.locator(".shades use")).to_have_attribute("href", "#land-US")


def test_the_map_has_the_gravest_stories_and_says_what_it_leaves_out(desk, page, monkeypatch):
    monkeypatch.setattr(pages, "MAPPED", 3)
    quake = story("quake", "Quake", place=SYDNEY, severity="critical", rank=0.1)
    desk.store.put([story("lost", "Nowhere", rank=900.0), *storms(9, place=LONDON), quake])
    page.goto(f"{desk.url}/?limit=2")
    expect(page.get_by_role("button", name="1 story: Sydney")).to_have_class("marker critical")
    expect(page.locator("#coverage")).to_contain_text("On the map: 3 of 11 stories. It shows the gravest")
    expect(page.locator("#coverage")).to_contain_text("Filter to see others.")


def test_the_map_keeps_its_view_after_back(desk, page):
    desk.store.put(newsday())
    page.goto(desk.url)
    whole = view(page)
    page.get_by_title("Zoom in").click()
    zoomed = view(page)
    page.click("#card-ferry .open")
    page.wait_for_url("**/stories/ferry")
    page.go_back()
    assert view(page) == zoomed != whole


def test_a_phone_shows_the_warning_first_and_its_filters_and_bar_whole(desk, phone):
    hoax = story(
        "hoax",
        "The bridge has collapsed! " * 11,
        category="disaster",
        place=NORWAY,
        severity="high",
        credibility=Credibility(0.9, 0.9, "likely false"),
    )
    desk.store.put([hoax])
    desk.status = {"source": "bluesky", "connected": False, "cause": "it is down", "posts": 1200}
    phone.goto(f"{desk.url}/stories/hoax")
    expect(phone.locator("#warning")).to_contain_text("Likely false")
    expect(phone.locator("#warning")).to_be_in_viewport(ratio=1)

    phone.goto(f"{desk.url}/?category=disaster&country=NO&state=live&min_sources=2")
    expect(phone.locator(".chips a")).to_have_count(4)
    for chip in phone.locator(".chips a").all():
        expect(chip).to_be_in_viewport(ratio=1)
    brand, signal, tools = (phone.locator(f".bar > {part}").bounding_box() for part in (".brand", "#signal", "nav"))
    assert brand["x"] + brand["width"] <= tools["x"] <= 320 - tools["width"]
    assert signal["y"] >= tools["y"] + tools["height"]
    assert phone.locator("#signal").evaluate("signal => signal.scrollWidth <= signal.clientWidth")
    phone.get_by_role("link", name="Norway").tap()
    expect(phone).to_have_url(f"{desk.url}/?category=disaster&state=live&min_sources=2")


def test_fingers_pan_and_pinch_the_map(desk, phone):
    desk.store.put([ferry()])
    phone.goto(desk.url)
    phone.get_by_role("link", name="Map", exact=True).tap()
    box, screen = phone.locator(".map").bounding_box(), phone.context.new_cdp_session(phone)

    def touch(*steps):
        for number, fingers in enumerate(steps):
            points = [{"x": box["x"] + x, "y": box["y"] + y} for x, y in fingers]
            screen.send(
                "Input.dispatchTouchEvent", {"type": "touchMove" if number else "touchStart", "touchPoints": points}
            )
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    _, top, width, _ = view(phone)
    touch([(40, 90)], [(40, 60)], [(40, 30)])
    assert view(phone)[1] == pytest.approx(top + 60 * width / box["width"], abs=1)
    touch([(100, 20), (160, 20)], [(85, 20), (175, 20)], [(70, 20), (190, 20)])
    assert view(phone)[2] == pytest.approx(width / 2, abs=1)
