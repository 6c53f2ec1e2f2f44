"""How long a store keeps posts and stories."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from math import inf
from threading import Event, Thread

from tipwire.core.errors import TipwireError
from tipwire.desk.store import Store

log = logging.getLogger(__name__)

DEFAULT_DAYS = {"posts": 30.0, "stories": inf}
HOUR_SECONDS = 3600
DAY_SECONDS = 24 * HOUR_SECONDS
PAUSE_SECONDS = 0.2  # between two batches, so that other writers get their turn

_SHELF = "retention"


class Retention:
    """The store remembers the limits last given, so that a desk started without them deletes nothing sooner."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._given = {kind: days for kind in DEFAULT_DAYS if (days := _days_given(kind))}
        self._is_noted = False

    def days(self) -> dict[str, float]:
        if self._given and not self._is_noted:
            self._store.write_notes({_SHELF: {kind: str(days).encode() for kind, days in self._given.items()}})
            self._is_noted = True
        return DEFAULT_DAYS | self._given | {kind: float(days) for kind, days in self._store.notes(_SHELF).items()}

    def expire(self, now: float) -> bool:
        """Drops some of what is too old, and says whether there may be more."""
        before = {kind: now - days * DAY_SECONDS for kind, days in self.days().items()}
        return self._store.expire(before["posts"], before["stories"])


@contextmanager
def expiring(store: Store) -> Iterator[None]:
    """Keeps the store within its limits, on a thread of its own, and compacts its index daily."""
    retention, stop = Retention(store), Event()
    thread = Thread(target=_keep_up, args=(store, retention, stop), name="retention", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _keep_up(store: Store, retention: Retention, stop: Event) -> None:
    for hour in count():
        try:
            while retention.expire(time.time()) and not stop.wait(PAUSE_SECONDS):
                pass
            for _ in store.catalog().compact() if hour % 24 == 1 else ():
                if stop.wait(PAUSE_SECONDS):
                    break
        except TipwireError as error:
            log.info("cannot drop old posts now", extra={"cause": str(error)})
        if stop.wait(HOUR_SECONDS):
            return


def _days_given(kind: str) -> float | None:
    variable = f"TIPWIRE_KEEP_{kind.upper()}_DAYS"
    given = os.environ.get(variable, "").strip().lower()
    if not given:
        return None
    try:
        if (days := inf if given == "forever" else float(given)) > 0:
            return days
    except ValueError:
        pass
    raise TipwireError(f"{variable} cannot be {given!r}: give a number of days above 0, or forever")
