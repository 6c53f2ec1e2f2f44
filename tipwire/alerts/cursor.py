"""How far a watchlist has read the store's changes, and where the store's history ends for it."""

from datetime import datetime

from msgspec import Struct, json
from msgspec.structs import replace

from tipwire.alerts.outbox import Notes
from tipwire.alerts.targets import digest
from tipwire.alerts.watchlist import Watchlist
from tipwire.errors import TipwireError
from tipwire.stores.store import Store, Story

FORMAT = 1  # of the whole delivery log
SHELF = "alerts.cursors"
RECENT = 500  # the time in each lane is read from about this many of the last changes


class Cursor(Struct, frozen=True):
    change: int = 0
    definition: str = ""  # a digest of the watchlist
    defined_at: dict[str, datetime] = {}  # the time in each lane when the watchlist was made or last edited
    format: int = FORMAT

    def is_history(self, story: Story) -> bool:
        """A deletion changes a story that closed long ago, and that does not make it news."""
        began = self.defined_at.get(story.event.lane)
        return story.event.type == "closed" and began is not None and story.opened_at < began

    def noted(self, watchlist: Watchlist) -> Notes:
        return {SHELF: {watchlist.name.casefold(): json.encode(self)}}


def read_cursor(store: Store, watchlist: Watchlist) -> Cursor | None:
    name = watchlist.name.casefold()
    if not (note := store.notes(SHELF, [name]).get(name)):
        return None
    if json.decode(note).get("format") != FORMAT:
        raise TipwireError("a newer tipwire wrote this store's delivery log: upgrade tipwire, or use another store")
    return json.decode(note, type=Cursor)


def settle_cursor(store: Store, watchlist: Watchlist) -> None:
    """A watchlist that is new to the store starts at its end."""
    cursor = read_cursor(store, watchlist) or Cursor(store.last_change())
    definition = digest(json.encode(replace(watchlist, targets=())), *(target.key for target in watchlist.targets))
    if cursor.definition != definition:
        events = sorted((story.event for story in _last_before(store, cursor.change)), key=lambda event: event.at)
        times = {event.lane: event.at for event in events}
        store.write_notes(Cursor(cursor.change, definition, times).noted(watchlist))


def _last_before(store: Store, change: int) -> list[Story]:
    """Changes are not numbered by ones, so this reads back in growing steps."""
    found: list[Story] = []
    step = RECENT
    while change > 0 and len(found) < RECENT:
        start = max(change - step, 0)
        found += [story for story in store.changes(start, RECENT) if story.change <= change]
        change, step = start, 4 * step
    return found
