"""Cuts a replay into batches, and holds each back until it is due."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from tipwire.errors import TipwireError
from tipwire.messages import Message, Raw

LONGEST_PAUSE = 5.0  # seconds: a paced replay does not sit through a gap in its data
SLICE = 0.1  # seconds: messages that are due this close together share a batch


def batches(messages: Iterable[Message[Raw]], size: int, speed: float | None) -> Iterator[list[Message[Raw]]]:
    """A speed of 1 is real time. None is as fast as can be."""
    check(speed)
    if speed is None:
        remaining = iter(messages)
        return iter(lambda: list(islice(remaining, size)), [])
    return _paced(messages, size, speed)


def check(speed: float | None) -> None:
    if speed is not None and not speed > 0:
        raise TipwireError(f"the speed must be above 0, not {speed}: 1 is real time, and 60 is a minute a second")


def _paced(messages: Iterable[Message[Raw]], size: int, speed: float) -> Iterator[list[Message[Raw]]]:
    batch: list[Message[Raw]] = []
    due = cutoff = 0.0
    for message in messages:
        pause = min((message.at - batch[-1].at) / speed, LONGEST_PAUSE) if batch else 0.0
        if not batch:
            due = time.monotonic()
        elif due + pause > cutoff or len(batch) == size:
            _sleep_until(due)
            yield batch
            batch = []
        due += pause
        if not batch:
            cutoff = max(due, time.monotonic()) + SLICE
        batch.append(message)
    if batch:
        _sleep_until(due)
        yield batch


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
