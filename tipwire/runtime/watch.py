"""Follows a live source in one process, with the desk."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from threading import Event
from typing import Any, Self

import msgspec
from filelock import FileLock, Timeout
from msgspec.structs import replace

from tipwire.alerts import load_watchlists
from tipwire.core import zstd
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, Raw
from tipwire.core.settings import MODEL_SETTINGS, Settings, SettingsLike, as_settings
from tipwire.desk import HOST, PORT
from tipwire.desk.store import Heartbeat
from tipwire.desk.store.sqlite import PADDING, SqliteStore
from tipwire.ingest.sources.feed import Batch, LiveFeed
from tipwire.language import missing_models
from tipwire.runtime.desk import Desk
from tipwire.runtime.pipeline import Pipeline

# What lets a live feed carry on after a crash: a checkpoint of its clusters, and the messages since.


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


# The pipeline with its state in SQLite.
#
# Each batch of messages commits together with its stories and the source's bookmark. So after a crash, the last
# checkpoint and the batches since give the very state that was lost.


CHECKPOINT_SECONDS, CHECKPOINT_MESSAGES = 300, 100_000  # whichever comes first


class DurablePipeline:
    def __init__(self, store: SqliteStore, feed: str, settings: Settings) -> None:
        self._store, self._journal, self._settings = store, Journal(store, feed), settings
        self._feed, self._pulse, self._pipeline = feed, Heartbeat(store), Pipeline(settings)
        self._journalled, self._saved_at = 0, time.monotonic()
        self._in_step = True  # the pipeline has taken exactly what the journal holds

    def follow(self, live: LiveFeed, stop: Event) -> Generator[StoryEvent, None, None]:
        """Yields each event once it is stored."""
        yield from self._recover()
        try:
            with closing(live.batches(self._journal.bookmark(), stop)) as batches:
                for batch in batches:
                    if batch.messages or live.status().connected:
                        self._pulse.beat(self._feed, time.time())
                    yield from self._take(batch)
                    if self._checkpoint_due():
                        self._checkpoint()
        finally:
            if self._in_step and self._journalled:
                self._checkpoint()

    def _recover(self) -> list[StoryEvent]:
        """The journal runs again under the settings that it had. Only other models could make it find news."""
        found: list[StoryEvent] = []
        if saved := self._journal.checkpoint():
            settings, snapshot = saved
            former = Pipeline(replace(settings, **{name: getattr(self._settings, name) for name in MODEL_SETTINGS}))
            former.cluster.restore(snapshot)
            for messages in self._journal.batches():
                found += self._keep(messages, former.process(messages))
            self._pipeline.cluster.restore(former.cluster.snapshot())
        self._checkpoint()
        return found

    def _take(self, batch: Batch) -> list[StoryEvent]:
        self._in_step = False
        output = self._pipeline.process(batch.messages)
        with self._store.transaction():
            self._journal.append(batch.messages, batch.bookmark)
            events = self._keep(batch.messages, output)
        self._in_step = True
        self._journalled += len(batch.messages)
        return events

    def _keep(self, taken: Sequence[Message[Raw]], output: Sequence[Message[StoryEvent]]) -> list[StoryEvent]:
        events = self._store.put(message.body for message in output)
        self._store.redact((message.body for message in taken), self._feed)  # another feed's ids may mean other posts
        return events

    def _checkpoint_due(self) -> bool:
        stale = time.monotonic() - self._saved_at > CHECKPOINT_SECONDS
        return self._journalled >= (1 if stale else CHECKPOINT_MESSAGES)

    def _checkpoint(self) -> None:
        self._journal.start_from(self._settings, self._pipeline.cluster.snapshot())
        self._journalled, self._saved_at = 0, time.monotonic()


class Watch:
    """Enter it to open the desk, and iterate over it for the story events, until `stop` is set."""

    def __init__(
        self,
        source: str,
        *,
        db: Path | str = "tipwire.db",
        watchlist: Path | str | None = None,
        host: str = HOST,
        port: int | None = PORT,
        settings: SettingsLike = None,
        stop: Event | None = None,
        **feed_options: Any,
    ) -> None:
        self.settings = as_settings(settings)
        self.live = LiveFeed(source, window=self.settings.window_size_in_seconds, **feed_options)
        self.missing_models = missing_models(self.live.feed.languages, self.settings)
        self._watchlists = load_watchlists(Path(watchlist)) if watchlist else []
        self._db, self._host, self._port = Path(db), host, port
        self._stop = stop or Event()
        self._events: Iterator[StoryEvent] | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            store = SqliteStore(self._db)
            self.desk = stack.enter_context(Desk(store, self.live.status))
            stack.enter_context(_sole_watcher(self._db, self.live.name))
            if self._port is not None:
                self.desk.serve(self._host, self._port, self.live.handles)
            self.desk.alert(self._watchlists, self.live.handles)
            pipeline = DurablePipeline(store, self.live.name, self.settings)
            self._events = stack.enter_context(closing(pipeline.follow(self.live, self._stop)))
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def __iter__(self) -> Iterator[StoryEvent]:
        if self._events is None:
            raise TipwireError("iterate over a watch inside its `with` block")
        return self._events


def _sole_watcher(db: Path, feed: str) -> AbstractContextManager[object]:
    """The lock goes with its process, however that ends."""
    try:
        return FileLock(f"{db.resolve()}-{feed}.lock").acquire(timeout=0)
    except Timeout:
        raise TipwireError(f"another tipwire is watching feed {feed} in {db}: stop it, or name another --db") from None
