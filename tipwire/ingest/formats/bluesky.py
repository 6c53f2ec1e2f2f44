"""Bluesky's Jetstream events, versions 1 and 2. Times are the server's, since clients set `createdAt` freely."""

from datetime import datetime
from typing import NamedTuple

from msgspec import Raw, Struct
from msgspec.json import Decoder

from tipwire.core.posts import Deletion, Media, Post, Purge, Record
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.times import from_epoch, parse_time, time_if_readable
from tipwire.ingest.formats.values import language, media, unescaped
from tipwire.ingest.languages import checked_tag
from tipwire.ingest.live import timely

_POST = "app.bsky.feed.post"
_REPOST = "app.bsky.feed.repost"
_PICTURES = "https://cdn.bsky.app/img/feed_fullsize/plain"
_STILL_THERE = ("desynchronized", "throttled")  # the states of an inactive account that are its host's trouble

COLLECTIONS = (_POST, _REPOST)
MAX_TAGS = 3  # languages, as the lexicon allows


class _Reference(Struct, gc=False):
    uri: str | None = None


class _Blob(Struct, gc=False):
    ref: object = None


class _Image(Struct, gc=False):
    image: _Blob | None = None


class _Embed(Struct, gc=False):
    """A link card, pictures, a video or a quoted record. A quote with media holds two of these, a level down."""

    uri: str | None = None
    external: _Reference | None = None
    images: list[_Image] | None = None
    video: _Blob | None = None
    record: "_Embed | None" = None
    media: "_Embed | None" = None


class _Facet(Struct, gc=False):
    features: tuple[_Reference, ...] = ()


class _Reply(Struct, gc=False):
    parent: _Reference


class _Post(Struct, gc=False):
    text: str
    langs: list[str] | None = None
    reply: _Reply | None = None
    embed: _Embed | None = None
    facets: list[_Facet] | None = None


class _Repost(Struct, gc=False):
    subject: _Reference


class _Commit(Struct, gc=False):
    operation: str = ""
    collection: str = ""
    rkey: str = ""
    record: Raw = Raw(b"null")  # its shape depends on the collection


class _Account(Struct, gc=False):
    active: bool = True
    status: str | None = None


class _Identity(Struct, gc=False):
    handle: str | None = None


class _Event(Struct, gc=False):
    did: str
    time_us: int
    commit: _Commit | None = None
    account: _Account | None = None
    identity: _Identity | None = None


class _Payload(_Commit, gc=False):
    did: str = ""
    time: str = ""
    account: _Account | None = None
    identity: _Identity | None = None
    name: str = ""  # of a notice


class _Frame(Struct, gc=False):
    payload: _Payload | None = None
    error: str | None = None


class _Dated(Struct, gc=False, rename="camel"):
    created_at: object = None


class Event(NamedTuple):
    """One frame, of either version."""

    records: list[Record]
    time_us: int = 0
    content: Raw | None = None  # of a post or repost
    identity: tuple[str, str | None] | None = None  # a DID and its handle
    outdated: bool = False  # the server could not go back as far as the cursor
    error: str | None = None

    def timely_records(self) -> list[Record]:
        """The server's time is the receipt, so a backlog is judged as it would have been live."""
        if self.content and isinstance(post := self.records[0], Post):
            claimed = leniently(_dates.decode, bytes(self.content)).created_at
            written = time_if_readable(claimed) if isinstance(claimed, str) else None
            return timely(post, written, post.created_at)
        return self.records


_events, _frames = Decoder(_Event, strict=False), Decoder(_Frame)
_posts, _reposts, _dates = Decoder(_Post), Decoder(_Repost), Decoder(_Dated)


def parse_v1(data: bytes) -> list[Record]:
    return read_v1(data).records


def parse_v2(data: bytes) -> list[Record]:
    return read_v2(data).records


def read_v1(data: bytes) -> Event:
    event = _events.decode(data)
    return _event(event, event.commit, from_epoch(event.time_us))


def read_v2(data: bytes) -> Event:
    frame = _frames.decode(data)
    if not (payload := frame.payload) or not (payload.time or payload.collection in COLLECTIONS):
        return Event([], outdated=bool(payload and payload.name == "OutdatedCursor"), error=frame.error)
    return _event(payload, payload, parse_time(payload.time))


def _event(about: _Event | _Payload, commit: _Commit | None, time: datetime) -> Event:
    time_us = round(time.timestamp() * 1e6)
    if commit and commit.collection in COLLECTIONS:
        return Event([_record(commit, about.did, time)], time_us, commit.record)
    if about.account and not about.account.active and about.account.status not in _STILL_THERE:
        return Event([Purge(about.did, time)], time_us)
    return Event([], time_us, identity=(about.did, about.identity.handle) if about.identity else None)


def _record(commit: _Commit, did: str, time: datetime) -> Record:
    uri = f"at://{did}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        return Deletion(uri, time)
    edit_of = uri if commit.operation == "update" else None
    if commit.collection == _REPOST:
        return Post(uri, time, did, "", repost_of=_reposts.decode(commit.record).subject.uri, edit_of=edit_of)
    post = _posts.decode(commit.record)
    return Post(
        id=uri,
        created_at=time,
        user=did,
        text=unescaped(post.text),
        lang=checked_tag(post.text, [language(tag) for tag in (post.langs or [])[:MAX_TAGS]]),
        url=f"https://bsky.app/profile/{did}/post/{commit.rkey}",
        links=_links(post),
        reply_to=post.reply.parent.uri if post.reply else None,
        quote_of=_quoted(post.embed),
        edit_of=edit_of,
        media=_media(post.embed.media or post.embed, did) if post.embed else (),
    )


def _media(embed: _Embed, did: str) -> tuple[Media, ...]:
    if embed.video:
        return (Media("video"),)
    return media(("image", _picture_url(item.image, did)) for item in embed.images or ())


def _picture_url(blob: _Blob | None, did: str) -> str | None:
    content_id = blob.ref.get("$link") if blob and isinstance(blob.ref, dict) else None
    return f"{_PICTURES}/{did}/{content_id}@jpeg" if content_id else None


def _links(post: _Post) -> tuple[str, ...]:
    card = (post.embed.media or post.embed).external if post.embed else None
    links = [*(feature for facet in post.facets or () for feature in facet.features), card]
    return tuple({link.uri: None for link in links if link and link.uri})


def _quoted(embed: _Embed | None) -> str | None:
    """The embedded record, unless it is a feed, a list or the like."""
    uri = (embed.record.record or embed.record).uri if embed and embed.record else None
    return uri if uri and f"/{_POST}/" in uri else None
