"""The source `x`: the filtered stream, with search to fill its holes."""

from functools import partial
from threading import Event

from tipwire.sources.source import Sink
from tipwire.sources.x.api import Api
from tipwire.sources.x.connection import Connection
from tipwire.sources.x.filler import fill_holes
from tipwire.sources.x.ledger import Ledger
from tipwire.sources.x.metered import Metered
from tipwire.sources.x.payload import DEAREST_POST
from tipwire.sources.x.progress import Progress
from tipwire.sources.x.rules import Rules
from tipwire.sources.x.search import Search


class Stream(Metered):
    name = "x"
    least_reads = DEAREST_POST

    def __init__(self, api: Api, ledger: Ledger, search: Search, rules: Rules) -> None:
        super().__init__(api, ledger)
        self._search, self._rules = search, rules

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        with self._ledger.sole_stream():
            self._work(cursor, sink, stop, partial(fill_holes, self._search))

    def _step(self, progress: Progress, sink: Sink, stop: Event) -> None:
        self._rules.install()
        connection = Connection(self._api, self._ledger, self._rules, progress, sink, stop)
        self._hang_up = connection.hang_up
        connection.read()
