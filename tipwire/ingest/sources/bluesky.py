"""Bluesky, through Jetstream: a WebSocket of JSON events that needs no account."""

import os
import ssl
import struct
import time
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count, islice
from math import inf
from threading import Event
from urllib.parse import SplitResult, urlencode, urlsplit
from zlib import crc32

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect

from tipwire.core.errors import TipwireError
from tipwire.core.network import authorities, is_loopback, parse_address, session_for
from tipwire.core.posts import Record
from tipwire.ingest.formats import bluesky
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import BadRecordError, shown
from tipwire.ingest.ordering import Recent, identity
from tipwire.ingest.sources.base import DroppedError, Sink, is_passing, stay_connected
from tipwire.ingest.sources.handles import APPVIEW, AT_ONCE, PER_REQUEST, PUBLIC_FEED, Handles, profiles

OVERLAP_US = 5_000_000
WITNESSES = 3  # frames in a row that must agree on a leap, so that a wrong time cannot carry the cursor off
LISTED = 96  # records: their checksums are what fits in a bookmark

HOSTS = [f"jetstream{number}.us-{coast}.bsky.network" for number in (1, 2) for coast in ("east", "west")]
V2_PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
SILENCE_SECONDS = 30.0
MAX_FRAME_BYTES = 2 << 20
HANG_UP_AT, RETURN_AT = 0.9, 0.5  # the buffer's fullness
_POLL_SECONDS = 0.2

OWN_APPVIEW = "TIPWIRE_BLUESKY_APPVIEW"
GATHER_SECONDS = 0.5  # for which posts wait, so that their authors are looked up together


class Jetstream:
    """Without addresses it reads Bluesky's public hosts. Bluesky is asked about authors only if it is the host."""

    detects = True  # languages, as it reads

    def __init__(self, addresses: Sequence[str] | None = None) -> None:
        self.urls = [parse_address(host, ("ws", "wss"), "bluesky:wss://HOST/subscribe") for host in addresses or HOSTS]
        self.name = "jetstream" if addresses else PUBLIC_FEED
        self.appview = _appview(self.urls)
        self.handles = Handles(self.appview)

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        position = Cursor(cursor)
        gate = _Gate(position, self.appview, self.handles, sink)
        session = _Session(position, gate, sink, stop, trusted=len(self.urls) > 1 or bool(position.newest))
        hosts = (turn % len(self.urls) for turn in count(position.host))
        with closing(gate):
            stay_connected(lambda: session.follow(self.urls, next(hosts)), sink, stop)


class Cursor:
    """Where to resume. That reads some seconds again, so it also tells which of those records were read before.

    Times are the server's, in microseconds. Unlike sequence numbers, they mean nearly the same on every host.
    """

    def __init__(self, cursor: str | None) -> None:
        try:
            newest, floor, listed, *host = (cursor or "0 0 ").split(" ")
            self.host = int(host[0]) if host else 0  # a restart returns to it, as another's times differ a little
            self.newest, self._floor = int(newest), int(floor)  # no record up to the floor is listed any more
            checksums = [checksum for (checksum,) in struct.iter_unpack(">I", b64decode(listed))]
        except (ValueError, struct.error):
            raise TipwireError("the stored cursor is damaged: start afresh with another --db or --feed") from None
        self._times = deque([self.newest] * len(checksums))
        self._checksums = deque(checksums)
        self._latest: deque[int] = deque(maxlen=WITNESSES)
        self._earliest = self._floor + 1 if self.newest else inf  # what came before this was never wanted
        self._at_start = self.newest, self._floor, frozenset(checksums)

    def __str__(self) -> str:
        listed = b64encode(struct.pack(f">{len(self._checksums)}I", *self._checksums)).decode()
        floor = self._floor or (self._earliest - 1 if self.newest else 0)
        return f"{self.newest} {floor} {listed} {self.host}"

    @property
    def resume_from(self) -> int | None:
        return int(max(self.newest - OVERLAP_US, min(self._earliest, self.newest))) if self.newest else None

    def advance(self, time_us: int, records: list[Record]) -> list[Record]:
        """Returns the records that did not come before the restart. The feed knows the repeats since then."""
        admitted = [record for record in records if self._admits(time_us, crc32(identity(record).encode()))]
        self._earliest = min(self._earliest, time_us)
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


