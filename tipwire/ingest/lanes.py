"""Puts a feed's records into lanes, numbers them, and keeps the clock."""

from collections import Counter, OrderedDict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from math import inf
from operator import itemgetter

import regex

from tipwire.errors import TipwireError
from tipwire.messages import End, Message, Raw, Tick, lane_name
from tipwire.posts import Post, Record
from tipwire.text import words

JUMP_SECONDS = 86_400  # a record this far ahead of the clock does not move it,
JUMP_WITNESSES = 3  # until this many agree

_TIME = itemgetter(0)


class Feed:
    """One stream of records, as messages in a lane for each of its languages.

    A post that does not name its language goes to the first.
    """

    def __init__(self, name: str, languages: Sequence[str], window: int, track: Sequence[str] = ()) -> None:
        if not regex.fullmatch(r"[\w.-]{1,100}", name):
            raise TipwireError(f"a feed cannot be named {name!r}: use letters, digits, '.', '_' and '-'")
        self.languages = [_language(lang) for lang in languages] or ["en"]
        self._lanes: dict[str | None, str] = {lang: lane_name(name, lang) for lang in self.languages}
        self.lanes = list(self._lanes.values())
        self._lanes[None] = self.lanes[0]
        self._window = window
        self._tracker = _Tracker(track) if track else None
        self._numbers = count(1)
        self.other_languages: Counter[str] = Counter()
        self.untracked = 0

    def messages(self, records: Iterable[Record]) -> Iterator[Message[Raw]]:
        """A tick follows each window in which a record came, and every lane ends with `End`."""
        now, window_end = 0.0, -inf
        for now, record in _clocked(records):
            if now >= window_end:
                if window_end > -inf:
                    yield from self._to_all(Tick(), window_end)
                window_end = (now // self._window + 1) * self._window
            if not isinstance(record, Post):
                yield from self._to_all(record, now)
            elif (lane := self._lanes.get(record.lang)) is None:
                self.other_languages[str(record.lang)] += 1
            elif self._tracker and not self._tracker.keeps(record):
                self.untracked += 1
            else:
                yield Message(lane, next(self._numbers), now, record)
        yield from self._to_all(End(), now)

    def _to_all(self, body: Raw, now: float) -> list[Message[Raw]]:
        return [Message(lane, next(self._numbers), now, body) for lane in self.lanes]


class _Tracker:
    """Keeps the posts with all the words of a phrase, and those that follow from a post it lately kept."""

    REMEMBERED = 100_000

    def __init__(self, phrases: Sequence[str]) -> None:
        self._phrases = [set(words(phrase)) for phrase in phrases]
        if not all(self._phrases):
            raise TipwireError("--track needs words, not mentions or links, such as --track 'flood,storm surge'")
        self._kept: OrderedDict[str, None] = OrderedDict()

    def keeps(self, post: Post) -> bool:
        if post.parent not in self._kept and post.edit_of not in self._kept:
            found = {*words(post.text), *regex.findall(r"\w+", post.text.lower())}  # hashtags split and whole
            if not any(phrase <= found for phrase in self._phrases):
                return False
        self._kept[post.id] = None
        if len(self._kept) > self.REMEMBERED:
            self._kept.popitem(last=False)
        return True


def _language(given: str) -> str:
    code = regex.fullmatch(r"([a-z]{2,3})([-_]\w+)?", given.strip().lower())
    if not code:
        raise TipwireError(f"{given!r} is not a language code, such as en or fr")
    return code[1]


def _clocked(records: Iterable[Record]) -> Iterator[tuple[float, Record]]:
    """Each record, in order, with the time on the clock, which never goes back.

    Records far ahead of the clock wait until enough others confirm the jump. If the stream ends or carries on at the
    old time instead, they pass without moving the clock.
    """
    now = -inf
    waiting: deque[tuple[float, Record]] = deque()
    for record in records:
        dated = record.created_at if isinstance(record, Post) else record.deleted_at
        if dated or now > -inf:  # an undated deletion before any post has nothing to delete
            waiting.append((dated.timestamp() if dated else now, record))
        while waiting:
            earliest = min(waiting, key=_TIME)[0]
            if earliest - now > JUMP_SECONDS:
                if len(waiting) < JUMP_WITNESSES and now > -inf:
                    break
                now = earliest
            time, first = waiting.popleft()
            if now < time <= now + JUMP_SECONDS:
                now = time
            yield now, first
    for _, record in waiting:
        yield now, record
