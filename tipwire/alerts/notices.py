"""When a story is worth a notice: once, and again when it escalates or its verdict changes."""

from collections.abc import Iterable
from itertools import groupby
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tipwire.alerts.watchlist import SEVERITIES, UNSCORED, Watchlist
from tipwire.core.events import Severity, StoryEvent

MOST_PER_VERDICT = 2  # notices, so that a story on the edge between two falls silent

Why = Literal["new", "escalated", "verdict"]


class Notice(Struct):
    watchlist: str
    why: Why
    event: StoryEvent
    targets: list[str]  # their labels


class Announced(Struct, frozen=True):
    """What a target knows of a story."""

    severity: Severity  # the highest
    verdicts: tuple[str, ...]  # that of each notice, in order


class Preview:
    """What the watchlists would send, given each event in turn. It sends nothing."""

    def __init__(self, watchlists: Iterable[Watchlist]) -> None:
        self._memories: list[tuple[Watchlist, dict[str, Announced]]] = [(watchlist, {}) for watchlist in watchlists]

    def notices(self, event: StoryEvent) -> list[Notice]:
        return [
            Notice(watchlist.name, why, event, [target.label for target in watchlist.targets])
            for watchlist, memory in self._memories
            if (why := consider(watchlist, event, memory))
        ]


def consider(watchlist: Watchlist, event: StoryEvent, memory: dict[str, Announced]) -> Why | None:
    """Why to send this event, if at all. `memory` is by story id, and takes the notice as sent."""
    announced = memory.get(event.story_id)
    if event.merged_into:
        if announced:
            memory[event.merged_into] = _handed_over(memory.pop(event.story_id), memory.get(event.merged_into))
        return None
    why = _reason(watchlist, event, announced) if event.headline else None
    if why:
        announced = announced or Announced(event.severity, ())
        verdicts = (*announced.verdicts, event.credibility.verdict)
        memory[event.story_id] = Announced(_graver(announced.severity, event.severity), verdicts)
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
    return "verdict"


def _times_announced(announced: Announced, verdict: str) -> int:
    """An escalation that repeats a verdict does not announce it anew."""
    return sum(given == verdict for given, _ in groupby(announced.verdicts))


def _handed_over(absorbed: Announced, successor: Announced | None) -> Announced:
    return replace(successor, severity=_graver(successor.severity, absorbed.severity)) if successor else absorbed


def _graver(first: Severity, second: Severity) -> Severity:
    return max(first, second, key=SEVERITIES.index)
