"""What `watch` keeps of a feed in SQLite, so that it can carry on after a stop or a crash."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from tipwire.cluster.snapshot import is_intact
from tipwire.core.errors import TipwireError
from tipwire.core.messages import Message, Raw
from tipwire.core.settings import Settings
from tipwire.desk.store.sqlite import PADDING, SqliteStore
from tipwire.ingest.sources.feed import Bookmark
from tipwire.runtime.steps import Held, HeldChange

STEP_BYTES = 2 << 20  # what one step of a checkpoint writes or erases

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS bookmarks (feed TEXT PRIMARY KEY, bookmark BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS checkpoints (feed TEXT PRIMARY KEY, settings BLOB NOT NULL, snapshot BLOB NOT NULL)",
    f"CREATE TABLE IF NOT EXISTS journal (number INTEGER PRIMARY KEY, feed TEXT, {PADDING}, messages BLOB NOT NULL)",
    # A long snapshot goes on in parts, which count once they are listed. A covered batch is in the checkpoint already.
    "CREATE TABLE IF NOT EXISTS parts (number INTEGER PRIMARY KEY, feed TEXT, part BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS listed_parts (number INTEGER PRIMARY KEY, feed TEXT)",
    "CREATE TABLE IF NOT EXISTS covered_batches (number INTEGER PRIMARY KEY)",
    "CREATE TABLE IF NOT EXISTS held (feed TEXT, story TEXT, lane TEXT, closed INTEGER, UNIQUE (feed, story))",
)
_MOVE_BOOKMARK = "INSERT INTO bookmarks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bookmark = ?2 WHERE bookmark != ?2"
_LISTED = "number IN (SELECT number FROM listed_parts)"
_COVERED = "number IN (SELECT number FROM covered_batches)"
_batches = msgspec.json.Decoder(list[Message[Raw]])


class Journal:
    """A checkpoint of a feed's clusters, and the batches since. After a crash they give the very state that was lost.

    It shares the store's file, so that a batch commits together with its stories and the source's bookmark.
    """

    def __init__(self, store: SqliteStore, feed: str) -> None:
        self._store = store
        self._feed = feed
        with store.transaction() as connection:
            for statement in _SCHEMA:
                connection.execute(statement)

    def bookmark(self, source: str) -> Bookmark | None:
        """Where the source stood at the last batch."""
        rows = self._rows("SELECT bookmark FROM bookmarks WHERE feed = ?")
        return Bookmark.decode(rows[0][0], source, self._feed) if rows else None

    def checkpoint(self) -> tuple[Settings, bytes] | None:
        """The clusters' snapshot, and the settings under which the batches after it ran."""
        for settings, start in self._rows("SELECT settings, snapshot FROM checkpoints WHERE feed = ?"):
            parts = self._rows(f"SELECT part FROM parts WHERE feed = ? AND {_LISTED} ORDER BY number")
            snapshot = b"".join([start, *(part for (part,) in parts)])
            with suppress(msgspec.DecodeError):
                if is_intact(snapshot):
                    return msgspec.json.decode(settings, type=Settings), snapshot
            raise TipwireError(f"the checkpoint of feed {self._feed} is damaged: name another --feed")
        return None

    def is_empty(self) -> bool:
        return not self._rows(f"SELECT 1 FROM journal WHERE feed = ? AND NOT {_COVERED} LIMIT 1")

    def held(self) -> list[HeldChange]:
        """The stories that the user's steps hold back."""
        rows = self._rows("SELECT story, lane, closed FROM held WHERE feed = ? ORDER BY rowid")
        return [(story_id, Held(lane, bool(closed))) for story_id, lane, closed in rows]

    def update_held(self, changes: list[HeldChange]) -> None:
        with self._store.transaction() as connection:
            for story_id, held in changes:
                connection.execute("DELETE FROM held WHERE feed = ? AND story = ?", (self._feed, story_id))
                if held:
                    connection.execute("INSERT INTO held VALUES (?, ?, ?, ?)", (self._feed, story_id, *held))

    def batches(self) -> Iterator[list[Message[Raw]]]:
        for (messages,) in self._rows(
            f"SELECT messages FROM journal WHERE feed = ? AND NOT {_COVERED} ORDER BY number"
        ):
            yield _batches.decode(messages)

    def append(self, batch: Sequence[Message[Raw]], bookmark: Bookmark) -> None:
        with self._store.transaction() as connection:
            connection.execute(_MOVE_BOOKMARK, (self._feed, bookmark.encode()))
            if batch:
                connection.execute(
                    "INSERT INTO journal (feed, messages) VALUES (?, ?)", (self._feed, msgspec.json.encode(batch))
                )

    def start_from(self, settings: Settings, snapshot: bytes) -> None:
        """Replace the checkpoint and empty the journal, which also takes deleted posts off the disk."""
        deque(self.starting_from(settings, [snapshot]), 0)

    def starting_from(self, settings: Settings, pieces: Iterable[bytes]) -> Iterator[None]:
        """The same in short steps, given the snapshot in pieces. Batches and crashes may come between."""
        covered = self._rows("SELECT number FROM journal WHERE feed = ?")
        snapshot = b""
        for piece in pieces:
            snapshot += piece
            yield
        parts = []
        for start in range(STEP_BYTES, len(snapshot), STEP_BYTES):
            with self._store.transaction() as connection:
                row = (self._feed, snapshot[start : start + STEP_BYTES])
                parts.append(connection.execute("INSERT INTO parts (feed, part) VALUES (?, ?)", row).lastrowid)
            yield
        with self._store.transaction() as connection:
            checkpoint = (self._feed, msgspec.json.encode(settings), snapshot[:STEP_BYTES])
            connection.execute("REPLACE INTO checkpoints VALUES (?, ?, ?)", checkpoint)
            connection.execute("DELETE FROM listed_parts WHERE feed = ?", (self._feed,))
            connection.executemany("INSERT INTO listed_parts VALUES (?, ?)", [(part, self._feed) for part in parts])
            connection.executemany("REPLACE INTO covered_batches VALUES (?)", covered)
        yield
        yield from self._erasing()

    def erase_leftovers(self) -> None:
        """Those of a checkpoint that a crash cut short."""
        deque(self._erasing(), 0)

    def _erasing(self) -> Iterator[None]:
        for (number,) in self._rows(f"SELECT number FROM parts WHERE feed = ? AND NOT {_LISTED}"):
            with self._store.transaction() as connection:
                connection.execute("DELETE FROM parts WHERE number = ?", (number,))
            yield
        batches = self._rows(f"SELECT number, length(messages) FROM journal WHERE feed = ? AND {_COVERED}")
        while batches:
            with self._store.transaction() as connection:
                erased = 0
                while batches and erased < STEP_BYTES:
                    number, length = batches.pop()
                    connection.execute("DELETE FROM journal WHERE number = ?", (number,))
                    connection.execute("DELETE FROM covered_batches WHERE number = ?", (number,))
                    erased += length
            yield
        self._store.scrub()

    def _rows(self, sql: str) -> list[Any]:
        with self._store.transaction() as connection:
            return connection.execute(sql, (self._feed,)).fetchall()
