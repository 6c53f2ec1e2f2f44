"""A store with what stands on it: the page and API, the alerts and the report."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Protocol, Self, runtime_checkable

import msgspec

from tipwire.alerts import Deliveries, Watchlist, delivering
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.posts import Purge
from tipwire.core.story_posts import PostChange, StoryPost, Tag, Update
from tipwire.desk import HOST, PORT, Names
from tipwire.desk.store import Store, changed_after
from tipwire.desk.store.retention import expiring
from tipwire.desk.store.sqlite import SqliteStore
from tipwire.factchecks import load_factchecks
from tipwire.language.tokens import is_web_address

if TYPE_CHECKING:
    from tipwire.desk.board import Board
    from tipwire.desk.queries import PostSort

BATCH = 2000  # updates in one write


@runtime_checkable
class HasPosts(Protocol):
    """A replay."""

    def with_posts(self) -> Iterator[list[Update]]: ...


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
        self._running.enter_context(expiring(self._store))
        self._source = source
        self.url: str | None = None
        self.deliveries: Deliveries | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def put(self, updates: Iterable[Update] | HasPosts) -> None:
        """A replay brings its posts. The watchlists see each event, however soon the next one follows."""
        for batch in updates.with_posts() if isinstance(updates, HasPosts) else [updates]:
            self._put(batch)

    def _put(self, updates: Iterable[Update]) -> None:
        """A list is written in batches. An iterator's next event may be long in coming, so each is written at once."""
        one_by_one = self.deliveries or not isinstance(updates, Sequence)
        waiting: list[Update] = []
        for update in updates:
            waiting.append(update)
            is_due = one_by_one and isinstance(update, StoryEvent)
            if is_due or isinstance(update, Purge) or len(waiting) == BATCH:  # a purge spares the posts after it
                put_updates(self._store, waiting)
                waiting.clear()
            if is_due and self.deliveries:
                self.deliveries.drain(0)
        put_updates(self._store, waiting)

    def posts(
        self, story_id: str | None = None, *, sort: "PostSort" = "time", tag: Tag | None = None, q: str = ""
    ) -> Iterator[StoryPost]:
        """Those of one story, or of each story in turn. Copies are folded."""
        from pydantic import ValidationError

        from tipwire.desk.queries import PostQuery, complaints

        try:
            query = PostQuery(sort=sort, tag=tag, q=q)
        except ValidationError as error:
            raise TipwireError("; ".join(complaints(error.errors()))) from None
        board = self._board()
        story_ids = self._story_ids() if story_id is None else [story_id]
        return (post for story_id in story_ids for post in board.all_posts(story_id, query))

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
        from tipwire.desk.rendering import render_report

        return render_report(self._board(), title=title)

    def _story_ids(self) -> list[str]:
        """In the order that they opened."""
        stories = (story for story in changed_after(self._store, 0) if not story.event.merged_into)
        return [story_id for _, story_id in sorted((story.opened_at, story.event.story_id) for story in stories)]

    def _board(self) -> "Board":
        from tipwire.desk.board import Board

        return Board(self._store, _own_names(by_feed=False))

    def _status(self) -> Mapping[str, object]:
        return {**msgspec.to_builtins(self._source()), "alerts": self.deliveries.status() if self.deliveries else []}


def put_updates(store: Store, updates: Sequence[Update], feed: str | None = None) -> None:
    store.put_posts(update for update in updates if isinstance(update, PostChange))
    store.put(update for update in updates if isinstance(update, StoryEvent))
    store.redact(updates, feed)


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
