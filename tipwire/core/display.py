"""Values as people read them, and stories as rows, in text that neither a spreadsheet nor a terminal will obey."""

import csv
import re
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TextIO

if TYPE_CHECKING:
    from tipwire.core.events import Excerpt, FactCheck, Place, StoryEvent, Toll

DOUBTING_VERDICTS = ("likely false", "disputed", "suspicious spread")

MOST_REMEMBERED = 20_000  # live and merged stories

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
    "topic_id": lambda event: topic_of(event),
    "last_post_at": lambda event: event.last_post_at and event.last_post_at.isoformat(),
    "dead": lambda event: event.toll.dead and event.toll.dead.count,
    "injured": lambda event: event.toll.injured and event.toll.injured.count,
    "missing": lambda event: event.toll.missing and event.toll.missing.count,
    "displaced": lambda event: event.toll.displaced and event.toll.displaced.count,
}


class FirstStory(NamedTuple):
    """The story that a follow-up follows."""

    story_id: str
    headline: "Excerpt"
    verdict: str
    claim: "Excerpt | None" = None  # that the verdict doubts

    @staticmethod
    def of(event: "StoryEvent") -> "FirstStory | None":
        if not event.headline:
            return None
        return FirstStory(event.story_id, event.headline, event.credibility.verdict, doubted_claim(event))

    @property
    def text(self) -> str:
        return (self.claim or self.headline).text

    @property
    def warning(self) -> str:
        """To go after its text, if the verdict speaks against it."""
        return f" ({self.verdict})" if self.verdict in DOUBTING_VERDICTS else ""


class FirstStories:
    """Finds what a story follows, for a reader that has the events but no store.

    A closed story is forgotten, since no event may come to say that its headline has been deleted.
    """

    def __init__(self) -> None:
        self._known: OrderedDict[str, FirstStory | str | None] = OrderedDict()  # a merged story has its successor's id

    def note(self, event: "StoryEvent") -> None:
        self._known.pop(event.story_id, None)
        if event.type != "closed":
            self._known[event.story_id] = event.merged_into or FirstStory.of(event)
        if len(self._known) > MOST_REMEMBERED:
            self._known.popitem(last=False)

    def followed_by(self, event: "StoryEvent") -> FirstStory | None:
        found: FirstStory | str | None = topic_of(event)
        passed = {event.story_id}
        while isinstance(found, str) and found not in passed:
            passed.add(found)
            found = self._known.get(found)
        return None if isinstance(found, str) else found


def topic_of(event: "StoryEvent") -> str:
    """A story from before there were topics is a topic of its own."""
    return event.topic_id or event.story_id


def doubted_claim(event: "StoryEvent") -> "Excerpt | None":
    """The post that a verdict against the story is about, unless it is the headline. That may be the denial."""
    is_doubted = event.credibility.verdict in DOUBTING_VERDICTS
    return event.first_post if is_doubted and event.first_post != event.headline else None


def plain(text: str) -> str:
    """Text on one line, without the characters that a terminal would obey."""
    return _CONTROL.sub("", " ".join(text.split()))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def casualties(number: int, kind: str) -> str:
    """A count of 0 is news, as when the missing are found."""
    return f"{number:,} {kind}" if number else f"none {kind}"


def toll_words(toll: "Toll") -> str:
    """Such as "4 dead (2 sources; reports run from 4 to 6), 30 injured (1 source)"."""
    parts = []
    for kind, figure in toll.counts().items():
        spread = f"; reports run from {figure.range[0]:,} to {figure.range[1]:,}" if figure.range else ""
        parts.append(f"{casualties(figure.count, kind)} ({counted(figure.sources, 'source')}{spread})")
    return ", ".join(parts)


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


def factcheck_words(lead: "FactCheck") -> str:
    ruling = f"{lead.publisher or 'its publisher'} says: {lead.verdict}" if lead.verdict else lead.publisher
    return " · ".join(filter(None, (f"“{lead.claim}”", ruling, lead.url or f"id {lead.id}")))
