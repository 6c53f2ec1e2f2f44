"""The rules for writing stories, which both stores follow. A store adds only how to read and write."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from tipwire.events import StoryEvent
from tipwire.messages import lane_feed
from tipwire.stores.citations import cited, cited_posts, withdrawn, without
from tipwire.stores.history import advanced
from tipwire.stores.store import StoreError, Story

REDACTED = "redacted"  # the shelf of the posts that have been taken out, so that no later event brings them back

_decoder = msgspec.json.Decoder(Story)


@dataclass
class Plan:
    """One write, to be made whole or not at all."""

    before: dict[str, Story]
    after: dict[str, Story | None] = field(default_factory=dict)  # None drops a story
    notes: dict[str, Mapping[str, bytes | None]] = field(default_factory=dict)
    news: list[StoryEvent] = field(default_factory=list)

    def citations(self, story_id: str) -> tuple[set[bytes], set[bytes]]:
        """The keys that a story loses, and those that it gains."""
        old, new = (cited(it.event) if it else set() for it in (self.before.get(story_id), self.after[story_id]))
        return old - new, new - old


class Keeper(ABC):
    def put(self, events: Iterable[StoryEvent]) -> list[StoryEvent]:
        batch = list(events)
        return self._write(lambda: self._advancing(batch)).news if batch else []

    def redact(self, records: Iterable[object], feed: str | None = None) -> int:
        keys = withdrawn(records)
        if not (keys and self._citing(keys)):  # nearly always, and it takes no lock
            return 0
        return len(self._write(lambda: self._redacting(keys, feed)).after)

    def forget(self, story_ids: Iterable[str]) -> None:
        if after := dict.fromkeys(story_ids):
            self._write(lambda: Plan(self._by_id(after), after))

    def get(self, story_id: str) -> Story | None:
        return next(iter(self.many([story_id])), None)

    @abstractmethod
    def many(self, story_ids: Iterable[str]) -> list[Story]: ...

    @abstractmethod
    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]: ...

    @abstractmethod
    def _citing(self, keys: set[bytes]) -> set[str]:
        """The ids of the stories that cite any of these."""

    @abstractmethod
    def _write(self, planning: Callable[[], Plan]) -> Plan:
        """Make a plan and carry it out, with no other write in between."""

    def _by_id(self, story_ids: Iterable[str]) -> dict[str, Story]:
        return {story.event.story_id: story for story in self.many(story_ids)}

    def _advancing(self, events: list[StoryEvent]) -> Plan:
        plan = Plan(self._by_id({event.story_id for event in events}))
        marks = [{_mark(event, key): key for key in cited_posts(event)} for event in events]
        redacted = self.notes(REDACTED, set().union(*marks))
        for event, keys in zip(events, marks, strict=True):
            story = plan.after.get(event.story_id) or plan.before.get(event.story_id)
            if story is None or event.revision > story.event.revision:
                gone = {key for mark, key in keys.items() if mark in redacted}
                plan.news.append(without(event, gone) if gone else event)
                plan.after[event.story_id] = advanced(story, plan.news[-1])
        return plan

    def _redacting(self, keys: set[bytes], feed: str | None) -> Plan:
        plan, marks = Plan(self._by_id(sorted(self._citing(keys)))), dict[str, bytes]()
        for story_id, story in plan.before.items():
            if feed in (None, lane_feed(story.event.lane)):
                rest = without(story.event, keys)
                plan.after[story_id] = replace(story, event=rest)
                marks |= {_mark(rest, key): b"" for key in cited_posts(story.event) - cited_posts(rest)}
        plan.notes[REDACTED] = marks
        return plan


def encoded(story: Story, change: int) -> bytes:
    return msgspec.json.encode(replace(story, change=change))


def decoded(body: bytes) -> Story:
    try:
        return _decoder.decode(body)
    except ValueError as error:
        raise StoreError(f"a stored story is damaged ({error}): restore the store from a copy") from None


def _mark(event: StoryEvent, key: bytes) -> str:
    return f"{lane_feed(event.lane)}/{key.hex()}"
