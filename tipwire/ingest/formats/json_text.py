"""Cuts JSON text into its outermost objects, however they are laid out, and mends those that are nearly right.

A streaming parser stops for good at the first flaw. This only finds where each object ends, so it can go on
after a broken one and can say on which line that began.
"""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TypeVar

from msgspec import DecodeError, ValidationError

from tipwire.ingest.formats.values import MAX_DEPTH, MAX_RECORD_BYTES, NOT_UTF8, TOO_DEEP, BadRecordError, shown

Parsed = TypeVar("Parsed")

COMMENT = rb"(?:#|//|```)[^\n]*+"  # or the fence around a pasted block
PREAMBLE = rb"\A(?:\xef\xbb\xbf)?(?:\s++|%b)*+" % COMMENT

_CHUNK = 1 << 16
_LINE_ENDS = (b"}\n", b"}\r\n")
_ARCHIVE_OPENING = rb"window\.[\w.]+\s*="
_BETWEEN = re.compile(rb"(?:[\s,;\[\]]+|\xef\xbb\xbf|%b|(?<![^\s\xbf])%b)*+" % (_ARCHIVE_OPENING, COMMENT))
_LONG_LIST = re.compile(  # how Telegram's export of a chat and Mastodon's outbox begin; their lists come last
    PREAMBLE + rb'\{\s*(?:"name":[^\n]*?,\s*"type": ?"\w+",\s*"id": ?\d+,\s*"messages"'
    rb'|"@context":[\s\S]*?"orderedItems"): ?\['
)
_LIST_END = re.compile(rb"\}\s*")
_STRAY = re.compile(rb"[^\n{]*")

_STRING_OR_LAST_COMMA = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])""", re.DOTALL)


def split(stream: io.BufferedReader) -> Iterator[tuple[int, bytes]]:
    """Each object, or piece of text that should have been one, with the number of its first line."""
    if not (opening := _LONG_LIST.match(stream.peek())):
        return _objects(stream, 1)
    line = 1 + stream.read(opening.end()).count(b"\n")
    scanner = _Scanner(stream, b"", line)  # the rest of that line is no single object, however it ends
    items = scanner.objects(to_the_end=True)
    return ((line, text) for line, text in items if not _LIST_END.fullmatch(text))


def _objects(stream: io.BufferedReader, line: int) -> Iterator[tuple[int, bytes]]:
    for text in iter(partial(stream.readline, MAX_RECORD_BYTES), b""):
        if text.endswith(_LINE_ENDS) and text[0] == 0x7B and text.find(b"}{") < 0:  # 0x7B is "{"
            yield line, text
            line += 1
        elif text.isspace():
            line += text.count(b"\n")
        else:
            scanner = _Scanner(stream, text, line)
            yield from scanner.objects()
            line = scanner.line


def leniently(parse: Callable[[bytes], Parsed], data: bytes) -> Parsed:
    """Parse JSON of a known format, mended if need be. Raises only BadRecordError."""
    try:
        try:
            return parse(data)
        except ValidationError:
            raise
        except DecodeError:
            return parse(_mended(data))
    except BadRecordError:
        raise
    except (ValueError, OverflowError, RecursionError) as error:
        raise BadRecordError(_cause(error, bytes(data))) from None


class _Scanner:
    """Reads on from a line that is not one whole object, until a chunk ends between two objects."""

    def __init__(self, stream: io.BufferedReader, text: bytes, line: int) -> None:
        self._stream, self._text, self._at, self.line = stream, text, 0, line
        self._indent = 0

    def objects(self, *, to_the_end: bool = False) -> Iterator[tuple[int, bytes]]:
        self._read_more()
        while self._skip_between(to_the_end):
            line = self.line
            yield line, self._take_object() if self._text[self._at] == 0x7B else self._take_stray()

    def _skip_between(self, to_the_end: bool) -> bool:
        """Move to the next object. False if the text ends first, at the end of a line."""
        while True:
            between = self._take_match(_BETWEEN)
            self._indent = len(between.rpartition(b"\n")[2])
            if self._at < len(self._text):
                return True
            if (self._text.endswith(b"\n") and not to_the_end) or not self._read_more():
                return False

    def _take_object(self) -> bytes:
        """A whole object or, failing that, the text up to the next line that opens one and is no more indented."""
        while not (whole := _object_pattern().match(self._text, self._at)):
            if len(self._text) - self._at < _CHUNK and self._read_more():
                continue
            restart = re.compile(rb"\n[ \t]{0,%d}\{" % min(self._indent, 16))
            if found := restart.search(self._text, self._at):
                return self._take(found.start())
            if len(self._text) - self._at > MAX_RECORD_BYTES:
                return self._take_oversized(restart)
            if not self._read_more():
                return self._take(len(self._text))
        return self._take(whole.end())

    def _take_oversized(self, restart: re.Pattern[bytes]) -> bytes:
        """Enough of an object to show that it is too large. The rest is passed over."""
        start = self._text[self._at :]
        while not (found := restart.search(self._text, self._at)):
            self._take(max(self._at, len(self._text) - 32))  # a restart may straddle two chunks
            if not self._read_more():
                break
        self._take(found.start() if found else len(self._text))
        return start

    def _take_stray(self) -> bytes:
        """The start of some text that is no object. The rest, up to the line's end or an object, is passed over."""
        start = self._take_match(_STRAY)
        while self._at == len(self._text) and self._read_more():
            self._take_match(_STRAY)
        return start

    def _take_match(self, pattern: re.Pattern[bytes]) -> bytes:
        found = pattern.match(self._text, self._at)
        return self._take(found.end() if found else self._at)

    def _take(self, end: int) -> bytes:
        taken = self._text[self._at : end]
        self._at = end
        self.line += taken.count(b"\n")
        return taken

    def _read_more(self) -> bool:
        """At least double the text in hand, ending on a line's end where one is near."""
        rest = self._text[self._at :]
        more = self._stream.read(max(_CHUNK, len(rest))) + self._stream.readline(_CHUNK)
        self._text, self._at = rest + more, 0
        return bool(more)


@cache
def _object_pattern() -> re.Pattern[bytes]:
    """Balanced braces, up to MAX_DEPTH of them. A line that begins with {" is never inside another object."""
    flat = rb'[^"{}]++|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
    pattern = rb"\{(?:%b)*+\}" % flat
    for _ in range(MAX_DEPTH - 1):
        pattern = rb'\{(?:%b|(?!(?<=\n)\{")%b)*+\}' % (flat, pattern)
    return re.compile(pattern)


def _mended(data: bytes) -> bytes:
    """Strict JSON from what lenient writers leave: half an emoji, NaN, a raw tab in a string, a last comma."""
    text = _STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", str(data, "utf-8"))
    value = json.loads(text, strict=False, parse_constant=lambda name: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _cause(error: Exception, data: bytes) -> str:
    text = data.decode(errors="replace")
    if text.encode() != data:
        return NOT_UTF8
    if isinstance(error, RecursionError):
        return TOO_DEEP
    if not text.lstrip().startswith("{"):
        return f"not a JSON object: {shown(text.strip())}"
    if isinstance(error, json.JSONDecodeError):
        return f"broken JSON: {error.msg.removesuffix(' at')} at character {error.pos + 1}"
    return f"a field is missing or wrong: {error}"
