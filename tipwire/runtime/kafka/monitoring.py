"""The daemons' Prometheus metrics, and their logs as JSON lines."""

import logging
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import asdict
from prometheus_client import Counter, Gauge, Histogram

from tipwire.ingest.sources.feed import Status
from tipwire.runtime.kafka.topics import DEAD_LETTERS, Causes, DeadLetter, Outgoing

log = logging.getLogger(__name__)

MESSAGES = Counter("tipwire_messages", "Messages read and committed", ["stage"])
DEAD = Counter("tipwire_dead_letters", "Messages sent to dead-letters", ["stage"])
EXPIRED = Counter("tipwire_expired_offsets", "Offsets that retention deleted before they were read", ["stage"])
FAILURES = Counter("tipwire_failures", "Times that a stage had to reconnect", ["stage"])
CHECKPOINT_FAILURES = Counter("tipwire_checkpoint_failures", "Checkpoints that Redis did not take")
LAG = Gauge("tipwire_lag", "Offsets yet to be read", ["stage", "partition"])
LIVE_STORIES = Gauge("tipwire_live_stories", "Open stories", ["stage", "partition"])
STAGE_UP = Gauge("tipwire_stage_up", "Whether a stage, in any process, is at work", ["stage"])
SOURCE = Gauge("tipwire_source", "Whether a live source is connected, and its counts so far", ["source", "count"])
DELAY = Histogram(
    "tipwire_delay_seconds",
    "From the moment a batch's oldest message entered the pipeline to this stage's commit",
    ["stage"],
    buckets=(0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300, 3600),
)

REPEAT_SECONDS = 30
DEAD_LETTER_SECONDS = 10

_STANDARD = {*vars(logging.makeLogRecord({})), "message"}


class DeadLetterLog:
    """Logs the first at once, and then their numbers by cause now and then, so that a flood stays readable."""

    def __init__(self, stage: str) -> None:
        self._total = DEAD.labels(stage)
        self._causes = Causes()
        self._due = 0.0

    def add(self, committed: Iterable[Outgoing]) -> None:
        """Call it at every turn, with or without any."""
        for answer in committed:
            if answer.topic == DEAD_LETTERS:
                self._total.inc()
                self._causes.add(msgspec.json.decode(answer.value or b"", type=DeadLetter))
        if time.monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        for cause in self._causes.commonest():
            log.error("dead letters", extra=asdict(cause))
            self._due = time.monotonic() + DEAD_LETTER_SECONDS
        self._causes = Causes()


def count(stage: str, batches: Iterable[list[Any]]) -> None:
    for records in filter(None, batches):
        MESSAGES.labels(stage).inc(len(records))
        DELAY.labels(stage).observe(time.time() - records[0].timestamp / 1000)


def watch_source(status: Callable[[], Status]) -> None:
    """It is asked at each scrape, so the figures move on through a Kafka outage."""
    for name in ("connected", "posts", "deletions", "repeats", "gaps", "missed", "unreadable", "withheld", "old"):
        SOURCE.labels(status().source, name).set_function(partial(lambda field: getattr(status(), field), name))


def count_expired(stage: str, partition: int, offsets: int) -> None:
    if offsets > 0:
        EXPIRED.labels(stage).inc(offsets)
        log.error("retention deleted unread messages", extra={"partition": partition, "offsets": offsets})


def forget(stage: str) -> None:
    """Drop what was measured on partitions that may now be another worker's."""
    for gauge in (LAG, LIVE_STORIES):
        gauge.remove_by_labels({"stage": stage})


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.addFilter(_Throttle())
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.ERROR)
    logging.getLogger("tipwire").setLevel(logging.INFO)


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "stage": record.threadName if record.name.startswith("tipwire") else record.name,
            "message": record.getMessage(),
            **{name: value for name, value in vars(record).items() if name not in _STANDARD},
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry, enc_hook=str).decode()


class _Throttle(logging.Filter):
    """The Kafka client logs every retry. Each kind of line from a library passes once in a while."""

    def __init__(self) -> None:
        self._passed: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        kind = (record.pathname, record.lineno)
        if not record.name.startswith("tipwire") and record.created < self._passed.get(kind, 0) + REPEAT_SECONDS:
            return False
        self._passed[kind] = record.created
        return True
