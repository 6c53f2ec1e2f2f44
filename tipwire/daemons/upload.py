"""Produces a replay of files. Its messages are the same every time, so one that was cut short can be resumed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, islice, takewhile
from threading import Event
from zlib import crc32

from tipwire.daemons.bookmarks import Bookmark, FeedWriter, feed_writer, is_taken
from tipwire.daemons.broker import Broker
from tipwire.daemons.clients import DisplacedError
from tipwire.daemons.topics import Outgoing
from tipwire.errors import TipwireError
from tipwire.ingest.lanes import DEFAULT_NAME, Feed
from tipwire.messages import End, Message, Raw
from tipwire.posts import Record
from tipwire.runners import pacing

SOURCE = "files"
BATCH = 5000


def claim_name(broker: Broker) -> str:
    """The first of replay, replay-2 and so on that is not in use."""
    for name in (DEFAULT_NAME if number == 1 else f"{DEFAULT_NAME}-{number}" for number in count(1)):
        if not is_taken(broker, name):
            with suppress(DisplacedError), feed_writer(broker, name, claiming=True) as writer:
                if writer.bookmark(SOURCE) is None:
                    writer.commit([], Bookmark(source=SOURCE))
                    break
    return name


class Upload:
    """`run` may be called again after an error. A stop ends the feed early, which closes its stories."""

    def __init__(self, broker: Broker, feed: Feed, records: Iterable[Record], speed: float | None, stop: Event) -> None:
        self._broker = broker
        self._feed = feed
        self._messages = feed.messages(takewhile(lambda _: not stop.is_set(), records))
        self._speed = speed
        self._batches: Iterator[list[Message[Raw]]] | None = None
        self._batch: list[Message[Raw]] = []  # taken from the files, but not known to be committed
        self._done = Bookmark(source=SOURCE)

    @property
    def ended(self) -> bool:
        return self._done.ended

    def run(self, _: Event, beat: Callable[[], None]) -> None:
        with feed_writer(self._broker, self._feed.name) as writer:
            stored = writer.bookmark(SOURCE) or self._done
            if self._batches is None:
                self._skip_to(stored, writer)
                self._batches = pacing.batches(self._messages, BATCH, self._speed)
            elif stored != self._done:  # the commit that seemed to fail did not
                self._confirm(stored, self._after(self._batch, writer)[1])
            while batch := self._batch or next(self._batches, []):
                self._batch = batch
                messages, bookmark = self._after(batch, writer)
                writer.commit(messages, bookmark)
                self._batch, self._done = [], bookmark
                beat()

    def _skip_to(self, stored: Bookmark, writer: FeedWriter) -> None:
        if stored.ended:
            raise TipwireError(f"feed {self._feed.name} has already been replayed: choose another name with --feed")
        for batch in pacing.batches(islice(self._messages, stored.seq), BATCH, None):
            self._done = self._after(batch, writer)[1]
        self._confirm(stored, self._done)

    def _confirm(self, stored: Bookmark, expected: Bookmark) -> None:
        if stored != expected:
            raise TipwireError(
                f"feed {self._feed.name} was begun with other posts or options, or has another writer: "
                "choose another name with --feed"
            )
        self._batch, self._done = [], stored

    def _after(self, batch: list[Message[Raw]], writer: FeedWriter) -> tuple[list[Outgoing], Bookmark]:
        """The batch encoded, and the bookmark that follows it."""
        messages, checksum = writer.encode(batch, self._feed.lanes, live=False), self._done.checksum
        for message in messages:
            checksum = crc32(message.value, checksum)
        seq = self._done.seq + len(batch)
        ended = bool(batch) and isinstance(batch[-1].body, End) and batch[-1].lane == self._feed.lanes[-1]
        return messages, Bookmark(source=SOURCE, seq=seq, checksum=checksum, ended=ended)
