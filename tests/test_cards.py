"""Cards, the CSV and the closing table in the terminal, from invented events."""

import csv
import io
import tracemalloc
from datetime import timedelta

import pytest
from rich.console import Console

from tests.stores.samples import event, merger
from tests.streams import START
from tipwire.cli import cards, output, player
from tipwire.core import display
from tipwire.core.events import Credibility

FIRST = event("a", "Ferry capsizes", topic_id="a")
FOLLOW_UP = event("b", "Captain arrested", topic_id="a")


@pytest.fixture
def printed(capsys):
    def printed(*events, csv=False):
        with output.printer(json=False, csv=csv, updates=False) as show:
            for one in events:
                show(one)
        return capsys.readouterr().out

    return printed


def facts(text, label):
    lines = [line.strip("│ ") for line in text.splitlines()]
    return [line.removeprefix(label).strip() for line in lines if line.startswith(label)]


@pytest.mark.parametrize(
    ("between", "follows"),
    [
        ([], ["Ferry capsizes"]),
        ([event("a", "Ferry sinks", revision=2)], ["Ferry sinks"]),
        ([event("a", revision=2, type="closed")], []),
        ([event("a", revision=2, headline=None)], []),
        ([event("c", "Boat lost"), merger("a", into="c")], ["Boat lost"]),
        ([merger("a", into="b")], []),
        ([merger("a", into="unknown")], []),
        ([event("a", "Hoax\x1b", revision=2, credibility=Credibility(verdict="disputed"))], ["Hoax (disputed)"]),
    ],
)
def test_a_follow_up_says_what_it_follows(printed, between, follows):
    assert facts(printed(FIRST, *between, FOLLOW_UP), "follows") == follows


def test_nothing_is_said_of_a_first_story_that_is_unknown(printed):
    assert facts(printed(FOLLOW_UP), "follows") == []


def test_memory_does_not_grow_with_the_stories(monkeypatch):
    monkeypatch.setattr(display, "MOST_REMEMBERED", 20)
    first_stories = display.FirstStories()
    tracemalloc.start()
    for number in range(2000):
        first_stories.note(event(str(number)))
        first_stories.note(merger(f"absorbed-{number}", into=str(number)))
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert size < 100_000


def test_a_card_shows_its_newest_post(printed):
    latest = START + timedelta(minutes=7)
    text = printed(event("a", hours=1, last_post_at=latest), event("b", hours=48, last_post_at=latest), event("old"))
    assert facts(text, "last post") == [f"{latest:%H:%M}", f"{latest:%d %b %H:%M}"]


def test_the_csv_has_the_topic_and_the_newest_post(printed):
    text = printed(event("b", type="closed", topic_id="a", last_post_at=START), event("old", type="closed"), csv=True)
    assert [row[-7:-4] for row in csv.reader(io.StringIO(text))] == [
        ["verdict", "topic_id", "last_post_at"],
        ["not enough evidence", "a", START.isoformat()],
        ["not enough evidence", "old", ""],
    ]


def test_the_closing_table_goes_by_highest_rank(monkeypatch):
    monkeypatch.setattr(player, "RANKED", 2)
    top = player.TopStories()
    for one in [
        event("floods", rank=5),
        event("floods", revision=2, rank=31.5),
        event("absorbed", rank=20),
        merger("absorbed", into="ferry"),
        event("ferry", rank=3),
        event("match", "Match", type="closed", posts=900, rank=9),
        event("floods", "A deleted post", type="closed", rank=1),
        event("ferry", "Ferry", type="closed", rank=2),
        event("floods", "Floods", type="closed", rank=1),
    ]:
        top.note(one)
    console = Console(file=io.StringIO())
    console.print(cards.ranking(top.stories))
    rows = [line.split() for line in console.file.getvalue().splitlines()[1:]]
    assert [(row[0], row[-1]) for row in rows] == [("rank", "headline"), ("31.5", "Floods"), ("20.0", "Ferry")]
