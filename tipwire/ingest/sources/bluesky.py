"""Bluesky, through Jetstream: a WebSocket of JSON events that needs no account."""

import struct
import time
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from threading import Event
from urllib.parse import SplitResult, urlencode
from zlib import crc32

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from tipwire.core.errors import TipwireError
from tipwire.core.network import is_loopback, parse_address
from tipwire.core.posts import Record
from tipwire.ingest.formats import bluesky
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import BadRecordError, shown
from tipwire.ingest.ordering import identity
from tipwire.ingest.sources.base import DroppedError, Sink, stay_connected
from tipwire.ingest.sources.handles import APPVIEW, PUBLIC_FEED, Handles

OVERLAP_US = 5_000_000
WITNESSES = 3  # frames in a row that must agree on a leap, so that a wrong time cannot carry the cursor off
LISTED = 96  # records: their checksums are what fits in a bookmark

HOSTS = [f"jetstream{number}.us-{coast}.bsky.network" for number in (1, 2) for coast in ("east", "west")]
V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
SILENCE_SECONDS = 30.0
MAX_FRAME_BYTES = 2 << 20
HANG_UP_AT, RETURN_AT = 0.9, 0.5  # the buffer's fullness
_POLL_SECONDS = 0.2


class Jetstream:
    """Without addresses it reads Bluesky's public hosts, and only then are handles looked up at Bluesky."""

    def __init__(self, addresses: Sequence[str] | None = None) -> None:
        self.urls = [parse_address(host, ("ws", "wss"), "bluesky:wss://HOST/subscribe") for host in addresses or HOSTS]
        self.name = "jetstream" if addresses else PUBLIC_FEED
        self.handles = Handles(None if addresses else APPVIEW)

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        session = _Session(Cursor(cursor), self.handles, sink, stop, alone=len(self.urls) == 1)
        urls = cycle(self.urls)
        stay_connected(lambda: session.follow(next(urls)), sink, stop)


