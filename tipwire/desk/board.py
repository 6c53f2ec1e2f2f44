"""The stories as a reader sees them: searched, filtered and ranked. It follows any store."""

import time
from datetime import UTC, datetime
from math import isinf
from threading import RLock

from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.posts import account
from tipwire.desk import Names
from tipwire.desk.index import Index, Page, Query
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.store import Store, Story, carrying_on

BATCH = 500
CURRENT_SECONDS = 24 * 3600  # a desk whose latest event is older shows the past


class Totals(Struct):
    stories: int
    live: int
    feeds: list[str]
    countries: list[str]


class Board:
    """Safe to share between threads. Every answer takes in what the store holds by then."""

    def __init__(self, store: Store, names: Names | None = None) -> None:
        self.store = store
        self.mutes = Mutes(store)
        self._names = names
        self._lock = RLock()
        self._index = Index(names)
        self._epoch = ""
        self._change = 0

    @property
    def now(self) -> datetime:
        """The latest event time. A live feed that has gone quiet, or an empty board, goes by the clock."""
        with self._lock:
            self.refresh()
            latest = self._index.latest
        clock = time.time()
        is_current = isinf(latest) or 0 < clock - latest < CURRENT_SECONDS
        return datetime.fromtimestamp(clock if is_current else latest, UTC)

    def names(self) -> Names | None:
        """What to call the authors of the stories that it now has."""
        if self._names:
            self._names.use_feeds(self.totals().feeds)
        return self._names

    def refresh(self) -> None:
        with self._lock:
            epoch = self.store.epoch()
            if epoch != self._epoch:
                self._index = Index(self._names)
                self._epoch = epoch
                self._change = 0
            while changed := self.store.changes(self._change, BATCH):
                for story in changed:
                    self._index.add(story)
                self._change = changed[-1].change
                if len(changed) < BATCH:
                    break

    def find(self, query: Query | None = None) -> Page:
        query = query or Query()
        hidden = self.mutes.current()
        with self._lock:
            self.refresh()
            query = query.model_copy(update={"q": " ".join(map(self._as_stored, query.q.split()))})
            story_ids, total = self._index.find(query, hidden)
            change = self._change
        stories = [self.shown(story) for story in self.store.many(story_ids) if story.event.type != "merged"]
        return Page(stories, total, query.offset, query.limit, change)

    def story(self, story_id: str) -> Story | None:
        """The story that carries this one on, if it has merged."""
        self.refresh()
        story = carrying_on(self.store, story_id)
        return self.shown(story) if story else None

    def by_topic(self, stories: list[Story]) -> list[list[Story]]:
        """These stories in groups, each in the order given."""
        groups: dict[str, list[Story]] = {}
        with self._lock:
            for story in stories:
                groups.setdefault(self._index.topics.current(story.event.story_id), []).append(story)
        return list(groups.values())

    def shown(self, story: Story) -> Story:
        """A topic that is told in several languages has one id."""
        event = self.mutes.shown(story.event)
        with self._lock:
            if self._index.topics.is_linked(event.story_id):
                event = replace(event, topic_id=self._index.topics.current(event.story_id))
        return replace(story, event=event)

    def mute(self, mute: Mute) -> Mute:
        """A display name is muted by its id. One whose id is unknown would hide nothing, so it is refused."""
        if mute.kind == "term":
            return self.mutes.mute(mute)
        with self._lock:
            self.refresh()
            user = self._as_stored(account(mute.value.strip()))
            needs_id = self._is_name(user) or "…" in user  # the page shortens ids
            if needs_id and self._index.has_ids and not self._index.quotes(user):
                raise TipwireError(
                    f"no account is known as {user}: mute it from its story's page, "
                    "or give its whole id from the address of one of its posts"
                )
        return self.mutes.mute(Mute("account", user))

    def unmute(self, mute: Mute) -> None:
        self.mutes.unmute(mute)
        if mute.kind == "account":
            with self._lock:
                self.mutes.unmute(Mute("account", self._as_stored(mute.value.strip())))

    def totals(self) -> Totals:
        """Hidden stories count too."""
        with self._lock:
            self.refresh()
            return Totals(*self._index.counts(), self._index.labels("feed"), self._index.labels("country"))

    def _is_name(self, text: str) -> bool:
        return bool(self._names and self._names.is_name(text))

    def _as_stored(self, text: str) -> str:
        """The id, if this is the display name that the page shows for one."""
        name = account(text)
        if self._names and self._names.is_name(name):
            return self._names.owner(name, self._index.quotes) or text
        return text
