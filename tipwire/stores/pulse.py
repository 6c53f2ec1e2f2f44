"""When each live feed last gave a sign of life, for the desks that do not read its source themselves."""

import time
from datetime import UTC, datetime

from tipwire.stores.store import Store

NOTE_SECONDS = 10  # between two notes of one feed
SILENT_SECONDS = 300  # several ticks
RETIRED_SECONDS = 24 * 3600  # a feed that fell silent so long before another's last sign was stopped on purpose

_SHELF = "pulse"


class Pulse:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._noted: dict[str, float] = {}

    def beat(self, feed: str, at: float) -> None:
        if at - self._noted.get(feed, 0) >= NOTE_SECONDS:
            self._store.write_notes({_SHELF: {feed: b"%d" % at}})
            self._noted[feed] = at

    def silence(self) -> str | None:
        """Names the feeds that have fallen silent, if there are any."""
        heard = {feed: int(at) for feed, at in self._store.notes(_SHELF).items()}
        silent = [
            f"feed {feed} has been silent since {datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"
            for feed, at in sorted(heard.items())
            if max(heard.values()) - RETIRED_SECONDS < at < time.time() - SILENT_SECONDS
        ]
        return f"{', '.join(silent)}: check its `tipwire watch` or `tipwire produce`" if silent else None
