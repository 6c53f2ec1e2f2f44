"""The report, opened as a file with no network."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import MARKUP, assert_inert, ferry, marked_up, newsday, story
from tests.streams import START
from tipwire.core.story_posts import StoryPost
from tipwire.desk import rendering
from tipwire.desk.board import Board
from tipwire.desk.queries import Query
from tipwire.desk.store.sqlite import SqliteStore

chromium, page = browser.chromium, browser.page


def posted(story_id, text, user="ana", priority=0.0):
    fields = {"lane": "test/en", "url": None, "created_at": START}
    return StoryPost(story_id=story_id, post_id=text, text=text, user=user, priority=priority, **fields)


def rendered(events, title="Monday", posts=()):
    with closing(SqliteStore(None)) as store:
        store.put(events)
        store.put_posts(posts)
        return rendering.render_report(Board(store), title=title)


@pytest.fixture
def show(page, tmp_path):
    requests = set()
    page.on("request", lambda request: requests.add(request.url.partition("?")[0].partition("#")[0]))
    path = tmp_path / "report.html"

    def show(events, **options):
        path.write_text(rendered(events, **options), encoding="utf-8")
        page.goto(path.as_uri())

    yield show
    assert requests == {path.as_uri()}


def test_search_filters_map_and_story_pages_work_from_a_file(page, show):
    show(newsday())
    expect(page.locator(".card")).to_have_count(4)
    expect(page.locator(".marker")).to_have_count(2)
    page.select_option("[name=severity]", "medium")
    expect(page.locator("#count")).to_have_text("2 stories")
    page.select_option("[name=country]", label="Tanzania")
    page.fill("#search", "KILIMÁNJARO divers")
    page.reload()
    expect(page.locator(".card h2")).to_have_text(["Ferry capsizes off Zanzibar"])

    page.get_by_role("button", name="1 story: Zanzibar").click()
    page.click(".callout a")
    expect(page.locator(".timeline")).to_contain_text("New toll: 12 dead")
    page.reload()
    expect(page.locator("#reach")).to_contain_text("Tanzania")
    expect(page.locator("#story .marker")).to_be_visible()
    expect(page.locator("[data-dismiss], [data-mute], #check")).to_have_count(0)

    page.keyboard.press("u")
    page.fill("#search", "volcano")
    page.get_by_role("button", name="Clear filters").click()
    expect(page.locator(".card")).to_have_count(4)


def test_search_finds_what_the_desk_finds(page, show):
    events = [story("storm", "#Sandy nears the coast", user="nws"), story("vote", "Obama's lead grows"), ferry()]
    posts = [posted("vote", "Obama visits after Sandy", "jo_bloggs"), posted("ferry", "@nws the coast guard is here")]
    show(events, posts=posts)
    board = Board(SqliteStore(None))
    board.store.put(events)
    board.store.put_posts(posts)
    for q, total in {
        "@nws": 2,
        "@jo_bloggs": 1,
        "obama's": 1,
        "#sandy": 2,
        '"coast guard"': 1,
        "guard divers": 0,
    }.items():
        page.fill("#search", q)
        found = [f"card-{hit.event.story_id}" for hit in board.find(Query(q=q, sort="posts")).stories]
        assert len(found) == total
        expect(page.locator(".card")).to_have_count(total)
        assert sorted(page.eval_on_selector_all(".card", "cards => cards.map(card => card.id)")) == sorted(found)
    page.go_back()
    expect(page.locator(".card")).to_have_count(3)


def test_past_its_limit_it_searches_the_most_urgent_posts_and_says_so(page, show, monkeypatch):
    monkeypatch.setattr(rendering, "MOST_POSTS", 1)
    show([ferry(posts=2)], posts=[posted("ferry", "Sad news"), posted("ferry", "We are trapped", priority=0.9)])
    expect(page.locator(".omitted")).to_contain_text("the most urgent 50% of its posts")
    for q, total in {"trapped": 1, "sad": 0}.items():
        page.fill("#search", q)
        expect(page.locator(".card")).to_have_count(total)


def test_markup_stays_text(page, show):
    show([marked_up(), story("after", "The next story", posts=1)], title=MARKUP)
    expect(page.locator("h1, #card-markup h2")).to_have_text([MARKUP] * 2)
    page.click("#card-markup .open")
    expect(page.locator("#story h1")).to_have_text(MARKUP)
    assert_inert(page)
    page.go_back()
    page.click("#card-after .open")
    expect(page.locator("#story h1")).to_have_text("The next story")


def test_it_keeps_the_largest_stories_and_says_so(page, show, monkeypatch):
    monkeypatch.setattr(rendering, "MOST_STORIES", 60)
    monkeypatch.setattr(rendering, "MAX_LIMIT", 25)
    show([story(f"s{n}", f"Storm {n}", minute=100 - n, posts=n) for n in range(1, 71)])
    expect(page.locator(".omitted")).to_contain_text("the 60 largest of 70 stories")
    expect(page.locator(".card")).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".card h2")).to_have_text([f"Storm {n}" for n in range(70, 10, -1)])
    page.select_option("[name=sort]", "newest")
    expect(page.locator(".card h2").first).to_have_text("Storm 11")


def test_a_report_of_nothing_says_why(page, show):
    show([])
    expect(page.locator(".empty")).to_contain_text("No stories")


def test_the_same_stories_give_the_same_file():
    assert rendered(newsday()) == rendered(newsday())
