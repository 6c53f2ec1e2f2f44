"""Keeps jobs running, each in a thread, until told to stop. It waits out outages, and serves their health."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import msgspec
from kafka.errors import InvalidSessionTimeoutError, KafkaError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from redis import RedisError

from tipwire.core.backoff import Backoff
from tipwire.core.errors import TipwireError
from tipwire.core.redis_errors import explained
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.broker import Broker, in_background
from tipwire.runtime.kafka.clients import DisplacedError
from tipwire.runtime.kafka.stages import StageMonitor

log = logging.getLogger(__name__)

STALLED_SECONDS = 30
OK = "ok"

# A job runs until it is done or the event is set. It calls the function whenever it has made progress.
Job = Callable[[Event, Callable[[], None]], None]

BACKOFF = Backoff(0.25, 15.0, jitter=0.5)
DISPLACEMENTS = 3  # one may be a late request of our own, but two processes with one name would take turns for ever
DRAIN_SECONDS = 25  # a job that takes longer to stop is stuck in an outage, and leaving it is as safe as a crash


def run_daemon(jobs: Mapping[str, Job], stop: Event, broker: Broker, monitor: StageMonitor | None = None) -> None:
    """Supervises jobs that never end. Their log and /health also tell of any stage that is down, wherever it ran."""
    monitor = monitor or StageMonitor()
    with monitor.looking(broker):
        supervise(jobs, stop, broker.deployment.metrics, lambda: monitor.down)


def supervise(
    jobs: Mapping[str, Job], stop: Event, address: str | None = None, down: Callable[[], dict[str, str]] = dict
) -> None:
    """An error that is not an outage stops every job, and is raised here."""
    health = _Health(jobs, down)
    halt = Event()
    with _serving(address, health) if address else nullcontext():
        running = [in_background(partial(_persist, name, job, halt, health), name) for name, job in jobs.items()]
        try:
            _watch(running, stop, health)
        finally:
            halt.set()
            finished, stuck = wait(running, DRAIN_SECONDS)
    for outcome in finished:
        outcome.result()
    if stuck:
        log.warning("stopped without draining; the next start catches up")


class _Health:
    """Whether each job is making progress."""

    def __init__(self, jobs: Iterable[str], down: Callable[[], dict[str, str]]) -> None:
        self._down = down
        self._beats = dict.fromkeys(jobs, time.monotonic())
        self._failures: dict[str, str | None] = dict.fromkeys(self._beats, "starting")

    def beat(self, job: str) -> None:
        self._beats[job] = time.monotonic()
        self._failures[job] = None

    def fail(self, job: str, cause: str) -> None:
        self._failures[job] = cause

    def stalled(self) -> dict[str, int]:
        """The jobs that have made no progress of late, and for how many seconds."""
        silences = {job: int(time.monotonic() - beat) for job, beat in self._beats.items()}
        return {job: seconds for job, seconds in silences.items() if seconds >= STALLED_SECONDS}

    def own_states(self) -> dict[str, str]:
        failures = {job: cause for job, cause in self._failures.items() if cause}
        return dict.fromkeys(self._beats, OK) | dict.fromkeys(self.stalled(), "stalled") | failures

    def states(self) -> dict[str, str]:
        """With the stages that are down, in any process. A job's own trouble says more than what is seen of it."""
        own = self.own_states()
        return own | {stage: cause for stage, cause in self._down().items() if own.get(stage, OK) == OK}


def _watch(running: list[Future[None]], stop: Event, health: _Health) -> None:
    warned = time.monotonic()
    while not stop.is_set():
        finished, unfinished = wait(running, 0.1, FIRST_EXCEPTION)
        if not unfinished or any(outcome.exception() for outcome in finished):
            return
        if time.monotonic() - warned > STALLED_SECONDS and (stalled := health.stalled()):
            warned = time.monotonic()
            for name, seconds in stalled.items():
                log.warning("no progress", extra={"stage": name, "seconds": seconds})


def _persist(name: str, job: Job, stop: Event, health: _Health) -> None:
    failures = displaced = 0

    def beat() -> None:
        nonlocal failures
        failures = 0
        health.beat(name)

    while not stop.is_set():
        try:
            job(stop, beat)
        except InvalidSessionTimeoutError:
            raise TipwireError("TIPWIRE_SESSION_SECONDS is outside what the broker allows, usually 6 to 1800") from None
        except (KafkaError, RedisError) as error:
            displaced += isinstance(error, DisplacedError)
            if displaced == DISPLACEMENTS:
                raise TipwireError(f"giving up: {error.args[0]}") from None
            cause = explained(error) if isinstance(error, RedisError) else f"Kafka: {error}"
            pause = BACKOFF.pause(failures)
            failures += 1
            health.fail(name, cause)
            monitoring.FAILURES.labels(name).inc()
            log.warning("reconnecting", extra={"cause": cause, "in_seconds": round(pause, 1)})
            stop.wait(pause)
        else:
            log.info("stopped")
            return


@contextmanager
def _serving(address: str, health: _Health) -> Iterator[None]:
    """Serves the health checks and /metrics at HOST:PORT, or at PORT on loopback."""
    checks = {"/health": health.states, "/health/self": health.own_states}

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0]
            if path == "/metrics":
                self._reply(200, CONTENT_TYPE_LATEST, generate_latest())
            elif path in checks:
                states = checks[path]()
                status = 200 if set(states.values()) == {OK} else 503
                self._reply(status, "application/json", msgspec.json.encode(states))
            else:
                self._reply(404, "text/plain", b"Try /health, /health/self or /metrics\n")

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
