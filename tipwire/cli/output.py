"""The forms that results take on standard output and in files."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TextIO

import msgspec
from rich.console import Console

from tipwire.cli import cards, terminal
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent

Printer = Callable[[StoryEvent], None]

_FORMULA = re.compile(r"\s*[=+\-@](?!\d+$)")
_CSV_COLUMNS: dict[str, Callable[[StoryEvent], object]] = {
    "story_id": lambda event: event.story_id,
    "first_seen": lambda event: event.first_seen.isoformat(),
    "last_event": lambda event: event.at.isoformat(),
    "posts": lambda event: event.posts,
    "authors": lambda event: event.authors,
    "sources": lambda event: event.sources,
    "headline": lambda event: event.headline and event.headline.text,
    "user": lambda event: event.headline and event.headline.user,
    "url": lambda event: event.headline and event.headline.url,
    "entities": lambda event: "; ".join(entity.name for entity in event.entities),
    "category": lambda event: event.category,
    "severity": lambda event: event.severity,
    "rank": lambda event: event.rank,
    "place": lambda event: event.place and cards.place_name(event.place),
    "lat": lambda event: event.place and event.place.lat,
    "lon": lambda event: event.place and event.place.lon,
    "fake_probability": lambda event: event.credibility.fake_probability,
    "rumour_probability": lambda event: event.credibility.rumour_probability,
    "verdict": lambda event: event.credibility.verdict,
}


def write_json(value: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def write_scores(scores: Mapping[str, float | None], *, json: bool) -> None:
    if json:
        write_json(scores)
    else:
        print("\n".join(f"{name:<22} {'-' if score is None else score}" for name, score in scores.items()))


def printer(*, json: bool, csv: bool = False, updates: bool) -> AbstractContextManager[Printer]:
    return _csv_printer() if csv else nullcontext(_json_printer() if json else _card_printer(updates=updates))


def _json_printer() -> Printer:
    def show(event: StoryEvent) -> None:
        write_json(event)
        sys.stdout.flush()

    return show


@contextmanager
def _csv_printer() -> Iterator[Printer]:
    """One row a story, at the end, as a deletion may revise a story after it has closed."""
    closed: dict[str, list[object]] = {}

    def note(event: StoryEvent) -> None:
        if event.type == "closed":
            closed[event.story_id] = [cell(event) for cell in _CSV_COLUMNS.values()]

    yield note
    write_rows(sys.stdout, [_CSV_COLUMNS, *closed.values()])


def _card_printer(*, updates: bool) -> Printer:
    """A card when a story opens or takes a turn, and a line for each merge or, with `updates`, any other event."""
    shared_screen = sys.stdout.isatty() and terminal.errors.is_terminal
    console = terminal.errors if shared_screen else Console()  # the console with the bar prints above it

    shown: dict[str, object] = {}  # by the id of each live story

    def show(event: StoryEvent) -> None:
        before, now = shown.pop(event.story_id, None), cards.turning_points(event)
        if live := event.type in ("opened", "updated"):
            shown[event.story_id] = now
        if live and now != before:
            console.print(cards.card(event), soft_wrap=False)
        elif updates or event.type == "merged":
            console.print(cards.line(event), soft_wrap=False, no_wrap=True, overflow="ellipsis")

    return show


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """CSV in which no cell is a formula to a spreadsheet, or a command to a terminal."""
    csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Opens a file that takes the place of `path` only once it is whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise TipwireError(f"cannot write {path}: {'it is a folder' if path.is_dir() else 'its folder does not exist'}")
    in_place = path.is_symlink() or (path.exists() and not path.is_file())  # such as a pipe or /dev/stdout
    partial = path if in_place else path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        if not in_place:
            partial.replace(path)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = terminal.plain(value)
    return "'" + text if _FORMULA.match(text) else text
