"""Makes posts of flat records: table rows, and JSON objects whose nested keys are named by their paths."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from tipwire.core.posts import Media, MediaKind, Post, Profile
from tipwire.ingest.formats import columns, guessing, tools, twitter, values
from tipwire.ingest.formats.columns import no_column
from tipwire.ingest.formats.guessing import Guess, Row
from tipwire.ingest.formats.times import DateOrder, snowflake_time
from tipwire.ingest.formats.values import BadRecordError, cell, language, location, shown, unescaped
from tipwire.ingest.languages import checked_tag
from tipwire.ingest.stats import MAX_PROBLEMS

Readers = dict[str, tuple[str, Callable[[str], Any]]]  # by field: the attribute that it sets, and how its text is read

_LINK = re.compile(r"""https?://[^\s"'<>|\]]*[^\s"'<>|\],;]""")
_EXPANDED_LINK = re.compile(r"""expanded_url["']: ?["']([^"']+)""")
_MEDIA_LINKS: dict[MediaKind, re.Pattern[str]] = {
    "video": re.compile(r"\.(?:mp4|mov|webm|m3u8)(?:$|\?)|/video/\d|_video_thumb/", re.IGNORECASE),
    "image": re.compile(r"\.(?:jpe?g|png|gif|webp|avif)(?:$|[?:])|/photo/\d|twimg\.com/media/|@jpeg$", re.IGNORECASE),
}
_MEDIA_IN_TEXT = re.compile(r"pic\.(?:twitter|x)\.com/\w+")
_COUNT = re.compile(r"(\d{1,15}|\d{1,3}(?:[,.\s]\d{3}){1,4})(?:\.0)?")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

_MEDIA_FILE = re.compile(r"""media_url_https["']: ?["']([^"']+)""")
_REFERENCES = ("reply_to", "quote_of", "repost_of", "edit_of")
_TAG = re.compile(r"[^][|,.'\"]+")


class FlatReader:
    """What the flat records of one file share: the user's choice of columns, the guesses, and the order of dates."""

    def __init__(
        self,
        chosen: Mapping[str, str] | None = None,
        dates: DateOrder | None = None,
        on_rounded_id: Callable[[str], None] = lambda cause: None,
    ) -> None:
        self.chosen = chosen or {}
        self.dates = dates or DateOrder()
        self.on_rounded_id = on_rounded_id
        self.used: dict[str, str] = {}  # each field's column, in the first records that had one
        self.doubts: dict[str, None] = {}
        self._unseen = list(self.chosen)
        self._first_names: Collection[str] = ()

    def layout(self, names: Collection[str], sample: Sequence[Row]) -> "Layout":
        """The layout of records with these columns. Raises BadRecordError if none is the text."""
        found = columns.candidates(names, self.chosen)
        if "text" not in found:
            raise BadRecordError(no_column("text", names, self.chosen))
        writer = tools.tool(names)
        if writer and writer.user_location and (column := columns.first_of([writer.user_location], names)):
            found.setdefault("user_location", (column,))
        self._unseen = [field for field in self._unseen if field not in found]
        self._first_names = self._first_names or names
        guess = Guess(found, sample, self.chosen, _CHECKS)
        self.used = guess.described() | self.used
        if len(self.doubts) < MAX_PROBLEMS:
            self.doubts |= dict.fromkeys(guess.doubts)
        return Layout(guess, names, self, writer.mend if writer else None)

    def missing_column(self) -> str | None:
        """The complaint, if there were flat records and none had a column that the user chose."""
        if self._first_names and self._unseen:
            return no_column(self._unseen[0], self._first_names, self.chosen)
        return None


class Layout:
    """Makes posts of rows that have the same columns."""

    def __init__(self, guess: Guess, names: Collection[str], file: FlatReader, mend: tools.Mend | None) -> None:
        found = guess.columns
        self._names, self._file, self._clock, self._mend = names, file, guess.clock, mend
        self._id, self._user, self._permalink = found.get("id"), found.get("user"), guess.permalink
        self._text, self._other_texts, self._originals = found["text"], guess.other_texts, guess.originals
        self._lang, self._reposter = found.get("lang"), found.get("reposted_by")
        self.details = _Details(found)
        self.columns = found | {"created_at": guess.clock.column}
        has_extras = self._other_texts or self._originals or self._permalink or self._reposter or mend
        self.is_simple = not (has_extras or guess.clock.by_ids or guess.clock.time_of_day)

    def post(self, row: Row) -> Post:
        post_id, text, tag = row.get(self._id), row.get(self._text), row.get(self._lang)
        if type(post_id) is not str or not (post_id.isascii() and post_id.isdigit()):
            post_id = guessing.post_id(row, self._id, self._permalink)
        if type(text) is not str or self._other_texts:
            text = self._whole_text(row)
        post = Post(
            post_id,
            self._clock.read(row, post_id, self._file.dates) or self._time_in_id(row, post_id),
            cell(row.get(self._user)),
            unescaped(text or ""),
            first_language(str(tag)) if tag else None,
        )
        if self.details.any:
            self.details.add(post, row)
        if self._originals and post.is_repost:
            post.text = unescaped(max((cell(row.get(name)) or "" for name in self._originals), key=len)) or post.text
        if self._permalink and not post.user and (link := twitter.PERMALINK.match(str(row.get(self._permalink)))):
            post.user = link["user"]
        if "pic." in post.text and not post.media:
            post.media = values.media(("unknown", f"https://{link}") for link in _MEDIA_IN_TEXT.findall(post.text))
        if post_id.startswith("at://"):  # an export from Bluesky
            post.lang = checked_tag(post.text, [post.lang])
        if text is None and not post.repost_of:
            raise BadRecordError(f"no text in {shown(self._text)}")
        if not post_id:
            self._invent_id(post, cell(row.get(self._id)) or "")
        if self._reposter and (user := cell(row.get(self._reposter))):
            return values.reposted(post, user, _time_if_any(cell(row.get(self.columns.get("reposted_at"))) or ""))
        return self._mend(post, row) if self._mend else post

    def _whole_text(self, row: Row) -> str | None:
        """Tools differ in which of their columns has all of a long text."""
        text = row.get(self._text)
        text = text if isinstance(text, str) else cell(text)
        for name in self._other_texts:
            if (other := cell(row.get(name))) and guessing.extends(other, cell(text) or ""):
                text = other
        return text

    def _time_in_id(self, row: Row, post_id: str) -> datetime:
        if moment := snowflake_time(post_id):
            return moment
        cause = f"no time in {shown(self._clock.column)}"
        if self._clock.column is None:
            cause = no_column("created_at", self._names, self._file.chosen)
        if given_id := cell(row.get(self._id)):
            cause += f" ({f'the id {shown(given_id)} holds no time' if post_id else values.rounded(given_id)})"
        raise BadRecordError(cause)

    def _invent_id(self, post: Post, given_id: str) -> None:
        post.id = values.content_id(post, given_id)
        if given_id:
            self._file.on_rounded_id(f"{values.rounded(given_id)}; such posts get ids made from their content")


