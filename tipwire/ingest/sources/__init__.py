"""Live sources, by name or as the user's own objects. A network's client library is loaded only if it is asked for."""

import os
import pkgutil
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from importlib.metadata import EntryPoints, entry_points
from threading import Event, Lock
from typing import Any, Literal

import msgspec

from tipwire.core.errors import TipwireError, loading, running
from tipwire.core.posts import Record
from tipwire.ingest.feed import FEED_NAME, Listed, items, languages_of
from tipwire.ingest.recording import checked
from tipwire.ingest.sources.base import Sink, Source

ENTRY_POINTS = "tipwire.sources"
MAX_CURSOR_BYTES = 1000  # it is stored with a Kafka offset, which has room for 4,096
PAUSE_AT = 0.9  # the buffer's fullness at which a user's source waits

_decode_record: Callable[[bytes], Record] = msgspec.json.Decoder(Record).decode

OwnSource = Source | Iterable[Record] | Callable[[], Source | Iterable[Record]]


def is_live(name: object) -> bool:
    """Whether this names a live source. A file of such a name is written ./bluesky."""
    if not isinstance(name, str):
        return False
    kind, _, address = name.partition(":")
    if name in ("x", "x-search") or kind in ("bluesky", "mastodon") or (kind == "python" and address):
        return True
    return kind in _installed().names


def open_source(given: str | OwnSource, track: Listed, lang: Listed, feed: str | None, daily_cap: int | None) -> Source:
    """Checks the options, and connects to nothing."""
    if isinstance(given, str) and not is_live(given):
        known = ["bluesky", "mastodon:HOST", "x", "x-search", *sorted(_installed().names)]
        raise TipwireError(
            f"there is no live source {given.partition(':')[0]!r}: choose {', '.join(known)} or python:MODULE:FUNCTION"
        )
    if isinstance(given, str) and given in ("x", "x-search"):
        from tipwire.ingest.sources.x import open_x

        kind: Literal["x", "x-search"] = "x" if given == "x" else "x-search"
        return open_x(kind, items(track), languages_of(lang), feed or kind, daily_cap)
    if daily_cap is not None:
        raise TipwireError("--daily-cap is for X, where reads cost money: leave it out for other sources")
    return _named(given) if isinstance(given, str) else _OwnSource(given)


def source_name(own: object) -> str:
    """The name of a source's object or function, made fit for a feed."""
    name = getattr(own, "name", None) or getattr(own, "__name__", "")
    return name if isinstance(name, str) and FEED_NAME.fullmatch(name) else "custom"


@cache
def _installed() -> EntryPoints:
    return entry_points(group=ENTRY_POINTS)


def _named(name: str) -> Source:
    kind, colon, address = name.partition(":")
    if kind == "bluesky":
        from tipwire.ingest.sources.bluesky import Jetstream

        return Jetstream([address] if colon else None)
    if kind == "mastodon":
        from tipwire.ingest.sources.mastodon import Mastodon

        return Mastodon(address)
    with loading(f"the source {kind}"):
        given = pkgutil.resolve_name(address) if kind == "python" else _installed()[kind].load()
    if kind == "python":
        return _OwnSource(given)
    return _OwnSource(partial(given, address) if address else given, kind)


class _OwnSource:
    """A user's `Source` or iterable, or a function that returns either, with all that it gives checked."""

    def __init__(self, given: Any, name: str | None = None) -> None:
        is_factory = isinstance(given, type) or (callable(given) and not hasattr(given, "read"))
        name = name or source_name(given)
        with running(f"the source {name}"):
            self._source = given() if is_factory else given
        self._resumable = isinstance(self._source, Source)
        if not self._resumable and (
            not isinstance(self._source, Iterable) or isinstance(self._source, str | bytes | os.PathLike)
        ):
            raise TipwireError(
                f"this {type(self._source).__name__} is not a source: give an iterable of posts, "
                "or an object with a name and read(cursor, sink, stop)"
            )
        self.name = self._source.name if self._resumable else name
        self.tracks = getattr(self._source, "tracks", False)

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        sink.connected()
        own_sink = _OwnSink(sink, self.name, stop)
        with running(f"the source {self.name}"):
            if self._resumable:
                self._source.read(cursor, own_sink, stop)
                return
            for record in self._source:
                own_sink.put([record])
                if stop.is_set():
                    return


class _OwnSink:
    """Checks records as if they were read from a file, and waits for room so that none is lost to a full buffer."""

    def __init__(self, sink: Sink, name: str, stop: Event) -> None:
        self._sink = sink
        self._name = name
        self._stop = stop
        self._lock = Lock()  # a source may put from several threads
        self._closed = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._sink, name)

    def put(self, records: Sequence[Record], cursor: str | None = None) -> None:
        fits = isinstance(cursor, str) and len(msgspec.json.encode(cursor)) <= MAX_CURSOR_BYTES
        if cursor is not None and not fits:
            raise TipwireError(f"the cursor of source {self._name} must be a string of up to {MAX_CURSOR_BYTES} bytes")
        records = [self._checked(record) for record in records]
        with self._lock:
            # It is only full here after `stop`. No later cursor may be stored, or the next run would skip these.
            self._closed |= self._sink.fullness() >= 1
            if self._closed:
                return
            self._sink.put(records, cursor)
            while self._sink.fullness() > PAUSE_AT and not self._stop.is_set():
                self._stop.wait(0.05)

    def _checked(self, record: object) -> Record:
        if not isinstance(record, Record):
            raise TipwireError(f"the source {self._name} gave a {type(record).__name__}, not a Post, Deletion or Purge")
        try:
            return checked(_decode_record(msgspec.json.encode(record)))
        except (TypeError, ValueError, OverflowError) as error:
            raise TipwireError(f"the source {self._name} gave a bad {type(record).__name__}: {error}") from None
