"""The store of one machine: a SQLite file."""

import logging
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tipwire.desk.store import FORMAT, PostId, StoredPost, Story, changed_after
from tipwire.desk.store.base import BaseStore, Plan, decoded
from tipwire.desk.store.catalog import CATALOG_SCHEMA, Catalog
from tipwire.desk.store.database import ANY_OF, APPLICATION_ID, PAGE_BYTES, Database, listed
from tipwire.desk.store.keys import as_number

log = logging.getLogger(__name__)

SLOW_UPGRADE = 5000  # stories
# When SQLite moves a row between pages it may leave a copy that secure_delete misses. This column
# pushes the text after it on to overflow pages, which never move.
PADDING = f"padding BLOB DEFAULT (zeroblob({PAGE_BYTES}))"

_SCHEMA = (
    "CREATE TABLE counters (change INTEGER NOT NULL, epoch TEXT NOT NULL)",
    "INSERT INTO counters VALUES (0, hex(randomblob(8)))",
    f"CREATE TABLE stories (change INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, {PADDING}, body BLOB NOT NULL)",
    "CREATE TABLE citations (key INTEGER, story TEXT, PRIMARY KEY (key, story)) WITHOUT ROWID",
    "CREATE TABLE notes (shelf TEXT, key TEXT, value BLOB NOT NULL, PRIMARY KEY (shelf, key))",
    "CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until REAL NOT NULL)",
    f"PRAGMA application_id = {APPLICATION_ID}",
)


class SqliteStore(BaseStore):
    """A `Store`. With no path, it lives in memory."""

    def __init__(self, path: Path | str | None, *, spills: bool = False) -> None:
        super().__init__()
        self._database = Database(None if path is None else Path(path), spills=spills)
        self._catalog = Catalog(self._database)
        try:
            if self._database.format() < FORMAT:
                self._upgrade()
        except BaseException:
            self._database.close()
            raise

    def transaction(self) -> AbstractContextManager[sqlite3.Connection]:
        """Commits a caller's own tables together with what it writes here. It is re-entrant."""
        return self._database.transaction()

    def scrub(self) -> bool:
        """Takes deleted text off the disk. Call it outside a transaction, and again later if it returns False."""
        return self._database.scrub()

    def many(self, story_ids: Iterable[str]) -> list[Story]:
        wanted = list(story_ids)
        bodies = dict(self._database.rows(f"SELECT id, body FROM stories WHERE id {ANY_OF}", listed(wanted)))
        return [decoded(bodies[story_id]) for story_id in wanted if story_id in bodies]

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        rows = self._database.rows("SELECT body FROM stories WHERE change > ? ORDER BY change LIMIT ?", after, limit)
        return [decoded(body) for (body,) in rows]

    def last_change(self) -> int:
        return int(self._database.rows("SELECT change FROM counters")[0][0])

    def posts_after(self, number: int, limit: int = 500) -> list[StoredPost]:
        return self._catalog.posts_after(number, limit)

    def last_post(self) -> int:
        return self._catalog.last_post()

    def stored_posts(self, post_ids: Iterable[PostId]) -> list[StoredPost]:
        return self._catalog.stored_posts(post_ids)

    def catalog(self) -> Catalog:
        return self._catalog

    def copy(self, stories: Mapping[str, Story | None], posts: Mapping[PostId, StoredPost | None]) -> None:
        """Takes these as another store has them. None drops one."""
        self._write(lambda: Plan(self._by_id(stories), dict(stories), dict(posts)))

    def epoch(self) -> str:
        return str(self._database.rows("SELECT epoch FROM counters")[0][0])

    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        select = "SELECT key, value FROM notes WHERE shelf = ?"
        if keys is None:
            return dict(self._database.rows(select, shelf))
        return dict(self._database.rows(f"{select} AND key {ANY_OF}", shelf, listed(keys)))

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
        rows = self._database.rows(f"SELECT story FROM citations WHERE key {ANY_OF}", listed(map(as_number, keys)))
        return {story_id for (story_id,) in rows}

    def _write(self, planning: Callable[[], Plan]) -> Plan:
        with self.transaction() as connection:
            plan = planning()
            self._catalog.drop_posts(plan.posts)
            self._catalog.add_posts([stored for stored in plan.posts.values() if stored])
            if plan.after:
                self._write_stories(plan, connection)
            if plan.begins_epoch:
                connection.execute("UPDATE counters SET epoch = hex(randomblob(8))")
            self.write_notes(plan.notes)
        return plan

    def _write_stories(self, plan: Plan, connection: sqlite3.Connection) -> None:
        change = self.last_change()
        for story_id, story in plan.after.items():
            before = plan.before.get(story_id)
            connection.execute("DELETE FROM stories WHERE id = ?", (story_id,))
            if story:
                change += 1
                story = replace(story, change=change)
                row = (change, story_id, msgspec.json.encode(story))
                connection.execute("INSERT INTO stories (change, id, body) VALUES (?, ?, ?)", row)
                self._catalog.put_story(story, before)
            elif before:
                self._catalog.drop_story(before)
            lost, gained = ([(as_number(key), story_id) for key in keys] for keys in plan.key_changes(story_id))
            connection.executemany("DELETE FROM citations WHERE key = ? AND story = ?", lost)
            connection.executemany("INSERT INTO citations VALUES (?, ?)", gained)
        connection.execute("UPDATE counters SET change = ?", (change,))

    def _upgrade(self) -> None:
        """All or nothing. Format 2 adds the catalog to format 1, whose tables stay as they are."""
        with self.transaction() as connection:
            found = self._database.format()  # another process may have been quicker
            if found < 1:
                for statement in _SCHEMA:
                    connection.execute(statement)
            if found < 2:
                for statement in CATALOG_SCHEMA:
                    connection.execute(statement)
                if (stories := connection.execute("SELECT count(*) FROM stories").fetchone()[0]) > SLOW_UPGRADE:
                    log.warning("indexing the %d stories of an earlier tipwire, which is done only once", stories)
                for story in changed_after(self, 0):
                    self._catalog.put_story(story, None)
            connection.execute(f"PRAGMA user_version = {FORMAT}")
