"""How long to wait before trying again."""

import random
from typing import NamedTuple


class Backoff(NamedTuple):
    """Pauses in seconds that double or, given a step, grow by it."""

    first: float
    longest: float
    step: float | None = None
    jitter: float = 0.0  # up to this share is taken off at random, so that clients do not retry together

    def pause(self, earlier_failures: int) -> float:
        if self.step is None:
            seconds = self.first * 2.0 ** min(earlier_failures, 32)
        else:
            seconds = self.first + self.step * earlier_failures
        return min(seconds, self.longest) * (1 - self.jitter * random.random())
