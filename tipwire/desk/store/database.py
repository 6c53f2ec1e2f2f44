"""A SQLite file: its connections, its transactions and its errors."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock, get_ident
from typing import Any

import msgspec

from tipwire.core.errors import TipwireError
from tipwire.desk.store import StoreError, check_format

APPLICATION_ID = int.from_bytes(b"tipw")
BUSY_SECONDS = 10.0
PAGE_BYTES = 1024
CACHE_KIB = 4 << 10  # for each connection

ANY_OF = "IN (SELECT value FROM json_each(?))"  # its value is `listed`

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
    """One connection writes and another reads, so that readers never wait for a long transaction.

    With no path it lives in memory, or if it `spills`, in a nameless file that goes with the process.
    """

    def __init__(self, path: Path | None, *, spills: bool = False) -> None:
        self._name = str(
            path or ("the search index in the folder for temporary files" if spills else "the store in memory")
        )
        self._owner = 0  # the thread that is in a transaction
        self._writing = RLock()
        self._reading = RLock() if path else self._writing
        with self._explained():
            self._writer = self._reader = _connect(str(path.absolute()) if path else "" if spills else ":memory:")
            try:
                self._prepare()
                self._reader = _connect(str(path.absolute())) if path else self._writer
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

    def run(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Once for each row of values. Call it within a transaction."""
        self._writer.executemany(sql, rows)

    def format(self) -> int:
        """0 for a new file. Another program's is refused, and so is a newer tipwire's."""
        ((application, version, tables),) = self.rows(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if application != APPLICATION_ID and (application or tables):
            raise TipwireError(f"{self._name} {_CAUSES[sqlite3.SQLITE_NOTADB]}")
        check_format(version, self._name)
        return int(version)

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
        self.format()
        self._writer.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        self._writer.execute("PRAGMA journal_mode = WAL")
        self._writer.execute("PRAGMA secure_delete = ON")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if cause := _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise StoreError(f"{self._name} {cause}") from None
            if "no such module: fts5" in str(error):
                raise TipwireError("the desk needs SQLite's FTS5, which this build of Python lacks") from None
            raise


def _connect(target: str) -> sqlite3.Connection:
    connection = sqlite3.connect(target, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.execute(f"PRAGMA cache_size = -{CACHE_KIB}")
    return connection


def listed(values: Iterable[str | int]) -> str:
    return msgspec.json.encode(list(values)).decode()
