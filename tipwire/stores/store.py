"""What both stores do. They only keep things: searching and ranking are the desk's."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from tipwire.events import StoryEvent
from tipwire.posts import Record


class Story(Struct):
    """A story's latest event, with what only its history can tell."""

    event: StoryEvent
    opened_at: datetime
    growth: list[tuple[datetime, int]]  # its number of posts over time, thinned to a bounded length
    change: int  # rises across the store with every write


class Store(Protocol):
    """Safe to share between threads, and between processes."""

    def put(self, events: Iterable[StoryEvent]) -> list[StoryEvent]:
        """Returns the events that were news to the store: a revision that it has passed changes nothing."""

    def redact(self, records: Iterable[Record]) -> None:
        """Take what the deletions among these name out of the stories that cite it, however long ago they closed."""

    def get(self, story_id: str) -> Story | None:
        """A merged story keeps no text, and its event names its successor."""

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        """The stories whose latest change came after this one, in that order, each as it now stands."""

    def last_change(self) -> int: ...

    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        """Small values that others keep here. With no keys, the whole shelf."""

    def write_notes(self, shelves: Mapping[str, Mapping[str, bytes | None]]) -> None:
        """All or nothing. None removes a note."""

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lease, unless another holds it. With 0 seconds, give it up."""

    def close(self) -> None: ...
