"""Reads server-sent events from an HTTP response, in bounded memory."""

from collections.abc import Iterator
from contextlib import suppress
from threading import Event, Thread

from requests import Response

MAX_EVENT_BYTES = 1 << 20


def server_sent_events(response: Response, stop: Event) -> Iterator[tuple[str, bytes | None]]:
    """Each event's name and data, until the stream ends or `stop` is set. Data over the limit comes as None."""
    name, data = "", b""
    for line in _lines(response, stop):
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
