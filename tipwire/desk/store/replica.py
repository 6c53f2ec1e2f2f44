"""A SQLite copy of a store that cannot search, and how far that copy has got."""

import logging
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout
from msgspec import Struct

from tipwire.core.errors import TipwireError
from tipwire.desk.store import PostId, StoredPost, Story
from tipwire.desk.store.catalog import Catalog
from tipwire.desk.store.sqlite import SqliteStore

log = logging.getLogger(__name__)

_SHELF = "replica"


class Place(Struct, frozen=True):
    """In the original: its epoch, and the last of each of its counters that has been copied."""

    epoch: str = ""
    change: int = 0
    post: int = 0
    drop: int = 0

    def leads_to(self, other: "Place") -> bool:
        """Not if the original has been emptied, or has gone back to a snapshot."""
        is_ahead = self.change > other.change or self.post > other.post or self.drop > other.drop
        return self.epoch == other.epoch and not is_ahead


class Replica:
    """It is kept in `folder` for the next process. With none, or one that cannot be had, it goes with this process."""

    def __init__(self, folder: Path | None) -> None:
        self._held = ExitStack()
        self._folder = folder if folder and self._lock(folder) else None
        self._store = self._kept() or self._new()
        note = self._store.notes(_SHELF).get("place")
        self.place = msgspec.json.decode(note, type=Place) if note else Place()

    def catalog(self) -> Catalog:
        return self._store.catalog()

    def take(
        self, place: Place, stories: Mapping[str, Story | None] = {}, posts: Mapping[PostId, StoredPost | None] = {}
    ) -> None:
        """These as the original has them, and the place that they bring it to. None drops one."""
        with self._store.transaction():
            self._store.copy(stories, posts)
            self._store.write_notes({_SHELF: {"place": msgspec.json.encode(place)}})
        self.place = place

    def start_again(self, place: Place) -> None:
        """In another file, as a search may still be reading this one."""
        if self.place != Place():
            self._store = self._new()
        self.take(place)

    def scrub(self) -> None:
        self._store.scrub()

    def close(self) -> None:
        with self._held:
            self._store.close()

    def _lock(self, folder: Path) -> bool:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._held.enter_context(FileLock(folder / "lock", timeout=0, thread_local=False))
        except Timeout:  # another desk on this machine has it
            return False
        except OSError as error:
            cause = f"cannot write {folder}: {error.strerror}; set TIPWIRE_INDEX_FOLDER"
            log.warning("the search index is built anew at each start", extra={"cause": cause})
            return False
        return True

    def _kept(self) -> SqliteStore | None:
        if self._folder and (files := sorted(self._folder.glob("*.sqlite"))):
            with suppress(TipwireError):  # it is damaged, or of a newer tipwire
                return SqliteStore(files[-1])
        return None

    def _new(self) -> SqliteStore:
        if not self._folder:
            return SqliteStore(None, spills=True)
        for file in self._folder.glob("*.sqlite*"):
            with suppress(PermissionError):  # Windows keeps one that is open, until the next time
                file.unlink(missing_ok=True)
        return SqliteStore(self._folder / f"{time.time_ns()}.sqlite")
