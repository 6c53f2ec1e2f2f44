"""Bluesky's Jetstream events, versions 1 and 2. Times are the server's, since clients set `createdAt` freely."""

from datetime import datetime

from msgspec import Raw, Struct
from msgspec.json import Decoder

from tipwire.ingest.formats.times import from_epoch, parse_time
from tipwire.ingest.formats.values import language, limited
from tipwire.posts import Deletion, Post, Record

_POST = "app.bsky.feed.post"
_REPOST = "app.bsky.feed.repost"


class _Reference(Struct, gc=False):
    uri: str | None = None


class _Embed(Struct, gc=False):
    """A link card or a quoted record. A quote with media holds one of each, a level down."""

    uri: str | None = None
    external: _Reference | None = None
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


class _Event(Struct, gc=False):
    did: str
    time_us: int
    commit: _Commit | None = None


class _Payload(_Commit, gc=False):
    did: str = ""
    time: str = ""


class _Frame(Struct, gc=False):
    payload: _Payload | None = None


_events, _frames, _posts, _reposts = Decoder(_Event), Decoder(_Frame), Decoder(_Post), Decoder(_Repost)


def parse_v1(data: bytes) -> list[Record]:
    event = _events.decode(data)
    if not event.commit or event.commit.collection not in (_POST, _REPOST):
        return []
    return [_record(event.commit, event.did, from_epoch(event.time_us))]


def parse_v2(data: bytes) -> list[Record]:
    payload = _frames.decode(data).payload
    if not payload or payload.collection not in (_POST, _REPOST):
        return []
    return [_record(payload, payload.did, parse_time(payload.time))]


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
        text=limited(post.text),
        lang=language(post.langs[0]) if post.langs else None,
        url=f"https://bsky.app/profile/{did}/post/{commit.rkey}",
        links=_links(post),
        reply_to=post.reply.parent.uri if post.reply else None,
        quote_of=_quoted(post.embed),
        edit_of=edit_of,
    )


def _links(post: _Post) -> tuple[str, ...]:
    card = (post.embed.media or post.embed).external if post.embed else None
    links = [*(feature for facet in post.facets or () for feature in facet.features), card]
    return tuple({link.uri: None for link in links if link and link.uri})


def _quoted(embed: _Embed | None) -> str | None:
    """The embedded record, unless it is a feed, a list or the like."""
    uri = (embed.record.record or embed.record).uri if embed and embed.record else None
    return uri if uri and f"/{_POST}/" in uri else None
