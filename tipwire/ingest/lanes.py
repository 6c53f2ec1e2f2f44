"""Puts a feed's records into lanes, numbers them, and writes the ticks."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from tipwire.errors import TipwireError
from tipwire.ingest.clock import JUMP_WITNESSES, Clock
from tipwire.ingest.tracker import Tracker
from tipwire.messages import End, Message, Raw, Tick, lane_name
from tipwire.posts import Post, Record

DEFAULT_NAME = "replay"
MAX_LANGUAGES = 500  # that are counted by name: an author can make one up

Listed = str | Sequence[str]  # items in a list, between commas, or both


class Feed:
    """One stream of records, as messages in a lane for each of its languages.

    A post that does not name its language goes to the first, but a textless repost to all, to find its original.
    A tick ends each window in which the clock has stood.
    """

    def __init__(self, name: str, languages: Listed, window: int, track: Listed = ()) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", name, re.ASCII):
            raise TipwireError(f"a feed cannot be named {name!r}: use letters, digits, '.', '_' and '-'")
        self.name = name
        self.languages = languages_of(languages)
        self._lanes: dict[str | None, str] = {lang: lane_name(name, lang) for lang in self.languages}
        self.lanes = list(self._lanes.values())
        self._lanes[None] = self.lanes[0]
        self._window = window
        self._tracker = Tracker(phrases) if (phrases := items(track)) else None
        self.other_languages: Counter[str] = Counter()
        self.untracked = 0
        self.resume(0, None)

    def resume(self, seq: int, now: float | None, witnesses: int = JUMP_WITNESSES) -> None:
        """Carry on after message `seq`, with the clock at `now`."""
        self.seq = seq
        self.clock = Clock(now, witnesses)
        self._window_end = -inf if now is None else self._end_of_window(now)

    def messages(self, records: Iterable[Record]) -> Iterator[Message[Raw]]:
        """A whole finite stream."""
        yield from self.extend(records)
        if self.clock.now > -inf:
            yield from self._to(self.lanes, End(), self.clock.now)

    def extend(self, records: Iterable[Record]) -> Iterator[Message[Raw]]:
        """The next records of a stream that goes on."""
        for record in self.clock.follow(records):
            now = self.clock.now
            if now >= self._window_end:
                yield from self._tick()
            lanes: Sequence[str] = self.lanes
            if isinstance(record, Post):
                if not (lane := self._lane_for(record, record.lang)):
                    continue
                if record.text or record.lang or not record.repost_of:
                    lanes = (lane,)
            for lane in lanes:
                self.seq += 1
                yield Message(lane, self.seq, now, record)

    def wait(self, until: float) -> list[Message[Raw]]:
        """Time has passed without a record."""
        self.clock.now = max(self.clock.now, until)
        return self._tick() if self.clock.now >= self._window_end > -inf else []

    def end_others(self, lanes: list[str]) -> list[Message[Raw]]:
        """Ends those of an earlier run's lanes that this one does not follow."""
        dropped = [lane for lane in lanes if lane not in self.lanes]
        return self._to(dropped, End(), self.clock.now) if self.clock.now > -inf else []

    def _lane_for(self, post: Post, lang: str | None) -> str | None:
        """None for a post that is left out, which is counted."""
        if (lane := self._lanes.get(lang)) is None:
            known = lang in self.other_languages or len(self.other_languages) < MAX_LANGUAGES
            self.other_languages[str(lang) if known else "other"] += 1
        elif self._tracker and not self._tracker.keeps(post):
            self.untracked += 1
            return None
        return lane

    def _tick(self) -> list[Message[Raw]]:
        ended, self._window_end = self._window_end, self._end_of_window(self.clock.now)
        return self._to(self.lanes, Tick(), ended) if ended > -inf else []

    def _end_of_window(self, time: float) -> float:
        return (time // self._window + 1) * self._window

    def _to(self, lanes: list[str], body: Raw, now: float) -> list[Message[Raw]]:
        first, self.seq = self.seq + 1, self.seq + len(lanes)
        return [Message(lane, seq, now, body) for seq, lane in enumerate(lanes, first)]


def items(given: Listed) -> list[str]:
    joined = given if isinstance(given, str) else ",".join(given)
    return [item for item in joined.split(",") if item.strip()]


def languages_of(given: Listed) -> list[str]:
    return [_language(lang) for lang in items(given)] or ["en"]


def _language(given: str) -> str:
    code = re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", given.strip().lower())
    if not code:
        raise TipwireError(f"{given!r} is not a language code, such as en or fr")
    return code[1]
