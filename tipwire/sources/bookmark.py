"""Where a live feed stands. Its user stores this with each batch, and hands it back after a restart."""

from secrets import token_hex

import msgspec
from msgspec import Struct, field

from tipwire.errors import TipwireError

FORMAT = 1


class _Versioned(Struct, kw_only=True):
    format: int = FORMAT


class Bookmark(_Versioned, kw_only=True):
    source: str
    feed: str
    run: str = field(default_factory=lambda: token_hex(6))  # new with each start from nothing
    seq: int = 0  # of the last message
    clock: float | None = None
    cursor: str | None = None
    lanes: list[str] = []


def open_bookmark(stored: bytes | None, source: str, feed: str) -> Bookmark:
    if stored is None:
        return Bookmark(source=source, feed=feed)
    try:
        if (version := msgspec.json.decode(stored, type=_Versioned).format) != FORMAT:
            raise TipwireError(f"the stored bookmark has format {version}, and this tipwire reads {FORMAT}: upgrade it")
        found = msgspec.json.decode(stored, type=Bookmark)
    except ValueError:
        raise TipwireError("the stored bookmark is damaged: start afresh with another --db or --feed") from None
    if (found.source, found.feed) != (source, feed):
        raise TipwireError(
            f"the stored state is of source {found.source} as feed {found.feed}, not of {source} as feed {feed}: "
            "name those, or choose another --db"
        )
    return found
