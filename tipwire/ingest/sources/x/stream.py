"""The source `x`: the filtered stream, with search to fill its holes."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from threading import Event
from typing import NoReturn

import tweepy

from tipwire.core.posts import Post, Record
from tipwire.ingest.formats.values import BadRecordError
from tipwire.ingest.sources.base import HTTP_ERROR, DroppedError, Sink
from tipwire.ingest.sources.x.api import DEAREST_POST, ENDED, Api, Payload, decode, disconnection
from tipwire.ingest.sources.x.budget import Ledger, Metered, Progress
from tipwire.ingest.sources.x.rules import Rules
from tipwire.ingest.sources.x.search import Search, fill_holes

HEARTBEAT = 20.0


class Stream(Metered):
    name = "x"
    least_reads = DEAREST_POST

    def __init__(self, api: Api, ledger: Ledger, search: Search, rules: Rules) -> None:
        super().__init__(api, ledger)
        self._search = search
        self._rules = rules

    def read(self, cursor: str | None, sink: Sink, stop: Event) -> None:
        with self._ledger.sole_stream():
            self._work(cursor, sink, stop, partial(fill_holes, self._search))

    def _step(self, progress: Progress, sink: Sink, stop: Event) -> None:
        self._rules.install()
        connection = _Connection(self._api, self._ledger, self._rules, progress, sink, stop)
        self._hang_up = connection.hang_up
        connection.read()


class _OverError(Exception):
    """The source was stopped, or the cap is reached."""


class _Connection:
    """Every way out of tweepy's loop raises, as its retries cannot be stopped and do not pause after a clean end."""

    def __init__(self, api: Api, ledger: Ledger, rules: Rules, progress: Progress, sink: Sink, stop: Event) -> None:
        self._api = api
        self._ledger = ledger
        self._rules = rules
        self._progress = progress
        self._sink = sink
        self._stop = stop
        self._heard = False
        self._client = client = api.client(tweepy.StreamingClient)
        client.on_connect = self._on_connect
        client.on_data = self._on_line
        client.on_keep_alive = self._on_heartbeat
        client.on_closed = _on_closed
        client.on_request_error = _on_other_status
        client.on_exception = _raise

    def read(self) -> None:
        """Until the stop or the cap. Any other end is a DroppedError or a TipwireError. The socket is then closed."""
        with suppress(_OverError):
            self._end_if_stopped()
            self._client.filter()

    def hang_up(self) -> None:
        self._client.session.interrupt()

    def _on_connect(self) -> None:
        self._end_if_stopped()
        self._progress.skip_to(self._api.now() + 1)  # X gives its time in whole seconds
        self._rules.delete_left_behind()

    def _on_heartbeat(self) -> None:
        """It may have lain in a buffer while the machine slept, so it vouches only for its own interval."""
        self._end_if_stopped()
        self._note_life()
        self._advance((self._progress.reached or 0) + HEARTBEAT)
        _end_if_capped(self._ledger.room())

    def _on_line(self, line: bytes) -> None:
        self._end_if_stopped()
        self._note_life()
        try:
            payload = decode(line)
        except BadRecordError as error:
            room = self._ledger.charge({f"unreadable {time.time_ns()}": DEAREST_POST})
            self._sink.unreadable(str(error))
        else:
            room = self._ledger.charge(payload.bill())
            self._take(payload)
        _end_if_capped(room)

    def _note_life(self) -> None:
        """A server may accept a connection and send nothing, so it counts from its first line."""
        if not self._heard:
            self._heard = True
            self._sink.connected()

    def _take(self, payload: Payload) -> None:
        if payload.items:
            records = payload.records(self._sink) if self._rules.wants(payload) else []
            self._advance(max((r.created_at.timestamp() for r in records if isinstance(r, Post)), default=0), records)
        elif dropped := disconnection(payload):
            raise dropped
        else:
            self._sink.unreadable(f"X sent no post, but: {str(payload) or 'an unknown message'}")

    def _advance(self, to: float, records: Sequence[Record] = ()) -> None:
        self._progress.advance(max(self._progress.reached or 0, min(to, self._api.now())), records)

    def _end_if_stopped(self) -> None:
        if self._stop.is_set():
            raise _OverError


def _end_if_capped(room: int) -> None:
    if room < DEAREST_POST:
        raise _OverError


def _on_closed(response: object) -> NoReturn:
    raise DroppedError("X ended the stream", ENDED)


def _on_other_status(status: int) -> NoReturn:
    raise DroppedError(f"X answered with HTTP {status} and no stream", HTTP_ERROR)


def _raise(error: Exception) -> NoReturn:
    raise error
