"""Reading X within a daily cap: what has been spent, how far X has been read, and the loop that both sources share.

The unit is a read, which is the price of one post. X bills a post or a user once a day, however often it is sent.
"""

import re
import sqlite3
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread

import platformdirs

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Record
from tipwire.ingest.sources.base import Sink, stay_connected
from tipwire.ingest.sources.x.api import Api

DEFAULT_CAP = 1000
DOLLARS_A_READ = 0.005
DAY = 86400
VERSION = 1

_TABLES = (
    "CREATE TABLE spent (day INTEGER PRIMARY KEY, reads INTEGER NOT NULL)",
    "CREATE TABLE paid (day INTEGER, item TEXT, PRIMARY KEY (day, item)) WITHOUT ROWID",
    f"PRAGMA user_version = {VERSION}",
)

_CURSOR = re.compile(r"(?:x1:(\d{1,14}))?")  # Unix milliseconds; empty when there is nothing to catch up on

CHECK_CAP_EVERY = 1.0


class Ledger:
    """What a token has spent each UTC day, in one SQLite file that all of a user's threads and processes share.

    A failure to keep count is a TipwireError, so that nothing is read uncounted.
    """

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


class Progress:
    """The cursor stays at the start of the oldest hole, so that a restart finds any hole that was not filled."""

    def __init__(self, cursor: str | None, sink: Sink) -> None:
        if not (found := _CURSOR.fullmatch(cursor or "")):
            raise TipwireError("the stored cursor is from a newer tipwire or another source: upgrade, or change --feed")
        self.reached = int(found[1]) / 1000 if found[1] else None
        self._sink = sink
        self._holes: list[tuple[float, float]] = []
        self._lock = Lock()

    def advance(self, reached: float | None, records: Sequence[Record] = ()) -> None:
        """With None, whatever is posted until the next advance is given up."""
        with self._lock:
            self.reached = reached
            self._put(records)

    def skip_to(self, now: float) -> None:
        """Leaves a hole behind. All that wait behind the oldest become one."""
        with self._lock:
            if self.reached is not None:
                since = self._holes.pop()[0] if len(self._holes) > 1 else self.reached
                self._holes.append((since, now))
            self.reached = now
            self._put(())

    def oldest_hole(self) -> tuple[float, float] | None:
        with self._lock:
            return self._holes[0] if self._holes else None

    def fill_oldest_hole(self, records: Sequence[Record]) -> None:
        with self._lock:
            del self._holes[0]
            self._put(records)

    def _put(self, records: Sequence[Record]) -> None:
        resume = self._holes[0][0] if self._holes else self.reached
        self._sink.put(records, f"x1:{round(resume * 1000)}" if resume and self.reached else "")


Job = Callable[[Progress, Sink, Event], None]


class Metered(ABC):
    """A source that retries, pauses at the daily cap, and stops at once."""

    tracks = True  # X has matched the phrases, by rules of its own, and billed for each match
    least_reads: int  # the most that the smallest step can cost

    def __init__(self, api: Api, ledger: Ledger) -> None:
        self._api = api
        self._ledger = ledger
        self._hang_up: Callable[[], None] = lambda: None  # ends a step that would otherwise go on

    @abstractmethod
    def _step(self, progress: Progress, sink: Sink, stop: Event) -> None:
        """Reads for a while, and no further than the cap allows."""

    def _work(self, cursor: str | None, sink: Sink, stop: Event, *side_jobs: Job) -> None:
        """Until `stop` is set or a job fails. Each job has a thread, as nothing can cut short a connect."""
        progress, ending = Progress(cursor, sink), Event()
        failures: SimpleQueue[Exception] = SimpleQueue()

        def run(job: Job) -> None:
            try:
                job(progress, sink, ending)
            except Exception as error:
                failures.put(error)

        threads = [Thread(target=run, args=(job,), name="x", daemon=True) for job in (self._keep_reading, *side_jobs)]
        for thread in threads:
            thread.start()
        try:
            _raise_first(failures, stop)
        finally:
            ending.set()
            self._hang_up()
            for thread in threads:
                thread.join(0.5)

    def _keep_reading(self, progress: Progress, sink: Sink, stop: Event) -> None:
        def read_within_cap() -> None:
            while not stop.is_set():
                step = self._step if self._ledger.room() >= self.least_reads else self._wait_for_tomorrow
                step(progress, sink, stop)

        stay_connected(read_within_cap, sink, stop)

    def _wait_for_tomorrow(self, progress: Progress, sink: Sink, stop: Event) -> None:
        cap = self._ledger.cap
        cause = f"the daily cap of {cap:,} reads (${cap * DOLLARS_A_READ:,.2f}) is spent"
        progress.advance(None)  # so that tomorrow's reads are not spent on today's posts
        sink.gap(cause)
        sink.disconnected(f"{cause}: waiting for 00:00 UTC, unless you raise --daily-cap", DAY - time.time() % DAY)
        while self._ledger.room() < self.least_reads and not stop.wait(CHECK_CAP_EVERY):
            pass


def today() -> int:
    return int(time.time() // DAY)


def _add(db: sqlite3.Connection, day: int, reads: int) -> None:
    db.execute("INSERT INTO spent VALUES (?1, ?2) ON CONFLICT (day) DO UPDATE SET reads = reads + ?2", (day, reads))


def _raise_first(failures: SimpleQueue[Exception], stop: Event) -> None:
    while not stop.is_set():
        try:
            failure = failures.get(timeout=0.05)
        except Empty:
            continue
        raise failure
