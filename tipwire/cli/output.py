"""The forms that results take on standard output and in files."""

import csv
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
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
    "closed_at": lambda event: event.at.isoformat(),
    "posts": lambda event: event.posts,
    "authors": lambda event: event.authors,
    "sources": lambda event: event.sources,
    "headline": lambda event: event.headline and event.headline.text,
    "user": lambda event: event.headline and event.headline.user,
    "url": lambda event: event.headline and event.headline.url,
    "entities": lambda event: "; ".join(entity.name for entity in event.entities),
    "fake_probability": lambda event: event.credibility.fake_probability,
    "verdict": lambda event: event.credibility.verdict,
}


def write_json(value: Any) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def write_scores(scores: Mapping[str, float | None], *, json: bool) -> None:
    if json:
        write_json(scores)
    else:
        print("\n".join(f"{name:<22} {'-' if score is None else score}" for name, score in scores.items()))


def json_printer() -> Printer:
    def show(event: StoryEvent) -> None:
        write_json(event)
        sys.stdout.flush()

    return show


def csv_printer() -> Printer:
    """One row a story, when it closes."""
    write_rows(sys.stdout, [_CSV_COLUMNS])

    def show(event: StoryEvent) -> None:
        if event.type == "closed":
            write_rows(sys.stdout, [[cell(event) for cell in _CSV_COLUMNS.values()]])

    return show


def card_printer(*, updates: bool) -> Printer:
    """A card for each story that opens, and a line for each merge or, with `updates`, for every later event."""
    shared_screen = sys.stdout.isatty() and terminal.errors.is_terminal
    console = terminal.errors if shared_screen else Console()  # the console with the bar prints above it

    def show(event: StoryEvent) -> None:
        if event.type == "opened":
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
