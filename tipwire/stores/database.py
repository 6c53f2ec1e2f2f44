"""A tipwire database file: opening it, its transactions, and what its errors mean."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock, get_ident
from typing import Any

from tipwire.errors import TipwireError
from tipwire.stores.store import FORMAT, StoreError, check_format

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


class Database:
    """One connection writes and another reads, so that readers never wait for a long transaction."""

    def __init__(self, path: Path | None, schema: Sequence[str]) -> None:
        self._name = str(path or "the store in memory")
        self._writing, self._owner = RLock(), 0
        self._reading = RLock() if path else self._writing
        with self._explained():
            self._writer = self._reader = _connect(path)
            try:
                self._prepare(schema)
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
        lock, connection = (
            (self._writing, self._writer) if self._owner == get_ident() else (self._reading, self._reader)
        )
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

    def _prepare(self, schema: Sequence[str]) -> None:
        """Another program's database is left untouched."""
        new = self._is_new()
        self._writer.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self._writer.execute("PRAGMA journal_mode = WAL")
        self._writer.execute("PRAGMA secure_delete = ON")
        if new:
            with self.transaction() as connection:
                stamps = (f"PRAGMA application_id = {APPLICATION_ID}", f"PRAGMA user_version = {FORMAT}")
                for statement in (*schema, *stamps) if self._is_new() else ():  # another process may have been quicker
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
