"""The rules for writing stories, which both stores follow. A store adds only how to read and write.

So that a deletion finds the stories that quote it, each quoted post and account has a key: a hash, which keeps the
index small and names nobody.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from threading import Lock

import msgspec
from msgspec.structs import replace

from tipwire.core.events import Count, Credibility, Development, Excerpt, StoryEvent, Toll
from tipwire.core.messages import lane_feed
from tipwire.core.posts import Deletion, Purge, account
from tipwire.desk.linking import MOST_REMEMBERED, Linker, links_of
from tipwire.desk.store import Store, StoreError, Story, changed_after, changed_last

GROWTH_POINTS = 48
KEY_BYTES = 8

REDACTED = "redacted"  # the shelf of the posts that have been taken out, so that no later event brings them back

# A post's id that is a URI, but not the web's, begins with its author's id, which outlasts a display name.
_OWNER = re.compile(r"(?!https?:)[a-z]+://([^/]*)")
_decoder = msgspec.json.Decoder(Story)


@dataclass
class Plan:
    """One write, to be made whole or not at all."""

    before: dict[str, Story]
    after: dict[str, Story | None] = field(default_factory=dict)  # None drops a story
    notes: dict[str, Mapping[str, bytes | None]] = field(default_factory=dict)
    news: list[StoryEvent] = field(default_factory=list)

    def key_changes(self, story_id: str) -> tuple[set[bytes], set[bytes]]:
        """The keys that a story loses, and those that it gains."""
        old = _keys(self.before.get(story_id))
        new = _keys(self.after[story_id])
        return old - new, new - old


class BaseStore(Store, ABC):
    def __init__(self) -> None:
        self._linking = Lock()
        self._linker = Linker()
        self._linked_epoch = ""
        self._linked_change = 0

    def put(self, events: Iterable[StoryEvent]) -> list[StoryEvent]:
        batch = list(events)
        if not batch:
            return []
        with self._linking:
            self._catch_up()
            linked = list(map(self._linker.linked, batch))
        return self._write(lambda: self._advancing(linked)).news

    def redact(self, records: Iterable[object], feed: str | None = None) -> int:
        keys = _withdrawn(records)
        if not (keys and self._quoting(keys)):  # nearly always, and it takes no lock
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
    def _quoting(self, keys: set[bytes]) -> set[str]:
        """The ids of the stories that quote any of these."""

    @abstractmethod
    def _write(self, planning: Callable[[], Plan]) -> Plan:
        """Make a plan and carry it out, with no other write in between."""

    def _catch_up(self) -> None:
        """The linker must know what other processes have stored, and what was here before this one."""
        if (epoch := self.epoch()) == self._linked_epoch:
            stories = list(changed_after(self, self._linked_change))
        else:
            self._linker, self._linked_epoch, self._linked_change = Linker(), epoch, self.last_change()
            stories = changed_last(self, self._linked_change, MOST_REMEMBERED)
        for story in stories:
            self._linker.note(story.event)
            self._linked_change = max(self._linked_change, story.change)

    def _by_id(self, story_ids: Iterable[str]) -> dict[str, Story]:
        return {story.event.story_id: story for story in self.many(story_ids)}

    def _advancing(self, events: list[StoryEvent]) -> Plan:
        plan = Plan(self._by_id({event.story_id for event in events}))
        marks = [{_mark(event, key): key for key in _post_keys(event)} for event in events]
        redacted = self.notes(REDACTED, set().union(*marks))
        for event, keys in zip(events, marks, strict=True):
            story = plan.after.get(event.story_id) or plan.before.get(event.story_id)
            if story is None or event.revision > story.event.revision:
                gone = {key for mark, key in keys.items() if mark in redacted}
                plan.news.append(_without(event, gone) if gone else event)
                plan.after[event.story_id] = _advanced(story, plan.news[-1])
        return plan

    def _redacting(self, keys: set[bytes], feed: str | None) -> Plan:
        plan = Plan(self._by_id(sorted(self._quoting(keys))))
        marks: dict[str, bytes] = {}
        for story_id, story in plan.before.items():
            if feed in (None, lane_feed(story.event.lane)):
                rest = _without(story.event, keys)
                plan.after[story_id] = replace(story, event=rest)
                marks |= {_mark(rest, key): b"" for key in _post_keys(story.event) - _post_keys(rest)}
        plan.notes[REDACTED] = marks
        return plan


def excerpts(event: StoryEvent) -> list[Excerpt]:
    cited: list[Development | Count] = [*event.developments, *event.toll.counts().values()]
    quoted = (event.headline, *event.alternatives, event.first_post, *(each.post for each in cited))
    evidence = [excerpt for reason in event.credibility.reasons for excerpt in reason.posts]
    return [excerpt for excerpt in quoted if excerpt] + evidence


def encoded(story: Story, change: int) -> bytes:
    return msgspec.json.encode(replace(story, change=change))


def decoded(body: bytes) -> Story:
    try:
        return _decoder.decode(body)
    except ValueError as error:
        raise StoreError(f"a stored story is damaged ({error}): restore the store from a copy") from None


def _advanced(story: Story | None, event: StoryEvent) -> Story:
    """The story after a newer event of its own. The store gives it its change number."""
    if story and (links := links_of(story.event)):
        event = replace(event, **links | links_of(event))
    growth = story.growth if story else [(min(event.first_seen, event.at), 1)]
    if event.type == "merged":
        event = _without_text(event)
    elif event.posts != growth[-1][1]:
        growth = _thinned([*growth, (event.at, event.posts)])
    return Story(event, story.opened_at if story else event.at, growth, 0)


def _thinned(growth: list[tuple[datetime, int]]) -> list[tuple[datetime, int]]:
    """Drops the point whose neighbours are closest in time, so that the rest stay spread out."""
    if len(growth) <= GROWTH_POINTS:
        return growth
    spare = min(range(1, len(growth) - 1), key=lambda place: growth[place + 1][0] - growth[place - 1][0])
    return growth[:spare] + growth[spare + 1 :]


def _without_text(event: StoryEvent) -> StoryEvent:
    """No later event would take a deleted post out of it."""
    return replace(
        event,
        headline=None,
        first_post=None,
        alternatives=[],
        developments=[],
        toll=Toll(),
        links=[],
        entities=[],
        post_ids=[],
        credibility=Credibility(),
        extra=msgspec.UNSET,
    )


def _keys(story: Story | None) -> set[bytes]:
    """Of the posts and accounts that it quotes."""
    quoted = excerpts(story.event) if story else []
    return set(map(_key, {name for excerpt in quoted for name in _names(excerpt)}))


def _post_keys(event: StoryEvent) -> set[bytes]:
    return {_key(f"post {excerpt.post_id}") for excerpt in excerpts(event)}


def _withdrawn(records: Iterable[object]) -> set[bytes]:
    """The keys of what the deletions and purges among these name."""
    return {
        _key(f"post {record.post_id}" if isinstance(record, Deletion) else f"account {account(record.user)}")
        for record in records
        if isinstance(record, Deletion | Purge)
    }


def _without(event: StoryEvent, keys: Set[bytes]) -> StoryEvent:
    """The next best post takes a lost headline's place. The counts are the pipeline's to correct."""
    gone = {excerpt.post_id for excerpt in excerpts(event) if not keys.isdisjoint(map(_key, _names(excerpt)))}
    best = [excerpt for excerpt in (event.headline, *event.alternatives) if excerpt and excerpt.post_id not in gone]
    reasons = [
        replace(it, post_ids=_less(it.post_ids, gone), posts=[post for post in it.posts if post.post_id not in gone])
        for it in event.credibility.reasons
    ]
    rest = replace(
        event,
        headline=best[0] if best else None,
        alternatives=best[1:],
        first_post=None if event.first_post and event.first_post.post_id in gone else event.first_post,
        developments=[step for step in event.developments if step.post.post_id not in gone],
        toll=Toll(**{kind: it for kind, it in event.toll.counts().items() if it.post.post_id not in gone}),
        post_ids=_less(event.post_ids, gone),
        credibility=replace(event.credibility, reasons=reasons),
        extra=msgspec.UNSET,  # a step may have quoted them
    )
    return rest if excerpts(rest) else replace(rest, links=[], entities=[])


def _less(post_ids: list[str], gone: set[str]) -> list[str]:
    return [post_id for post_id in post_ids if post_id not in gone]


def _names(excerpt: Excerpt) -> Iterator[str]:
    yield f"post {excerpt.post_id}"
    if excerpt.user:
        yield f"account {account(excerpt.user)}"
    if owner := _OWNER.match(excerpt.post_id):
        yield f"account {account(owner[1])}"


def _key(name: str) -> bytes:
    return blake2b(name.encode(errors="replace"), digest_size=KEY_BYTES).digest()


def _mark(event: StoryEvent, key: bytes) -> str:
    return f"{lane_feed(event.lane)}/{key.hex()}"
