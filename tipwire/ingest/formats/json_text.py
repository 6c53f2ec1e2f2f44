"""Cuts JSON text into its outermost objects, however they are laid out, and mends those that are nearly right.

A streaming parser stops for good at the first flaw. This only finds where each object ends, so it can go on
after a broken one and can say on which line that began.
"""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import TypeVar

from msgspec import DecodeError, Raw, ValidationError
from msgspec.json import Decoder

from tipwire.ingest.formats.values import MAX_DEPTH, MAX_RECORD_BYTES, NOT_UTF8, TOO_DEEP, BadRecordError, shown

Parsed = TypeVar("Parsed")

COMMENT = rb"(?:#|//|```)[^\n]*+"  # or the fence around a pasted block
PREAMBLE = rb"\A(?:\xef\xbb\xbf)?(?:\s++|%b)*+" % COMMENT

WRAPPERS = (  # keys that hold posts
    *("data", "statuses", "results", "tweets", "posts", "items", "records"),
    *("feed", "messages", "chats", "list", "orderedItems", "_source"),
)

_CHUNK = 1 << 16
_MOST_READ_AGAIN = 16 * MAX_RECORD_BYTES  # so that a file of broken objects takes no quadratic time
_LINE_ENDS = (b"}\n", b"}\r\n")
_ARCHIVE_OPENING = rb"window\.[\w.]+\s*="
_BETWEEN = re.compile(rb"(?:[\s,;\[\]]+|\xef\xbb\xbf|%b|(?<![^\s\xbf])%b)*+" % (_ARCHIVE_OPENING, COMMENT))
# Archives that are one object of any size: how each begins, and how each of its items does.
_ARCHIVES = {
    re.compile(PREAMBLE + opening): re.compile(item)
    for opening, item in {
        rb'\{\s*"name":[^\n]*?,\s*"type": ?"\w+",\s*"id": ?\d+,\s*"messages": ?\[': rb"\{",  # Telegram's chat
        rb'\{\s*"about": ?"Here is the data you requested': rb'\{\s*"id": ?-?\d+,\s*"type":',  # all its chats
        rb'\{\s*"@context":[\s\S]*?"orderedItems": ?\[(?!\s*")': rb"\{",  # Mastodon's outbox
    }.items()
}
_STRAY = re.compile(rb"[^\n{]*")
_ITEM_OR_END = re.compile(rb"[{\]]")
_FLAT = rb'[^"{}]++|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'

_STRING_OR_LAST_COMMA = re.compile(r"""("(?:[^"\\]++|\\.)*+"?)|,(?=\s*+[}\]])""", re.DOTALL)
_skim = Decoder(Raw).decode


