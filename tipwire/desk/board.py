"""The stories as a reader sees them: searched, filtered and ranked. It follows any store."""

import time
from datetime import UTC, datetime
from math import isinf
from threading import RLock

from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.posts import account
from tipwire.desk.index import Index, Page, Query
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.store import Store, Story
from tipwire.ingest.sources.handles import APPVIEW, PUBLIC_FEED, Handles, is_handle

BATCH = 500
CURRENT_SECONDS = 24 * 3600  # a desk whose latest event is older shows the past


class Totals(Struct):
    stories: int
    live: int
    feeds: list[str]
    countries: list[str]


class Board:
    """Safe to share between threads. Every answer takes in what the store holds by then."""

    def __init__(self, store: Store, handles: Handles | None = None) -> None:
        self._handles, self._public_handles = handles, Handles(APPVIEW)
        self.store, self.choices = store, Mutes(store)
        self._lock = RLock()
        self._index, self._epoch, self._change = Index(), "", 0

    @property
    def now(self) -> datetime:
        """The latest event time. A live feed that has gone quiet, or an empty board, goes by the clock."""
        with self._lock:
            self.refresh()
            latest, clock = self._index.latest, time.time()
        return datetime.fromtimestamp(clock if isinf(latest) or 0 < clock - latest < CURRENT_SECONDS else latest, UTC)

    @property
    def handles(self) -> Handles | None:
        """With none from a source, it asks Bluesky for them if some stories came from Bluesky's own hosts."""
        return self._handles or (self._public_handles if PUBLIC_FEED in self.totals().feeds else None)

    def refresh(self) -> None:
        with self._lock:
            if (epoch := self.store.epoch()) != self._epoch:
                self._index, self._epoch, self._change = Index(), epoch, 0
            while changed := self.store.changes(self._change, BATCH):
                for story in changed:
                    self._index.add(story)
                self._change = changed[-1].change
                if len(changed) < BATCH:
                    break

    def find(self, query: Query | None = None) -> Page:
        query, chosen = query or Query(), self.choices.current()
        with self._lock:
            self.refresh()
            query = query.model_copy(update={"q": " ".join(map(self._as_stored, query.q.split()))})
            (story_ids, total), change = self._index.find(query, chosen), self._change
        stories = [self.shown(story) for story in self.store.many(story_ids) if story.event.type != "merged"]
        return Page(stories, total, query.offset, query.limit, change)

    def story(self, story_id: str) -> Story | None:
        """The story that carries this one on, if it has merged."""
        passed = set()
        while story_id not in passed and (story := self.store.get(story_id)):
            if not story.event.merged_into:
                return self.shown(story)
            passed.add(story_id)
            story_id = story.event.merged_into
        return None

    def shown(self, story: Story) -> Story:
        return replace(story, event=self.choices.shown(story.event))

    def mute(self, mute: Mute) -> Mute:
        """A Bluesky handle is muted by its DID. One whose DID is unknown would hide nothing, so it is refused."""
        if mute.kind == "account":
            with self._lock:
                self.refresh()
                mute = Mute("account", name := self._as_stored(account(mute.value.strip())))
                if self._index.has_dids and (is_handle(name) or "…" in name) and not self._index.quotes(name):
                    raise TipwireError(
                        f"no account is known as {name}: mute it from its story's page, "
                        "or give the whole DID from the address of one of its posts"
                    )
        return self.choices.mute(mute)

    def unmute(self, mute: Mute) -> None:
        self.choices.unmute(mute)
        if mute.kind == "account":
            with self._lock:
                self.choices.unmute(Mute("account", self._as_stored(mute.value.strip())))

    def totals(self) -> Totals:
        """Hidden stories count too."""
        with self._lock:
            self.refresh()
            return Totals(*self._index.counts(), self._index.labels("feed"), self._index.labels("country"))

    def _as_stored(self, name: str) -> str:
        """The DID, if this is the handle that the page shows for one."""
        if not is_handle(handle := account(name)):
            return name
        if self._index.quotes(did := f"did:web:{handle}"):
            return did
        return (self._handles or self._public_handles).owner(handle) or name
