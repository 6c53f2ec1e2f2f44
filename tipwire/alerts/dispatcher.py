"""Follows the store's stories and posts for one watchlist, and keeps its delivery log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from threading import RLock
from uuid import uuid4

from msgspec import Struct, json
from msgspec.structs import asdict, replace

from tipwire.alerts.outbox import Outbox
from tipwire.alerts.targets import digest
from tipwire.alerts.watchlist import Watchlist
from tipwire.core.errors import TipwireError
from tipwire.core.posts import account
from tipwire.core.story_posts import StoryPost
from tipwire.desk.mutes import Mutes
from tipwire.desk.store import Notes, Store, Story, changed_last

FORMAT = 1  # of the whole delivery log
SHELF = "alerts.cursors"
LEASE_SECONDS, RENEW_SECONDS = 5.0, 1.0
TARGETS = "alerts.targets"  # the shelf of each watchlist's target keys
BATCH = 500
RECENT = 500  # the time in each lane is read from about this many of the last changes


class Cursor(Struct, frozen=True):
    """How far a watchlist has read the store's changes and posts, and where the store's history ends for it."""

    change: int = 0
    definition: str = ""  # a digest of the watchlist
    defined_at: dict[str, datetime] = {}  # the time in each lane when the watchlist was made or last edited
    format: int = FORMAT
    post: int = 0

    def is_history(self, story: Story) -> bool:
        """A deletion changes a story that closed long ago, and that does not make it news."""
        began = self.defined_at.get(story.event.lane)
        return story.event.type == "closed" and began is not None and story.opened_at < began

    def is_old(self, post: StoryPost) -> bool:
        """A merge stores a story's posts anew, and that does not make them news."""
        began = self.defined_at.get(post.lane)
        return began is not None and post.created_at < began

    def noted(self, watchlist: Watchlist) -> Notes:
        return {SHELF: {watchlist.name.casefold(): json.encode(self)}}


