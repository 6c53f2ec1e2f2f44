"""Flat records (table rows, and JSON objects with a key for each field), and which column holds which field."""

import re
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from hashlib import blake2b
from typing import Any

from tipwire.core.errors import TipwireError
from tipwire.core.posts import Media, MediaKind, Post, Profile
from tipwire.ingest.formats import twitter, values
from tipwire.ingest.formats.times import DateOrder, snowflake_time
from tipwire.ingest.formats.values import BadRecordError, cell, language, location, shown, unescaped
from tipwire.ingest.languages import checked_tag

Row = Mapping[Any, Any]

Readers = dict[str, tuple[str, Callable[[str], Any]]]  # by field: the attribute that it sets, and how its text is read

# Each field's usual names, the best first, without case, spaces or punctuation.
_NAMES = {
    "id": "tweetid postid statusid idstr id tweetidstr messageid",
    "created_at": "createdat tweetcreatedat tweetcreated datetime timestamp timestampms createdutc tweettime "
    "tweettimestamp postedat publishedat dateutc datecreated creationdate tweetdate postdate date created posted "
    "published time timeutc epoch ts",
    "user": "screenname userscreenname authorusername userusername handle userhandle authorhandle username user "
    "author fromuser account authorname userid useridstr authorid",
    "text": "fulltext text tweettext tweet rawcontent content tweetcontent posttext statustext originaltweet "
    "message body post tweets",
    "lang": "lang language tweetlanguage tweetlang languagecode",
    "url": "tweeturl statusurl posturl permalink url tweetlink link",
    "links": "links outlinks urls entitiesurls expandedurls urlsexpandedurl",
    "media": "mediaurls mediaurl mediaurlhttps media attachmentsmedia photos imageurls imageurl images videourl",
    "reply_to": "inreplytostatusidstr inreplytostatusid inreplytotweetid referencedtweetsrepliedtoid inreplytoid "
    "replytostatusid replytoid replyto parentid",
    "quote_of": "quoteof quotedstatusidstr quotedstatusid quotedtweetid referencedtweetsquotedid",
    "repost_of": "repostof retweetof retweetedstatusid retweetedtweetid referencedtweetsretweetedid retweetid "
    "retweetstatusid retweettweetid",
    "edit_of": "editof",
    "followers": "followers followerscount followercount userfollowers userfollowerscount "
    "authorpublicmetricsfollowerscount",
    "following": "following followingcount friendscount userfriends userfriendscount authorpublicmetricsfollowingcount",
    "user_posts": "userposts statusescount userstatusescount authorpublicmetricstweetcount",
    "verified": "verified userverified authorverified",
    "user_created_at": "usercreatedat usercreated authorcreatedat accountcreatedat accountcreationdate",
    "user_location": "userlocation authorlocation userreportedlocation",
    "lat": "lat latitude",
    "lon": "lon lng long longitude",
    "place": "placefullname geofullname placename place",
    "country": "countrycode geocountrycode placecountrycode",
}
FIELDS = tuple(_NAMES)

_LINK = re.compile(r"""https?://[^\s"'<>|\]]*[^\s"'<>|\],;]""")
_EXPANDED_LINK = re.compile(r"""expanded_url["']: ?["']([^"']+)""")
_MEDIA_LINKS: dict[MediaKind, re.Pattern[str]] = {
    "video": re.compile(r"\.(?:mp4|mov|webm|m3u8)(?:$|\?)|/video/\d", re.IGNORECASE),
    "image": re.compile(r"\.(?:jpe?g|png|gif|webp|avif)(?:$|[?:])|/photo/\d|twimg\.com/media/|@jpeg$", re.IGNORECASE),
}
_MEDIA_IN_TEXT = re.compile(r"pic\.(?:twitter|x)\.com/\w+")
_COUNT = re.compile(r"(\d{1,15}|\d{1,3}(?:[,.\s]\d{3}){1,4})(?:\.0)?")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}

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
        found = match(names, self.chosen)
        if "text" not in found:
            raise BadRecordError(no_column("text", names, self.chosen))
        self._unseen = [field for field in self._unseen if field not in found]
        self._first_names = self._first_names or names
        return Layout(found, names, self)

    def missing_column(self) -> str | None:
        """The complaint, if there were flat records and none had a column that the user chose."""
        if self._first_names and self._unseen:
            return no_column(self._unseen[0], self._first_names, self.chosen)
        return None


