"""When a story is worth a notice: once, and again when it escalates or its verdict changes.

The stories of one event in several languages count as one. A watchlist may also ask for one story of a topic, and then
only for graver ones.
"""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tipwire.alerts.watchlist import SEVERITIES, UNSCORED, Watchlist
from tipwire.core.display import DOUBTING_VERDICTS, FirstStories, FirstStory, topic_of
from tipwire.core.events import Severity, StoryEvent
from tipwire.desk.linking import Linker

MOST_PER_VERDICT = 2  # notices, so that a story on the edge between two falls silent

Why = Literal["new", "escalated", "verdict"]


class Notice(Struct):
    watchlist: str
    why: Why
    event: StoryEvent
    targets: list[str]  # their labels
    follows: FirstStory | None = None


class Announced(Struct, frozen=True):
    """What a target knows of a story."""

    severity: Severity  # the highest
    verdicts: tuple[str, ...]  # that of each notice, in order
    lane: str | None = None  # that of the last


class Memory(Struct):
    """What a target has heard. The last two are kept only for a watchlist with `first_of_topic`."""

    announced: dict[str, Announced] = {}  # by `announced_as`
    topic_stories: dict[str, tuple[str, ...]] = {}  # by topic id: those of its stories that were announced
    topic_ids: dict[str, str] = {}  # of the live follow-ups, as a change of one is the only sign that topics merged

    def note_topic(self, event: StoryEvent) -> None:
        """Keeps the event's topic up with what was announced in it, through merges of topics and of stories."""
        story_id = event.story_id
        topic_id = topic_of(event)
        earlier_id = self.topic_ids.pop(story_id, story_id)
        if topic_id != story_id and event.type in ("opened", "updated"):
            self.topic_ids[story_id] = topic_id
        stories = {*self.topic_stories.get(topic_id, ()), *self.topic_stories.get(earlier_id, ())}
        stories.update(name for name in (announced_as(event), earlier_id, topic_id) if name in self.announced)
        if event.merged_into and story_id in stories:
            stories.add(event.merged_into)
        if stories:
            self.topic_stories[topic_id] = tuple(sorted(stories))

    def covers(self, event: StoryEvent) -> bool:
        """Whether a story of its topic was announced that was at least as grave."""
        stories = self.topic_stories.get(topic_of(event), ())
        severities = [self.announced[story_id].severity for story_id in stories if story_id in self.announced]
        return any(_graver(severity, event.severity) == severity for severity in severities)


class Preview:
    """What the watchlists would send, given each event in turn. It sends nothing."""

    def __init__(self, watchlists: Iterable[Watchlist]) -> None:
        self._memories = [(watchlist, Memory()) for watchlist in watchlists]
        self._first_stories = FirstStories()
        self._linker = Linker()

    def notices(self, event: StoryEvent) -> list[Notice]:
        if not self._memories:
            return []
        event = self._linker.linked(event)
        self._first_stories.note(event)
        follows = self._first_stories.followed_by(event)
        return [
            Notice(watchlist.name, why, event, [target.label for target in watchlist.targets], follows)
            for watchlist, memory in self._memories
            if (why := consider(watchlist, event, memory))
        ]


def announced_as(event: StoryEvent) -> str:
    """The id under which a target remembers the story."""
    return event.same_as or event.story_id


def consider(watchlist: Watchlist, event: StoryEvent, memory: Memory) -> Why | None:
    """Why to send this event, if at all. `memory` takes the notice as sent."""
    if not watchlist.first_of_topic:
        return _consider_story(watchlist, event, memory.announced)
    memory.note_topic(event)
    if memory.announced.keys().isdisjoint({event.story_id, announced_as(event)}) and memory.covers(event):
        return None
    why = _consider_story(watchlist, event, memory.announced)
    if why:
        memory.note_topic(event)
    return why


def _consider_story(watchlist: Watchlist, event: StoryEvent, memory: dict[str, Announced]) -> Why | None:
    name = event.merged_into or announced_as(event)
    if name != event.story_id and event.story_id in memory:
        memory[name] = _handed_over(memory.pop(event.story_id), memory.get(name))
    if event.merged_into:
        return None
    announced = memory.get(name)
    why = _reason(watchlist, event, announced) if event.headline else None
    if why:
        announced = announced or Announced(event.severity, ())
        verdicts = (*announced.verdicts, event.credibility.verdict)
        memory[name] = Announced(_graver(announced.severity, event.severity), verdicts, event.lane)
    return why


def _reason(watchlist: Watchlist, event: StoryEvent, announced: Announced | None) -> Why | None:
    """A story that was announced need not match any more: its readers must hear that it has turned out false."""
    if announced is None:
        return "new" if watchlist.matches(event) else None
    if _graver(announced.severity, event.severity) != announced.severity:
        return "escalated"
    verdict = event.credibility.verdict
    if verdict in (announced.verdicts[-1], UNSCORED) or _times_announced(announced, verdict) >= MOST_PER_VERDICT:
        return None
    is_elsewhere = announced.lane not in (None, event.lane)  # each language has its own count of reports
    return None if is_elsewhere and verdict not in DOUBTING_VERDICTS else "verdict"


def _times_announced(announced: Announced, verdict: str) -> int:
    """An escalation that repeats a verdict does not announce it anew."""
    return sum(given == verdict for given, _ in groupby(announced.verdicts))


def _handed_over(absorbed: Announced, successor: Announced | None) -> Announced:
    return replace(successor, severity=_graver(successor.severity, absorbed.severity)) if successor else absorbed


def _graver(first: Severity, second: Severity) -> Severity:
    return max(first, second, key=SEVERITIES.index)
