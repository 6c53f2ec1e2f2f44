"""A day's work at the desk: going back and forth, undoing, and being told the truth about what is new."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import excerpt, expect_cards, ferry, newsday, storms, story
from tests.streams import START
from tipwire import Deletion
from tipwire.alerts.delivery import TargetStatus
from tipwire.core.events import Count, Credibility, Development, Reason, Toll

chromium, desk, in_background, page = browser.chromium, browser.desk, browser.in_background, browser.page


@pytest.fixture
def long_list(desk, page):
    desk.store.put(storms(20))
    page.goto(desk.url)
    return page


def test_back_undoes_a_filter_and_then_a_whole_search(desk, page):
    desk.store.put(newsday())
    page.goto(desk.url)
    page.keyboard.type("/tanzania")
    expect_cards(page, "Ferry")
    page.select_option("[name=category]", "sport")
    expect_cards(page)
    page.go_back()
    expect_cards(page, "Ferry")
    expect(page.locator("[name=category]")).to_have_value("")
    page.go_back()
    expect(page.locator(".card")).to_have_count(4)
    expect(page.locator("#search")).to_have_value("")
    page.go_forward()
    expect(page.locator("#search")).to_have_value("tanzania")
    expect_cards(page, "Ferry")


def test_undo_brings_a_card_back_far_down_the_list(long_list):
    card = long_list.locator("#card-s15")
    card.get_by_role("button", name="Dismiss").click()
    expect(card).to_have_count(0)
    long_list.get_by_role("button", name="Undo").click()
    expect(card).to_be_in_viewport()
    expect(long_list.locator(".card").nth(15)).to_have_id("card-s15")


def test_the_focus_and_the_undo_outlast_a_visit_to_a_story(desk, long_list):
    page, link = long_list, long_list.locator("#card-s7 .open")
    page.keyboard.type("j" * 8)
    for go_back in (lambda: page.keyboard.press("u"), page.go_back):
        page.keyboard.press("Enter")
        page.wait_for_url("**/stories/s7")
        go_back()
        page.wait_for_url(f"{desk.url}/")
        expect(link).to_be_focused()
        expect(link).to_be_in_viewport()

    page.keyboard.press("Enter")
    page.wait_for_url("**/stories/s7")
    page.keyboard.press("d")
    expect(page.locator("#story")).to_contain_text("This story is dismissed")
    page.keyboard.press("u")
    page.wait_for_url(f"{desk.url}/")
    expect(page.locator("#card-s8 .open")).to_be_focused()
    page.keyboard.press("z")
    expect(link).to_be_focused()


def test_a_topics_card_keeps_its_place_and_the_focus_when_another_story_leads_it(desk, long_list):
    long_list.locator("#card-s15 .open").focus()
    desk.store.put([story("next", "The storm lands", 2, topic_id="s15", rank=900.0)])
    expect(long_list.locator("#card-next .open")).to_be_focused()
    expect(long_list.locator(".card").nth(15)).to_have_id("card-next")


def test_a_story_that_merges_into_a_dismissed_one_stays_in_view(desk, page):
    desk.store.put(newsday()[:2])
    page.goto(desk.url)
    page.keyboard.type("jd")
    expect_cards(page, "Norway")
    desk.store.put([story("rates", "", type="merged", revision=2, merged_into="ferry")])
    expect_cards(page, "Ferry")


def test_two_clicks_dismiss_one_story(long_list):
    box = long_list.locator("#card-s1 [data-dismiss]").bounding_box()
    long_list.evaluate(
        "window.timers = []; AbortSignal.timeout = (ms) => (timers.push(ms), new AbortController().signal); 0"
    )
    long_list.mouse.click(box["x"] + 9, box["y"] + 9)
    expect(long_list.locator("#card-s1")).to_have_count(0)
    long_list.mouse.click(box["x"] + 9, box["y"] + 9)
    assert 400 < long_list.evaluate("timers[0]") < 1000  # the guard is held open, as a busy machine clicks late
    long_list.keyboard.press("z")
    expect(long_list.locator(".card")).to_have_count(20)


@pytest.mark.parametrize("newer", [1, 25])
def test_an_old_story_that_rises_into_the_filter_is_not_breaking(desk, page, newer):
    desk.store.put([story("old", "Floods spread"), *storms(newer, minute=38 * 60, severity="high")])
    page.goto(f"{desk.url}/?severity=high")
    desk.store.put([story("old", "Floods spread", 38 * 60 + 1, type="updated", revision=2, severity="high")])
    expect(page.locator(".toast b")).to_have_text(["Now high severity"])
    expect(page.locator(".card.fresh")).to_have_count(0)
    opened, grown = ({"severity": "high"}, {"severity": "high", "type": "updated", "revision": 2})
    desk.store.put([story("new", "Dam bursts", 38 * 60 + 2, **fields) for fields in (opened, grown)])
    expect(page.locator(".toast b")).to_have_text(["Now high severity", "Breaking"])


def test_a_card_is_still_new_after_it_was_opened(desk, page):
    page.goto(desk.url)
    desk.store.put([ferry()])
    expect(page.locator(".card .new")).to_be_visible()
    page.click(".card .open")
    page.click("#back")
    expect(page.locator(".card .new")).to_be_visible()


def test_the_top_bar_says_what_plays_and_an_ended_replay_gives_dates(desk, page):
    desk.store.put([ferry(type="closed", minute=1100, last_post_at=START + timedelta(minutes=7))])
    alerts = [
        TargetStatus(name, to, 0, 0, 0, None) for name, to in [("Quakes", "cms"), ("Quakes", "mail"), ("Sea", "cms")]
    ]
    desk.status = {"source": "demo.jsonl", "replay": "playing", "fictional": True, "alerts": alerts}
    page.goto(desk.url)
    expect(page.locator("#signal > *")).to_have_text(
        ["Replaying", "Fiction", "demo.jsonl · Watchlists on: Quakes, Sea"]
    )
    desk.status = {"source": "monday.csv", "replay": "ended"}
    page.reload()
    expect(page.locator("#signal > *")).to_have_text(["Replay ended", "monday.csv"])
    expect(page.locator(".card")).to_contain_text("Last post 4 May 2026, 12:07 UTC")


def test_a_deleted_headline_leaves_the_tab_and_a_forgotten_story_the_page(desk, page):
    desk.store.put([ferry()])
    page.goto(f"{desk.url}/stories/ferry")
    desk.store.redact([Deletion("post-ferry")])
    expect(page).to_have_title("Divers join the rescue · tipwire")
    assert "capsizes" not in page.content()
    assert "social.example/ferry" not in page.content()
    desk.store.forget(["ferry"])
    expect(page.locator("h1")).to_have_text("No such story")


def test_a_story_leads_with_its_toll_verdict_and_latest_turn(desk, page):
    toll, arrest = excerpt("12 dead", "police"), excerpt("The ship's captain is held", "court")
    reports = Reason("6 independent reports", -0.5, [], "sources")
    turns = [Development("toll", "12 dead", toll), Development("detail", None, arrest, "arrest")]
    fields = {"toll": Toll(dead=Count(12, toll, 3, (12, 15))), "developments": turns, "sources": 9}
    desk.store.put([ferry(headline=arrest, credibility=Credibility(0.1, 0.2, "disputed", [reports]), **fields)])
    page.goto(f"{desk.url}/stories/ferry")
    expect(page.locator("h1")).to_have_text("The ship's captain is held")
    for part, text in {
        "#toll": "12 dead 3 sources; reports run from 12 to 15",
        "#verdict": "Disputed 6 independent reports, among its 9 sources",
        "#turn": "Latest turn: arrest, 1 min ago The ship's captain is held",
    }.items():
        expect(page.locator(part)).to_contain_text(text)
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_a_new_token_takes_the_stories_away_and_a_page_says_how_to_get_in(desk, page, monkeypatch):
    desk.store.put(newsday())
    page.goto(f"{desk.url}/?category=business")
    monkeypatch.setenv("TIPWIRE_TOKEN", token := "a&token#for%this+test")
    desk.stop()
    desk.start(desk.port)
    expect(page.locator("h1")).to_have_text("This desk needs its token", timeout=10_000)
    assert "Norway" not in page.content()
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not this desk's token.")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect_cards(page, "Norway")
    expect(page).to_have_url(f"{desk.url}/?category=business")


def test_a_story_gives_the_ground_of_its_verdict_and_a_count_of_none(desk, page):
    reasons = [Reason("worded unlike rumours", -0.9, [], "wording"), Reason("sourced to 1 outlet", 0, [], "outlets")]
    credibility = Credibility(0.1, 0.2, "sourced to a news outlet", reasons)
    desk.store.put([ferry(credibility=credibility, toll=Toll(missing=Count(0, excerpt("All are found"), 1, None)))])
    page.goto(desk.url)
    expect(page.locator(".card .facts")).to_contain_text("none missing (1 source)")
    page.goto(f"{desk.url}/stories/ferry")
    expect(page.locator("#toll .ruling")).to_have_text("None missing")
    expect(page.locator("#verdict .note")).to_have_text("Sourced to 1 outlet")
