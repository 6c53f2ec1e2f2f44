"""The source `x-search`: recent search alone, polled."""

from threading import Event

from tipwire.sources.source import Sink
from tipwire.sources.x import search
from tipwire.sources.x.api import Api
from tipwire.sources.x.ledger import Ledger
from tipwire.sources.x.metered import Metered
from tipwire.sources.x.payload import DEAREST_POST
from tipwire.sources.x.progress import Progress
from tipwire.sources.x.search import Search, Sweep

INTERVAL = 15.0
SECONDS_A_QUERY = 4.0  # half of X's rate limit, which leaves the rest for further pages
CATCHING_UP = 900.0  # a longer span than this is old news, and gets only half of the budget


class Poller(Metered):
    name = "x-search"
    least_reads = search.SMALLEST_PAGE * DEAREST_POST

    def __init__(self, api: Api, ledger: Ledger, searcher: Search) -> None:
        super().__init__(api, ledger)
        self._search = searcher
        self._sweep: Sweep | None = None  # kept across failures

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        self._sweep = None
        self._work(cursor, sink, stop)

    def _step(self, progress: Progress, sink: Sink, stop: Event) -> None:
        until = self._api.now() - search.INDEX_DELAY
        if (since := progress.reached) is None:
            progress.advance(since := until - INTERVAL)
            self._sweep = None
        sweep = self._sweep = self._sweep or Sweep(self._search, since, until, sparing=until - since > CATCHING_UP)
        sweep.run(sink, stop)
        if stop.is_set():
            return
        self._sweep = None
        sink.connected()
        progress.advance(sweep.until, sweep.finish(sink))
        if self._ledger.room() >= self.least_reads:
            stop.wait(max(INTERVAL, SECONDS_A_QUERY * len(self._search.queries)))
