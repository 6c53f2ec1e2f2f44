"""The store of one machine: a SQLite file."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec

from tipwire.stores.database import PADDING, Database
from tipwire.stores.keeper import Keeper, Plan, decoded, encoded
from tipwire.stores.store import Story

_SCHEMA = (
    "CREATE TABLE counters (change INTEGER NOT NULL, epoch TEXT NOT NULL)",
    "INSERT INTO counters VALUES (0, hex(randomblob(8)))",
    f"CREATE TABLE stories (change INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, {PADDING}, body BLOB NOT NULL)",
    "CREATE TABLE citations (key INTEGER, story TEXT, PRIMARY KEY (key, story)) WITHOUT ROWID",
    "CREATE TABLE notes (shelf TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (shelf, key))",
    "CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until REAL NOT NULL)",
)
_ANY_OF = "IN (SELECT value FROM json_each(?))"


class SqliteStore(Keeper):
    """A `Store`. With no path, it lives in memory."""

    def __init__(self, path: Path | str | None) -> None:
        self._database = Database(None if path is None else Path(path), _SCHEMA)

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """Commits a caller's own tables together with what it writes here. It is re-entrant."""
        return self._database.transaction()

    def scrub(self) -> bool:
        """Takes deleted text off the disk. Call it outside a transaction, and again later if it returns False."""
        return self._database.scrub()

    def many(self, story_ids: Iterable[str]) -> list[Story]:
        wanted = list(story_ids)
        bodies = dict(self._database.rows(f"SELECT id, body FROM stories WHERE id {_ANY_OF}", _listed(wanted)))
        return [decoded(bodies[story_id]) for story_id in wanted if story_id in bodies]

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        rows = self._database.rows("SELECT body FROM stories WHERE change > ? ORDER BY change LIMIT ?", after, limit)
        return [decoded(body) for (body,) in rows]

    def last_change(self) -> int:
        return int(self._database.rows("SELECT change FROM counters")[0][0])

    def epoch(self) -> str:
        return str(self._database.rows("SELECT epoch FROM counters")[0][0])

    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        select = "SELECT key, value FROM notes WHERE shelf = ?"
        if keys is None:
            return dict(self._database.rows(select, shelf))
        return dict(self._database.rows(f"{select} AND key {_ANY_OF}", shelf, _listed(keys)))

    def write_notes(self, shelves: Mapping[str, Mapping[str, bytes | None]]) -> None:
        with self.transaction() as connection:
            for shelf, notes in shelves.items():
                for key, value in notes.items():
                    connection.execute("DELETE FROM notes WHERE shelf = ? AND key = ?", (shelf, key))
                    if value is not None:
                        connection.execute("INSERT INTO notes VALUES (?, ?, ?)", (shelf, key, value))

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        with self.transaction() as connection:
            now = time.time()
            connection.execute("DELETE FROM leases WHERE name = ? AND (holder = ? OR until <= ?)", (name, holder, now))
            taken = connection.execute("INSERT OR IGNORE INTO leases VALUES (?, ?, ?)", (name, holder, now + seconds))
            return bool(taken.rowcount)

    def close(self) -> None:
        self._database.close()

    def _citing(self, keys: set[bytes]) -> set[str]:
        rows = self._database.rows(f"SELECT story FROM citations WHERE key {_ANY_OF}", _listed(map(_number, keys)))
        return {story_id for (story_id,) in rows}

    def _write(self, planning: Callable[[], Plan]) -> Plan:
        with self.transaction() as connection:
            plan, change = planning(), self.last_change()
            for story_id, story in plan.after.items():
                connection.execute("DELETE FROM stories WHERE id = ?", (story_id,))
                if story:
                    change += 1
                    connection.execute(
                        "INSERT INTO stories (change, id, body) VALUES (?, ?, ?)",
                        (change, story_id, encoded(story, change)),
                    )
                lost, gained = ([(_number(key), story_id) for key in keys] for keys in plan.citations(story_id))
                connection.executemany("DELETE FROM citations WHERE key = ? AND story = ?", lost)
                connection.executemany("INSERT INTO citations VALUES (?, ?)", gained)
            connection.execute("UPDATE counters SET change = ?", (change,))
            if None in plan.after.values():
                connection.execute("UPDATE counters SET epoch = hex(randomblob(8))")
            self.write_notes(plan.notes)
        return plan


def _listed(values: Iterable[str | int]) -> str:
    return msgspec.json.encode(list(values)).decode()


def _number(key: bytes) -> int:
    return int.from_bytes(key, signed=True)
