"""Bluesky's records, and Jetstream's events of versions 1 and 2. Times are the server's: clients set theirs freely."""

import os
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

from msgspec import Raw, Struct
from msgspec.json import Decoder

from tipwire.core.posts import Deletion, Media, Post, Purge, Record
from tipwire.ingest.formats.cards import Card, whole_text
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.times import from_epoch, parse_time, time_if_readable
from tipwire.ingest.formats.values import language, limited, media, unescaped
from tipwire.ingest.languages import checked_tag
from tipwire.ingest.live import timely
from tipwire.ingest.ordering import Recent
from tipwire.language.tokens import is_web_address

_POST = "app.bsky.feed.post"
_REPOST = "app.bsky.feed.repost"
_PROFILE = "app.bsky.actor.profile"
_PICTURES = "https://cdn.bsky.app/img/feed_fullsize/plain"
_STILL_THERE = ("desynchronized", "throttled")  # the states of an inactive account that are its host's trouble
_ADDRESS = re.compile(rb"[^\s.]{1,300}\.\S{1,3000}")  # a link may also be laid over words, which stay
_RUNS_ON = re.compile(r"[^\w\s]*\w")

COLLECTIONS = (_POST, _REPOST, _PROFILE)
LOGGED_IN_ONLY = "!no-unauthenticated"
HIDING_LABELS = frozenset({"porn", "sexual", "nudity", LOGGED_IN_ONLY, "!hide", "!takedown"})
KEEP = "TIPWIRE_BLUESKY_KEEP"  # names those of them that are to hide nothing
MAX_TAGS = 3  # languages, as the lexicon allows


class _Reference(Struct, gc=False):
    uri: str | None = None


class _Blob(Struct, gc=False):
    ref: object = None


class _Image(Struct, gc=False):
    image: _Blob | None = None
    alt: str | None = None


class _Embed(Struct, gc=False):
    """A link card, pictures, a video or a quoted record. A quote with media holds two of these, a level down."""

    uri: str | None = None
    external: Card | None = None
    images: list[_Image] | None = None
    video: _Blob | None = None
    alt: str | None = None  # of the video
    record: "_Embed | None" = None
    media: "_Embed | None" = None


class _Span(Struct, gc=False, rename="camel"):
    byte_start: int = 0
    byte_end: int = 0


class _Facet(Struct, gc=False):
    index: _Span | None = None
    features: tuple[_Reference, ...] = ()


class _Reply(Struct, gc=False):
    parent: _Reference


class _Post(Struct, gc=False):
    text: str
    langs: list[str] | None = None
    reply: _Reply | None = None
    embed: _Embed | None = None
    facets: list[_Facet] | None = None


class Label(Struct, gc=False):
    val: str = ""
    neg: bool | None = None  # it takes the label back


class _SelfLabels(Struct, gc=False):
    values: tuple[Label, ...] = ()


class _Labelled(Struct, gc=False):
    labels: _SelfLabels | None = None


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
    labels: tuple[Label, ...] = ()  # of the post or the profile
    profile_of: str | None = None  # the DID whose profile has changed

    @property
    def post(self) -> Post | None:
        return self.records[0] if self.records and isinstance(self.records[0], Post) else None

    def timely(self) -> "Event":
        """The server's time is the receipt, so a backlog is judged as it would have been live."""
        if self.content and (post := self.post):
            claimed = leniently(_dates.decode, bytes(self.content)).created_at
            written = time_if_readable(claimed) if isinstance(claimed, str) else None
            return self._replace(records=timely(post, written, post.created_at))
        return self


class Screen:
    """Leaves out the posts of one stream that are labelled as adult, or whose authors ask not to be shown."""

    def __init__(self, on_withheld: Callable[[], None] = lambda: None) -> None:
        self.hiding = HIDING_LABELS.difference(os.environ.get(KEEP, "").lower().replace(",", " ").split())
        self._on_withheld = on_withheld
        self._hidden = Recent()  # DIDs

    def hides(self, labels: Iterable[Label]) -> bool:
        return any(label.val in self.hiding and not label.neg for label in labels)

    def hide(self, did: str) -> None:
        self._hidden.add(did)

    def parse_v1(self, data: bytes) -> list[Record]:
        return self.records(read_v1(data))

    def parse_v2(self, data: bytes) -> list[Record]:
        return self.records(read_v2(data))

    def records(self, event: Event) -> list[Record]:
        """A label that comes with an edit takes the earlier words away."""
        if event.profile_of:
            return self._note_profile(event.profile_of, event.labels, event.time_us)
        post = event.post
        if post and (post.user in self._hidden or self.hides(event.labels)):
            self._on_withheld()
            return [Deletion(post.id, post.created_at)] if post.edit_of else []
        return event.records

    def _note_profile(self, did: str, labels: Iterable[Label], time_us: int) -> list[Record]:
        """Returns the purge of an account that has just been hidden."""
        if not self.hides(labels):
            self._hidden.pop(did, None)
            return []
        is_new = did not in self._hidden
        self.hide(did)
        return [Purge(did, from_epoch(time_us))] if is_new else []


