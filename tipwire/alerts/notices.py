"""When a story is worth a notice: once, and again when it escalates or its verdict changes."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tipwire.alerts.watchlist import SEVERITIES, UNSCORED, Watchlist
from tipwire.core.events import Severity, StoryEvent

TELLINGS = 2  # of any one verdict, so that a story on the edge between two falls silent

Why = Literal["new", "escalated", "verdict"]


class Notice(Struct):
    watchlist: str
    why: Why
    event: StoryEvent
    targets: list[str]  # their labels


class Told(Struct, frozen=True):
    """What a target knows of a story."""

    severity: Severity  # the highest
    verdicts: tuple[str, ...]  # that of each notice, in order


def consider(watchlist: Watchlist, event: StoryEvent, memory: dict[str, Told]) -> Why | None:
    """Why to send this event, if at all. `memory` holds what was told by story id, and takes the notice as sent."""
    told = memory.get(event.story_id)
    if event.merged_into:
        if told:
            memory[event.merged_into] = _handed_over(memory.pop(event.story_id), memory.get(event.merged_into))
        return None
    why = _reason(watchlist, event, told) if event.headline else None
    if why:
        told = told or Told(event.severity, ())
        verdicts = (*told.verdicts, event.credibility.verdict)
        memory[event.story_id] = Told(_graver(told.severity, event.severity), verdicts)
    return why


def _reason(watchlist: Watchlist, event: StoryEvent, told: Told | None) -> Why | None:
    """A story that was announced need not match any more: its readers must hear that it has turned out false."""
    if told is None:
        return "new" if watchlist.matches(event) else None
    if _graver(told.severity, event.severity) != told.severity:
        return "escalated"
    verdict = event.credibility.verdict
    return "verdict" if verdict not in (told.verdicts[-1], UNSCORED) and _tellings(told, verdict) < TELLINGS else None


def _tellings(told: Told, verdict: str) -> int:
    """An escalation that repeats a verdict does not tell it anew."""
    return sum(now == verdict != before for before, now in zip(("", *told.verdicts), told.verdicts, strict=False))


def _handed_over(absorbed: Told, heir: Told | None) -> Told:
    return replace(heir, severity=_graver(heir.severity, absorbed.severity)) if heir else absorbed


def _graver(first: Severity, second: Severity) -> Severity:
    return max(first, second, key=SEVERITIES.index)


class Preview:
    """What the watchlists would send, given each event in turn. It sends nothing."""

    def __init__(self, watchlists: Iterable[Watchlist]) -> None:
        self._memories: list[tuple[Watchlist, dict[str, Told]]] = [(watchlist, {}) for watchlist in watchlists]

    def notices(self, event: StoryEvent) -> list[Notice]:
        return [
            Notice(watchlist.name, why, event, [target.label for target in watchlist.targets])
            for watchlist, memory in self._memories
            if (why := consider(watchlist, event, memory))
        ]
