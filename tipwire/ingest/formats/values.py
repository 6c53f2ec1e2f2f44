"""What every format needs: the limits on a record, and clean-ups of its values and of ids that spreadsheets changed."""

import html
import re
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from hashlib import blake2b
from html.entities import name2codepoint
from itertools import islice
from unicodedata import normalize

from msgspec.json import encode

from tipwire.core.posts import Location, Media, MediaKind, Post, Record
from tipwire.language.codes import code_of
from tipwire.language.tokens import is_web_address

MAX_RECORD_BYTES = 16 << 20  # a full page of X's search with every expansion is about 3 MB
MAX_POST_BYTES = 1 << 20
MAX_TEXT_LENGTH = 100_000  # X's longest posts have 25,000 characters
MAX_CELL_LENGTH = 1_000_000  # the longest articles in corpora of news have about 150,000
MAX_MEDIA = 10  # of a post; the networks allow four
MAX_DEPTH = 50  # a retweet of a quote with media nests about 10 objects
STEM = 30  # characters, by which a text is known within a longer one
MAX_GAP_BYTES = 4 * MAX_RECORD_BYTES  # from one record's end to the next, before a file is given up
MAX_GAP_LINES = 2_000_000  # a spreadsheet may save a million empty rows

TOO_LARGE = f"the record is larger than the limit of {MAX_RECORD_BYTES >> 20} MB"
TOO_DEEP = f"the record is nested deeper than the limit of {MAX_DEPTH} levels"
TOO_LONG_A_CELL = f"a text or cell is longer than the limit of {MAX_CELL_LENGTH:,} characters"
ENDLESS = (
    f"no record ends within {MAX_GAP_BYTES >> 20} MB or {MAX_GAP_LINES:,} lines, so the rest is not read; "
    f"the limit for a record is {MAX_RECORD_BYTES >> 20} MB"
)
NOT_UTF8 = "the text is not UTF-8; save the file as UTF-8"

_UNDETERMINED = {"und", "un", "unk", "xx", "mul", "mis", "all"}
_NO_WORDS = {"zxx", "art", "qam", "qct", "qht", "qme", "qst"}  # X's codes
MISSING = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N"})

_ENTITY = re.compile(rf"&(?:amp;)*(#[0-9]{{1,7}}|#[xX][0-9a-fA-F]{{1,6}}|apos|{'|'.join(name2codepoint)});")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{17,}\.0+")
_WRAPPED_NUMBER = re.compile(r"""=?["']?(?:x(?=\d{11}))?(\d+)(?:\.0+)?["']?""")  # 12.0, '12', ="12", rtweet's x
_GROUPED = re.compile(r"\d{1,3}(?:[,.\s]\d{3}){4,}")
_ZEROED = re.compile(r"\d{15}0{3,4}")  # a spreadsheet keeps 15 digits of a tweet id's 18 or 19


class BadRecordError(ValueError):
    """One record cannot be read. The message is the cause; the records around it may be fine."""


class LeftOutError(Exception):
    """A post that is left out on purpose. The message says which kind, as in "promoted post"."""


def check_sizes(records: list[Record]) -> None:
    if any(len(encode(record)) > MAX_POST_BYTES for record in records):
        raise BadRecordError(f"the post's fields are larger than the limit of {MAX_POST_BYTES >> 20} MB")


def cell(value: object) -> str | None:
    """A cell or a plain JSON value as trimmed text, or None if it stands for nothing."""
    if not isinstance(value, str):
        if value is None or isinstance(value, dict | list):
            return None
        value = str(value)
    value = value.strip()
    return None if value in MISSING else value


def spelled(value: object) -> str | None:
    """As `cell`, and a list as the text that a table would hold for it."""
    return str(value) if value and isinstance(value, list) else cell(value)


def limited(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise BadRecordError(f"the text is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    return text


def unescaped(text: str) -> str:
    """Without HTML entities, however often escaped: Twitter adds some, and sites leave others in their headlines.

    Each needs its semicolon, so "&copy=1" in a link is left alone.
    """
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    return text if len(text) <= MAX_TEXT_LENGTH else limited(text)


@lru_cache(maxsize=256)
def language(tag: str | None) -> str | None:
    """The language of a tag such as "pt-BR", or of a name such as "English". None leaves it to be detected."""
    code = code_of(tag or "")
    return None if code in _UNDETERMINED or code in _NO_WORDS else code


def location(lat: float | None, lon: float | None, place: str | None, country: str | None) -> Location | None:
    """The location, without coordinates that are not on the globe; None if that leaves nothing."""
    if lat is None or lon is None or not (abs(lat) <= 90 and abs(lon) <= 180):
        lat = lon = None
    return Location(lat, lon, place or None, country or None) if lat is not None or place or country else None


def media(found: Iterable[tuple[MediaKind, str | None]]) -> tuple[Media, ...]:
    """The first pictures and videos, without any address that is unsafe to link to."""
    return tuple(Media(kind, url if is_web_address(url) else None) for kind, url in islice(found, MAX_MEDIA))


def shown(value: object) -> str:
    """A value from the input, quoted and short enough for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "...")


def unrelated(one: str, other: str) -> bool:
    """Whether neither text is a cut or credited copy of the other."""
    return one[:STEM] not in other and other[:STEM] not in one


def unwrapped(text: str | None) -> str | None:
    """An id without the wrapping that keeps spreadsheets off it. None if one has rounded it."""
    if text and text.isdigit():
        return normalize("NFKC", text)  # an East Asian keyboard gives wide digits
    if not text or _ROUNDED.fullmatch(text):
        return None
    if _GROUPED.fullmatch(text):
        return re.sub(r"\D", "", text)
    number = _WRAPPED_NUMBER.fullmatch(text)
    return number[1] if number else text


def reposted(post: Post, user: str, time: datetime | None, repost_id: str | None = None) -> Post:
    """For sources that only flag a post as reposted."""
    return Post(
        id=repost_id or f"{post.id}#{user}",
        created_at=time or post.created_at,
        user=user,
        text=post.text,
        lang=post.lang,
        url=post.url,
        links=post.links,
        repost_of=post.id,
        repost_user=post.user,
        media=post.media,
    )


def content_id(post: Post, given_id: str) -> str:
    content = repr((given_id, post.created_at.isoformat(), post.user, post.text))
    return blake2b(content.encode(), digest_size=10).hexdigest()


def is_zeroed(given_id: str) -> bool:
    """Some true ids look so too, so it takes several to tell."""
    return bool(_ZEROED.fullmatch(given_id))


def rounded(given_id: str) -> str:
    return f"the id {shown(given_id)} was rounded by a spreadsheet; export ids as text"