class Layout:
    """Makes posts of rows that have the same columns."""

    def __init__(self, found: dict[str, str], names: Collection[str], file: FlatReader) -> None:
        self._names, self._file = names, file
        self._id, self._time, self._time_of_day = found.get("id"), found.get("created_at"), found.get("time_of_day")
        self._user, self._text, self._lang = found.get("user"), found["text"], found.get("lang")
        self._details = _Details(found)

    def post(self, row: Row) -> Post:
        given_id = cell(row.get(self._id)) or ""
        post_id = given_id if given_id.isdigit() else values.unwrapped(given_id)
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
        if not post.media and "pic." in post.text:
            post.media = values.media(("unknown", f"https://{link}") for link in _MEDIA_IN_TEXT.findall(post.text))
        if post.id.startswith("at://"):  # an export from Bluesky
            post.lang = checked_tag(post.text, [post.lang])
        if text is None and not post.repost_of:
            raise BadRecordError(f"no text in {shown(self._text)}")
        if not post_id:
            post.id = _content_id(post, given_id)
            if given_id:
                self._file.on_rounded_id(f"{values.rounded(given_id)}; such posts get ids made from their content")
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
            cause = no_column("created_at", self._names, self._file.chosen)
        if given_id:
            cause += f" ({f'the id {shown(given_id)} holds no time' if post_id else values.rounded(given_id)})"
        raise BadRecordError(cause)


def check_fields(chosen: Mapping[str, str]) -> Mapping[str, str]:
    """The user's choice of columns, once every field in it is known to exist."""
    for field in chosen:
        if field not in FIELDS:
            raise TipwireError(f"--columns: there is no field {field!r}; the fields are {', '.join(FIELDS)}")
    return chosen


def match(names: Collection[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """The column of each field that has one: the user's choice, or else the best of the usual names."""
    by_plain = {plain(name): name for name in reversed(list(names))}
    found = {field: name if name in names else by_plain.get(plain(name)) for field, name in chosen.items()}
    free = {key: name for key, name in by_plain.items() if name not in found.values()}
    for field in _NAMES.keys() - chosen.keys():
        found[field] = next((free[key] for key in _NAMES[field].split() if key in free), None)
    if "created_at" not in chosen and plain(found["created_at"] or "").endswith("date"):
        found["time_of_day"] = free.get("time")
    return {field: name for field, name in found.items() if name is not None}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def no_column(field: str, names: Collection[str], chosen: Mapping[str, str]) -> str:
    """Says that a field's column is missing, which columns there are, and what to do."""
    listed = ", ".join(shown(name) for name in list(names)[:40]) + (", ..." if len(names) > 40 else "")
    if field in chosen:
        return f"no column {chosen[field]!r} for --columns {field}={chosen[field]}; the columns are {listed or 'none'}"
    return f"no {field} column among {listed or 'none'}; name it with --columns {field}=NAME"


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
                setattr(post, attribute, value)
        if self._profile and (profile := _read(self._profile, row)):
            post.profile = Profile(**profile)
        if self._location and (place := _read(self._location, row)):
            post.location = location(*map(place.get, _LOCATION))


def _read(columns: list[tuple[str, str, Callable[[str], Any]]], row: Row) -> dict[str, Any]:
    """The values that are known, by attribute."""
    known = {}
    for column, attribute, read in columns:
        given = row.get(column)
        if (text := str(given) if isinstance(given, list) else cell(given)) and (value := read(text)) is not None:
            known[attribute] = value
    return known


def _reference(text: str) -> str | None:
    """The id of another post. Some exports write 0 or -1 for none, or a list of accounts."""
    return None if text in ("0", "-1") or text.startswith("[") else values.unwrapped(text)


def _links(text: str) -> tuple[str, ...]:
    """The links in a list of any spelling. Twitter's short forms give way to their expansions."""
    return twitter.outbound(_EXPANDED_LINK.findall(text) or _LINK.findall(text))


def _media(text: str) -> tuple[Media, ...]:
    """The links in a list of any spelling that are plainly of a picture or video."""
    links = dict.fromkeys(_LINK.findall(text))
    return values.media((kind, link) for link in links for kind, ends in _MEDIA_LINKS.items() if ends.search(link))


def _account_time(text: str) -> datetime | None:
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
    **{field: (field, _reference) for field in ("reply_to", "quote_of", "repost_of", "edit_of")},
}
_PROFILE: Readers = {
    "followers": ("followers", _count),
    "following": ("following", _count),
    "user_posts": ("posts", _count),
    "verified": ("verified", lambda text: _TRUTH.get(text.lower())),
    "user_created_at": ("created_at", _account_time),
    "user_location": ("location", str),
}
_LOCATION: Readers = {
    "lat": ("lat", _number),
    "lon": ("lon", _number),
    "place": ("place", str),
    "country": ("country", str),
}


def _handle(user: dict[str, Any]) -> Any:
    names = map(user.get, ("screen_name", "username", "handle", "acct", "id_str", "id", "name"))
    return next(filter(None, names), None)


def _content_id(post: Post, given_id: str) -> str:
    content = repr((given_id, post.created_at.isoformat(), post.user, post.text))
    return blake2b(content.encode(), digest_size=10).hexdigest()
