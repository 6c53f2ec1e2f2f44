"""The failures that a retry may mend, and the waits that X asks for after each kind."""

from collections import Counter
from typing import Literal

Kind = Literal["network", "ended", "http", "rate"]

NETWORK_STEP, NETWORK_MOST = 0.25, 16.0
HTTP_FIRST, HTTP_MOST = 5.0, 320.0
RATE_FIRST, RATE_MOST = 60.0, 960.0  # the last outlasts a rate limit's window of 15 minutes


class SetbackError(Exception):
    """`ended` is a stream that X closed. `not_before` is how many seconds X itself said to wait."""

    def __init__(self, kind: Kind, cause: str, not_before: float = 0) -> None:
        super().__init__(cause)
        self.kind, self.not_before = kind, min(not_before, RATE_MOST)


class Backoff:
    def __init__(self) -> None:
        self._failures: Counter[Kind] = Counter()

    def after(self, setback: SetbackError) -> float:
        """The seconds to wait."""
        earlier = min(self._failures[setback.kind], 100)
        self._failures[setback.kind] += 1
        waits: dict[Kind, float] = {
            "network": min(NETWORK_STEP * earlier, NETWORK_MOST),
            "ended": min(HTTP_FIRST * 2 ** (earlier - 1), HTTP_MOST) if earlier else 0,
            "http": min(HTTP_FIRST * 2**earlier, HTTP_MOST),
            "rate": min(RATE_FIRST * 2**earlier, RATE_MOST),
        }
        return max(waits[setback.kind], setback.not_before)

    def reset(self) -> None:
        self._failures.clear()
