"""The rules of every live feed, whether it is read from a network or from a topic."""

import time
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from tipwire.core.messages import Message, Raw
from tipwire.core.posts import Deletion, Post, Record
from tipwire.ingest.feed import Feed
from tipwire.ingest.ordering import Recent, identity

QUIET_SECONDS = 1.0  # with nothing to read for this long, the clock runs on by itself
IMPORTED_AFTER = timedelta(days=1)  # from a post's writing to its receipt


def received(records: Sequence[Record]) -> Sequence[Record]:
    """Nothing is later than its receipt, which is now."""
    now = datetime.now(UTC)
    for record in records:
        if isinstance(record, Post):
            record.created_at = min(record.created_at, now)
        elif record.deleted_at:
            record.deleted_at = min(record.deleted_at, now)
    return records


def timely(post: Post, written: datetime | None, receipt: datetime) -> list[Record]:
    """Nothing for an old post that only now arrives. An edit of an old post just takes the earlier words away."""
    if written and receipt - written > IMPORTED_AFTER:
        return [Deletion(post.id, receipt)] if post.edit_of else []
    return [post]


def unseen(records: Iterable[Record], seen: Recent) -> dict[str, Record]:
    """By the keys to add to `seen` once they are safe."""
    fresh: dict[str, Record] = {}
    for record in records:
        if (key := identity(record)) not in seen:
            fresh.setdefault(key, record)
    return fresh


class Silence:
    """Lets a feed's clock run on while nothing arrives, so that windows end and stories close."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._since = time.monotonic()

    def ticks(self, *, broken: bool) -> list[Message[Raw]]:
        """It is broken by an arrival, and by a backlog that is yet to be read."""
        quiet = time.monotonic() - self._since
        if broken or quiet > QUIET_SECONDS:
            self._since = time.monotonic()
        if broken or quiet <= QUIET_SECONDS:
            return []
        return self._feed.wait(min(self._feed.clock.now + quiet, time.time()))
