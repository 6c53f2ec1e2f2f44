"""Writes and reads recordings: a live feed's messages as JSON lines, with a header at each start of the process."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from math import inf
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout
from msgspec import Struct
from msgspec.json import Decoder, Encoder, decode

from tipwire.core.errors import TipwireError
from tipwire.core.messages import End, Message, Raw, Tick, lane_language, lane_name
from tipwire.core.posts import Post, Record
from tipwire.ingest.feed import DEFAULT_NAME, Feed, Listed, items
from tipwire.ingest.formats.times import in_utc
from tipwire.ingest.formats.values import MAX_RECORD_BYTES, TOO_LARGE, limited
from tipwire.ingest.stats import Problem, ReadStats
from tipwire.ingest.unpack import STDIN, unpacked

FORMAT = 1
MAGIC = b'{"tipwire_recording":'

read_message = Decoder(Message[Raw]).decode

_BLOCK = 1 << 16
_encode_lines = Encoder().encode_lines


class _Versioned(Struct, kw_only=True):
    tipwire_recording: int = FORMAT


class Header(_Versioned, kw_only=True):
    feed: str
    languages: list[str]
    run: str  # the same across restarts that kept their state
    after: int  # the last message that the run had stored: any later ones above this line were lost in a crash


def read_header(line: bytes) -> Header:
    try:
        if (version := decode(line, type=_Versioned).tipwire_recording) != FORMAT:
            raise TipwireError(f"the recording has format {version}, and this tipwire reads {FORMAT}: upgrade it")
        return decode(line, type=Header)
    except (ValueError, RecursionError) as error:
        raise TipwireError(f"a header of the recording is damaged: {error}") from None


def checked(record: Record) -> Record:
    """One in our own format, which may have been edited since: its time goes into UTC, and its text has a limit."""
    if isinstance(record, Post):
        record.created_at, record.text = in_utc(record.created_at), limited(record.text)
    elif record.deleted_at:
        record.deleted_at = in_utc(record.deleted_at)
    return record


def is_recording(path: Path) -> bool:
    with suppress(OSError):  # the reader of dumps says what is wrong
        if path != STDIN and path.is_file():
            with unpacked(path) as stream:
                return stream.read(len(MAGIC)) == MAGIC
    return False


class Recording:
    """One file or several, in the order given. Iterating gives the messages that counted in the live run."""

    def __init__(self, paths: Sequence[Path], stats: ReadStats) -> None:
        self._paths, self._stats = paths, stats
        self._headers: list[Header] = []
        self._lengths: dict[Path, int] = {}  # in lines, as the file may still be growing
        for path in paths:
            self._find_headers(path)
        self._count()
        if not stats.posts:
            raise TipwireError(f"{paths[0]}: the recording holds no posts")
        self.feed = self._headers[0].feed
        self.languages = list(dict.fromkeys(lang for header in self._headers for lang in header.languages))

    def __iter__(self) -> Iterator[Message[Raw]]:
        """A run that started from nothing knew none of the stories before it, so an End comes between the two."""
        before, previous = self._headers[0], None
        for header, message in self._stored(ReadStats()):
            if previous and header.run != before.run:
                for lang in before.languages:
                    yield Message(lane_name(self.feed, lang), previous.seq, previous.at, End())
            before, previous = header, message
            yield message

    def _stored(self, stats: ReadStats) -> Iterator[tuple[Header, Message[Raw]]]:
        """The messages that no crash has voided, each with its header."""
        starts = zip(self._headers, self._last_stored(), strict=True)
        for path in self._paths:
            for number, line in self._lines(path, ReadStats()):
                if line.startswith(MAGIC):
                    header, last = next(starts)
                elif not isinstance(message := _message(line), Message):
                    stats.bad += 1
                    stats.add_problem(Problem(str(path), number, message))
                elif message.seq <= last:
                    yield header, message

    def _last_stored(self) -> list[float]:
        """For each header, the number of the last message under it that its run went on from."""
        resumed: dict[str, float] = {}
        lasts = []
        for header in reversed(self._headers):
            lasts.append(resumed.get(header.run, inf))
            resumed[header.run] = min(header.after, lasts[-1])
        return lasts[::-1]

    def _find_headers(self, path: Path) -> None:
        self._stats.files += 1
        number = 0
        for number, line in self._lines(path, self._stats):  # noqa: B007
            if line.startswith(MAGIC):
                self._headers.append(read_header(line))
        self._lengths[path] = number

    def _count(self) -> None:
        stats = self._stats
        previous = None
        for _, message in self._stored(stats):
            if message.body != previous and not isinstance(message.body, Tick | End):  # once for all its lanes
                previous = message.body
                stats.posts += isinstance(previous, Post)
                stats.deletions += not isinstance(previous, Post)

    def _lines(self, path: Path, stats: ReadStats) -> Iterator[tuple[int, bytes]]:
        """A last line without its end was being written, and is left out."""

        def damaged(cause: str) -> None:
            stats.truncated.append(str(path))
            stats.add_problem(Problem(str(path), None, cause))

        with unpacked(path, damaged) as stream:
            lines = enumerate(stream.lines(stream), 1)
            for number, line in stream.metered((number, line) for number, line in lines if not line.isspace()):
                if number > self._lengths.get(path, inf) or not (line.endswith(b"\n") or stream.peek(1)):
                    return
                yield number, line


def feed_for(stream: Iterable[object], name: str | None, lang: Listed, window: int, track: Listed) -> Feed:
    """A recording keeps its own name and languages, unless others are given."""
    if isinstance(stream, Recording):
        return _RecordedFeed(name or stream.feed, items(lang) or stream.languages, window, track)
    return Feed(name or DEFAULT_NAME, lang, window, track)


class _RecordedFeed(Feed):
    """Its messages keep their order and their clock, so they give the same stories."""

    def extend(self, records: Iterable[Any]) -> Iterator[Message[Raw]]:
        """Takes recorded messages, where other feeds take records."""
        for message in records:
            self.clock.now = message.at
            lang = lane_language(message.lane)
            lane = self._lane_for(message.body, lang) if isinstance(message.body, Post) else self._lanes.get(lang)
            if lane:
                self.seq += 1
                yield Message(lane, self.seq, message.at, message.body)


class Recorder:
    """Appends a live feed's messages to a recording, each batch before it is processed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._explained():
            self._check()

    @contextmanager
    def appending(self, header: Header) -> Iterator[Callable[[Sequence[object]], None]]:
        with ExitStack() as stack:
            with self._explained():
                file = stack.enter_context(self._path.open("a+b", buffering=0))
                stack.enter_context(self._sole_writer())
                self._check()
                file.truncate(_end_of_last_line(file))  # a line that a crash cut short was never processed
            self._write(file, [header])
            yield partial(self._write, file)

    def _check(self) -> None:
        if not self._path.exists():
            return
        if not self._path.is_file():
            raise TipwireError(f"cannot record to {self._path}: it is not a file")
        with self._path.open("rb") as file:
            first = file.readline(_BLOCK)
        if first and not first.startswith(MAGIC):
            raise TipwireError(f"{self._path} is not a plain recording, so it is left alone: --record another file")
        if first.endswith(b"\n"):
            read_header(first)

    def _sole_writer(self) -> AbstractContextManager[object]:
        """The lock's file is hidden, so that the folder can be replayed."""
        path = self._path.resolve()
        try:
            return FileLock(path.with_name(f".{path.name}.lock"), thread_local=False).acquire(timeout=0)
        except Timeout:
            raise TipwireError(f"another process is recording to {self._path}: --record another file") from None

    def _write(self, file: BinaryIO, lines: Sequence[object]) -> None:
        rest = _encode_lines(lines)
        with self._explained():
            try:
                while rest:
                    rest = rest[file.write(rest) :]
            except OSError:
                file.truncate(_end_of_last_line(file))
                raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TipwireError(f"cannot record to {self._path}: {error.strerror or error}") from error


def _message(line: bytes) -> Message[Raw] | str:
    """The message, or what is wrong with it."""
    if len(line) > MAX_RECORD_BYTES:
        return TOO_LARGE
    try:
        message = read_message(line)
        if isinstance(message.body, Record):
            checked(message.body)
        return message
    except (ValueError, OverflowError, RecursionError) as error:
        return f"not a recorded message: {error}"


def _end_of_last_line(file: BinaryIO) -> int:
    for start in reversed(range(0, file.seek(0, os.SEEK_END), _BLOCK)):
        file.seek(start)
        if (found := file.read(_BLOCK).rfind(b"\n")) >= 0:
            return start + found + 1
    return 0