class _Gate:
    """Holds events until it knows whether their authors may be shown, and then moves the cursor past them."""

    def __init__(self, cursor: Cursor, appview: str | None, handles: Handles, sink: Sink) -> None:
        self._cursor = cursor
        self._handles = handles
        self._sink = sink
        self._screen = bluesky.Screen()
        self._appview = appview if bluesky.LOGGED_IN_ONLY in self._screen.hiding else None
        self._http = session_for(urlsplit(appview or ""))
        self._checked = Recent()  # DIDs: the stream tells of any later change to their profiles
        self._unchecked: set[str] = set()
        self._held: list[bluesky.Event] = []
        self._held_since = 0.0

    def add(self, event: bluesky.Event) -> None:
        author = event.post and event.post.user
        if self._appview and author and author not in self._checked:
            self._unchecked.add(author)
        if not self._held:
            self._held_since = time.monotonic()
        self._held.append(event)

    def is_due(self) -> bool:
        is_gathering = 0 < len(self._unchecked) < AT_ONCE * PER_REQUEST
        return not is_gathering or time.monotonic() - self._held_since > GATHER_SECONDS

    def release(self) -> None:
        """After a DroppedError the events are gone, and the cursor brings them again."""
        held, self._held = self._held, []
        unchecked, self._unchecked = self._unchecked, set()
        if self._appview and unchecked:
            if not self._cursor.newest:  # so that even the first events can be brought again
                for event in held[:WITNESSES]:
                    self._cursor.advance(event.time_us, [])
            self._check(self._appview, sorted(unchecked))
        if held:
            self._sink.connected()
        for event in held:
            if event.identity:
                self._handles.learn(*event.identity)
            records = self._screen.records(event)
            if event.post and event.post not in records:
                self._sink.left_out(event.post.id, "withheld")
            self._sink.put(self._cursor.advance(event.time_us, records), str(self._cursor))

    def close(self) -> None:
        self._http.close()

    def _check(self, appview: str, dids: list[str]) -> None:
        try:
            found = profiles(self._http, appview, dids)
        except DroppedError as error:
            cause = f"posts wait until it is known whose may be shown, as {error}"
            raise DroppedError(cause, error.backoff) from None
        for profile in found:
            self._handles.learn(profile.did, profile.handle)
            if self._screen.hides(profile.labels):
                self._screen.hide(profile.did)
        for did in dids:
            self._checked.add(did)


class _Session:
    def __init__(self, cursor: Cursor, gate: _Gate, sink: Sink, stop: Event, *, trusted: bool) -> None:
        self._cursor = cursor
        self._gate = gate
        self._sink = sink
        self._stop = stop
        self._trusted = trusted  # the address has worked, so a refusal is the server's trouble
        self._since = 0  # what this connection asked for
        self._expected: int | None = None  # the newest time read, until this connection's first event confirms it
        self._skip_ahead = False

    def follow(self, urls: list[SplitResult], host: int) -> None:
        while self._sink.fullness() > RETURN_AT:
            if self._stop.wait(_POLL_SECONDS):
                return
        url, cursor = urls[host], None if self._skip_ahead else self._cursor.resume_from
        read = partial(bluesky.read_v2 if url.path.endswith(V2_PATH) else bluesky.read_v1, since_us=cursor or 0)
        with self._connection(url, cursor) as socket:
            self._since, self._expected = cursor or 0, self._cursor.newest if cursor else None
            self._skip_ahead, self._trusted = False, True
            try:
                for data in self._frames(socket, url):
                    try:
                        self._take(leniently(read, data), host)
                    except BadRecordError as error:
                        self._sink.unreadable(str(error))
            finally:
                self._gate.release()

    @contextmanager
    def _connection(self, url: SplitResult, cursor: int | None) -> Iterator[ClientConnection]:
        try:
            with connect(
                _subscription(url, cursor),
                ssl=_tls() if url.scheme == "wss" else None,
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
        if not self._trusted and not is_passing(status):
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
            if self._gate.is_due():
                self._gate.release()

    def _take(self, event: bluesky.Event, host: int) -> None:
        if event.error:
            raise DroppedError(f"Jetstream sent the error {shown(event.error)}")
        if event.outdated or (self._expected and event.time_us > self._expected + OVERLAP_US):
            self._sink.gap("the cursor is older than what Jetstream keeps")
            self._expected = None
        if event.time_us:
            self._expected = None
        if event.time_us and event.time_us >= self._since:  # the server starts from its segment's start, long before
            self._cursor.host = host
            timely = event.timely()
            if event.post and not timely.post:
                self._sink.left_out(event.post.id, "old")
            self._gate.add(timely)


def _appview(urls: list[SplitResult]) -> str | None:
    if address := os.environ.get(OWN_APPVIEW, "").strip():
        return parse_address(address, ("http", "https"), f"{OWN_APPVIEW}={APPVIEW}").geturl().rstrip("/")
    return APPVIEW if all((url.hostname or "").endswith(".bsky.network") for url in urls) else None


def _tls() -> ssl.SSLContext:
    """Python's own store of certificates is empty on some machines."""
    context = ssl.create_default_context()
    context.load_verify_locations(authorities())
    return context


def _subscription(url: SplitResult, cursor: int | None) -> str:
    wanted = "collections" if url.path.endswith(V2_PATH) else "wantedCollections"
    query = {wanted: bluesky.COLLECTIONS, "maxMessageSizeBytes": MAX_FRAME_BYTES // 2}
    added = urlencode(query | ({"cursor": cursor} if cursor else {}), doseq=True)
    path = url.path if url.path.strip("/") else "/subscribe"
    return url._replace(path=path, query=f"{url.query}&{added}".lstrip("&")).geturl()
