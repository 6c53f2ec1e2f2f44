"""X's recent search, page by page and within the budget: as a source, and to fill the stream's holes."""

from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from threading import Event

import tweepy

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Post
from tipwire.ingest.formats.values import BadRecordError
from tipwire.ingest.sources.base import HTTP_ERROR, DroppedError, Sink
from tipwire.ingest.sources.x.api import DEAREST_POST, Api, Payload, decode
from tipwire.ingest.sources.x.budget import DAY, Ledger, Metered, Progress

INDEX_DELAY = 12.0  # seconds for a post to become searchable
REACH = 7 * DAY - 3600  # X refuses to search further back than a week
SMALLEST_PAGE, LARGEST_PAGE = 10, 100
MAX_POSTS = 10_000  # in one sweep, as they are held until the oldest is known

OVERLAP = 30.0  # seconds; the stream delivers late and out of order, and a repeat is free
_CHECK_EVERY = 0.1

INTERVAL = 15.0
SECONDS_A_QUERY = 4.0  # half of X's rate limit, which leaves the rest for further pages
CATCHING_UP = 900.0  # a longer span than this is old news, and gets only half of the budget


class Search:
    MAX_LENGTH = 512

    def __init__(self, api: Api, ledger: Ledger, queries: Sequence[str]) -> None:
        self.api = api
        self.ledger = ledger
        self.queries = queries

    def page(self, size: int, leaving: int, **params: object) -> Payload | None:
        """None if the most that it could cost would not leave `leaving` reads."""
        if not (hold := self.ledger.hold(size * DEAREST_POST, leaving)):
            return None
        client = self.api.client(tweepy.Client)
        bill: dict[str, int] = {}  # a page that fails is asked for again, and X bills it once
        try:
            with client.session:
                payload = decode(client.search_recent_tweets(max_results=size, **params).content)
            bill = payload.bill()
        except BadRecordError as error:
            raise DroppedError(str(error), HTTP_ERROR) from None
        finally:
            self.ledger.charge(bill, refund=hold)
        if payload.errors and not payload.items:
            raise DroppedError(f"X's search failed ({payload})", HTTP_ERROR)
        return payload


class _Sweep:
    """The posts of one span. X gives the newest first, so a short budget loses the oldest.

    A `sparing` sweep leaves half of the day's remaining reads for posts that are yet to come.
    """

    def __init__(self, search: Search, since: float, until: float, *, sparing: bool) -> None:
        self._search = search
        self._since = int(since)  # X takes whole seconds
        self.until = int(until)
        self._leaving = max(search.ledger.room(), 0) // 2 if sparing else 0
        self._pages: deque[tuple[str, str | None]] = deque((query, None) for query in search.queries)
        self._posts: dict[str, Post] = {}
        self._shortfall: str | None = None

    def run(self, sink: Sink, stop: Event) -> None:
        """Takes the queries in turn. After a DroppedError, it can be called again to carry on."""
        while self._pages and not stop.is_set():
            query, token = self._pages.popleft()
            try:
                payload = self._page(query, token)
            except (DroppedError, TipwireError):
                self._pages.appendleft((query, token))
                raise
            if payload:
                self._posts |= {post.id: post for post in payload.records(sink) if isinstance(post, Post)}
                if payload.meta.next_token not in (None, token):
                    self._pages.append((query, payload.meta.next_token))

    def finish(self, sink: Sink) -> list[Post]:
        """The posts, oldest first. The sink is told if any are missing."""
        if self._shortfall:
            sink.gap(self._shortfall)
        return sorted(self._posts.values(), key=lambda post: (post.created_at, len(post.id), post.id))

    def _page(self, query: str, token: str | None) -> Payload | None:
        if self._since < (oldest := int(self._search.api.now() - REACH)) - 1800:  # seldom, as pages share a span
            self._since, self._shortfall = oldest, "X's search reaches back only 7 days"
        if len(self._posts) >= MAX_POSTS:
            self._shortfall = f"only the newest {MAX_POSTS:,} posts of a search are fetched"
        elif self._since < self.until:
            start, end = (datetime.fromtimestamp(moment, UTC) for moment in (self._since, self.until))
            size = self._size() if token else SMALLEST_PAGE  # most spans hold few posts, and a crash forfeits the hold
            payload = self._search.page(
                size, self._leaving, query=query, next_token=token, start_time=start, end_time=end
            )
            if payload:
                return payload
            self._shortfall = "the daily cap leaves too little to search for all the missed posts"
        return None

    def _size(self) -> int:
        """A page holds at most half of the spare reads, so that it does not starve other readers meanwhile."""
        affordable = (self._search.ledger.room() - self._leaving) // 2 // DEAREST_POST
        return max(SMALLEST_PAGE, min(affordable, LARGEST_PAGE))


class Poller(Metered):
    """The source `x-search`: recent search alone, polled."""

    name = "x-search"
    least_reads = SMALLEST_PAGE * DEAREST_POST

    def __init__(self, api: Api, ledger: Ledger, search: Search) -> None:
        super().__init__(api, ledger)
        self._search = search
        self._sweep: _Sweep | None = None  # kept across failures

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        self._sweep = None
        self._work(cursor, sink, stop)

    def _step(self, progress: Progress, sink: Sink, stop: Event) -> None:
        until = self._api.now() - INDEX_DELAY
        since = progress.reached
        if since is None:
            since = until - INTERVAL
            progress.advance(since)
            self._sweep = None
        sweep = self._sweep = self._sweep or _Sweep(self._search, since, until, sparing=until - since > CATCHING_UP)
        sweep.run(sink, stop)
        if stop.is_set():
            return
        self._sweep = None
        sink.connected()
        progress.advance(sweep.until, sweep.finish(sink))
        if self._ledger.room() >= self.least_reads:
            stop.wait(max(INTERVAL, SECONDS_A_QUERY * len(self._search.queries)))


def fill_holes(search: Search, progress: Progress, sink: Sink, stop: Event) -> None:
    """Searches the spans that drops and restarts leave in the stream. It runs in a thread of its own."""
    while not stop.wait(_CHECK_EVERY):
        hole = progress.oldest_hole()
        if hole and search.api.now() >= hole[1] + INDEX_DELAY:
            sweep = _Sweep(search, hole[0] - OVERLAP, hole[1], sparing=True)
            _complete(sweep, sink, stop)
            if not stop.is_set():
                progress.fill_oldest_hole(sweep.finish(sink))


def _complete(sweep: _Sweep, sink: Sink, stop: Event) -> None:
    for failures in count():
        try:
            sweep.run(sink, stop)
            return
        except DroppedError as dropped:
            stop.wait(dropped.backoff.pause(failures))
        except TipwireError as error:  # an app may be allowed the stream, but not search
            sink.gap(f"search could not fill a gap: {error}")
            return
