"""The store of one machine: a SQLite file."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from threading import RLock, get_ident
from typing import Any

import msgspec

from tipwire.core.errors import TipwireError
from tipwire.desk.store import FORMAT, StoreError, Story, check_format
from tipwire.desk.store.base import BaseStore, Plan, decoded, encoded

APPLICATION_ID = int.from_bytes(b"tipw")
BUSY_SECONDS = 10.0
PAGE_BYTES = 1024
# When SQLite moves a row between pages it may leave a copy that secure_delete misses. This column
# pushes the text after it on to overflow pages, which never move.
PADDING = f"padding BLOB DEFAULT (zeroblob({PAGE_BYTES}))"

_CAUSES = {
    sqlite3.SQLITE_BUSY: "is locked by another program: close that, and try again",
    sqlite3.SQLITE_FULL: "cannot grow, as its disk is full: free some space",
    sqlite3.SQLITE_NOTADB: "is not a tipwire database: name another file",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a copy, or name another file",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check that it is a file, in a folder that exists and you may write to",
    sqlite3.SQLITE_READONLY: "is read-only: tipwire must be able to write to it and to its folder",
    sqlite3.SQLITE_IOERR: "cannot be read or written: check its disk, which may be full",
}

_SCHEMA = (
    "CREATE TABLE counters (change INTEGER NOT NULL, epoch TEXT NOT NULL)",
    "INSERT INTO counters VALUES (0, hex(randomblob(8)))",
    f"CREATE TABLE stories (change INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, {PADDING}, body BLOB NOT NULL)",
    "CREATE TABLE citations (key INTEGER, story TEXT, PRIMARY KEY (key, story)) WITHOUT ROWID",
    "CREATE TABLE notes (shelf TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (shelf, key))",
    "CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until REAL NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_ANY_OF = "IN (SELECT value FROM json_each(?))"


class SqliteStore(BaseStore):
    """A `Store`. With no path, it lives in memory."""

    def __init__(self, path: Path | str | None) -> None:
        super().__init__()
        self._database = _Database(None if path is None else Path(path))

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

    def _quoting(self, keys: set[bytes]) -> set[str]:
        rows = self._database.rows(f"SELECT story FROM citations WHERE key {_ANY_OF}", _listed(map(_number, keys)))
        return {story_id for (story_id,) in rows}

    def _write(self, planning: Callable[[], Plan]) -> Plan:
        with self.transaction() as connection:
            plan = planning()
            change = self.last_change()
            for story_id, story in plan.after.items():
                connection.execute("DELETE FROM stories WHERE id = ?", (story_id,))
                if story:
                    change += 1
                    connection.execute(
                        "INSERT INTO stories (change, id, body) VALUES (?, ?, ?)",
                        (change, story_id, encoded(story, change)),
                    )
                lost, gained = ([(_number(key), story_id) for key in keys] for keys in plan.key_changes(story_id))
                connection.executemany("DELETE FROM citations WHERE key = ? AND story = ?", lost)
                connection.executemany("INSERT INTO citations VALUES (?, ?)", gained)
            connection.execute("UPDATE counters SET change = ?", (change,))
            if None in plan.after.values():
                connection.execute("UPDATE counters SET epoch = hex(randomblob(8))")
            self.write_notes(plan.notes)
        return plan


class _Database:
    """The file. One connection writes and another reads, so that readers never wait for a long transaction."""

    def __init__(self, path: Path | None) -> None:
        self._name = str(path or "the store in memory")
        self._owner = 0  # the thread that is in a transaction
        self._writing = RLock()
        self._reading = RLock() if path else self._writing
        with self._explained():
            self._writer = self._reader = _connect(path)
            try:
                self._prepare()
                self._reader = _connect(path) if path else self._writer
            except BaseException:
                self._writer.close()
                raise

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Re-entrant: the outermost one commits, or rolls back if it is left by an exception."""
        with self._writing, self._explained():
            if self._owner:
                yield self._writer
                return
            self._writer.execute("BEGIN IMMEDIATE")
            self._owner = get_ident()
            try:
                with self._writer:
                    yield self._writer
            finally:
                self._owner = 0

    def rows(self, sql: str, *values: object) -> list[Any]:
        """Within a transaction, this sees what it has written."""
        in_transaction = self._owner == get_ident()
        lock = self._writing if in_transaction else self._reading
        connection = self._writer if in_transaction else self._reader
        with lock, self._explained():
            return connection.execute(sql, values).fetchall()

    def scrub(self) -> bool:
        """Empties the write-ahead log, which holds old pages. False if another program's read keeps it from that."""
        with self._writing, self._reading, self._explained():
            self._writer.execute("PRAGMA busy_timeout = 250")
            try:
                return not self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self._writer.execute(f"PRAGMA busy_timeout = {1000 * BUSY_SECONDS:.0f}")

    def close(self) -> None:
        with self._writing, self._reading:
            with suppress(StoreError, sqlite3.ProgrammingError):  # the disk is full, or it is closed already
                self.scrub()
            self._reader.close()
            self._writer.close()

    def _prepare(self) -> None:
        """Another program's database is left untouched."""
        new = self._is_new()
        self._writer.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self._writer.execute("PRAGMA journal_mode = WAL")
        self._writer.execute("PRAGMA secure_delete = ON")
        if new:
            with self.transaction() as connection:
                if self._is_new():  # another process may have been quicker
                    for statement in _SCHEMA:
                        connection.execute(statement)

    def _is_new(self) -> bool:
        application, version, tables = self._writer.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        if application != APPLICATION_ID and (application or tables):
            raise TipwireError(f"{self._name} {_CAUSES[sqlite3.SQLITE_NOTADB]}")
        check_format(version, self._name)
        return not tables

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if cause := _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise StoreError(f"{self._name} {cause}") from None
            raise


def _connect(path: Path | None) -> sqlite3.Connection:
    target = path.absolute() if path else ":memory:"
    return sqlite3.connect(target, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)


def _listed(values: Iterable[str | int]) -> str:
    return msgspec.json.encode(list(values)).decode()


def _number(key: bytes) -> int:
    return int.from_bytes(key, signed=True)
