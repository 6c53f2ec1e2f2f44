"""A store with what stands on it: the page and API, the alerts and the report."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Self

import msgspec

from tipwire.alerts import Deliveries, Watchlist, delivering
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.desk import HOST, PORT, Names
from tipwire.desk.store import Store
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.factchecks import load_factchecks
from tipwire.language.tokens import is_web_address


class Desk:
    """Use it in a `with` block. With no store, its stories live in memory."""

    def __init__(self, store: Store | None = None, source: Callable[[], object] = dict, factchecks: str = "") -> None:
        """`source` tells how the stories' source is doing, for the page and /api/status."""
        self._factchecks = factchecks or os.environ.get("TIPWIRE_FACTCHECKS", "")
        if self._factchecks:
            load_factchecks(self._factchecks)  # a bad file is refused now
        self._public_url = _public_url()
        self._running = ExitStack()
        self._store = store or SqliteStore(None)
        self._running.callback(self._store.close)
        self._source = source
        self.url: str | None = None
        self.deliveries: Deliveries | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def put(self, events: Iterable[StoryEvent]) -> None:
        """The watchlists see each event, however soon the next one follows."""
        for event in events:
            self._store.put([event])
            if self.deliveries:
                self.deliveries.drain(0)

    def serve(self, host: str = HOST, port: int = PORT, handles: Names | None = None) -> str:
        """Start the page and the API, and return their URL."""
        from tipwire.desk.server import serving

        names = handles or _own_names(by_feed=True)
        server = serving(
            self._store, host=host, port=port, status=self._status, names=names, factchecks=self._factchecks
        )
        self.url = self._running.enter_context(server)
        return self.url

    def alert(self, watchlists: Iterable[Watchlist], handles: Names | None = None) -> Deliveries:
        """Start to send notices of the stories that change from now on."""
        sending = delivering(self._store, watchlists, desk_url=self._public_url or self.url, names=handles)
        self.deliveries = self._running.enter_context(sending)
        return self.deliveries

    def report(self, title: str = "tipwire") -> str:
        """One self-contained HTML page."""
        from tipwire.desk.board import Board
        from tipwire.desk.rendering import render_report

        return render_report(Board(self._store, _own_names(by_feed=False)), title=title)

    def _status(self) -> Mapping[str, object]:
        return {**msgspec.to_builtins(self._source()), "alerts": self.deliveries.status() if self.deliveries else []}


def _own_names(*, by_feed: bool) -> Names:
    """For a desk whose source gave it none."""
    from tipwire.ingest.sources.handles import Handles  # slow to import

    return Handles(None, by_feed=by_feed)


def _public_url() -> str | None:
    """Where those who get its alerts reach the desk."""
    url = os.environ.get("TIPWIRE_DESK_URL")
    if url and not is_web_address(url):
        raise TipwireError("TIPWIRE_DESK_URL must be the desk's whole address, such as https://desk.example.org")
    return url
