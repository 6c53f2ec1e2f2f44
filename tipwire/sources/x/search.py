"""Recent search over a span of time, page by page and within the budget."""

from collections import deque
from collections.abc import Sequence
from datetime import UTC, datetime
from threading import Event

import tweepy

from tipwire.errors import TipwireError
from tipwire.ingest.limits import BadRecordError
from tipwire.posts import Post
from tipwire.sources.reconnect import HTTP_ERROR, DroppedError
from tipwire.sources.source import Sink
from tipwire.sources.x.api import Api
from tipwire.sources.x.ledger import DAY, Ledger
from tipwire.sources.x.payload import DEAREST_POST, FIELDS, Payload, decode

INDEX_DELAY = 12.0  # seconds for a post to become searchable
REACH = 7 * DAY - 3600  # X refuses to search further back than a week
SMALLEST_PAGE, LARGEST_PAGE = 10, 100
MAX_POSTS = 10_000  # in one sweep, as they are held until the oldest is known


class Search:
    MAX_LENGTH = 512

    def __init__(self, api: Api, ledger: Ledger, queries: Sequence[str]) -> None:
        self.api, self.ledger, self.queries = api, ledger, queries

    def page(self, size: int, leaving: int, **params: object) -> Payload | None:
        """None if the most that it could cost would not leave `leaving` reads."""
        if not (hold := self.ledger.hold(size * DEAREST_POST, leaving)):
            return None
        client = self.api.client(tweepy.Client)
        bill: dict[str, int] = {}  # a page that fails is asked for again, and X bills it once
        try:
            with client.session:
                payload = decode(client.search_recent_tweets(max_results=size, **params, **FIELDS).content)
            bill = payload.bill()
        except BadRecordError as error:
            raise DroppedError(str(error), HTTP_ERROR) from None
        finally:
            self.ledger.charge(bill, refund=hold)
        if payload.errors and not payload.items:
            raise DroppedError(f"X's search failed ({payload})", HTTP_ERROR)
        return payload


class Sweep:
    """The posts of one span. X gives the newest first, so a short budget loses the oldest.

    A `sparing` sweep leaves half of the day's remaining reads for posts that are yet to come.
    """

    def __init__(self, search: Search, since: float, until: float, *, sparing: bool) -> None:
        self._search, self._since, self.until = search, int(since), int(until)  # X takes whole seconds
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
