"""What both stores do. They only keep things: searching and ranking are the desk's."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Protocol

from msgspec import Struct

from tipwire.errors import TipwireError
from tipwire.events import StoryEvent

FORMAT = 1


class StoreError(TipwireError):
    """The store cannot be used. It may be usable again later."""


class Story(Struct):
    """A story's latest event, with what only its history can tell."""

    event: StoryEvent
    opened_at: datetime
    growth: list[tuple[datetime, int]]  # its number of posts over time, thinned to a bounded length
    change: int  # rises across the store with every write, and may leap


class Store(Protocol):
    """Safe to share between threads, and between processes."""

    def put(self, events: Iterable[StoryEvent]) -> list[StoryEvent]:
        """Returns the events that were news to the store: a revision that it has passed changes nothing."""

    def redact(self, records: Iterable[object], feed: str | None = None) -> int:
        """Take what the deletions and purges among these name out of the stories that cite it, for good.

        Returns how many stories changed. Name the feed if its ids may mean other posts in another.
        """

    def forget(self, story_ids: Iterable[str]) -> None:
        """Drop these stories, and begin a new epoch."""

    def get(self, story_id: str) -> Story | None:
        """A merged story keeps no text, and its event names its successor."""

    def many(self, story_ids: Iterable[str]) -> list[Story]:
        """Those that it has, in the order asked."""

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        """The stories whose latest change came after this one, in that order, each as it now stands."""

    def last_change(self) -> int: ...

    def epoch(self) -> str:
        """Changes when stories have been lost or forgotten, which `changes` cannot tell: a copy must start again."""

    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        """Small values that others keep here. With no keys, the whole shelf."""

    def write_notes(self, shelves: Mapping[str, Mapping[str, bytes | None]]) -> None:
        """All or nothing. None removes a note."""

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lease, unless another holds it. With 0 seconds, give it up."""

    def close(self) -> None: ...


def check_format(found: int, where: str) -> None:
    if found > FORMAT:
        raise TipwireError(f"{where} has format {found}, and this tipwire reads {FORMAT}: upgrade tipwire")
