"""Follows a live source in one process, with the desk."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from threading import Event
from typing import Any, Self

from filelock import FileLock, Timeout

from tipwire import models
from tipwire.alerts import load_watchlists
from tipwire.desk import HOST, PORT
from tipwire.errors import TipwireError
from tipwire.events import StoryEvent
from tipwire.runners.desk import Desk
from tipwire.runners.durable import DurablePipeline
from tipwire.settings import SettingsLike, as_settings
from tipwire.sources.feed import LiveFeed
from tipwire.stores.sqlite import SqliteStore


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
        self.missing_models = {lang: models.missing(lang, self.settings) for lang in self.live.feed.languages}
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
