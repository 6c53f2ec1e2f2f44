"""One target's part of the delivery log: what was announced to it, and what waits for it. It holds no post's text."""

import time
from collections.abc import Iterable, Mapping
from copy import deepcopy
from datetime import datetime
from itertools import chain, islice
from typing import TypeVar

from msgspec import Struct, json
from msgspec.structs import replace

from tipwire.alerts.notices import Announced, Due, Memory, Why, announced_as, consider, wording
from tipwire.alerts.targets import Target, digest
from tipwire.alerts.watchlist import Watchlist
from tipwire.core.display import topic_of
from tipwire.core.events import StoryEvent
from tipwire.core.story_posts import StoryPost
from tipwire.desk.store import Notes, Store, Story

MOST_WAITING = 10_000

_SHELVES = ("told", "pending", "quoted", "topic-stories", "topic-ids", "waiting")

Value = TypeVar("Value")


class QueuedNotice(Struct, frozen=True):
    id: str
    story_id: str
    why: Why
    change: int  # the store's, which puts them in order
    queued_at: float
    post_id: str | None = None  # of the post that it is due to
    wording: str | None = None  # of that post, if the post itself is the news


class Tally(Struct, frozen=True):
    sent: int = 0
    failed: int = 0
    cause: str | None = None  # of the last failure, until a notice gets through or the last is withdrawn


