"""Twitter API v1.1 (tweets, deletion notices and account archives), and what Twitter's other formats share with it."""

import re
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct, ValidationError, field
from msgspec.json import Decoder

from tipwire.core.posts import Deletion, Location, Media, MediaKind, Post, Profile, Record
from tipwire.ingest.formats.times import from_epoch, parse_time, snowflake_time, time_if_readable
from tipwire.ingest.formats.values import BadRecordError, language, location, media, unescaped

PERMALINK = re.compile(
    r"https?://(?:www\.|mobile\.)?(?:twitter|x)\.com/(?:i/web|i|(?P<user>\w+))/status(?:es)?/(?P<id>\d+)"
)
_MEDIA_PAGE = re.compile(rf"{PERMALINK.pattern}/(?P<kind>photo|video)/\d")

MEDIA_KINDS: dict[str | None, MediaKind] = {"photo": "image", "video": "video", "animated_gif": "video"}
TWEET_KEYS = frozenset({"id_str", "retweeted_status", "extended_tweet"})
NOTICE_KEYS = frozenset({"limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "info"})
DELETION = re.compile(rb'\{"delete":\{"status":\{')
_OPENING = re.compile(rb'\{"created_at":"[^"]{30}","id":\d+,"id_str":"\d+","(?:full_)?text":"')


class Link(Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None
    unwound_url: str | None = None


class _Media(Struct, gc=False):
    type: str | None = None
    media_url_https: str | None = None  # for a video, a still
    expanded_url: str | None = None  # the page that shows it


class Entities(Struct, gc=False):
    urls: list[Link] | None = None
    media: list[_Media] | None = None


class Point(Struct, gc=False):
    coordinates: tuple[float, float] | None = None  # longitude first


class TweetPlace(Struct, gc=False):
    id: str | None = None
    full_name: str | None = None
    country_code: str | None = None


class User(Struct, gc=False):
    id_str: str | None = None
    screen_name: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    verified: bool | None = None
    created_at: str | None = None
    location: str | None = None


class LongText(Struct, gc=False):
    full_text: str
    entities: Entities | None = None
    extended_entities: Entities | None = None


class Edits(Struct, gc=False):
    edit_tweet_ids: list[str] | None = None


class _ArchivedEdit(Struct, gc=False):
    first_id: str | None = field(default=None, name="initialTweetId")


class _ArchivedEdits(Struct, gc=False):
    edit: _ArchivedEdit | None = None


class Tweet(Struct, gc=False):
    id_str: str | None = None
    id: int | float | str | None = None
    created_at: str | None = None
    text: str | None = None
    full_text: str | None = None
    extended_tweet: LongText | None = None
    entities: Entities | None = None
    extended_entities: Entities | None = None
    user: User | None = None
    lang: str | None = None
    in_reply_to_status_id_str: str | None = None
    quoted_status_id_str: str | None = None
    retweeted_status: "Tweet | None" = None
    coordinates: Point | list[float] | None = None
    place: TweetPlace | None = None
    edit_history: Edits | None = None
    edit_info: _ArchivedEdits | None = None
    deleted_at: str | None = None


class _Archived(Struct, gc=False):
    tweet: Tweet


class _Deleted(Struct, gc=False):
    status: Tweet
    timestamp_ms: int | None = None


class _DeletionNotice(Struct, gc=False):
    delete: _Deleted


_tweets = Decoder(Tweet, strict=False)  # archives quote their numbers
_archived = Decoder(_Archived, strict=False)
_deletions = Decoder(_DeletionNotice, strict=False)


def parse_tweet(data: bytes) -> list[Record]:
    return [to_post(_tweets.decode(data))]


def parse_if_untouched(data: bytes) -> list[Record]:
    """The tweet, if it is as Twitter sent it: with its usual opening, and its author in an object. Else nothing."""
    try:
        tweet = _tweets.decode(data) if _OPENING.match(data) else None
    except ValidationError:
        return []
    return [to_post(tweet)] if tweet and tweet.user and tweet.user.screen_name else []


def parse_archived(data: bytes) -> list[Record]:
    tweet = _archived.decode(data).tweet
    return [Deletion(_id(tweet), time_if_readable(tweet.deleted_at)) if tweet.deleted_at else to_post(tweet)]


def parse_deletion(data: bytes) -> list[Record]:
    notice = _deletions.decode(data).delete
    return [Deletion(_id(notice.status), from_epoch(notice.timestamp_ms * 1000) if notice.timestamp_ms else None)]


def tweet_time(created_at: str | None, tweet_id: str) -> datetime:
    moment = parse_time(created_at) if created_at else snowflake_time(tweet_id)
    if not moment:
        raise BadRecordError("the tweet has no time, and its id holds none")
    return moment


def permalink(handle: str | None, tweet_id: str) -> str:
    return f"https://x.com/{handle or 'i'}/status/{tweet_id}"


def outbound(urls: Iterable[str | None]) -> tuple[str, ...]:
    """Each link once, without those to tweets and their media."""
    return tuple({url: None for url in urls if url and not PERMALINK.match(url)})


def links_in(entities: Entities | None) -> tuple[str, ...]:
    if not entities or not entities.urls:
        return ()
    return outbound(link.unwound_url or link.expanded_url or link.url for link in entities.urls)


def linked_media(urls: Iterable[str | None]) -> tuple[Media, ...]:
    """Those of these links that are the page of a tweet's picture or video."""
    pages = (_MEDIA_PAGE.match(url) for url in dict.fromkeys(urls) if url)
    return media((MEDIA_KINDS[page["kind"]], page.string) for page in pages if page)


def tweet_location(point: Point | None, place: TweetPlace | None) -> Location | None:
    if not point and not place:
        return None
    lon, lat = point.coordinates if point and point.coordinates else (None, None)
    place = place or TweetPlace()
    return location(lat, lon, place.full_name, place.country_code)


def edited_id(tweet_id: str, history: list[str] | None) -> str | None:
    """The id of the first version, if this tweet is a later one."""
    return history[0] if history and history[0] != tweet_id else None


def to_post(tweet: Tweet) -> Post:
    tweet_id, user, original = _id(tweet), tweet.user, tweet.retweeted_status
    shown = original or tweet
    body = shown.extended_tweet or shown
    text = body.full_text or shown.text
    if text is None:
        raise BadRecordError("the tweet has no text")
    point = tweet.coordinates if isinstance(tweet.coordinates, Point) else None
    return Post(
        id=tweet_id,
        created_at=tweet_time(tweet.created_at, tweet_id),
        user=(user.screen_name or user.id_str) if user else None,
        text=unescaped(text),
        lang=language(shown.lang or tweet.lang),
        url=permalink(user.screen_name if user else None, tweet_id),
        links=links_in(body.entities),
        reply_to=tweet.in_reply_to_status_id_str,
        quote_of=None if original else tweet.quoted_status_id_str,
        repost_of=_id(original) if original else None,
        repost_user=original.user.screen_name if original and original.user else None,
        edit_of=_edit_of(tweet, tweet_id),
        profile=profile(user) if user else None,
        location=tweet_location(point, tweet.place),
        media=_media(body.extended_entities or body.entities),
    )


def _media(entities: Entities | None) -> tuple[Media, ...]:
    return media(map(_attachment, entities.media)) if entities and entities.media else ()


def _attachment(item: _Media) -> tuple[MediaKind, str | None]:
    """Without extended entities, only its page tells that a "photo" is a video."""
    kind = "video" if "/video/" in (item.expanded_url or "") else MEDIA_KINDS.get(item.type, "unknown")
    return kind, item.media_url_https if kind == "image" else item.expanded_url


def _id(tweet: Tweet) -> str:
    if tweet.id_str:
        return tweet.id_str
    if not tweet.id or isinstance(tweet.id, float):
        raise BadRecordError("the tweet's id is missing or rounded")
    return str(tweet.id)


def _edit_of(tweet: Tweet, tweet_id: str) -> str | None:
    if tweet.edit_info and tweet.edit_info.edit:
        return tweet.edit_info.edit.first_id
    return edited_id(tweet_id, tweet.edit_history.edit_tweet_ids) if tweet.edit_history else None


def profile(user: User) -> Profile:
    return Profile(
        followers=user.followers_count,
        following=user.friends_count,
        posts=user.statuses_count,
        verified=user.verified,
        created_at=time_if_readable(user.created_at),
        location=user.location or None,
    )
