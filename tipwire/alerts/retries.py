"""Which notice to try next, and when."""

import random
import time
from collections.abc import Iterable

from tipwire.alerts.outbox import Letter

FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
LONGEST_ASKED_WAIT = 3600.0


class Retries:
    """A target that fails is left alone for longer each time. A notice that it has not yet refused goes first, and
    soon, so one that it will never take holds up no other."""

    def __init__(self) -> None:
        self._refused: dict[str, float] = {}  # since the last success: when each letter last failed
        self._wait = self._pause_until = self._retry_at = 0.0

    def due(self, waiting: Iterable[Letter]) -> Letter | None:
        """The notices of one story keep their order."""
        now = time.monotonic()
        if now < self._pause_until:
            return None
        refused: dict[str, Letter] = {}
        for letter in waiting:
            if letter.id not in self._refused and letter.story_id not in refused:
                return letter
            refused.setdefault(letter.story_id, letter)
        self._refused = {letter.id: self._refused[letter.id] for letter in refused.values()}
        longest_ago = min(refused.values(), key=lambda letter: self._refused[letter.id], default=None)
        return longest_ago if now >= self._retry_at else None

    def succeeded(self) -> None:
        self._refused, self._wait = {}, 0.0

    def failed(self, letter: Letter, asked_wait: float) -> None:
        self._refused[letter.id] = now = time.monotonic()
        self._wait = min(max(2 * self._wait, FIRST_WAIT), LONGEST_WAIT)
        self._pause_until = now + min(max(asked_wait, FIRST_WAIT), LONGEST_ASKED_WAIT)
        self._retry_at = now + self._wait * random.uniform(0.8, 1)