_events, _frames = Decoder(_Event, strict=False), Decoder(_Frame)
_posts, _reposts, _dates, _labelled = Decoder(_Post), Decoder(_Repost), Decoder(_Dated), Decoder(_Labelled | None)


def read_v1(data: bytes, since_us: int = 0) -> Event:
    """Of an event before `since_us`, only the time is read."""
    event = _events.decode(data)
    return _event(event, event.commit, from_epoch(event.time_us), since_us)


def read_v2(data: bytes, since_us: int = 0) -> Event:
    frame = _frames.decode(data)
    if not (payload := frame.payload) or not (payload.time or payload.collection in COLLECTIONS):
        return Event([], outdated=bool(payload and payload.name == "OutdatedCursor"), error=frame.error)
    return _event(payload, payload, parse_time(payload.time), since_us)


def _event(about: _Event | _Payload, commit: _Commit | None, time: datetime, since_us: int) -> Event:
    time_us = round(time.timestamp() * 1e6)
    if since_us and time_us < since_us:
        return Event([], time_us)
    if commit and commit.collection == _PROFILE:
        return Event([], time_us, labels=self_labels(commit.record), profile_of=about.did)
    if commit and commit.collection in COLLECTIONS:
        return Event([_record(commit, about.did, time)], time_us, commit.record, labels=self_labels(commit.record))
    if about.account and not about.account.active and about.account.status not in _STILL_THERE:
        return Event([Purge(about.did, time)], time_us)
    return Event([], time_us, identity=(about.did, about.identity.handle) if about.identity else None)


def _record(commit: _Commit, did: str, time: datetime) -> Record:
    uri = f"at://{did}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        return Deletion(uri, time)
    post = read_post(commit.record, uri, time)
    post.edit_of = uri if commit.operation == "update" else None
    return post


def self_labels(record: bytes | Raw) -> tuple[Label, ...]:
    labelled = _labelled.decode(record)
    return labelled.labels.values if labelled and labelled.labels else ()


def read_post(record: bytes | Raw, uri: str, time: datetime) -> Post:
    """The record of a post or a repost, whose user is the DID in its `at://` address."""
    did, key = uri.removeprefix("at://").partition("/")[0], uri.rpartition("/")[2]
    if f"/{_REPOST}/" in uri:
        return Post(uri, time, did, "", repost_of=_reposts.decode(record).subject.uri)
    post = _posts.decode(record)
    attached = (post.embed.media or post.embed) if post.embed else _Embed()
    alt_texts = [attached.alt, *(image.alt for image in attached.images or ())]
    text = unescaped(whole_text(_with_whole_links(post), attached.external, alt_texts))
    return Post(
        id=uri,
        created_at=time,
        user=did,
        text=text,
        lang=checked_tag(text, [language(tag) for tag in (post.langs or [])[:MAX_TAGS]]),
        url=f"https://bsky.app/profile/{did}/post/{key}",
        links=_links(post, attached.external),
        reply_to=post.reply.parent.uri if post.reply else None,
        quote_of=_quoted(post.embed),
        media=_media(attached, did),
    )


def _with_whole_links(post: _Post) -> str:
    """The app writes a link as "host/path...", which would be read as words."""
    links = [
        (facet.index.byte_start, facet.index.byte_end, feature.uri)
        for facet in post.facets or ()
        for feature in facet.features
        if facet.index and feature.uri and is_web_address(feature.uri)
    ]
    before, after = limited(post.text).encode(), ""
    for start, end, uri in sorted(links, reverse=True):
        if 0 <= start < end <= len(before) and _ADDRESS.fullmatch(before[start:end]):
            after = before[end:].decode(errors="ignore") + after
            before, after = before[:start], uri + (" " if _RUNS_ON.match(after) else "") + after
    return before.decode(errors="ignore") + after


def _media(embed: _Embed, did: str) -> tuple[Media, ...]:
    if embed.video:
        return (Media("video"),)
    return media(("image", _picture_url(item.image, did)) for item in embed.images or ())


def _picture_url(blob: _Blob | None, did: str) -> str | None:
    content_id = blob.ref.get("$link") if blob and isinstance(blob.ref, dict) else None
    return f"{_PICTURES}/{did}/{content_id}@jpeg" if content_id else None


def _links(post: _Post, card: Card | None) -> tuple[str, ...]:
    links = [*(feature for facet in post.facets or () for feature in facet.features), card]
    return tuple({link.uri: None for link in links if link and link.uri})


def _quoted(embed: _Embed | None) -> str | None:
    """The embedded record, unless it is a feed, a list or the like."""
    uri = (embed.record.record or embed.record).uri if embed and embed.record else None
    return uri if uri and f"/{_POST}/" in uri else None
