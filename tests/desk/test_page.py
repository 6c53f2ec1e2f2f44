"""The front page, as a journalist reads it."""

import re

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import MARKUP, assert_inert, excerpt, expect_cards, ferry, marked_up, newsday, story
from tests.streams import START
from tipwire import Deletion
from tipwire.core.events import Place
from tipwire.core.story_posts import StoryPost

chromium, desk, in_background, page = browser.chromium, browser.desk, browser.in_background, browser.page

FERRY, RATES, PORT, PRIZE = "Ferry capsizes", "Norway raises", "Fire closes", "Win the lottery"


@pytest.fixture
def front(desk, page):
    desk.store.put(newsday())
    page.goto(desk.url)
    return page


def test_cards_are_ranked_and_tell_the_story(front):
    expect_cards(front, FERRY, RATES, PORT, PRIZE)
    card = front.locator("#card-ferry")
    for fact in ("critical", "disaster", "Zanzibar, Tanzania", "1 min ago", "120 posts", "6 sources", "Disputed"):
        expect(card).to_contain_text(fact)
    expect(card).to_contain_text("Negative mood")
    expect(front.locator("#latest .verdict")).to_have_text(["Disputed"])
    expect(card.get_by_role("img", name="Growth to 120 posts")).to_be_visible()
    expect(card.get_by_role("link", name="Original")).to_have_attribute("href", "https://social.example/ferry/1")


def test_a_story_breaks_grows_graver_and_is_deleted_without_a_reload(desk, page):
    page.add_init_script("window.setInterval = () => {}; document.hasFocus = () => false")  # no polling
    page.add_init_script("window.told = []")
    page.add_init_script("window.Notification = class { constructor(title) { told.push(title) } close() {} }")
    page.goto(desk.url)
    page.evaluate("Notification.requestPermission = async () => (Notification.permission = 'granted'); 0")
    expect(page.get_by_text("Waiting for the first story")).to_be_visible()
    page.get_by_role("button", name="Notify me").click()

    desk.store.put([ferry(severity="medium")])
    expect(page.locator(".card.fresh")).to_contain_text(FERRY)
    expect(page.locator("[aria-live=polite]")).to_contain_text(f"Breaking · disputed {FERRY}")
    expect(page.locator(".marker")).to_have_count(1)
    expect(page).to_have_title("(1) Desk · tipwire")

    desk.store.put([ferry(type="updated", revision=2, minute=3, posts=300)])
    expect(page.locator(".card")).to_contain_text("300 posts")
    assert page.evaluate("told") == ["Breaking · disputed", "Now critical severity · disputed"]

    desk.store.redact([Deletion("post-ferry")])
    expect_cards(page, "Divers join")
    assert FERRY not in page.content()


def test_only_what_passes_the_filters_and_mutes_is_announced(desk, page):
    desk.store.put(newsday())
    page.goto(f"{desk.url}/?category=business")
    page.request.post(f"{desk.url}/api/mutes", data={"kind": "term", "value": "crypto"})
    page.select_option("[name=category]", "disaster")
    expect_cards(page, FERRY, PORT)
    desk.store.put([story("cup", "Cup final", 2, category="sport"), story("coin", "Crypto", 2, category="disaster")])
    desk.store.put([story("flood", "Flood", 3, category="disaster")])
    expect(page.locator(".toast a")).to_have_text(["Flood"])


def test_an_update_keeps_the_typing_the_focus_and_the_readers_place(desk, page):
    desk.store.put([story(f"s{n}", f"Storm number {n}", rank=50.0 - n) for n in range(20)])
    page.goto(desk.url)
    page.keyboard.type("/storm")
    expect(page).to_have_url(f"{desk.url}/?q=storm")
    desk.store.put([story("s19", "Storm number 19", type="updated", revision=2, rank=90.0)])
    expect(page.locator(".card").first).to_contain_text("number 19")
    expect(page.locator("#search")).to_be_focused()
    expect(page.locator("#search")).to_have_value("storm")

    reading = page.locator("#card-s12 .open")
    reading.focus()
    place = reading.bounding_box()
    desk.store.put([story("top", "Storm of the century", 2, rank=500.0)])
    expect(page.locator("#newer")).to_be_visible()
    expect(reading).to_be_focused()
    assert reading.bounding_box() == place
    page.click("#newer")
    expect(page.locator(".card").first).to_contain_text("century")


