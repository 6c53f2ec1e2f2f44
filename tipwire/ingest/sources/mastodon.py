"""Mastodon's public timeline, as server-sent events. It has no replay, so every disconnection is a gap."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from threading import Event, Thread
from urllib.parse import SplitResult

import requests
import urllib3
from msgspec import Struct
from msgspec.json import Decoder
from requests import Response

from tipwire.core.errors import TipwireError
from tipwire.core.network import is_loopback, parse_address, session_for
from tipwire.core.posts import Post
from tipwire.ingest.formats import mastodon
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import BadRecordError
from tipwire.ingest.live import timely
from tipwire.ingest.ordering import Recent, identity
from tipwire.ingest.sources.base import DroppedError, Sink, stay_connected

MAX_EVENT_BYTES = 1 << 20

TOKEN = "TIPWIRE_MASTODON_TOKEN"
SILENCE_SECONDS = 30.0  # two heartbeats

_GET_A_TOKEN = (
    f"make an application with the scope read:statuses under Preferences > Development, and put its token in {TOKEN}"
)


class _Configuration(Struct):
    urls: dict[str, str | None] = {}
    timelines_access: dict[str, dict[str, str]] = {}


class _Instance(Struct):
    configuration: _Configuration


class Mastodon:
    def __init__(self, address: str) -> None:
        self._url = private_url(address)
        self.name = re.sub(r"[^\w.-]", "-", f"mastodon-{self._url.hostname}", flags=re.ASCII)[:100]
        self._token = os.environ.get(TOKEN, "").strip()
        if not re.fullmatch(r"[!-~]+", self._token):
            raise TipwireError(f"Mastodon needs an access token from {self._url.netloc}: {_GET_A_TOKEN}")

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        seen = Recent()
        stay_connected(lambda: self._follow(seen, sink, stop), sink, stop)

    def _follow(self, seen: Recent, sink: Sink, stop: Event) -> None:
        with self._get(self._streaming_url(), "/api/v1/streaming/public") as response:
            try:
                for name, data in server_sent_events(response, stop, sink.connected):
                    _take(name, data, seen, sink)
            finally:
                if not stop.is_set():
                    sink.gap("the connection ended, and Mastodon cannot resend what came meanwhile")

    def _streaming_url(self) -> SplitResult:
        with self._get(self._url, "/api/v2/instance") as response:
            data = response.raw.read(MAX_EVENT_BYTES, decode_content=True)
        try:
            settings = leniently(Decoder(_Instance).decode, data).configuration
        except BadRecordError:
            raise TipwireError(f"{self._url.netloc} does not answer as Mastodon 4 does: check the host") from None
        if set(settings.timelines_access.get("live_feeds", {}).values()) == {"disabled"}:
            raise TipwireError(f"{self._url.netloc} has disabled its public feeds: choose another server")
        return private_url(streaming) if (streaming := settings.urls.get("streaming")) else self._url

    @contextmanager
    def _get(self, url: SplitResult, path: str) -> Iterator[requests.Response]:
        """No redirect is followed, so the token goes only where it was meant to."""
        address = url._replace(path=path, query="").geturl()
        try:
            with (
                session_for(url) as session,
                session.get(
                    address, auth=self._sign, stream=True, timeout=SILENCE_SECONDS, allow_redirects=False
                ) as response,
            ):
                if response.status_code != 200:
                    raise _refusal(url.netloc, path, response.status_code)
                yield response
        except (requests.ReadTimeout, urllib3.exceptions.ReadTimeoutError):
            raise DroppedError.of_silence(url.netloc, SILENCE_SECONDS) from None
        except (requests.RequestException, urllib3.exceptions.HTTPError, OSError) as error:
            raise DroppedError.of_failure(url.netloc, error) from None

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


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
    url = parse_address(address, ("http", "https"), "mastodon:mastodon.social")
    if url.scheme != "https" and not is_loopback(url.hostname):
        raise TipwireError(f"the token would travel unencrypted to {url.netloc}: the server must be reached by https")
    return url


def _take(name: str, data: bytes | None, seen: Recent, sink: Sink) -> None:
    try:
        if data is None:
            raise BadRecordError(f"the event is larger than the limit of {MAX_EVENT_BYTES >> 20} MB")
        records, uri, written = leniently(lambda data: mastodon.read_event(name, data), data)
    except BadRecordError as error:
        sink.unreadable(str(error))
        return
    if records and isinstance(post := records[0], Post) and uri not in seen:  # one that was let in may be edited late
        records = timely(post, written, datetime.now(UTC))
    if name == "update" and uri and records:  # the feed knows repeats by id, but a status can come again under another
        if uri in seen and (uri, identity(records[0])) not in seen:
            return
        seen.add(uri)
        seen.add((uri, identity(records[0])))
    sink.put(records)


def _refusal(host: str, path: str, status: int) -> Exception:
    if status >= 500 or status in (408, 429):
        return DroppedError.of_status(host, status)
    if status in (401, 403):
        return TipwireError(
            f"{host} refused the token (HTTP {status}): {_GET_A_TOKEN}. If it is right, the public feed is closed to it"
        )
    return TipwireError(f"{host} answered HTTP {status} for {path}: name a Mastodon 4 server with a public feed")
