"""One target's part of the delivery log: what was announced to it, and what waits for it. It holds no post's text."""

import time
from collections.abc import Iterable, Mapping
from itertools import islice

from msgspec import Struct, json
from msgspec.structs import replace

from tipwire.alerts.notices import Announced, Why, consider
from tipwire.alerts.targets import Target, digest
from tipwire.alerts.watchlist import Watchlist
from tipwire.desk.store import Store, Story

MOST_WAITING = 10_000

Notes = dict[str, dict[str, bytes | None]]


class QueuedNotice(Struct, frozen=True):
    id: str
    story_id: str
    why: Why
    change: int  # the store's, which puts them in order
    queued_at: float


class Tally(Struct, frozen=True):
    sent: int = 0
    failed: int = 0
    cause: str | None = None  # of the last failure, until a notice gets through


class Outbox:
    """Each change returns the notes that record it. If they cannot be written, `load` again."""

    def __init__(self, store: Store, watchlist: Watchlist, target: Target) -> None:
        self._store = store
        self._watchlist = watchlist
        self.target = target
        self._key = digest(watchlist.name.casefold(), target.key)
        self._announced_shelf = f"alerts.told.{self._key}"
        self._waiting_shelf = f"alerts.waiting.{self._key}"
        self.waiting: dict[str, QueuedNotice] = {}  # the oldest first
        self.tally = Tally()

    def load(self) -> None:
        notices = [json.decode(note, type=QueuedNotice) for note in self._store.notes(self._waiting_shelf).values()]
        self.waiting = {queued.id: queued for queued in sorted(notices, key=lambda queued: queued.change)}
        tally = self._store.notes("alerts.tallies", [self._key]).get(self._key)
        self.tally = json.decode(tally, type=Tally) if tally else Tally()

    def take(self, stories: list[Story], unwanted: set[str]) -> Notes:
        """Queue the notices that these changes call for. An unwanted story is only ever followed up."""
        known = self._recall(name for story in stories for name in (story.event.story_id, story.event.merged_into))
        memory = dict(known)
        before = dict(self.waiting)
        for story in stories:
            event = story.event
            if event.merged_into:
                self._merge(event.story_id, event.merged_into, memory)
            elif event.story_id in unwanted and event.story_id not in memory:
                continue
            if why := consider(self._watchlist, event, memory):
                name = "msg_" + digest(self._key, event.story_id, len(memory[event.story_id].verdicts))
                self.waiting[name] = QueuedNotice(name, event.story_id, why, story.change, time.time())
        overflow = list(islice(self.waiting.values(), max(len(self.waiting) - MOST_WAITING, 0)))
        notes = self.failed(f"more than {MOST_WAITING:,} notices were waiting", overflow) if overflow else {}
        return notes | {
            self._announced_shelf: _changed(known, memory),
            self._waiting_shelf: _changed(before, self.waiting),
        }

    def sent(self, queued: QueuedNotice) -> Notes:
        return self._counted(Tally(self.tally.sent + 1, self.tally.failed), [queued])

    def failed(self, cause: str, given_up: list[QueuedNotice]) -> Notes:
        return self._counted(Tally(self.tally.sent, self.tally.failed + len(given_up), cause), given_up)

    def withdrawn(self, queued: QueuedNotice) -> Notes:
        """A story that was never announced after all may yet be."""
        if queued.why != "new":
            return self._removed([queued])
        return self._removed(self._about(queued.story_id)) | {self._announced_shelf: {queued.story_id: None}}

    def _recall(self, story_ids: Iterable[str | None]) -> dict[str, Announced]:
        notes = self._store.notes(self._announced_shelf, set(filter(None, story_ids)))
        return {story_id: json.decode(note, type=Announced) for story_id, note in notes.items()}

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

    def _removed(self, notices: list[QueuedNotice]) -> Notes:
        for queued in notices:
            self.waiting.pop(queued.id, None)
        return {self._waiting_shelf: {queued.id: None for queued in notices}}


def _changed(before: Mapping[str, Struct], after: Mapping[str, Struct]) -> dict[str, bytes | None]:
    written = {key: json.encode(value) for key, value in after.items() if before.get(key) is not value}
    return {**dict.fromkeys(before.keys() - after.keys()), **written}