def split(stream: io.BufferedReader) -> Iterator[tuple[int, bytes]]:
    """Each object, or piece of text that should have been one, with the number of its first line."""
    for opening, item in _ARCHIVES.items():
        if found := opening.match(stream.peek()):
            return _Scanner(stream, b"", 1 + stream.read(found.end()).count(b"\n")).items(item)
    return _objects(stream, 1)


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
        self._is_inline = False  # the object follows a comma or bracket on its line
        self._read_again = 0  # bytes that broken objects ran over

    def objects(self) -> Iterator[tuple[int, bytes]]:
        self._read_more()
        while self._skip_between():
            if self._text[self._at] != 0x7B:
                yield self.line, self._take_stray()
            elif self._enter_large_wrapper(end := self._object_end()):
                yield from self._wrapped()
            else:
                yield self.line, self._take_object(end)

    def items(self, opening: re.Pattern[bytes]) -> Iterator[tuple[int, bytes]]:
        """Every object to the end of the file that opens so, whatever it is within."""
        while self._skip_to(opening):
            yield self._item()

    def _item(self) -> tuple[int, bytes]:
        self._note_layout(self._text[max(self._at - 17, 0) : self._at])
        return self.line, self._take_object(self._object_end())

    def _note_layout(self, before: bytes) -> None:
        self._indent = len(before.rpartition(b"\n")[2])
        self._is_inline = before.endswith((b",", b", ", b"["))

    def _enter_large_wrapper(self, end: int | None) -> bool:
        """Move into the list of posts, if the object has one and is too large to be a record."""
        if end is not None and end - self._at <= MAX_RECORD_BYTES:
            return False
        opening = _wrapper_pattern().match(self._text, self._at, self._at + _CHUNK)
        return bool(opening and self._take(opening.end()))

    def _wrapped(self) -> Iterator[tuple[int, bytes]]:
        """The objects up to the list's end. The wrapper's other keys are passed over."""
        indent = self._indent
        while self._skip_to(_ITEM_OR_END) and self._text[self._at] == 0x7B:
            yield self._item()
        self._text, self._at = b"{" + self._text[self._at :], 0
        self._indent, self._is_inline = indent, False
        self._take_object(self._object_end())

    def _skip_to(self, pattern: re.Pattern[bytes]) -> bool:
        """False if the file ends first."""
        while not (found := pattern.search(self._text, self._at)):
            self._take(max(self._at, len(self._text) - 200))  # a match may straddle two chunks
            if not self._read_more():
                break
        self._take(found.start() if found else len(self._text))
        return bool(found)

    def _skip_between(self) -> bool:
        """Move to the next object. False if the text ends first, at the end of a line."""
        while True:
            self._note_layout(self._take_match(_BETWEEN))
            if self._at < len(self._text):
                return True
            if self._text.endswith(b"\n") or not self._read_more():
                return False

    def _object_end(self) -> int | None:
        """That of a whole object or, failing that, the next line that opens one. None if neither is in reach."""
        while not (whole := _object_pattern().match(self._text, self._at)):
            if len(self._text) - self._at < _CHUNK and self._read_more():
                continue
            if found := self._restart().search(self._text, self._at):
                return found.start()
            if len(self._text) - self._at > MAX_RECORD_BYTES:
                return None
            if not self._read_more():
                return len(self._text)
        return whole.end()

    def _take_object(self, end: int | None) -> bytes:
        if self._is_inline and self._read_again < _MOST_READ_AGAIN:
            end = self._overrun(end) or end
        if end is not None:
            return self._take(end)
        start = self._text[self._at :]  # enough to show that it is too large
        self._skip_to(self._restart())
        return start

    def _overrun(self, end: int | None) -> int | None:
        """Where a broken object runs into the next of its list, which is known by having the same first key."""
        opening = self._text[self._at : self._text.find(b":", self._at, self._at + 100) + 1]
        reach = end or len(self._text)
        found = _next_like(opening).search(self._text, self._at, reach) if opening else None
        if not found or (self._text[reach - 1] == 0x7D and _is_json(self._text[self._at : reach])):  # 0x7D is "}"
            return None
        self._read_again += reach - found.start()
        return found.start() + 1

    def _restart(self) -> re.Pattern[bytes]:
        """A line that opens an object, and is no more indented than this one."""
        return re.compile(rb"\n[ \t]{0,%d}\{" % min(self._indent, 16))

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
    pattern = rb"\{(?:%b)*+\}" % _FLAT
    for _ in range(MAX_DEPTH - 1):
        pattern = rb'\{(?:%b|(?!(?<=\n)\{")%b)*+\}' % (_FLAT, pattern)
    return re.compile(pattern)


@lru_cache
def _next_like(opening: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\}, ?" + re.escape(opening))


def _is_json(data: bytes) -> bool:
    try:
        leniently(_skim, data)
    except BadRecordError:
        return False
    return True


@cache
def _wrapper_pattern() -> re.Pattern[bytes]:
    """An object's start, up to a key of its own that holds a list of objects."""
    keys = "|".join(WRAPPERS).encode()
    return re.compile(rb'\{(?:%b|%b)*?"(?:%b)"\s*:\s*\[(?=\s*\{)' % (_FLAT, _object_pattern().pattern, keys))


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
