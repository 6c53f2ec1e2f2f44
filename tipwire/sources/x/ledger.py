"""What a token has spent each UTC day, in one SQLite file that all of a user's processes share.

The unit is a read, which is the price of one post. X bills a post or a user once a day, however often it is sent.
"""

import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

import platformdirs

from tipwire.errors import TipwireError

DEFAULT_CAP = 1000
DOLLARS_A_READ = 0.005
DAY = 86400
VERSION = 1

_TABLES = (
    "CREATE TABLE spent (day INTEGER PRIMARY KEY, reads INTEGER NOT NULL)",
    "CREATE TABLE paid (day INTEGER, item TEXT, PRIMARY KEY (day, item)) WITHOUT ROWID",
    f"PRAGMA user_version = {VERSION}",
)


class Ledger:
    """Any thread may use it. A failure to keep count is a TipwireError, so that nothing is read uncounted."""

    def __init__(self, account: str, cap: int) -> None:
        self.cap = cap
        self.path = platformdirs.user_state_path("tipwire") / f"x-{account}.sqlite"

    def room(self) -> int:
        """The reads left today."""
        with self._transaction() as db:
            return self._room(db)

    def charge(self, bill: Mapping[str, int], refund: tuple[int, int] = (0, 0)) -> int:
        """Adds what has not been paid for today, takes back a `hold`, and gives the reads left."""
        day = today()
        with self._transaction() as db:
            db.execute("DELETE FROM paid WHERE day < ?", (day,))
            unpaid = (i for i in bill if db.execute("INSERT OR IGNORE INTO paid VALUES (?, ?)", (day, i)).rowcount)
            _add(db, day, sum(bill[item] for item in unpaid))
            db.execute("UPDATE spent SET reads = reads - ?2 WHERE day = ?1", refund)
            return self._room(db)

    def hold(self, reads: int, leaving: int = 0) -> tuple[int, int] | None:
        """Counts reads in advance, if there is room. They stay spent if the process dies before it has the bill."""
        day = today()
        with self._transaction() as db:
            if self._room(db) - reads < leaving:
                return None
            _add(db, day, reads)
            return day, reads

    @contextmanager
    def sole_stream(self) -> Iterator[None]:
        """X allows an app one stream, and a second would change the first's rules. The lock dies with its process."""
        self.room()  # makes the folder
        with closing(sqlite3.connect(self.path.with_suffix(".lock"), timeout=1, isolation_level=None)) as lock:
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise TipwireError(
                    "another tipwire is streaming with this token, and X allows one stream: stop it, or use x-search"
                ) from None
            yield

    def _room(self, db: sqlite3.Connection) -> int:
        return self.cap - int(db.execute("SELECT total(reads) FROM spent WHERE day = ?", (today(),)).fetchone()[0])

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=20, isolation_level=None)) as db, db:
                db.execute("PRAGMA synchronous = OFF")  # survives kill -9; a flush for each post would slow the stream
                db.execute("BEGIN IMMEDIATE")
                self._prepare(db)
                yield db
        except (sqlite3.Error, OSError) as error:
            raise TipwireError(
                f"cannot count what X bills in {self.path} ({error}): make it writable, or delete it to start from 0"
            ) from None

    def _prepare(self, db: sqlite3.Connection) -> None:
        [version] = db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise TipwireError(f"{self.path} was written by a newer tipwire: upgrade this one")
        for statement in () if version else _TABLES:
            db.execute(statement)


def today() -> int:
    return int(time.time() // DAY)


def _add(db: sqlite3.Connection, day: int, reads: int) -> None:
    db.execute("INSERT INTO spent VALUES (?1, ?2) ON CONFLICT (day) DO UPDATE SET reads = reads + ?2", (day, reads))