class Cursor:
    """Where to resume. That reads some seconds again, so it also tells which of those records were read before.

    Times are the server's, in microseconds. Unlike sequence numbers, they mean the same on every host.
    """

    def __init__(self, cursor: str | None) -> None:
        try:
            newest, floor, listed = (cursor or "0 0 ").split(" ")
            self.newest, self._floor = int(newest), int(floor)  # no record up to the floor is listed any more
            checksums = [checksum for (checksum,) in struct.iter_unpack(">I", b64decode(listed))]
        except (ValueError, struct.error):
            raise TipwireError("the stored cursor is damaged: start afresh with another --db or --feed") from None
        self._times = deque([self.newest] * len(checksums))
        self._checksums = deque(checksums)
        self._latest: deque[int] = deque(maxlen=WITNESSES)
        self._at_start = self.newest, self._floor, frozenset(checksums)

    def __str__(self) -> str:
        listed = b64encode(struct.pack(f">{len(self._checksums)}I", *self._checksums)).decode()
        return f"{self.newest} {self._floor} {listed}"

    @property
    def resume_from(self) -> int | None:
        return self.newest - OVERLAP_US if self.newest else None

    def advance(self, time_us: int, records: list[Record]) -> list[Record]:
        """Returns the records that did not come before the restart. The feed knows the repeats since then."""
        admitted = [record for record in records if self._admits(time_us, crc32(identity(record).encode()))]
        self.newest = max(self.newest, self._believed(time_us))
        return admitted

    def _believed(self, time_us: int) -> int:
        """This machine's clock may be wrong, so it vouches only for a first frame, which has nothing before it."""
        self._latest.append(time_us)
        if time_us <= (self.newest or time.time_ns() // 1000) + OVERLAP_US:
            return time_us
        return min(self._latest) if len(self._latest) == WITNESSES else 0

    def _admits(self, time_us: int, checksum: int) -> bool:
        newest, floor, listed = self._at_start
        if time_us <= floor or (min(time_us, self.newest) <= newest + OVERLAP_US and checksum in listed):
            return False
        self._times.append(time_us)
        self._checksums.append(checksum)
        if len(self._checksums) > LISTED:
            self._checksums.popleft()
            self._floor = max(self._floor, min(islice(self._times, WITNESSES)))
            self._times.popleft()
        return True


class _Session:
    def __init__(self, cursor: Cursor, handles: Handles, sink: Sink, stop: Event, *, alone: bool) -> None:
        self._cursor = cursor
        self._handles = handles
        self._sink = sink
        self._stop = stop
        self._alone = alone
        self._expected: int | None = None  # the newest time read, until this connection's first event confirms it
        self._skip_ahead = False

    def follow(self, url: SplitResult) -> None:
        while self._sink.fullness() > RETURN_AT:
            if self._stop.wait(_POLL_SECONDS):
                return
        cursor = None if self._skip_ahead else self._cursor.resume_from
        with self._connection(url, cursor) as socket:
            self._expected = self._cursor.newest if cursor else None
            self._skip_ahead = False
            for data in self._frames(socket, url):
                self._sink.connected()
                try:
                    self._take(leniently(bluesky.read_v2 if url.path.endswith(V2_PATH) else bluesky.read_v1, data))
                except BadRecordError as error:
                    self._sink.unreadable(str(error))

    @contextmanager
    def _connection(self, url: SplitResult, cursor: int | None) -> Iterator[ClientConnection]:
        try:
            with connect(
                _subscription(url, cursor),
                proxy=None if is_loopback(url.hostname) else True,
                max_size=MAX_FRAME_BYTES,
                ping_interval=None,  # a server may answer pings and deliver nothing, so only events count
                close_timeout=0.5,
            ) as socket:
                yield socket
        except InvalidStatus as error:
            raise self._refusal(url, error.response.status_code) from None
        except (OSError, WebSocketException) as error:
            if isinstance(error, ConnectionClosed) and error.sent and error.sent.code == CloseCode.MESSAGE_TOO_BIG:
                self._skip_ahead = True  # the cursor would lead to the same frame
                self._sink.gap(f"{url.netloc} sent a frame over {MAX_FRAME_BYTES >> 20} MB, so reading goes on live")
            raise DroppedError.of_failure(url.netloc, error) from None

    def _refusal(self, url: SplitResult, status: int) -> Exception:
        if self._alone and status < 500 and status not in (408, 429):
            return TipwireError(
                f"{url.netloc} answered HTTP {status}: check that it is a Jetstream server, and that the path is "
                f"/subscribe for version 1 or {V2_PATH} for version 2"
            )
        return DroppedError.of_status(url.netloc, status)

    def _frames(self, socket: ClientConnection, url: SplitResult) -> Iterator[bytes]:
        heard = time.monotonic()
        while not self._stop.is_set():
            if self._sink.fullness() > HANG_UP_AT:
                raise DroppedError("the buffer is nearly full, so reading resumes from the cursor when there is room")
            if time.monotonic() - heard > SILENCE_SECONDS:
                raise DroppedError.of_silence(url.netloc, SILENCE_SECONDS)
            with suppress(TimeoutError):
                yield socket.recv(_POLL_SECONDS, decode=False)
                heard = time.monotonic()

    def _take(self, event: bluesky.Event) -> None:
        if event.error:
            raise DroppedError(f"Jetstream sent the error {shown(event.error)}")
        if event.outdated or (self._expected and event.time_us > self._expected + OVERLAP_US):
            self._sink.gap("the cursor is older than what Jetstream keeps")
            self._expected = None
        if event.identity:
            self._handles.learn(*event.identity)
        if event.time_us:
            self._expected = None
            self._sink.put(self._cursor.advance(event.time_us, event.timely().records), str(self._cursor))


def _subscription(url: SplitResult, cursor: int | None) -> str:
    wanted = "collections" if url.path.endswith(V2_PATH) else "wantedCollections"
    query = {wanted: bluesky.COLLECTIONS, "maxMessageSizeBytes": MAX_FRAME_BYTES // 2}
    added = urlencode(query | ({"cursor": cursor} if cursor else {}), doseq=True)
    path = url.path if url.path.strip("/") else "/subscribe"
    return url._replace(path=path, query=f"{url.query}&{added}".lstrip("&")).geturl()