class Outbox:
    """Each change returns the notes that record it. If they cannot be written, `load` again."""

    def __init__(self, store: Store, watchlist: Watchlist, target: Target) -> None:
        self._store = store
        self._watchlist = watchlist
        self.target = target
        self._key = digest(watchlist.name.casefold(), target.key)
        self._announced_shelf = f"alerts.told.{self._key}"
        self._pending_shelf = f"alerts.pending.{self._key}"
        self._quoted_shelf = f"alerts.quoted.{self._key}"
        self._topic_stories_shelf = f"alerts.topic-stories.{self._key}"
        self._topic_ids_shelf = f"alerts.topic-ids.{self._key}"
        self._waiting_shelf = f"alerts.waiting.{self._key}"
        self.waiting: dict[str, QueuedNotice] = {}  # the oldest first
        self.tally = Tally()

    def load(self) -> None:
        notices = [json.decode(note, type=QueuedNotice) for note in self._store.notes(self._waiting_shelf).values()]
        notices.sort(key=lambda queued: (queued.change, queued.queued_at))
        self.waiting = {queued.id: queued for queued in notices}
        tally = self._store.notes("alerts.tallies", [self._key]).get(self._key)
        self.tally = json.decode(tally, type=Tally) if tally else Tally()
        if not (self.waiting or self.tally.failed):  # no notice is left that the cause could be about
            self.tally = replace(self.tally, cause=None)

    def inherit(self, target_key: str) -> Notes:
        """Takes over the log of a target that has gone, if notices wait there. `load` it afterwards."""
        old_key = digest(self._watchlist.name.casefold(), target_key)
        if not self._store.notes(f"alerts.waiting.{old_key}"):
            return {}
        notes: Notes = {}
        for kind in _SHELVES:
            found = self._store.notes(f"alerts.{kind}.{old_key}")
            notes[f"alerts.{kind}.{old_key}"] = dict.fromkeys(found)
            notes[f"alerts.{kind}.{self._key}"] = {**found}
        return notes

    def take(self, stories: list[Story], posts: list[StoryPost], unwanted: set[str]) -> Notes:
        """Queue the notices that these stories and wanted posts call for. An unwanted story is only followed up."""
        memory = self._recall(stories)
        story_ids = {post.story_id for post in posts} | _ids(story.event for story in stories)
        pending = self._read(self._pending_shelf, story_ids, list[tuple[str, str]])
        for post in (*self.still_wanted(chain.from_iterable(pending.values())), *posts):
            memory.note_post(post)
        if self._watchlist.sends_posts:
            wordings = {wording(post) for its in memory.pending.values() for post in its.values()}
            memory.quoted = self._read(self._quoted_shelf, wordings, datetime)
        known = deepcopy(replace(memory, pending={}))
        announced = memory.announced
        before = dict(self.waiting)
        if self._watchlist.first_of_topic:
            for story in stories:  # any of them may show that two topics are now one
                memory.note_topic(story.event)
        for story in stories:
            event = story.event
            if event.merged_into:
                self._merge(event.story_id, event.merged_into, announced)
            elif event.story_id in unwanted and announced.keys().isdisjoint({event.story_id, announced_as(event)}):
                continue
            for due in consider(self._watchlist, event, memory):
                self._queue(due, story, announced[announced_as(event)])
        closed = {story.event.story_id for story in stories if story.event.type == "closed"}
        for story_id in list(memory.pending):
            memory.trim_posts(story_id, closed=story_id in closed)
        left = {story_id: [(it.lane, it.post_id) for it in its.values()] for story_id, its in memory.pending.items()}
        overflow = list(islice(self.waiting.values(), max(len(self.waiting) - MOST_WAITING, 0)))
        notes = self.failed(f"more than {MOST_WAITING:,} notices were waiting", overflow) if overflow else {}
        return notes | {
            self._announced_shelf: _changed(known.announced, announced),
            self._pending_shelf: _changed(pending, left),
            self._quoted_shelf: _changed(known.quoted, memory.quoted),
            self._topic_stories_shelf: _changed(known.topic_stories, memory.topic_stories),
            self._topic_ids_shelf: _changed(known.topic_ids, memory.topic_ids),
            self._waiting_shelf: _changed(before, self.waiting),
        }

    def still_wanted(self, keys: Iterable[tuple[str, str]]) -> list[StoryPost]:
        """The posts of these lanes and ids, but for those that were deleted, or edited so that they do not match."""
        return [stored.post for stored in self._store.stored_posts(list(keys)) if self._watchlist.wants(stored.post)]

    def sent(self, queued: QueuedNotice) -> Notes:
        return self._counted(Tally(self.tally.sent + 1, self.tally.failed), [queued])

    def failed(self, cause: str, given_up: list[QueuedNotice]) -> Notes:
        return self._counted(Tally(self.tally.sent, self.tally.failed + len(given_up), cause), given_up)

    def withdrawn(self, queued: QueuedNotice) -> Notes:
        """A story that was never announced after all may yet be, and so may a copy of a post."""
        if queued.wording:
            return self._dropped([queued]) | {self._quoted_shelf: {queued.wording: None}}
        if queued.why != "new":
            return self._dropped([queued])
        story = self._store.get(queued.story_id)
        name = announced_as(story.event) if story else queued.story_id
        return self._dropped(self._about(queued.story_id)) | {self._announced_shelf: {name: None}}

    def _queue(self, due: Due, story: Story, announced: Announced) -> None:
        story_id, post = story.event.story_id, due.post
        worded = wording(post) if post and due.why == "post" else None
        if post and worded:
            name = "msg_" + digest(self._key, post.lane, post.post_id, worded)
        else:
            name = "msg_" + digest(self._key, story_id, len(announced.verdicts))
        post_id = post.post_id if post else None
        self.waiting[name] = QueuedNotice(name, story_id, due.why, story.change, time.time(), post_id, worded)

    def _recall(self, stories: list[Story]) -> Memory:
        """The part of the log that bears on these stories."""
        events = [story.event for story in stories]
        ids = _ids(events)
        memory = Memory()
        if self._watchlist.first_of_topic:
            memory.topic_ids = self._read(self._topic_ids_shelf, ids, str)
            ids.update(memory.topic_ids.values(), map(topic_of, events))
            memory.topic_stories = self._read(self._topic_stories_shelf, ids, tuple[str, ...])
            ids.update(chain.from_iterable(memory.topic_stories.values()))
        memory.announced = self._read(self._announced_shelf, ids, Announced)
        return memory

    def _read(self, shelf: str, keys: Iterable[str], kind: type[Value]) -> dict[str, Value]:
        return {key: json.decode(note, type=kind) for key, note in self._store.notes(shelf, keys).items()}

    def _merge(self, absorbed: str, successor: str, memory: dict[str, Announced]) -> None:
        """The two are now one story, which needs one announcement: a second that still waits is taken back."""
        if absorbed not in memory:
            return
        for story_id in (absorbed, successor):
            notices = self._about(story_id)
            if absorbed in memory and successor in memory and any(queued.why == "new" for queued in notices):
                self._removed(notices)
                del memory[story_id]
        self.waiting.update({queued.id: replace(queued, story_id=successor) for queued in self._about(absorbed)})

    def _about(self, story_id: str) -> list[QueuedNotice]:
        return [queued for queued in self.waiting.values() if queued.story_id == story_id]

    def _counted(self, tally: Tally, done: list[QueuedNotice]) -> Notes:
        self.tally = tally
        return self._removed(done) | {"alerts.tallies": {self._key: json.encode(tally)}}

    def _dropped(self, notices: list[QueuedNotice]) -> Notes:
        """With no notice left to try, nothing would ever show that the target has recovered."""
        notes = self._removed(notices)
        return notes if self.waiting else notes | self._counted(replace(self.tally, cause=None), notices)

    def _removed(self, notices: list[QueuedNotice]) -> Notes:
        for queued in notices:
            self.waiting.pop(queued.id, None)
        return {self._waiting_shelf: {queued.id: None for queued in notices}}


def _ids(events: Iterable[StoryEvent]) -> set[str]:
    return {name for event in events for name in (event.story_id, event.merged_into, event.same_as) if name}


def _changed(before: Mapping[str, object], after: Mapping[str, object]) -> dict[str, bytes | None]:
    written = {key: json.encode(value) for key, value in after.items() if before.get(key) != value}
    return {**dict.fromkeys(before.keys() - after.keys()), **written}
