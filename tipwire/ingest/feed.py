"""Puts a feed's records into lanes, numbers them, and writes the ticks."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from math import inf
from zlib import crc32

import numpy as np

from tipwire.core.errors import TipwireError
from tipwire.core.messages import End, Message, Raw, Tick, lane_language, lane_name
from tipwire.core.posts import Deletion, Post, Record
from tipwire.ingest.languages import ALL, DEFAULT, SURVEYED, Identifier, every_language, main_language
from tipwire.ingest.ordering import Recent
from tipwire.language import language_code
from tipwire.language.detection import is_detectable
from tipwire.language.matching import Matcher, spellings

JUMP_SECONDS = 86_400  # a record this far ahead does not move the clock,
JUMP_WITNESSES = 3  # until this many in a row agree

CELLS = 1 << 21  # a lane is named in error for about one id in ten, once it has had 200,000 posts
REPOSTED_SECONDS = 86_400  # after a restart, reposts look in every lane for this long

DEFAULT_NAME = "replay"
FEED_NAME = re.compile(r"[\w.-]{1,100}", re.ASCII)
MAX_LANGUAGES = 500  # that are counted by name: an author can make one up

Listed = str | Sequence[str]  # items in a list, between commas, or both


class Feed:
    """One stream of records, as messages in a lane for each of its languages.

    A post with nothing to tell its language by goes to the stream's main lane. A tick ends each window in which the
    clock has stood. Ticks and notices go to the first lane, and to any other only if they may matter there.
    """

    def __init__(self, name: str, languages: Listed, window: int, track: Listed = ()) -> None:
        if not FEED_NAME.fullmatch(name):
            raise TipwireError(f"a feed cannot be named {name!r}: use letters, digits, '.', '_' and '-'")
        self.name = name
        self._window = window
        phrases = items(track)
        self._tracker = Tracker(phrases) if phrases else None
        self._to_survey = not items(languages)
        self.surveyed = False  # whether the stream chose the language
        self.followed: Counter[str] = Counter()  # posts by language
        self.other_languages: Counter[str] = Counter()
        self.untracked = 0
        self._follow(languages_of(languages))

    def _follow(self, languages: list[str]) -> None:
        self.languages = languages
        self._lanes = {lang: lane_name(self.name, lang) for lang in languages}
        self.lanes = list(self._lanes.values())
        self._identifier = Identifier(languages[0])
        self.resume(0, None)

    def resume(self, seq: int, now: float | None, witnesses: int = JUMP_WITNESSES) -> None:
        """Carry on after message `seq`, with the clock at `now`."""
        self.seq = seq
        self.clock = Clock(now, witnesses)
        self._window_end = -inf if now is None else self._end_of_window(now)
        self._routes = Routes(self.lanes, resumed_at=now)

    def surveying(self, records: Iterable[Record]) -> Iterable[Record]:
        """Reads ahead, so that a feed that was given no language follows that of most posts. Returns the records."""
        if not self._to_survey:
            return records
        rest = iter(records)
        first = list(islice(rest, SURVEYED))
        self._to_survey, self.surveyed = False, True
        self._follow([main_language(first)])
        return chain(iter(first), rest)

    def messages(self, records: Iterable[Record]) -> Iterator[Message[Raw]]:
        """A whole finite stream."""
        yield from self.extend(self.surveying(records))
        if self.clock.now > -inf:
            yield from self._to(self.lanes, End(), self.clock.now)

    def extend(self, records: Iterable[Record]) -> Iterator[Message[Raw]]:
        """The next records of a stream that goes on."""
        for record in self.clock.follow(records):
            now = self.clock.now
            if now >= self._window_end:
                yield from self._tick()
            if isinstance(record, Post):
                lanes = self._lanes_for(record, now)
            elif isinstance(record, Deletion):
                lanes = self._routes.for_deletion(record.post_id)
            else:
                lanes = self._routes.in_use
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

    def _lanes_for(self, post: Post, now: float) -> Sequence[str]:
        """One lane or none, except for a textless repost of a post that is not remembered, which has to find it."""
        found = self._identifier.language(post)
        lane = self._lane_for(post, found if post.lang and found else self._untagged(found))
        if not lane:
            return ()
        lanes: Sequence[str] = (lane,)
        if len(self.lanes) > 1:
            if post.repost_of and not found and not post.text:
                lanes = self._routes.for_repost(post.repost_of, now)
            self._routes.add(post, lanes)
        return lanes

    def _untagged(self, found: str | None) -> str:
        """A language that the detector does not know would lose all its posts to others, so it takes what is left."""
        first, main = self.languages[0], self._identifier.main
        if found is None:
            return main if main in self._lanes else first
        return found if found in self._lanes or is_detectable(first) else first

    def _lane_for(self, post: Post, lang: str) -> str | None:
        """None for a post that is left out, which is counted."""
        lane = self._lanes.get(lang)
        if lane is None:
            known = lang in self.other_languages or len(self.other_languages) < MAX_LANGUAGES
            self.other_languages[lang if known else "other"] += 1
        elif self._tracker and not self._tracker.keeps(post, lane):
            self.untracked += 1
            return None
        else:
            self.followed[lang] += 1
        return lane

    def _tick(self) -> list[Message[Raw]]:
        ended = self._window_end
        self._window_end = self._end_of_window(self.clock.now)
        return self._to(self._routes.in_use, Tick(), ended) if ended > -inf else []

    def _end_of_window(self, time: float) -> float:
        return (time // self._window + 1) * self._window

    def _to(self, lanes: list[str], body: Raw, now: float) -> list[Message[Raw]]:
        first = self.seq + 1
        self.seq += len(lanes)
        return [Message(lane, seq, now, body) for seq, lane in enumerate(lanes, first)]


class Routes:
    """Which lanes may hold a post, so that a deletion does not cost a message in every lane.

    A Bloom filter: an id's hash picks a cell, which has a bit for each lane. It may name too many, and never too few.
    """

    def __init__(self, lanes: list[str], resumed_at: float | None = None) -> None:
        self._bits = {lane: 1 << turn % 32 for turn, lane in enumerate(lanes)}
        self._cells = np.zeros(CELLS, np.uint32).data
        self._resumed_at = resumed_at  # what an earlier run sent where is not known
        self._first = lanes[:1]
        self.in_use = lanes[:1] if resumed_at is None else lanes[:]

    def add(self, post: Post, lanes: Sequence[str]) -> None:
        """The deletion of an original reaches its reposts and edits too."""
        for lane in lanes:
            if lane not in self.in_use:
                self.in_use.append(lane)
            for post_id in filter(None, (post.id, post.repost_of, post.edit_of)):
                self._cells[_cell(post_id)] |= self._bits[lane]

    def for_deletion(self, post_id: str) -> list[str]:
        """The first lane always hears of it, as the desk's store has to."""
        return self._holders(post_id) if self._resumed_at is None else self.in_use

    def for_repost(self, original: str, now: float) -> list[str]:
        unknown = self._resumed_at is not None and now < self._resumed_at + REPOSTED_SECONDS
        return self.in_use if unknown else self._holders(original)

    def _holders(self, post_id: str) -> list[str]:
        if len(self.in_use) == 1 or not (bits := self._cells[_cell(post_id)]):
            return self._first
        return self._first + [lane for lane in self.in_use[1:] if bits & self._bits[lane]]


def _cell(post_id: str) -> int:
    return crc32(post_id.encode("utf-8", "replace")) % CELLS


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

    def __init__(self, phrases: Sequence[str]) -> None:
        if not all(map(spellings, phrases)):
            raise TipwireError("--track needs words, not mentions or links, such as --track 'flood,storm surge'")
        self._matcher = cache(lambda lane: Matcher(phrases, lane_language(lane)))
        self._kept = Recent()

    def keeps(self, post: Post, lane: str) -> bool:
        follows = post.parent in self._kept or post.edit_of in self._kept
        if not follows and not self._matcher(lane).found_in([post.text]):
            return False
        self._kept.add(post.id)
        return True


def items(given: Listed) -> list[str]:
    joined = given if isinstance(given, str) else ",".join(given)
    return [item for item in joined.split(",") if item.strip()]


def languages_of(given: Listed) -> list[str]:
    return named_languages(given) or [DEFAULT]


def named_languages(given: Listed, model_folder: str = "") -> list[str]:
    """The codes for what the user gave, each once. "all" stands for every language."""
    codes: list[str] = []
    for item in items(given):
        codes += every_language(model_folder) if item.strip().lower() == ALL else [language_code(item)]
    return list(dict.fromkeys(codes))
