"""A story's page, and what an editor can do."""

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import ferry, newsday, story

chromium, desk, in_background, page = browser.chromium, browser.desk, browser.in_background, browser.page


@pytest.fixture(autouse=True)
def _open_the_desk(desk, page):
    desk.store.put(newsday())
    page.goto(desk.url)


def test_the_story_page_shows_its_workings_and_leads_back_to_the_filters(desk, page):
    page.goto(f"{desk.url}/?category=disaster")
    page.keyboard.type("jjk\n")
    expect(page.locator("h1")).to_have_text("Ferry capsizes off Zanzibar")
    for part, text in {
        ".timeline": "New toll: 12 dead",
        ".quotes": "Divers join the rescue",
        "#reach": "Tanzania 7 Kenya 3",
        "#mood": "Negative 70%",
        "#credibility": "Chance it is false 31%",
        "#credibility li": "Denied by 3 authors",
        "#credibility .caveat": "does not check facts",
    }.items():
        expect(page.locator(part)).to_contain_text(text)
    links = page.eval_on_selector_all("main a[target]", "links => links.map(link => link.href)")
    posts = [f"https://social.example/{user}/1" for user in ("ferry", "police", "police", "harbour", "harbour")]
    assert links == [*posts, "https://news.example/ferry"]
    expect(page.locator(".marker")).to_be_visible()
    page.wait_for_load_state()  # of all its scripts
    page.keyboard.press("u")
    expect(page).to_have_url(f"{desk.url}/?category=disaster")


def test_an_open_story_follows_its_merge_and_an_unknown_one_is_explained(desk, page):
    page.goto(f"{desk.url}/stories/port")
    desk.store.put([story("port", "", type="merged", revision=2, merged_into="ferry")])
    expect(page).to_have_url(f"{desk.url}/stories/ferry")
    desk.store.put([ferry(type="closed", revision=2, headline=None, place=None, posts=0)])
    expect(page.locator("h1")).to_have_text("Its posts have been deleted")
    expect(page.locator(".marker")).to_have_count(0)
    assert page.goto(f"{desk.url}/stories/nothing").status == 404
    expect(page.locator("h1")).to_have_text("No such story")


def test_dismiss_undo_and_restore_by_keyboard(page):
    card = page.locator("#card-ferry")
    page.keyboard.type("jd")
    expect(card).to_have_count(0)
    expect(page.locator("#card-rates .open")).to_be_focused()
    page.keyboard.press("z")
    expect(card).to_be_visible()

    card.get_by_role("button", name="Dismiss").click()
    expect(card).to_have_count(0)
    page.get_by_role("link", name="Dismissed and muted").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_text("Nothing is hidden")).to_be_visible()


def test_a_dismissal_that_fails_says_so(desk, page):
    desk.stop()
    page.keyboard.type("jd")
    expect(page.locator(".toast")).to_contain_text("The desk does not answer")
    expect(page.locator("#card-ferry")).to_be_visible()


def test_mute_and_unmute_a_term(page):
    page.keyboard.type("m!!!\n")
    expect(page.locator("#mute-problem")).to_contain_text("needs a word")
    page.get_by_label("Term or account").fill("Lottery")
    page.keyboard.press("Enter")
    expect(page.locator("#card-prize")).to_have_count(0)
    expect(page.locator("#mute-result")).to_have_text("Muted lottery, which hid 1 story.")
    page.get_by_role("button", name="Unmute lottery").click()
    expect(page.locator("#card-prize")).to_have_count(1)
    expect(page.locator("#muted")).to_have_text("Nothing is muted.")


def test_mute_an_account_from_its_post(desk, page):
    page.goto(f"{desk.url}/stories/prize")
    page.get_by_role("button", name="Mute @Promo").click()
    expect(page.locator("#story")).to_contain_text("This story is muted")
    expect(page.locator(".toast")).to_contain_text("Muted promo, which hid 1 story.")
    expect(page.locator(".attribution")).to_contain_text("Muted")
    page.get_by_role("link", name="All stories").click()
    expect(page.locator(".card")).to_have_count(3)


@pytest.mark.parametrize("text", ["ok", "The health ministry reported 1,200 new cases and 14 deaths on Tuesday"])
def test_the_check_box_shows_what_the_api_finds(desk, page, text):
    found = page.request.post(f"{desk.url}/api/check", data={"text": text}, timeout=120_000).json()  # it may compile
    page.keyboard.press("c")
    page.get_by_label("Text to check").fill(text)
    page.keyboard.press("Control+Enter")
    expect(page.locator("#finding .ruling")).to_have_text(
        "Cannot tell" if text == "ok" else "Worded like the model's true examples"
    )
    for words in filter(None, (found["note"], found["reason"], *(clue["text"] for clue in found["evidence"]))):
        expect(page.locator("#finding")).to_contain_text(words, ignore_case=True)


def test_a_desk_with_a_token_works_once_it_has_been_opened_with_it(desk, page, monkeypatch):
    monkeypatch.setenv("TIPWIRE_TOKEN", "a-token-for-this-test")
    desk.stop()
    desk.start()
    page.goto(f"{desk.url}/?token=a-token-for-this-test")
    page.keyboard.type("jd")
    expect(page.locator(".card")).to_have_count(3)
    assert "a-token" not in page.url + page.content()
