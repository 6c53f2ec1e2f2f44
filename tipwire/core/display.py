"""Values as people read them, and stories as rows, in text that neither a spreadsheet nor a terminal will obey."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from tipwire.core.events import Place, StoryEvent

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_FORMULA = re.compile(r"\s*[=+\-@](?!\d+$)")

COLUMNS: dict[str, Callable[["StoryEvent"], object]] = {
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
    "place": lambda event: event.place and place_name(event.place),
    "lat": lambda event: event.place and event.place.lat,
    "lon": lambda event: event.place and event.place.lon,
    "fake_probability": lambda event: event.credibility.fake_probability,
    "rumour_probability": lambda event: event.credibility.rumour_probability,
    "verdict": lambda event: event.credibility.verdict,
}


def plain(text: str) -> str:
    """Text on one line, without the characters that a terminal would obey."""
    return _CONTROL.sub("", " ".join(text.split()))


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def place_name(place: "Place") -> str:
    return ", ".join(dict.fromkeys(filter(None, (place.name, place.region, place.country))))


def row(event: "StoryEvent") -> list[object]:
    return [cell(event) for cell in COLUMNS.values()]


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """CSV in which no cell is a formula to a spreadsheet, or a command to a terminal."""
    csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = plain(value)
    return "'" + text if _FORMULA.match(text) else text
