"""Mastodon's public timeline, as server-sent events. After a break, its pages give the posts that were missed."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread
from urllib.parse import SplitResult, urlencode

import requests
import urllib3
from msgspec import Raw, Struct
from msgspec.json import Decoder
from requests import Response

from tipwire.core.errors import TipwireError
from tipwire.core.network import is_loopback, parse_address, session_for
from tipwire.core.posts import Post
from tipwire.ingest.formats import mastodon
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import MAX_RECORD_BYTES, BadRecordError
from tipwire.ingest.live import timely
from tipwire.ingest.ordering import Recent
from tipwire.ingest.sources.base import HTTP_ERROR, DroppedError, Sink, is_passing, stay_connected

MAX_EVENT_BYTES = 1 << 20

TOKEN = "TIPWIRE_MASTODON_TOKEN"
SILENCE_SECONDS = 30.0  # two heartbeats
PAGE, MAX_PAGES = 40, 100  # the most statuses that a page may hold; a third of the requests allowed in five minutes
ALL_LOCAL = 50  # statuses, after which the lack of any from other servers is no chance

_CURSOR = re.compile(r"m1:(\w{1,100})", re.ASCII)  # the newest status's id
_KINDS = ("local", "remote")

_GET_A_TOKEN = (
    f"make an application with the scope read:statuses under Preferences > Development, and put its token in {TOKEN}"
)


class _Configuration(Struct):
    urls: dict[str, str | None] = {}
    timelines_access: dict[str, dict[str, str]] = {}


class _Instance(Struct):
    configuration: _Configuration


class _Listed(Struct):
    id: str


class Mastodon:
    detects = True  # languages, as it reads

    def __init__(self, address: str) -> None:
        self._url = private_url(address)
        self.name = re.sub(r"[^\w.-]", "-", f"mastodon-{self._url.hostname}", flags=re.ASCII)[:100]
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise TipwireError(f"Mastodon needs an access token from {self._url.netloc}: {_GET_A_TOKEN}")
        self._trusted = False  # the server has worked, so a refusal is its own trouble

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        timeline = _Timeline(self._url.netloc, cursor, sink)
        self._trusted = bool(cursor)
        if cursor:
            sink.gap("Mastodon cannot resend the edits and deletions made while tipwire was stopped")
        stay_connected(lambda: self._follow(timeline, sink, stop), sink, stop)

    def _follow(self, timeline: "_Timeline", sink: Sink, stop: Event) -> None:
        settings = self._settings()
        streaming = settings.urls.get("streaming")
        with self._get(private_url(streaming) if streaming else self._url, "/api/v1/streaming/public") as response:
            self._trusted = True
            timeline.note_access(settings.timelines_access.get("live_feeds", {}))
            try:
                self._catch_up(timeline, sink, stop)  # the stream is open, so nothing falls between the two
                for name, data in () if stop.is_set() else server_sent_events(response, stop, sink.connected):
                    timeline.take(name, data)
            finally:
                if not stop.is_set():
                    sink.gap("the connection ended, and Mastodon cannot resend edits and deletions")

    def _settings(self) -> _Configuration:
        with self._get(self._url, "/api/v2/instance") as response:
            data = response.raw.read(MAX_EVENT_BYTES, decode_content=True)
        try:
            return leniently(Decoder(_Instance).decode, data).configuration
        except BadRecordError:
            cause = f"{self._url.netloc} does not answer as Mastodon 4 does"
        raise DroppedError(cause, HTTP_ERROR) if self._trusted else TipwireError(f"{cause}: check the host")

    def _catch_up(self, timeline: "_Timeline", sink: Sink, stop: Event) -> None:
        """Oldest first, so that the cursor passes nothing that is yet to be read."""
        after = timeline.newest
        try:
            for _ in range(MAX_PAGES):
                if not after or stop.is_set() or not (page := self._page_after(after)):
                    return
                for after in sorted(page, key=_rank):
                    timeline.take("update", page[after])
            cause = f"only the first {PAGE * MAX_PAGES:,} are asked for"
        except (DroppedError, TipwireError, BadRecordError) as error:
            cause = str(error)
        sink.gap(f"the posts of the break could not all be fetched: {cause}")

    def _page_after(self, status_id: str) -> dict[str, bytes]:
        """The statuses that come next, by id."""
        with self._get(self._url, "/api/v1/timelines/public", min_id=status_id, limit=PAGE) as response:
            if "json" not in response.headers.get("content-type", ""):
                raise BadRecordError("the public timeline is not JSON")
            data = response.raw.read(MAX_RECORD_BYTES, decode_content=True)
        statuses = map(bytes, leniently(Decoder(list[Raw]).decode, data))
        page = {leniently(Decoder(_Listed).decode, status).id: status for status in statuses}
        return {later: status for later, status in page.items() if _rank(later) > _rank(status_id)}

    @contextmanager
    def _get(self, url: SplitResult, path: str, **query: object) -> Iterator[requests.Response]:
        """No redirect is followed, so the token goes only where it was meant to."""
        address = url._replace(path=path, query=urlencode(query)).geturl()
        try:
            with (
                session_for(url) as session,
                session.get(
                    address, auth=self._sign, stream=True, timeout=SILENCE_SECONDS, allow_redirects=False
                ) as response,
            ):
                if response.status_code != 200:
                    raise self._refusal(url.netloc, path, response.status_code)
                yield response
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            raise DroppedError.of_silence(url.netloc, SILENCE_SECONDS) from None
        except (requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
            raise DroppedError.of_failure(url.netloc, error) from None

    def _refusal(self, host: str, path: str, status: int) -> Exception:
        if is_passing(status) or (self._trusted and status != 401):
            return DroppedError.of_status(host, status)
        if status in (401, 403):
            return TipwireError(
                f"{host} refused the token (HTTP {status}): {_GET_A_TOKEN}. "
                "If it is right, the public feed is closed to it"
            )
        return TipwireError(f"{host} answered HTTP {status} for {path}: name a Mastodon 4 server with a public feed")

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


class _Timeline:
    """What has been read, over all connections."""

    def __init__(self, host: str, cursor: str | None, sink: Sink) -> None:
        found = _CURSOR.fullmatch(cursor or "")
        self.newest = found[1] if found else ""
        self._host = host
        self._sink = sink
        self._seen = Recent()
        self._disabled: set[str] = set()
        self._arrived: Counter[str] = Counter()  # statuses of each kind

    def note_access(self, live_feeds: dict[str, str]) -> None:
        self._disabled = {kind for kind in _KINDS if live_feeds.get(kind) == "disabled"}
        self._sink.limited(self._limit())

    def take(self, name: str, data: bytes | None) -> None:
        try:
            if data is None:
                raise BadRecordError(f"the event is larger than the limit of {MAX_EVENT_BYTES >> 20} MB")
            records, uri, written = leniently(lambda data: mastodon.read_event(name, data), data)
        except BadRecordError as error:
            self._sink.unreadable(str(error))
            return
        if records and isinstance(post := records[0], Post):
            self._arrived["remote" if "@" in (post.user or "") else "local"] += 1
            self._sink.limited(self._limit())
            if uri not in self._seen:  # one that was let in may be edited late
                records = timely(post, written, datetime.now(UTC))
            if post not in records:
                self._sink.left_out(post.id, "old")
            elif name == "update" and self._is_new(post, uri):
                self.newest = max(self.newest, post.id, key=_rank)
            elif name == "update":
                return
        cursor = f"m1:{self.newest}"
        self._sink.put(records, cursor if _CURSOR.fullmatch(cursor) else None)

    def _is_new(self, post: Post, uri: str | None) -> bool:
        """The feed knows repeats by id, but a status can come again under another."""
        if uri:
            if uri in self._seen and (uri, post.id) not in self._seen:
                return False
            self._seen.add(uri)
            self._seen.add((uri, post.id))
        return True

    def _limit(self) -> str | None:
        """A disabled feed connects like any other, and stays empty unless the account has permission to view it."""
        closed = self._disabled - self._arrived.keys()
        fix = "use an account that may view live feeds, or another server"
        if len(closed) == len(_KINDS):
            return f"{self._host} has disabled its live feeds, and no post has come: {fix}"
        if closed:
            [kind], [other] = closed, set(_KINDS) - closed
            return f"{self._host} has disabled its {kind} live feed, so only {other} posts come: {fix}"
        if self._arrived["local"] >= ALL_LOCAL and not self._arrived["remote"]:
            return f"only local posts come from {self._host}, and none from the rest of the network"
        return None


def server_sent_events(
    response: Response, stop: Event, on_line: Callable[[], None] = lambda: None
) -> Iterator[tuple[str, bytes | None]]:
    """Each event's name and data, until the stream ends or `stop` is set. Data over the limit comes as None."""
    name, data = "", b""
    for line in _lines(response, stop):
        on_line()
        field, _, value = line.partition(b":")
        if field == b"event":
            name = value.strip().decode(errors="replace")
        elif field == b"data" and len(data) <= MAX_EVENT_BYTES:
            data += value + b"\n"
        elif not line:
            if data:
                yield name, data.strip() if len(data) <= MAX_EVENT_BYTES else None
            name, data = "", b""


def _lines(response: Response, stop: Event) -> Iterator[bytes]:
    """The middle of an overlong line is left out."""
    done, rest = Event(), b""
    Thread(target=_interrupt, args=[response, stop, done], daemon=True).start()
    try:
        while chunk := response.raw.read1(1 << 16, decode_content=True):
            *lines, rest = (rest[: MAX_EVENT_BYTES + 16] + chunk).split(b"\n")
            yield from (line.removesuffix(b"\r") for line in lines)
    finally:
        done.set()


def _interrupt(response: Response, stop: Event, done: Event) -> None:
    while not done.is_set():
        if stop.wait(0.2):
            with suppress(OSError, ValueError, RuntimeError):  # it has just ended by itself
                response.raw.shutdown()
            return


def private_url(address: str) -> SplitResult:
    url = parse_address(address, ("http", "https"), "mastodon:your.server.example")
    if url.scheme != "https" and not is_loopback(url.hostname):
        raise TipwireError(f"the token would travel unencrypted to {url.netloc}: the server must be reached by https")
    return url


def _rank(status_id: str) -> tuple[int, str]:
    """Ids rise with time."""
    return len(status_id), status_id
