"""Puts a feed's records into lanes, numbers them, and writes the ticks."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from tipwire.core.errors import TipwireError
from tipwire.core.messages import End, Message, Raw, Tick, lane_language, lane_name
from tipwire.core.posts import Post, Record
from tipwire.ingest.ordering import Recent
from tipwire.language import language_code
from tipwire.language.matching import Matcher, spellings

JUMP_SECONDS = 86_400  # a record this far ahead does not move the clock,
JUMP_WITNESSES = 3  # until this many in a row agree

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
        phrases = items(track)
        self._tracker = Tracker(phrases, self.lanes) if phrases else None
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
                lane = self._lane_for(record, record.lang)
                if not lane:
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
        lane = self._lanes.get(lang)
        if lane is None:
            known = lang in self.other_languages or len(self.other_languages) < MAX_LANGUAGES
            self.other_languages[str(lang) if known else "other"] += 1
        elif self._tracker and not self._tracker.keeps(post, lane):
            self.untracked += 1
            return None
        return lane

    def _tick(self) -> list[Message[Raw]]:
        ended = self._window_end
        self._window_end = self._end_of_window(self.clock.now)
        return self._to(self.lanes, Tick(), ended) if ended > -inf else []

    def _end_of_window(self, time: float) -> float:
        return (time // self._window + 1) * self._window

    def _to(self, lanes: list[str], body: Raw, now: float) -> list[Message[Raw]]:
        first = self.seq + 1
        self.seq += len(lanes)
        return [Message(lane, seq, now, body) for seq, lane in enumerate(lanes, first)]


class Clock:
    """A feed's time. It follows the records, never goes back, and makes no long jump on one record's word."""

    def __init__(self, now: float | None = None, witnesses: int = JUMP_WITNESSES) -> None:
        self._witnesses = witnesses
        self.now = -inf if now is None else now
        self._claims: list[float] = []  # the times of the latest records, while all are far ahead
        self._held: deque[tuple[float, Record]] = deque()

    @property
    def reading(self) -> float | None:
        """The time as a bookmark keeps it: None before the first record."""
        return self.now if self.now > -inf else None

    def follow(self, records: Iterable[Record]) -> Iterator[Record]:
        """Yields records in their order, with `now` set to the time of each. Those far ahead wait for witnesses."""
        for record in records:
            dated = record.created_at if isinstance(record, Post) else record.deleted_at
            time = dated.timestamp() if dated else self.now
            if time - self.now <= JUMP_SECONDS and not self._claims:
                if time > self.now:
                    self.now = time
                yield record
            elif time > -inf:  # an undated deletion before any post has nothing to delete
                if dated:
                    self._claim(time)
                yield from self._hold(time, record)
        while self._held:  # these go without the jump that they claim
            yield self._release()

    def _hold(self, time: float, record: Record) -> Iterator[Record]:
        self._held.append((time, record))
        while self._held and (not self._claims or any(not self._far(time) for time, _ in self._held)):
            yield self._release()

    def _claim(self, time: float) -> None:
        if self._far(time):
            self._claims.append(time)
            if len(self._claims) == self._witnesses or self.now == -inf:
                self.now = min(self._claims)
                self._claims = list(filter(self._far, self._claims))
        elif self._claims:
            self._claims = []

    def _far(self, time: float) -> bool:
        return time - self.now > JUMP_SECONDS

    def _release(self) -> Record:
        time, record = self._held.popleft()
        if self.now < time <= self.now + JUMP_SECONDS:
            self.now = time
        return record


class Tracker:
    """Keeps the posts with all the words of a phrase, and those that follow from a post it lately kept."""

    def __init__(self, phrases: Sequence[str], lanes: Iterable[str]) -> None:
        if not all(map(spellings, phrases)):
            raise TipwireError("--track needs words, not mentions or links, such as --track 'flood,storm surge'")
        self._matchers = {lane: Matcher(phrases, lane_language(lane)) for lane in lanes}
        self._kept = Recent()

    def keeps(self, post: Post, lane: str) -> bool:
        follows = post.parent in self._kept or post.edit_of in self._kept
        if not follows and not self._matchers[lane].found_in([post.text]):
            return False
        self._kept.add(post.id)
        return True


def items(given: Listed) -> list[str]:
    joined = given if isinstance(given, str) else ",".join(given)
    return [item for item in joined.split(",") if item.strip()]


def languages_of(given: Listed) -> list[str]:
    return [language_code(lang) for lang in items(given)] or ["en"]
