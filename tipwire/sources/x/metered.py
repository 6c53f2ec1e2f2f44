"""What X's two sources share: retrying, pausing at the daily cap, and stopping at once."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Event, Thread

from tipwire.sources.reconnect import stay_connected
from tipwire.sources.source import Sink
from tipwire.sources.x.api import Api
from tipwire.sources.x.ledger import DAY, DOLLARS_A_READ, Ledger
from tipwire.sources.x.progress import Progress

CHECK_CAP_EVERY = 1.0

Job = Callable[[Progress, Sink, Event], None]


class Metered(ABC):
    tracks = True  # X has matched the phrases, by rules of its own, and billed for each match
    least_reads: int  # the most that the smallest step can cost

    def __init__(self, api: Api, ledger: Ledger) -> None:
        self._api, self._ledger = api, ledger
        self._hang_up: Callable[[], None] = lambda: None  # ends a step that would otherwise go on

    @abstractmethod
    def _step(self, progress: Progress, sink: Sink, stop: Event) -> None:
        """Reads for a while, and no further than the cap allows."""

    def _work(self, cursor: str | None, sink: Sink, stop: Event, *side_jobs: Job) -> None:
        """Until `stop` is set or a job fails. Each job has a thread, as nothing can cut short a connect."""
        progress, ending = Progress(cursor, sink), Event()
        failures: SimpleQueue[Exception] = SimpleQueue()

        def run(job: Job) -> None:
            try:
                job(progress, sink, ending)
            except Exception as error:
                failures.put(error)

        threads = [Thread(target=run, args=(job,), name="x", daemon=True) for job in (self._keep_reading, *side_jobs)]
        for thread in threads:
            thread.start()
        try:
            _raise_first(failures, stop)
        finally:
            ending.set()
            self._hang_up()
            for thread in threads:
                thread.join(0.5)

    def _keep_reading(self, progress: Progress, sink: Sink, stop: Event) -> None:
        def read_within_cap() -> None:
            while not stop.is_set():
                step = self._step if self._ledger.room() >= self.least_reads else self._sit_out_the_day
                step(progress, sink, stop)

        stay_connected(read_within_cap, sink, stop)

    def _sit_out_the_day(self, progress: Progress, sink: Sink, stop: Event) -> None:
        cap = self._ledger.cap
        cause = f"the daily cap of {cap:,} reads (${cap * DOLLARS_A_READ:,.2f}) is spent"
        progress.advance(None)  # so that tomorrow's reads are not spent on today's posts
        sink.gap(cause)
        sink.disconnected(f"{cause}: waiting for 00:00 UTC, unless you raise --daily-cap", DAY - time.time() % DAY)
        while self._ledger.room() < self.least_reads and not stop.wait(CHECK_CAP_EVERY):
            pass


def _raise_first(failures: SimpleQueue[Exception], stop: Event) -> None:
    while not stop.is_set():
        try:
            failure = failures.get(timeout=0.05)
        except Empty:
            continue
        raise failure
