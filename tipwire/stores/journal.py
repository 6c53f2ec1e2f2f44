"""What lets a live feed carry on after a crash: a checkpoint of its clusters, and the messages since."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from tipwire import zstd
from tipwire.errors import TipwireError
from tipwire.messages import Message, Raw
from tipwire.settings import Settings
from tipwire.stores.database import PADDING
from tipwire.stores.sqlite import SqliteStore

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS bookmarks (feed TEXT PRIMARY KEY, bookmark BLOB NOT NULL)",
    "CREATE TABLE IF NOT EXISTS checkpoints (feed TEXT PRIMARY KEY, settings BLOB NOT NULL, snapshot BLOB NOT NULL)",
    f"CREATE TABLE IF NOT EXISTS journal (number INTEGER PRIMARY KEY, feed TEXT, {PADDING}, messages BLOB NOT NULL)",
)
_MOVE_BOOKMARK = "INSERT INTO bookmarks VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bookmark = ?2 WHERE bookmark != ?2"
_batches = msgspec.json.Decoder(list[Message[Raw]])


class Journal:
    """It shares the store's file, so that a batch commits together with its stories."""

    def __init__(self, store: SqliteStore, feed: str) -> None:
        self._store = store
        self._feed = feed
        with store.transaction() as connection:
            for statement in _SCHEMA:
                connection.execute(statement)

    def bookmark(self) -> bytes | None:
        """Where the source stood at the last batch."""
        return next((bookmark for (bookmark,) in self._rows("SELECT bookmark FROM bookmarks WHERE feed = ?")), None)

    def checkpoint(self) -> tuple[Settings, bytes] | None:
        """The clusters' snapshot, and the settings under which the batches after it ran."""
        for settings, snapshot in self._rows("SELECT settings, snapshot FROM checkpoints WHERE feed = ?"):
            try:
                return msgspec.json.decode(settings, type=Settings), zstd.decompress(snapshot)
            except (msgspec.DecodeError, zstd.ZstdError):
                raise TipwireError(f"the checkpoint of feed {self._feed} is damaged: name another --feed") from None
        return None

    def batches(self) -> Iterator[list[Message[Raw]]]:
        for (messages,) in self._rows("SELECT messages FROM journal WHERE feed = ? ORDER BY number"):
            yield _batches.decode(messages)

    def append(self, batch: Sequence[Message[Raw]], bookmark: bytes) -> None:
        with self._store.transaction() as connection:
            connection.execute(_MOVE_BOOKMARK, (self._feed, bookmark))
            if batch:
                connection.execute(
                    "INSERT INTO journal (feed, messages) VALUES (?, ?)", (self._feed, msgspec.json.encode(batch))
                )

    def start_from(self, settings: Settings, snapshot: bytes) -> None:
        """Replace the checkpoint and empty the journal, which also takes deleted posts off the disk."""
        row = (self._feed, msgspec.json.encode(settings), zstd.compress(snapshot))
        with self._store.transaction() as connection:
            connection.execute("REPLACE INTO checkpoints VALUES (?, ?, ?)", row)
            connection.execute("DELETE FROM journal WHERE feed = ?", (self._feed,))
        self._store.scrub()

    def _rows(self, sql: str) -> list[Any]:
        with self._store.transaction() as connection:
            return connection.execute(sql, (self._feed,)).fetchall()
