"""Whether each job is making progress, and the HTTP endpoint that says so beside the metrics."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import msgspec
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tipwire.errors import TipwireError

STALLED_SECONDS = 30


class Health:
    def __init__(self, jobs: Iterable[str]) -> None:
        self._beats = dict.fromkeys(jobs, time.monotonic())
        self._troubles: dict[str, str | None] = dict.fromkeys(self._beats, "starting")

    def beat(self, job: str) -> None:
        self._beats[job], self._troubles[job] = time.monotonic(), None

    def fail(self, job: str, cause: str) -> None:
        self._troubles[job] = cause

    def stalled(self) -> dict[str, int]:
        """The jobs that have made no progress of late, and for how many seconds."""
        silences = {job: int(time.monotonic() - beat) for job, beat in self._beats.items()}
        return {job: seconds for job, seconds in silences.items() if seconds >= STALLED_SECONDS}

    def report(self) -> dict[str, str]:
        stalled = self.stalled()
        return {job: trouble or ("stalled" if job in stalled else "ok") for job, trouble in self._troubles.items()}


@contextmanager
def serving(address: str, health: Health) -> Iterator[None]:
    """Serves /health and /metrics at HOST:PORT, or at PORT on loopback."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            if self.path == "/metrics":
                self._reply(200, CONTENT_TYPE_LATEST, generate_latest())
            elif self.path == "/health":
                report = health.report()
                self._reply(
                    200 if set(report.values()) == {"ok"} else 503, "application/json", msgspec.json.encode(report)
                )
            else:
                self._reply(404, "text/plain", b"Try /health or /metrics\n")

        def _reply(self, status: int, kind: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    host, _, port = address.rpartition(":")
    try:
        server = ThreadingHTTPServer((host or "127.0.0.1", int(port)), Handler)
    except (OSError, OverflowError) as error:
        raise TipwireError(f"TIPWIRE_METRICS: cannot listen on {address}: {error}") from None
    Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
    with server:
        try:
            yield
        finally:
            server.shutdown()