class Dispatcher:
    """Of the desks that share a store, only the one with the watchlist's lease queues and sends its notices."""

    def __init__(self, store: Store, watchlist: Watchlist) -> None:
        self.store = store
        self.watchlist = watchlist
        self.outboxes = [Outbox(store, watchlist, target) for target in watchlist.targets]
        self.mutes = Mutes(store)
        self.cursor = Cursor()
        self.trouble: str | None = None  # with the store
        self._lock = RLock()
        self._holder = uuid4().hex
        self._lease_name = f"alerts.{watchlist.name.casefold()}"
        self._leads_until = self._renew_at = 0.0
        _settle_cursor(store, watchlist)

    @property
    def leads(self) -> bool:
        return time.monotonic() < self._leads_until

    def step(self) -> bool:
        """Take in some changes, and say whether more wait."""
        with self.log():
            self._keep_lease()
            cursor = _read_cursor(self.store, self.watchlist) or Cursor()  # none if the store has been emptied
            posts = self.store.posts_after(cursor.post, BATCH) if self.leads else []
            stories = self.store.changes(cursor.change, BATCH) if self.leads else []
            if len(stories) == BATCH:  # a merge that moved them may be among the unread changes
                posts = []
            if stories:
                cursor = replace(cursor, change=stories[-1].change)
            if posts:
                cursor = replace(cursor, post=posts[-1].number)
            if stories or posts:
                self._take(stories, [stored.post for stored in posts], cursor)
            self.cursor = cursor
            self.trouble = None
            return BATCH in (len(stories), len(posts))

    @property
    def is_behind(self) -> bool:
        return bool(self.store.changes(self.cursor.change, 1) or self.store.posts_after(self.cursor.post, 1))

    def is_muted(self, post: StoryPost) -> bool:
        return account(post.user or "") in self.mutes.current().accounts

    def _take(self, changed: list[Story], posts: list[StoryPost], cursor: Cursor) -> None:
        """A wanted post has its story judged again. If the story's last change is still unread, the post waits."""
        posts = [post for post in posts if self.watchlist.wants(post) and not self.is_muted(post)]
        if self.watchlist.sends_posts:
            posts = [post for post in posts if not cursor.is_old(post)]
        others = {post.story_id for post in posts}.difference(story.event.story_id for story in changed)
        stories = changed + [story for story in self.store.many(sorted(others)) if story.change <= cursor.change]
        unwanted = {story.event.story_id for story in stories if cursor.is_history(story)}
        if self.watchlist.first_of_topic:  # a story that will not be sent must not stand for its topic
            unwanted.update(story.event.story_id for story in stories if self.mutes.hides(story.event))
            stories.sort(key=lambda story: story.opened_at)
        stories.sort(key=lambda story: not story.event.merged_into)  # a successor must know what was announced
        notes = cursor.noted(self.watchlist)
        for outbox in self.outboxes if stories or posts else ():
            for shelf, written in outbox.take(stories, posts, unwanted).items():
                notes.setdefault(shelf, {}).update(written)
        self.write(notes)

    @contextmanager
    def log(self) -> Iterator[None]:
        """Guards the outboxes. After a failure they may differ from the store, so they are loaded afresh."""
        with self._lock:
            try:
                yield
            except Exception:
                self._leads_until = self._renew_at = 0.0
                raise

    def write(self, notes: Notes) -> None:
        self.store.write_notes({shelf: changed for shelf, changed in notes.items() if changed})

    def resign(self) -> None:
        self._leads_until = 0.0
        self.store.lease(self._lease_name, self._holder, 0)

    def _keep_lease(self) -> None:
        asked = time.monotonic()
        if asked < self._renew_at:
            return
        granted = self.store.lease(self._lease_name, self._holder, LEASE_SECONDS)
        if not (granted and self.leads):  # another desk may have written
            self._leads_until = 0.0
            if granted:
                self._follow_edited_targets()
            for outbox in self.outboxes:
                outbox.load()
        self._renew_at = asked + RENEW_SECONDS
        self._leads_until = asked + LEASE_SECONDS if granted else 0.0

    def _follow_edited_targets(self) -> None:
        """A wrong URL that has been corrected looks like one target less and one more. Its notices are not lost."""
        name = self.watchlist.name.casefold()
        before = json.decode(self.store.notes(TARGETS, [name]).get(name, b"[]"), type=list[str])
        now = [outbox.target.key for outbox in self.outboxes]
        if now == before:
            return
        gone = [key for key in before if key not in now]
        added = [outbox for outbox in self.outboxes if outbox.target.key not in before]
        notes: Notes = {TARGETS: {name: json.encode(now)}}
        if len(gone) == len(added):
            for key, outbox in zip(gone, added, strict=True):
                notes |= outbox.inherit(key)
        self.write(notes)


def _read_cursor(store: Store, watchlist: Watchlist) -> Cursor | None:
    name = watchlist.name.casefold()
    note = store.notes(SHELF, [name]).get(name)
    if not note:
        return None
    if json.decode(note).get("format") != FORMAT:
        raise TipwireError("a newer tipwire wrote this store's delivery log: upgrade tipwire, or use another store")
    return json.decode(note, type=Cursor)


def _settle_cursor(store: Store, watchlist: Watchlist) -> None:
    """A watchlist that is new to the store starts at its end."""
    cursor = _read_cursor(store, watchlist) or Cursor(store.last_change(), post=store.last_post())
    conditions = asdict(replace(watchlist, targets=()))
    for key in "first_of_topic", "min_priority", "tags":  # they make no closed story match
        del conditions[key]
    definition = digest(json.encode(conditions), *(target.key for target in watchlist.targets))
    if cursor.definition != definition:
        recent = changed_last(store, cursor.change, RECENT)
        events = sorted((story.event for story in recent), key=lambda event: event.at)
        times = {event.lane: event.at for event in events}
        store.write_notes(replace(cursor, definition=definition, defined_at=times).noted(watchlist))
