"""Keeps the display names that the page has shown in the store, so that they outlast a restart."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from tipwire.desk import Names
from tipwire.desk.store import Store, StoreError

SAVE_SECONDS = 5

_SHELF = "names"


@contextmanager
def saving(names: Names | None, store: Store) -> Iterator[None]:
    if not names:
        yield
        return
    copy, done = _Copy(names, store), Event()

    def save() -> None:
        while not done.wait(SAVE_SECONDS):
            copy.sync()
        copy.sync()

    copy.sync()
    thread = Thread(target=save, name="names", daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class _Copy:
    def __init__(self, names: Names, store: Store) -> None:
        self._names = names
        self._store = store
        self._saved: dict[str, str] | None = None  # until the store has been read

    def sync(self) -> None:
        """What a store that is down misses, it gets the next time."""
        with suppress(StoreError):
            if self._saved is None:
                self._saved = {user: name.decode() for user, name in self._store.notes(_SHELF).items()}
                self._names.recall(self._saved)
            current = self._names.in_use()
            if current != self._saved:
                changed = {user: name.encode() for user, name in current.items() - self._saved.items()}
                dropped = dict.fromkeys(self._saved.keys() - current.keys())
                self._store.write_notes({_SHELF: dropped | changed})
                self._saved = current