def test_filters_live_in_the_address_and_the_exports(desk, front):
    front.select_option("[name=category]", "disaster")
    expect_cards(front, FERRY, PORT)
    front.select_option("[name=severity]", "high")
    expect_cards(front, FERRY)
    expect(front).to_have_url(f"{desk.url}/?category=disaster&severity=high")
    for name in ("Atom", "CSV", "GeoJSON"):
        export = front.request.get(desk.url + front.get_by_role("link", name=name).get_attribute("href")).text()
        assert FERRY in export
        assert PORT not in export

    front.reload()
    expect(front.locator("[name=severity]")).to_have_value("high")
    front.fill("#search", "norway")
    expect(front.get_by_text("No story matches")).to_be_visible()
    front.locator(".empty").get_by_text("Clear filters").click()
    front.wait_for_url(f"{desk.url}/")
    front.select_option("[name=country]", label="Kenya")
    expect_cards(front, PORT)
    desk.store.put([story("quake", "Quake", place=Place("Chile", "country", None, "CL", -30.0, -71.0))])
    expect(front.locator("#countries option")).to_have_text(["Anywhere", "Chile", "Kenya", "Norway", "Tanzania"])
    expect(front.locator("#countries")).to_have_value("KE")

    assert front.goto(f"{desk.url}/?severity=dire").status == 400
    expect(front.locator("main")).to_contain_text('severity: give the least severity: one of "low"')


def test_a_filter_chosen_before_the_scripts_have_loaded_is_applied(desk, page):
    desk.store.put(newsday())
    page.route("**/page.js*", lambda _: None)  # holds it back
    page.goto(desk.url, wait_until="commit")
    page.select_option("[name=category]", "disaster")
    page.unroute("**/page.js*")
    expect_cards(page, FERRY, PORT)
    expect(page).to_have_url(f"{desk.url}/?category=disaster")


def test_paging(desk, page):
    desk.store.put([story(f"s{n}", f"Storm {n}", rank=99.0 - n) for n in range(52)])
    page.goto(f"{desk.url}/?q=storm")
    page.get_by_role("link", name="Next").click()
    expect_cards(page, "Storm 50", "Storm 51")
    expect(page.locator("#search")).to_have_value("storm")
    expect(page.locator(".pager")).to_contain_text("51 to 52 of 52")
    feed = page.request.get(desk.url + page.get_by_role("link", name="Atom").get_attribute("href"))
    assert feed.text().count("<entry>") == 52


def test_markers_follow_the_cards(front):
    norway = front.get_by_role("button", name="1 story: Norway")
    norway.hover()
    expect(front.locator(".card.lit")).to_contain_text(RATES)
    front.hover("#card-rates")
    expect(front.locator(".marker.lit")).to_have_accessible_name("1 story: Norway")
    front.select_option("[name=category]", "disaster")
    expect(norway).to_have_count(0)


def test_overlapping_markers_open_a_list_and_part_when_zoomed(desk, front):
    both = front.get_by_role("button", name="2 stories: Zanzibar, Mombasa")
    both.press("Enter")
    expect(front.locator(".callout a")).to_have_count(2)
    expect(front.locator(".callout a").first).to_be_focused()
    front.keyboard.press("Escape")
    expect(both).to_be_focused()

    front.select_option("[name=category]", "disaster")
    expect_cards(front, FERRY, PORT)
    front.get_by_title("Zoom in").click(click_count=2)
    front.get_by_role("button", name="1 story: Mombasa").click()
    front.click(".callout a")
    expect(front).to_have_url(f"{desk.url}/stories/port")


def test_markup_stays_text_live_and_on_the_story_page(desk, front):
    desk.store.put([marked_up()])
    expect(front.locator("#card-markup h2")).to_have_text(MARKUP)
    expect(front.locator(".toast a")).to_have_text(MARKUP)
    expect(front.locator("#card-markup").get_by_text("Original")).to_have_count(0)
    front.get_by_role("button", name=MARKUP).click()
    assert_inert(front)
    front.fill("#search", MARKUP)
    expect(front).to_have_url(re.compile("q="))
    front.reload()
    expect(front.locator("#search")).to_have_value(MARKUP)
    assert_inert(front)
    front.goto(f"{desk.url}/stories/markup")
    expect(front.locator("h1")).to_have_text(MARKUP)
    expect(front.locator("blockquote, .names bdi")).to_have_text([MARKUP] * 5)
    assert_inert(front)


def test_the_page_says_when_it_loses_the_desk_or_the_source(desk, front):
    lost = front.get_by_text("This page has lost the desk")
    expect(lost).to_be_hidden()
    desk.stop()
    expect(lost).to_be_visible(timeout=10_000)
    expect_cards(front, FERRY, RATES, PORT, PRIZE)

    desk.store.put([story("flood", "Flood", 3)])
    desk.status = {"source": "bluesky", "connected": False, "cause": "no data for 30 s", "posts": 1200, "gaps": 2}
    desk.start(desk.port)
    expect(lost).to_be_hidden(timeout=10_000)
    expect(front.locator(".toast")).to_contain_text("Breaking Flood")
    expect(front.locator("#signal")).to_have_text("Not receiving" + "bluesky · 1,200 posts read · 2 gaps")
    expect(front.locator("#trouble")).to_contain_text("bluesky: no data for 30 s")