class _Details:
    """Reads the optional fields that a file has columns for. One that makes no sense stays unknown."""

    def __init__(self, found: Mapping[str, str]) -> None:
        self._post, self._profile, self._location = (
            [(found[field], *reader) for field, reader in readers.items() if field in found]
            for readers in (_POST, _PROFILE, _LOCATION)
        )
        self.any = bool(self._post or self._profile or self._location)

    def add(self, post: Post, row: Row) -> None:
        if self._post:
            for attribute, value in _read(self._post, row).items():
                if attribute not in _REFERENCES or _may_refer(post, value):
                    setattr(post, attribute, value)
            if post.repost_of:
                post.quote_of = None  # it is the original's
        if self._profile and (profile := _read(self._profile, row)):
            post.profile = Profile(**profile)
        if self._location and (place := _read(self._location, row)):
            post.location = location(*map(place.get, _LOCATION))


def _read(columns: list[tuple[str, str, Callable[[str], Any]]], row: Row) -> dict[str, Any]:
    """The values that are known, by attribute."""
    known = {}
    for column, attribute, read in columns:
        given = row.get(column)
        if given is not None and given != "" and (text := values.spelled(given)) and (value := read(text)) is not None:
            known[attribute] = value
    return known


def _reference(text: str) -> str | None:
    """The id of another post, or its address. Some exports write 0 or -1 for none, or name accounts."""
    if link := twitter.PERMALINK.match(text):
        return link["id"]
    return None if text in ("0", "-1") or text.startswith(("[", "@")) else values.unwrapped(text)


def _may_refer(post: Post, other_id: str) -> bool:
    """Where ids are numbers or missing, a word is a handle."""
    return other_id.isdigit() or bool(post.id and not post.id.isdigit())


def _handle(text: str) -> str | None:
    return None if text.lower() in _TRUTH or text.startswith("[") else text.removeprefix("@")


@lru_cache(maxsize=256)
def first_language(tags: str) -> str | None:
    """The first in a list of any spelling."""
    first = _TAG.search(tags)
    return language(cell(first[0])) if first else None


def _links(text: str) -> tuple[str, ...]:
    """The links in a list of any spelling. Twitter's short forms give way to their expansions."""
    return twitter.outbound(_EXPANDED_LINK.findall(text) or _LINK.findall(text))


def _media(text: str) -> tuple[Media, ...]:
    """The links in a list of any spelling that are plainly of a picture or video."""
    links = dict.fromkeys(_MEDIA_FILE.findall(text) or _LINK.findall(text))
    return values.media((kind, link) for link in links if (kind := _media_kind(link)))


def _media_kind(link: str) -> MediaKind | None:
    return next((kind for kind, ends in _MEDIA_LINKS.items() if ends.search(link)), None)


def _time_if_any(text: str) -> datetime | None:
    try:
        return DateOrder().parse(text, "")
    except BadRecordError:
        return None


def _count(text: str) -> int | None:
    digits = _COUNT.fullmatch(text)
    return int("".join(filter(str.isdecimal, digits[1]))) if digits else None


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


_POST: Readers = {
    "url": ("url", lambda text: text if _LINK.fullmatch(text) else None),
    "links": ("links", _links),
    "media": ("media", _media),
    "repost_user": ("repost_user", _handle),
    **{field: (field, _reference) for field in _REFERENCES},
}
_PROFILE: Readers = {
    "followers": ("followers", _count),
    "following": ("following", _count),
    "user_posts": ("posts", _count),
    "verified": ("verified", lambda text: _TRUTH.get(text.lower())),
    "user_created_at": ("created_at", _time_if_any),
    "user_location": ("location", str),
}
_LOCATION: Readers = {
    "lat": ("lat", _number),
    "lon": ("lon", _number),
    "place": ("place", lambda text: None if text.startswith("{") else text),
    "country": ("country", str),
}


# How a column is tried: the best named one that gives a value is read.
_CHECKS = dict.fromkeys(("user", "lang", "repost_text", "reposted_by", "reposted_at"), str) | {
    field: read for field, (_, read) in (_POST | _PROFILE | _LOCATION).items()
}
