"""Keeps jobs running, each in a thread, until told to stop. It waits out outages, and says so."""

import logging
import random
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import nullcontext
from functools import partial
from threading import Event

from kafka.errors import InvalidSessionTimeoutError, KafkaError
from redis import RedisError

from tipwire.daemons import metrics
from tipwire.daemons.clients import DisplacedError
from tipwire.daemons.health import STALLED_SECONDS, Health, serving
from tipwire.daemons.threads import in_background
from tipwire.errors import TipwireError

log = logging.getLogger(__name__)

# A job runs until it is done or the event is set. It calls the function whenever it has made progress.
Job = Callable[[Event, Callable[[], None]], None]

FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0
DISPLACEMENTS = 3  # one may be a late request of our own, but two processes with one name would take turns for ever
DRAIN_SECONDS = 25  # a job that takes longer to stop is stuck in an outage, and leaving it is as safe as a crash


def supervise(jobs: Mapping[str, Job], stop: Event, address: str | None) -> None:
    """An error that is not an outage stops every job, and is raised here."""
    health, halt = Health(jobs), Event()
    with serving(address, health) if address else nullcontext():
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


def _watch(running: list[Future[None]], stop: Event, health: Health) -> None:
    warned = time.monotonic()
    while not stop.is_set():
        finished, unfinished = wait(running, 0.1, FIRST_EXCEPTION)
        if not unfinished or any(outcome.exception() for outcome in finished):
            return
        if time.monotonic() - warned > STALLED_SECONDS and (stalled := health.stalled()):
            warned = time.monotonic()
            for name, seconds in stalled.items():
                log.warning("no progress", extra={"stage": name, "seconds": seconds})


def _persist(name: str, job: Job, stop: Event, health: Health) -> None:
    pauses, displaced = _backoff(), 0

    def beat() -> None:
        nonlocal pauses
        pauses = _backoff()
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
            cause, pause = f"{'Redis' if isinstance(error, RedisError) else 'Kafka'}: {error}", next(pauses)
            health.fail(name, cause)
            metrics.FAILURES.labels(name).inc()
            log.warning("reconnecting", extra={"cause": cause, "in_seconds": round(pause, 1)})
            stop.wait(pause)
        else:
            log.info("stopped")
            return


def _backoff() -> Iterator[float]:
    pause = FIRST_PAUSE
    while True:
        yield pause * random.uniform(0.5, 1)
        pause = min(2 * pause, LONGEST_PAUSE)
