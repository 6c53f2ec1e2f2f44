"""The rules for writing stories and posts, which both stores follow. A store adds only how to read and write."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from threading import Lock

import msgspec
from msgspec.structs import replace

from tipwire.core.events import Credibility, StoryEvent, Toll
from tipwire.core.messages import lane_feed, lane_language
from tipwire.core.story_posts import PostChange, StoryPost
from tipwire.desk.linking import MOST_REMEMBERED, Linker, links_of
from tipwire.desk.mutes import restoring
from tipwire.desk.store import (
    PostId,
    Revision,
    Store,
    StoredPost,
    StoreError,
    Story,
    changed_after,
    changed_last,
    excerpts,
    history_of,
)
from tipwire.desk.store.catalog import Catalog
from tipwire.desk.store.keys import ALWAYS, Withdrawn, is_withdrawn, keys_of, post_key, withdrawn

GROWTH_POINTS = 48
MOST_REVISIONS = 48
EXPIRING_POSTS, EXPIRING_STORIES = 2000, 200  # in one write

REDACTED = "redacted"  # the shelf of the posts that have been taken out, so that nothing later brings them back
_LANGUAGES = "languages"

_decoder = msgspec.json.Decoder(Story)


@dataclass
class Plan:
    """One write, to be made whole or not at all."""

    before: dict[str, Story] = field(default_factory=dict)
    after: dict[str, Story | None] = field(default_factory=dict)  # None drops a story
    posts: dict[PostId, StoredPost | None] = field(default_factory=dict)  # the store numbers them
    notes: dict[str, Mapping[str, bytes | None]] = field(default_factory=dict)
    news: list[StoryEvent] = field(default_factory=list)
    begins_epoch: bool = False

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
        if len(self._languages(batch)) > 1:
            with self._linking:
                self._catch_up()
                batch = list(map(self._linker.linked, batch))
        return self._write(lambda: self._advancing(batch)).news

    def put_posts(self, changes: Iterable[PostChange]) -> None:
        if latest := {(change.lane, change.post_id): change for change in changes}:
            self._write(lambda: self._posting(latest))

    def redact(self, records: Iterable[object], feed: str | None = None) -> int:
        named = withdrawn(records)
        keys = set(named)
        if not (keys and (self._quoting(keys) or self.catalog().posts_with(keys))):  # nearly always, and takes no lock
            return 0
        return len(self._write(lambda: self._redacting(named, feed)).after)

    def forget(self, story_ids: Iterable[str]) -> None:
        if wanted := list(story_ids):
            self._write(lambda: self._dropping(wanted, begins_epoch=True))

    def expire(self, posts_before: float, stories_before: float) -> bool:
        def planning() -> Plan:
            catalog = self.catalog()
            plan = self._dropping(catalog.ended_before(stories_before)[:EXPIRING_STORIES], begins_epoch=False)
            plan.posts |= {stored.id: None for stored in catalog.posts_before(posts_before, EXPIRING_POSTS)}
            return plan

        done = self._write(planning)
        return bool(done.after or done.posts)

    def get(self, story_id: str) -> Story | None:
        return next(iter(self.many([story_id])), None)

    @abstractmethod
    def many(self, story_ids: Iterable[str]) -> list[Story]: ...

    @abstractmethod
    def stored_posts(self, post_ids: Iterable[PostId]) -> list[StoredPost]: ...

    @abstractmethod
    def catalog(self) -> Catalog: ...

    @abstractmethod
    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]: ...

    @abstractmethod
    def _quoting(self, keys: set[bytes]) -> set[str]:
        """The ids of the stories that quote any of these."""

    @abstractmethod
    def _write(self, planning: Callable[[], Plan]) -> Plan:
        """Make a plan and carry it out, with no other write in between."""

    def _languages(self, coming: list[StoryEvent]) -> set[str]:
        """Of its stories and of these. With only one, there is nothing to link."""
        noted = self.notes(_LANGUAGES).keys()
        unnoted = [] if noted else [story.event for story in changed_last(self, self.last_change(), MOST_REMEMBERED)]
        new = {lane_language(event.lane) for event in (*unnoted, *coming)} - noted
        if new:
            self.write_notes({_LANGUAGES: dict.fromkeys(new, b"")})
        return noted | new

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
        marks = [{_mark(event.lane, key): key for key in _post_keys(event)} for event in events]
        redacted = self.notes(REDACTED, set().union(*marks))
        for event, keys in zip(events, marks, strict=True):
            story = plan.after.get(event.story_id) or plan.before.get(event.story_id)
            if story is None or event.revision > story.event.revision:
                gone = {key: ALWAYS for mark, key in keys.items() if mark in redacted}
                plan.news.append(_without(event, gone) if gone else event)
                plan.after[event.story_id] = _advanced(story, plan.news[-1])
                if event.merged_into:
                    self._merging(plan, event.story_id, story)
        return plan

    def _merging(self, plan: Plan, story_id: str, before: Story | None) -> None:
        """The successor takes the posts. If it was dismissed and this story was in view, it comes back."""
        successor = self._successor(story_id, plan.after)
        planned = [stored for stored in plan.posts.values() if stored and stored.post.story_id == story_id]
        for stored in (*self.catalog().posts_of(story_id), *planned):
            plan.posts[stored.id] = replace(stored, post=replace(stored.post, story_id=successor))
        if before and not before.event.merged_into:
            for shelf, notes in restoring(self, successor, unless_hidden=before.event).items():
                plan.notes[shelf] = {**plan.notes.get(shelf, {}), **notes}

    def _successor(self, story_id: str, planned: Mapping[str, Story | None]) -> str:
        """The id at the end of its merges, whose story may not be stored yet."""
        passed = set()
        while story_id not in passed and (story := planned.get(story_id) or self.get(story_id)):
            passed.add(story_id)
            story_id = story.event.merged_into or story_id
        return story_id

    def _posting(self, changes: Mapping[PostId, PostChange]) -> Plan:
        posts = [change for change in changes.values() if isinstance(change, StoryPost)]
        successors = {story_id: self._successor(story_id, {}) for story_id in {post.story_id for post in posts}}
        marks = {(post.lane, post.post_id): _marks(post) for post in posts}
        redacted = self.notes(REDACTED, set().union(*marks.values())).keys()
        before = {stored.id: stored for stored in self.stored_posts(changes)}
        plan, now = Plan(), time.time()
        for post_id, change in changes.items():
            old = before.get(post_id)
            if isinstance(change, StoryPost) and redacted.isdisjoint(marks[post_id]):
                post = replace(change, story_id=successors[change.story_id], copies=1)
                if old is None or old.post != post:
                    plan.posts[post_id] = StoredPost(post, 0, old.stored_at if old else now)
            elif old:
                plan.posts[post_id] = None
        return plan

    def _dropping(self, story_ids: list[str], *, begins_epoch: bool) -> Plan:
        catalog = self.catalog()
        posts = [stored.id for story_id in story_ids for stored in catalog.posts_of(story_id)]
        return Plan(self._by_id(story_ids), dict.fromkeys(story_ids), dict.fromkeys(posts), begins_epoch=begins_epoch)

    def _redacting(self, named: Withdrawn, feed: str | None) -> Plan:
        plan = Plan(self._by_id(sorted(self._quoting(set(named)))))
        marks: dict[str, bytes] = {}
        for story_id, story in plan.before.items():
            is_hit = any(is_withdrawn(excerpt, named) for excerpt in excerpts(story.event))
            if is_hit and feed in (None, lane_feed(story.event.lane)):
                rest = _without(story.event, named)
                plan.after[story_id] = replace(story, event=rest)
                marks |= {_mark(rest.lane, key): b"" for key in _post_keys(story.event) - _post_keys(rest)}
        for stored in self.catalog().posts_with(named):
            if is_withdrawn(stored.post, named) and feed in (None, lane_feed(stored.post.lane)):
                plan.posts[stored.id] = None
                marks[_mark(stored.post.lane, post_key(stored.post.post_id))] = b""
        plan.notes[REDACTED] = marks
        return plan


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
    history = _thinned_history([*history_of(story), Revision.of(event)] if story else [Revision.of(event)])
    if event.type == "merged":
        event = _without_text(event)
    elif event.posts != growth[-1][1]:
        growth = _thinned(_grown(growth, event))
    return Story(event, story.opened_at if story else event.at, growth, 0, history=history)


def _grown(growth: list[tuple[datetime, int]], event: StoryEvent) -> list[tuple[datetime, int]]:
    """A count was reached at the newest post, however much later it was reported. It outdates the counts since."""
    reached = event.last_post_at or event.at
    return [
        growth[0],
        *(point for point in growth[1:] if point[0] < reached),
        (max(reached, growth[0][0]), event.posts),
    ]


def _thinned_history(history: list[Revision]) -> list[Revision]:
    """Drops the oldest revision in which only the counts changed, or else the second."""
    if len(history) <= MOST_REVISIONS:
        return history
    states = [(it.severity, it.verdict, it.toll) for it in history]
    spare = next((place for place in range(1, len(history) - 1) if states[place] == states[place - 1]), 1)
    return history[:spare] + history[spare + 1 :]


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
    return set().union(*map(keys_of, excerpts(story.event) if story else []))


def _post_keys(event: StoryEvent) -> set[bytes]:
    return {post_key(excerpt.post_id) for excerpt in excerpts(event)}


def _without(event: StoryEvent, named: Withdrawn) -> StoryEvent:
    """The next best post takes a lost headline's place. The counts are the pipeline's to correct."""
    gone = {excerpt.post_id for excerpt in excerpts(event) if is_withdrawn(excerpt, named)}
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


def _marks(post: StoryPost) -> set[str]:
    return {_mark(post.lane, post_key(post_id)) for post_id in (post.post_id, post.original_id) if post_id}


def _mark(lane: str, key: bytes) -> str:
    return f"{lane_feed(lane)}/{key.hex()}"
