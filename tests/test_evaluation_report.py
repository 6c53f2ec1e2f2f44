"""The mistakes behind the scores, and their page in Chromium."""

import re
import subprocess
import sys
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from tests.desk import browser
from tests.desk.browser import MARKUP
from tests.streams import START
from tests.synthetic import write_day
from tipwire import DEMO, Deletion, Post, Settings, TipwireError, evaluate
from tipwire.ingest.stats import ReadStats
from tipwire.training import report
from tipwire.training.mistakes import Review
from tipwire.training.scoring import Alert

chromium, page = browser.chromium, browser.page

LABELS = DEMO.with_name("demo.labels.csv")
LEFT_OUT = "left out"
PARTS = [  # an event, a cluster, and how many posts they share
    ("ferry", "a", 20), ("ferry", "b", 8), ("ferry", None, 2),
    ("fire", "c", 30), ("fire", "d", 2), ("", "c", 3),
    ("flood", "c", 12),
    ("quake", "e", 40),
    ("goal", None, 10), ("goal", "f", 1),
    ("vote", "g", 10),
    ("rain", "h", 4), ("rain", "i", 3), ("rain", "j", 3),
    ("huelga", LEFT_OUT, 10),
    ("small", "k", 9),
    ("", "l", 5),
]  # fmt: skip


def review(text=lambda post_id: f"Post {post_id}", name=str, deleted=()):
    """The nth post of each part comes at minute n."""
    posts, labels, clusters = [], {}, {}
    for event, cluster, size in PARTS:
        for n in range(size):
            post_id = f"{event}-{cluster}-{n}"
            posts.append(Post(post_id, START + timedelta(minutes=n), text(f"by {n}"), text(post_id)))
            labels[post_id] = event and name(event)
            if cluster != LEFT_OUT:
                clusters[post_id] = cluster

    def alert(part, minute):
        return Alert(START + timedelta(minutes=minute), [f"{part}-{n}" for n in range(3)], f"{part}-0")

    alerts = [alert("ferry-a", 2), alert("fire-c", 2), alert("-l", 3), alert("ferry-b", 4), alert("quake-e", 35)]
    return Review([*posts, *map(Deletion, deleted)], labels, clusters, alerts, set("abcel"))


@pytest.fixture
def show(page, tmp_path):
    def show(review, title="labels.csv", settings=None, unmatched=0):
        about = {"level": "story", "settings": settings or Settings(), "stats": ReadStats(), "unmatched": unmatched}
        path = tmp_path / "report.html"
        path.write_text(report.render_report(review, {"f1": 0.5, "precision": None}, title=title, **about), "utf-8")
        page.goto(path.as_uri())

    return show


def test_mistakes_worked_by_hand():
    found = review()
    assert [(event.name, event.outside) for event in found.splits] == [("ferry", 8), ("rain", 6)]
    assert [(merge.cluster, [group.name for group in merge.groups]) for merge in found.merges] == [
        ("c", ["fire", "flood"])
    ]
    assert {miss.event.name: miss.cause for miss in found.misses} == {
        "quake": "late",
        "flood": "absorbed",
        "goal": "filtered",
        "vote": "never opened",
        "rain": "scattered",
        "huelga": "left out",
    }
    assert [judged.kind for judged in found.alerts] == ["first", "first", "false", "repeat", "first"]
    assert found.events["quake"].wait == 36
    assert found.events["ferry"].f1 == pytest.approx(0.8)


def test_samples_fold_copies_and_lead_with_the_commonest():
    texts = ["Ferry late", "Ferry sinks https://t.co/1", "RT @ana: ferry sinks! https://t.co/2", "Divers at work"]
    posts = [Post(str(n), START, None, text) for n, text in enumerate(texts)]
    assert [(post.id, copies) for post, copies in report.samples(posts, withdrawn={"3"})] == [("1", 2), ("0", 1)]


