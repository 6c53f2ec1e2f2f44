"""Flat records: the rows of a table, and JSON objects with one key for each field."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any

from tipwire.ingest.formats import columns, ids
from tipwire.ingest.formats.details import Details
from tipwire.ingest.formats.times import DateOrder, snowflake_time
from tipwire.ingest.formats.values import cell, language, shown, unescaped
from tipwire.ingest.limits import BadRecordError
from tipwire.posts import Post

Row = Mapping[Any, Any]

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d")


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
        self._names, self._file = names, file
        self._id, self._time, self._time_of_day = found.get("id"), found.get("created_at"), found.get("time_of_day")
        self._user, self._text, self._lang = found.get("user"), found["text"], found.get("lang")
        self._details = Details(found)

    def post(self, row: Row) -> Post:
        given_id = cell(row.get(self._id)) or ""
        post_id = given_id if given_id.isdigit() else ids.unwrapped(given_id)
        user, text = row.get(self._user), row.get(self._text)
        text = text if isinstance(text, str) else cell(text)
        post = Post(
            post_id or "",
            self._created_at(row, given_id, post_id or ""),
            cell(_handle(user) if isinstance(user, dict) else user),
            unescaped(text or ""),
            language(cell(row.get(self._lang))),
        )
        if self._details.any:
            self._details.add(post, row)
        if text is None and not post.repost_of:
            raise BadRecordError(f"no text in {shown(self._text)}")
        if not post_id:
            post.id = _content_id(post, given_id)
            if given_id:
                self._file.on_rounded_id(f"{ids.rounded(given_id)}; such posts get ids made from their content")
        return post

    def _created_at(self, row: Row, given_id: str, post_id: str) -> datetime:
        text = cell(row.get(self._time))
        if self._time_of_day and (time := cell(row.get(self._time_of_day))):
            text = f"{text} {time}" if text and _TIME_OF_DAY.match(time) else time
        if text:
            return self._file.dates.parse(text, post_id)
        if moment := snowflake_time(post_id):
            return moment
        cause = f"no time in {shown(self._time)}"
        if self._time is None:
            cause = columns.no_column("created_at", self._names, self._file.chosen)
        if given_id:
            cause += f" ({f'the id {shown(given_id)} holds no time' if post_id else ids.rounded(given_id)})"
        raise BadRecordError(cause)


def _handle(user: dict[str, Any]) -> Any:
    return next(
        filter(None, map(user.get, ("screen_name", "username", "handle", "acct", "id_str", "id", "name"))), None
    )


def _content_id(post: Post, given_id: str) -> str:
    content = repr((given_id, post.created_at.isoformat(), post.user, post.text))
    return blake2b(content.encode(), digest_size=10).hexdigest()
