"""What Twitter's formats have in common."""

import re
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from tipwire.ingest.formats.times import parse_time, snowflake_time
from tipwire.ingest.formats.values import location
from tipwire.ingest.limits import BadRecordError
from tipwire.posts import Location

_PERMALINK = re.compile(r"https?://(?:www\.|mobile\.)?(?:twitter|x)\.com/(?:i/web|\w+)/status(?:es)?/\d")


class Link(Struct, gc=False):
    url: str | None = None
    expanded_url: str | None = None
    unwound_url: str | None = None


class Entities(Struct, gc=False):
    urls: list[Link] | None = None


class Point(Struct, gc=False):
    coordinates: tuple[float, float] | None = None  # longitude first


class Place(Struct, gc=False):
    id: str | None = None
    full_name: str | None = None
    country_code: str | None = None


def tweet_time(created_at: str | None, tweet_id: str) -> datetime:
    moment = parse_time(created_at) if created_at else snowflake_time(tweet_id)
    if not moment:
        raise BadRecordError("the tweet has no time, and its id holds none")
    return moment


def permalink(handle: str | None, tweet_id: str) -> str:
    return f"https://x.com/{handle or 'i'}/status/{tweet_id}"


def outbound(urls: Iterable[str | None]) -> tuple[str, ...]:
    """Each link once, without those to tweets and their media."""
    return tuple({url: None for url in urls if url and not _PERMALINK.match(url)})


def links_in(entities: Entities | None) -> tuple[str, ...]:
    if not entities or not entities.urls:
        return ()
    return outbound(link.unwound_url or link.expanded_url or link.url for link in entities.urls)


def tweet_location(point: Point | None, place: Place | None) -> Location | None:
    if not point and not place:
        return None
    lon, lat = point.coordinates if point and point.coordinates else (None, None)
    place = place or Place()
    return location(lat, lon, place.full_name, place.country_code)


def edited_id(tweet_id: str, history: list[str] | None) -> str | None:
    """The id of the first version, if this tweet is a later one."""
    return history[0] if history and history[0] != tweet_id else None
