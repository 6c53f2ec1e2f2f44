"""Flat records: the rows of a table, and JSON objects with one key for each field."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any

from tipwire.ingest.formats import columns, twitter
from tipwire.ingest.formats.times import DateOrder, snowflake_time
from tipwire.ingest.formats.values import language, location, shown, unescaped
from tipwire.ingest.limits import BadRecordError
from tipwire.posts import Post, Profile

Row = Mapping[Any, Any]

_CORE = {"id", "created_at", "time_of_day", "user", "text", "lang"}
_MISSING = frozenset({"", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N"})
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|\d[.,]\d+[eE]\d+|\d{17,}\.0+")
_WRAPPED_NUMBER = re.compile(r"""=?["']?(\d+)(?:\.0+)?["']?""")  # 12.0, '12' and ="12"
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")
_LINK = re.compile(r"""https?://[^\s"'<>|\]]*[^\s"'<>|\],;]""")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class FlatReader:
    """What the flat records of one file share: the user's choice of columns and the order of day and month."""

    def __init__(
        self,
        chosen: Mapping[str, str] | None = None,
        dates: DateOrder | None = None,
        on_rounded_id: Callable[[str], None] = lambda cause: None,
    ) -> None:
        self.chosen = chosen or {}
        self.dates = dates or DateOrder()
        self.on_rounded_id = on_rounded_id
        self._unseen = list(self.chosen)
        self._first_names: Collection[str] = ()

    def layout(self, names: Collection[str]) -> "Layout":
        """The layout of records with these columns. Raises BadRecordError if none is the text."""
        found = columns.match(names, self.chosen)
        if "text" not in found:
            raise BadRecordError(columns.no_column("text", names, self.chosen))
        self._unseen = [field for field in self._unseen if field not in found]
        self._first_names = self._first_names or names
        return Layout(found, names, self)

    def missing_column(self) -> str | None:
        """The complaint, if there were flat records and none had a column that the user chose."""
        if self._first_names and self._unseen:
            return columns.no_column(self._unseen[0], self._first_names, self.chosen)
        return None


class Layout:
    """Makes posts of rows that have the same columns."""

    def __init__(self, found: dict[str, str], names: Collection[str], file: FlatReader) -> None:
        self._found, self._names, self._file = found, names, file
        self._id, self._time, self._time_of_day = found.get("id"), found.get("created_at"), found.get("time_of_day")
        self._user, self._text, self._lang = found.get("user"), found["text"], found.get("lang")
        self._details = {field: name for field, name in found.items() if field not in _CORE}

    def post(self, row: Row) -> Post:
        given_id = _string(row.get(self._id)) or ""
        post_id = given_id if given_id.isdigit() else _id(given_id)
        user, text = row.get(self._user), row.get(self._text)
        text = text if isinstance(text, str) else _string(text)
        post = Post(
            post_id or "",
            self._created_at(row, given_id, post_id or ""),
            _string(_handle(user) if isinstance(user, dict) else user),
            unescaped(text or ""),
            language(_string(row.get(self._lang))),
        )
        if self._details:
            _add_details(post, {field: _string(row.get(name), lists=True) for field, name in self._details.items()})
        if text is None and not post.repost_of:
            raise BadRecordError(f"no text in {shown(self._text)}")
        if not post_id:
            post.id = _content_id(post, given_id)
            if given_id:
                self._file.on_rounded_id(f"{_rounded(given_id)}; such posts get ids made from their content")
        return post

    def _created_at(self, row: Row, given_id: str, post_id: str) -> datetime:
        text = _string(row.get(self._time))
        if self._time_of_day and (time := _string(row.get(self._time_of_day))):
            text = f"{text} {time}" if text and _TIME_OF_DAY.match(time) else time
        if text:
            return self._file.dates.parse(text, post_id)
        if moment := snowflake_time(post_id):
            return moment
        cause = f"no time in {shown(self._time)}"
        if self._time is None:
            cause = columns.no_column("created_at", self._names, self._file.chosen)
        if given_id:
            cause += f" ({f'the id {shown(given_id)} holds no time' if post_id else _rounded(given_id)})"
        raise BadRecordError(cause)


def _string(value: object, *, lists: bool = False) -> str | None:
    """A cell or a JSON value as trimmed text, or None if it stands for nothing."""
    if not isinstance(value, str):
        if value is None or isinstance(value, dict) or (isinstance(value, list) and not lists):
            return None
        value = str(value)
    value = value.strip()
    return None if value in _MISSING else value


def _handle(user: dict[str, Any]) -> Any:
    return next(
        filter(None, map(user.get, ("screen_name", "username", "handle", "acct", "id_str", "id", "name"))), None
    )


def _id(text: str | None) -> str | None:
    """An id without the wrapping that keeps spreadsheets off it. None if one has rounded it."""
    if not text or _ROUNDED.fullmatch(text):
        return None
    number = _WRAPPED_NUMBER.fullmatch(text)
    return number[1] if number else text


def _rounded(given_id: str) -> str:
    return f"the id {shown(given_id)} was rounded by a spreadsheet; export ids as text"


def _content_id(post: Post, given_id: str) -> str:
    content = repr((given_id, post.created_at.isoformat(), post.user, post.text))
    return blake2b(content.encode(), digest_size=10).hexdigest()


def _add_details(post: Post, cells: dict[str, str | None]) -> None:
    """Fill in the optional fields. One that makes no sense stays unknown, and the post is kept."""
    get = cells.get
    url = get("url")
    post.url = url if url and _LINK.fullmatch(url) else None
    post.links = _links(get("links") or "")
    post.reply_to, post.quote_of, post.repost_of, post.edit_of = (
        _reference(get(field)) for field in ("reply_to", "quote_of", "repost_of", "edit_of")
    )
    profile = Profile(
        followers=_count(get("followers")),
        following=_count(get("following")),
        posts=_count(get("user_posts")),
        verified=_TRUTH.get((get("verified") or "").lower()),
        created_at=_account_time(get("user_created_at")),
        location=get("user_location"),
    )
    post.profile = profile if profile != Profile() else None
    post.location = location(_number(get("lat")), _number(get("lon")), get("place"), get("country"))


def _reference(text: str | None) -> str | None:
    """The id of another post. Some exports write 0 or -1 for none, or a list of accounts."""
    return None if not text or text in ("0", "-1") or text.startswith("[") else _id(text)


def _links(text: str) -> tuple[str, ...]:
    """The links in a list of any spelling. Twitter's short forms give way to their expansions."""
    links = _LINK.findall(text)
    expanded = re.findall(r"""expanded_url["']: ?["']([^"']+)""", text)
    return twitter.outbound(expanded or links)


def _account_time(text: str | None) -> datetime | None:
    try:
        return DateOrder().parse(text, "") if text else None
    except BadRecordError:
        return None


def _count(text: str | None) -> int | None:
    digits = re.fullmatch(r"(\d{1,15}|\d{1,3}(?:[,.\s]\d{3}){1,4})(?:\.0)?", text or "")
    return int(re.sub(r"\D", "", digits[1])) if digits else None


def _number(text: str | None) -> float | None:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-")) if text else None
    except ValueError:
        return None