def test_the_page_leads_from_a_dot_to_its_event_and_its_mistake(page, show):
    show(review(), settings=Settings(min_uniques=9), unmatched=4)
    expect(page.locator("nav")).to_have_text("Splits 2 Wrong merges 1 Misses 6 False alerts 1 Repeat alerts 1 Events 9")
    expect(page.locator("main > .about")).to_contain_text("MIN_UNIQUES=9")
    expect(page.locator(".banner")).to_have_text([re.compile("not in the stream.*4 posts"), re.compile("10 posts")])
    page.locator("circle", has_text="flood").click()
    expect(page.locator("tr:target th")).to_have_text("flood")
    page.locator("tr:target").get_by_text("missed").click()
    case = page.locator("#misses details", has=page.locator(":target"))
    expect(case.get_by_text("It also holds 30 of event fire, 3 of background")).to_be_in_viewport()
    expect(case.locator(".quotes").get_by_text("Post flood-c-0")).to_be_visible()


def test_users_text_stays_text_and_within_a_phones_width(page, show):
    page.set_viewport_size({"width": 360, "height": 700})
    long = "\u202e\ud83d" + "w" * 5000
    show(review(lambda text: MARKUP + text + long, lambda event: MARKUP + event + long), title=MARKUP + long)
    assert page.evaluate("window.ran") is None
    expect(page.locator("#splits .quotes p").first).to_contain_text(MARKUP)
    assert page.locator("script, img, [onerror], [href]:not([href^='#'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_deleted_post_is_not_quoted(page, show):
    show(review(deleted=["-l-0", "ferry-a-0"]))
    assert "Post -l-1" in page.content()
    assert not re.search("Post (-l|ferry-a)-0", page.content())


def test_the_page_says_what_it_leaves_out(page, show, monkeypatch):
    monkeypatch.setattr(report, "MOST_CASES", 2)
    monkeypatch.setattr(report, "MOST_EVENTS", 5)
    show(review())
    expect(page.locator("#misses details")).to_have_count(2)
    expect(page.locator("#misses .about")).to_contain_text("Only the first 2")
    expect(page.locator("#events .about")).to_contain_text("Only the first 5")
    assert page.evaluate("[...document.querySelectorAll('[href]')].map(link => link.getAttribute('href'))"
                         ".filter(id => id != '#top' && !document.querySelector(id))") == []  # fmt: skip


@pytest.mark.parametrize("options", [{}, {"level": "topic"}, {"settings": {"MIN_UNIQUES": 500}}])
def test_the_pages_counts_give_the_scores(page, tmp_path, options):
    scores = evaluate(*write_day(tmp_path, seed=2, events=16), report=tmp_path / "day.html", **options)
    page.goto((tmp_path / "day.html").as_uri())
    count = {name: page.locator(f"#{name} details").count() for name in ("misses", "false-alerts", "repeats")}
    useful = scores["alerts"] - count["false-alerts"] - count["repeats"]
    assert 1 - count["misses"] / 16 == pytest.approx(scores["recall"], abs=0.001)
    assert useful == round(scores["useful"] * scores["alerts"])
    expect(page.locator("#score-f1")).to_have_text(str(scores["f1"]))
    expect(page.locator("#sizes circle")).to_have_count(16)


def test_the_command_writes_what_python_does_and_spares_its_inputs(tmp_path):
    labels = tmp_path / LABELS.name
    labels.write_bytes(LABELS.read_bytes())
    command = [sys.executable, "-m", "tipwire", "evaluate", DEMO, "--labels", labels, "--report"]
    subprocess.run([*command, tmp_path / "command.html"], check=True, capture_output=True)
    evaluate(DEMO, labels, report=tmp_path / "python.html")
    assert (tmp_path / "command.html").read_bytes() == (tmp_path / "python.html").read_bytes()
    assert b"which is an input" in subprocess.run([*command, labels], capture_output=True).stderr


@pytest.mark.parametrize(("name", "cause"), [("labels.csv", "end in .html"), ("no/report.html", "cannot write")])
def test_a_report_that_cannot_be_written_is_refused_before_reading(tmp_path, name, cause):
    with pytest.raises(TipwireError, match=cause):
        evaluate("absent.jsonl", LABELS, report=tmp_path / name)
    assert not list(tmp_path.iterdir())
