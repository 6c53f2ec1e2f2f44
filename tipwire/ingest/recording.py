"""What `--record` writes: a live feed's messages as JSON lines, with a header at each start of the process."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path

from msgspec import Struct
from msgspec.json import Decoder, decode

from tipwire.errors import TipwireError
from tipwire.ingest.formats.times import in_utc
from tipwire.ingest.formats.values import limited
from tipwire.ingest.limits import MAX_RECORD_BYTES, TOO_LARGE
from tipwire.ingest.report import Problem, ReadReport
from tipwire.ingest.unpack import STDIN, unpacked
from tipwire.messages import End, Message, Raw, Tick, lane_name
from tipwire.posts import Post, Record

FORMAT = 1
MAGIC = b'{"tipwire_recording":'

read_message = Decoder(Message[Raw]).decode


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

    def __init__(self, paths: Sequence[Path], report: ReadReport) -> None:
        self._paths, self._report = paths, report
        self._headers: list[Header] = []
        self._lengths: dict[Path, int] = {}  # in lines, as the file may still be growing
        for path in paths:
            self._find_headers(path)
        self._count()
        if not report.posts:
            raise TipwireError(f"{paths[0]}: the recording holds no posts")
        self.feed = self._headers[0].feed
        self.languages = list(dict.fromkeys(lang for header in self._headers for lang in header.languages))

    def __iter__(self) -> Iterator[Message[Raw]]:
        """A run that started from nothing knew none of the stories before it, so an End comes between the two."""
        before, previous = self._headers[0], None
        for header, message in self._stored(ReadReport()):
            if previous and header.run != before.run:
                for lang in before.languages:
                    yield Message(lane_name(self.feed, lang), previous.seq, previous.at, End())
            before, previous = header, message
            yield message

    def _stored(self, report: ReadReport) -> Iterator[tuple[Header, Message[Raw]]]:
        """The messages that no crash has voided, each with its header."""
        sessions = zip(self._headers, self._last_stored(), strict=True)
        for path in self._paths:
            for number, line in self._lines(path, ReadReport()):
                if line.startswith(MAGIC):
                    header, last = next(sessions)
                elif not isinstance(message := _message(line), Message):
                    report.bad += 1
                    report.add_problem(Problem(str(path), number, message))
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
        self._report.files += 1
        number = 0
        for number, line in self._lines(path, self._report):  # noqa: B007
            if line.startswith(MAGIC):
                self._headers.append(read_header(line))
        self._lengths[path] = number

    def _count(self) -> None:
        report, previous = self._report, None
        for _, message in self._stored(report):
            if message.body != previous and not isinstance(message.body, Tick | End):  # once for all its lanes
                previous = message.body
                report.posts += isinstance(previous, Post)
                report.deletions += not isinstance(previous, Post)

    def _lines(self, path: Path, report: ReadReport) -> Iterator[tuple[int, bytes]]:
        """A last line without its end was being written, and is left out."""

        def damaged(cause: str) -> None:
            report.truncated.append(str(path))
            report.add_problem(Problem(str(path), None, cause))

        with unpacked(path, damaged) as stream:
            lines = enumerate(stream.lines(stream), 1)
            for number, line in stream.metered((number, line) for number, line in lines if not line.isspace()):
                if number > self._lengths.get(path, inf) or not (line.endswith(b"\n") or stream.peek(1)):
                    return
                yield number, line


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
