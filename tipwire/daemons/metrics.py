"""Prometheus metrics."""

import logging
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from prometheus_client import Counter, Gauge, Histogram

from tipwire.daemons.topics import DEAD_LETTERS, Outgoing
from tipwire.sources.buffer import Status

MESSAGES = Counter("tipwire_messages", "Messages read and committed", ["stage"])
DEAD = Counter("tipwire_dead_letters", "Messages sent to dead-letters", ["stage"])
EXPIRED = Counter("tipwire_expired_offsets", "Offsets that retention deleted before they were read", ["stage"])
FAILURES = Counter("tipwire_failures", "Times that a stage had to reconnect", ["stage"])
CHECKPOINT_FAILURES = Counter("tipwire_checkpoint_failures", "Checkpoints that Redis did not take")
LAG = Gauge("tipwire_lag", "Offsets yet to be read", ["stage", "partition"])
LIVE_STORIES = Gauge("tipwire_live_stories", "Open stories", ["stage", "partition"])
SOURCE = Gauge("tipwire_source", "Whether a live source is connected, and its counts so far", ["source", "count"])
DELAY = Histogram(
    "tipwire_delay_seconds",
    "From the moment a batch's oldest message entered the pipeline to this stage's commit",
    ["stage"],
    buckets=(0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300, 3600),
)


def count(stage: str, batches: Iterable[list[Any]], answers: list[Outgoing]) -> None:
    DEAD.labels(stage).inc(sum(answer.topic == DEAD_LETTERS for answer in answers))
    for records in filter(None, batches):
        MESSAGES.labels(stage).inc(len(records))
        DELAY.labels(stage).observe(time.time() - records[0].timestamp / 1000)


def watch_source(status: Callable[[], Status]) -> None:
    """It is asked at each scrape, so the figures move on through a Kafka outage."""
    for name in ("connected", "posts", "deletions", "repeats", "gaps", "missed", "unreadable"):
        SOURCE.labels(status().source, name).set_function(partial(lambda field: getattr(status(), field), name))


def report_expiry(stage: str, partition: int, offsets: int) -> None:
    if offsets > 0:
        EXPIRED.labels(stage).inc(offsets)
        logging.getLogger(__name__).error(
            "retention deleted unread messages", extra={"partition": partition, "offsets": offsets}
        )


def forget(stage: str) -> None:
    """Drop what was measured on partitions that may now be another worker's."""
    for gauge in (LAG, LIVE_STORIES):
        gauge.remove_by_labels({"stage": stage})