def test_more_tabs_than_a_browser_has_connections_all_keep_up(desk, front):
    tabs = [front.context.new_page() for _ in range(6)]
    for tab in tabs:
        tab.add_init_script("window.setInterval = () => {}")
        tab.goto(f"{desk.url}/stories/ferry")
    front.close()
    desk.store.put([ferry(type="updated", revision=2, posts=777)])
    expect(tabs[-1].locator(".tally")).to_contain_text("777")


def test_a_phone_holds_long_and_right_to_left_texts(desk, page):
    arabic = "انقلاب عبارة قبالة سواحل زنجبار"
    desk.store.put([ferry(), story("long", "W" * 5000, user="x" * 300), story("rtl", arabic)])
    page.set_viewport_size({"width": 340, "height": 700})
    for path in ("/stories/long", "/stories/ferry", "/"):
        page.goto(desk.url + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    expect(page.locator("#card-rtl h2")).to_have_css("direction", "rtl")
    assert page.locator("#card-long").bounding_box()["height"] < 350


def test_the_theme_follows_the_system_until_it_is_switched(front):
    def brightness():
        return int(re.findall(r"\d+", front.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    assert brightness() > 200
    front.emulate_media(color_scheme="dark")
    assert brightness() < 50
    front.keyboard.press("t")
    front.reload()
    assert brightness() > 200


def test_a_topic_has_one_card_with_its_gravest_and_newest_stories_inside(desk, page):
    votes = [story(f"v{n}", f"Vote {n}", n, topic_id="v0", rank=90.0 - 9 * n) for n in range(8)]
    riot = story("riot", "Riot at a count", 1, topic_id="v0", severity="high", rank=1.0)
    desk.store.put([*votes, riot, ferry(rank=2.0)])
    page.goto(desk.url)
    expect_cards(page, "Vote 0", FERRY)
    expect(page.locator("#count")).to_have_text("10 stories in 2 topics")
    expect(page.locator(".inside li a")).to_contain_text(["Riot at a count", "Vote 7"])
    desk.store.put([story("late", "A recount", 9, topic_id="v0", rank=1.0)])
    expect(page.locator(".inside li:has(.new:visible) a")).to_have_text("A recount")

    page.select_option("[name=sort]", label="Gravest")
    expect_cards(page, FERRY, "Riot")
    page.get_by_role("link", name="All 10 stories of this topic").click()
    expect(page.locator(".card")).to_have_count(10)


def test_a_card_that_is_headed_by_a_denial_names_the_claim_in_doubt(desk, page):
    desk.store.put([ferry(headline=excerpt("No ferry has sunk"), first_post=excerpt("A ferry sank!", "first"))])
    page.goto(desk.url)
    expect(page.locator(".claim > *")).to_have_text(["The claim", "A ferry sank!"])
    for line in "#latest li", "#pins li", "#news li":
        expect(page.locator(line)).to_contain_text("A ferry sank!")


def test_a_hit_quotes_the_post_that_matched(desk, front):
    call = StoryPost(
        lane="test/en",
        story_id="ferry",
        post_id="call",
        text=f"We are trapped {MARKUP}",
        user="ana",
        url=None,
        created_at=START,
    )
    desk.store.put_posts([call])
    front.fill("#search", "trapped")
    expect_cards(front, FERRY)
    expect(front.locator(".hit blockquote")).to_have_text(call.text)
    assert_inert(front)
    front.get_by_role("link", name="All the posts that match").click()
    expect(front.locator("#post-search input")).to_have_value("trapped")
    front.wait_for_load_state()  # of all its scripts
    front.keyboard.press("u")
    expect_cards(front, FERRY)
    desk.store.redact([Deletion("call")])
    expect_cards(front)


def test_filters_with_no_menu_are_shown_and_kept(desk, front):
    front.goto(f"{desk.url}/?category=disaster&category=sport&near=-6,39,400&lang=en&until=2027-01-01&bbox=0,-20,50,9")
    chips = ["Within 400 km of -6, 39", "Inside 0, -20, 50, 9", "English", "Until 1 Jan 2027, 00:00 UTC"]
    expect(front.locator(".chips a:visible")).to_have_text(chips)
    expect(front.locator("[name=category] :checked")).to_have_text("Disaster, sport")
    front.select_option("[name=severity]", "high")
    expect_cards(front, FERRY)
    expect(front.locator(".chips a:visible")).to_have_text(chips)
