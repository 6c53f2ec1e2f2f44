"""Posts as Bluesky's API gives them: in searches, feeds and threads, and as the records of a repository."""

import re
from datetime import datetime
from typing import Any

from msgspec import Raw, Struct
from msgspec.json import Decoder, decode, encode

from tipwire.core.posts import Post, Profile, Record
from tipwire.ingest.formats import bluesky
from tipwire.ingest.formats.times import time_if_readable
from tipwire.ingest.formats.values import BadRecordError, LeftOutError, reposted

WITHHELD = "adult or hidden Bluesky post"

_NO_HANDLE = "handle.invalid"
_POST_OR_REPOST = re.compile(r"/app\.bsky\.feed\.(?:re)?post/")


class _Author(Struct, gc=False, rename="camel"):
    did: str
    handle: str | None = None
    created_at: str | None = None
    labels: list[bluesky.Label] | None = None

    @property
    def user(self) -> str:
        return self.handle if self.handle and self.handle != _NO_HANDLE else self.did


class _View(Struct, gc=False, rename="camel"):
    uri: str
    author: _Author | None = None
    record: Raw = Raw()
    value: Raw = Raw()  # a repository's name for the record
    indexed_at: str | None = None
    labels: list[bluesky.Label] | None = None


class _Reason(Struct, gc=False, rename="camel"):
    """Why a feed shows a post. Only a repost has these."""

    by: _Author | None = None
    uri: str | None = None
    indexed_at: str | None = None


class _FeedItem(Struct, gc=False):
    post: _View
    reason: _Reason | None = None


class _Dated(Struct, gc=False, rename="camel"):
    created_at: str | None = None


_views, _items, _dates = Decoder(_View), Decoder(_FeedItem), Decoder(_Dated)


def parse_view(screen: bluesky.Screen, data: bytes) -> list[Record]:
    view = _views.decode(_in_camel_case(data))
    return [_post(view, screen)] if _POST_OR_REPOST.search(view.uri) else []


def parse_feed_item(screen: bluesky.Screen, data: bytes) -> list[Record]:
    item = _items.decode(_in_camel_case(data))
    post, reason = _post(item.post, screen), item.reason
    if not reason or not reason.by:
        return [post]
    _check(screen, reason.by.labels or [])
    return [reposted(post, reason.by.user, time_if_readable(reason.indexed_at), reason.uri)]


def posts_in_thread(node: Any) -> list[bytes]:
    """Its post, and those above and below it that are neither blocked nor gone."""
    if not isinstance(node, dict) or "post" not in node:
        return []
    replies = node["replies"] if isinstance(node.get("replies"), list) else []
    others = [post for other in (node.get("parent"), *replies) for post in posts_in_thread(other)]
    return [encode(node["post"]), *others]


def _post(view: _View, screen: bluesky.Screen) -> Post:
    record, author = view.record or view.value, view.author
    _check(screen, [*bluesky.self_labels(record), *(view.labels or ()), *((author and author.labels) or ())])
    post = bluesky.read_post(record, view.uri, _time(record, view.indexed_at))
    if author:
        post.user = author.user
        post.profile = Profile(created_at=time_if_readable(author.created_at)) if author.created_at else None
    return post


def _check(screen: bluesky.Screen, labels: list[bluesky.Label]) -> None:
    if screen.hides(labels):
        raise LeftOutError(WITHHELD)


def _time(record: Raw, indexed_at: str | None) -> datetime:
    """The earlier of the author's and the server's, as Bluesky itself sorts."""
    known = list(filter(None, map(time_if_readable, (_dates.decode(record).created_at, indexed_at))))
    if not known:
        raise BadRecordError("the post has no time")
    return min(known)


def _in_camel_case(data: bytes) -> bytes:
    """The Python SDK's models are dumped with keys such as `indexed_at`."""
    data = bytes(data)
    return encode(_renamed(decode(data))) if b'"py_type"' in data or b'"indexed_at"' in data else data


def _renamed(node: Any) -> Any:
    if isinstance(node, dict):
        return {re.sub("_(.)", lambda letter: letter[1].upper(), key): _renamed(value) for key, value in node.items()}
    return list(map(_renamed, node)) if isinstance(node, list) else node
