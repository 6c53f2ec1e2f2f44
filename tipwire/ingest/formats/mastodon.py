"""Mastodon's statuses and streaming events. Ids are the server's own, as replies and deletions use those."""

import re
from datetime import datetime
from html.parser import HTMLParser
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.json import Decoder

from tipwire.core.posts import Deletion, MediaKind, Post, Profile, Record
from tipwire.ingest.formats.cards import Card, whole_text
from tipwire.ingest.formats.times import parse_time, time_if_readable
from tipwire.ingest.formats.values import language, limited, media, unescaped
from tipwire.ingest.languages import checked_tag

_QUOTE_LINE = re.compile(r'\A<p class="quote-inline">.*?</p>')  # "RE: link", for clients that cannot show quotes
_KINDS: dict[str | None, MediaKind] = {"image": "image", "video": "video", "gifv": "video", "unknown": "unknown"}


class _Account(Struct, gc=False):
    acct: str
    followers_count: int | None = None
    following_count: int | None = None
    statuses_count: int | None = None
    created_at: str | None = None


class _Quoted(Struct, gc=False):
    id: str | int


class _Quote(Struct, gc=False):
    quoted_status: _Quoted | None = None
    quoted_status_id: str | None = None


class _Attachment(Struct, gc=False):
    type: str | None = None
    url: str | None = None
    remote_url: str | None = None
    description: str | None = None


class _Card(Card, gc=False):
    uri: str | None = field(default=None, name="url")


class _Status(Struct, gc=False):
    id: str | int
    created_at: str
    account: _Account
    content: str
    spoiler_text: str | None = None
    language: str | None = None
    url: str | None = None
    uri: str | None = None
    edited_at: str | None = None
    in_reply_to_id: str | int | None = None
    quote: _Quote | None = None
    media_attachments: list[_Attachment] | None = None
    card: _Card | None = None
    reblog: "_Status | None" = None


class _Event(Struct, gc=False):
    event: str
    payload: str = ""  # JSON inside a string, or a bare id


class _Content(HTMLParser):
    """The text and the outbound links of a status's HTML."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.text = ""
        self.links: dict[str, None] = {}
        self.feed(html.replace("<![", "&lt;!["))  # the parser asserts that what follows is SGML
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        classes = (attributes.get("class") or "").split()
        if tag in ("br", "li"):
            self.text += "\n"
        elif tag in ("p", "blockquote", "pre"):
            self.text += "\n\n"
        elif tag == "a" and (url := attributes.get("href")) and "mention" not in classes and "hashtag" not in classes:
            self.links[url] = None

    def handle_data(self, data: str) -> None:
        self.text += data


class Event(NamedTuple):
    records: list[Record]
    uri: str | None = None  # of the status: it is the same on every server
    written: datetime | None = None  # before any edit


_statuses, _events = Decoder(_Status, strict=False), Decoder(_Event)


def parse_status(data: bytes) -> list[Record]:
    return [_post(_statuses.decode(data))]


def parse_event(data: bytes) -> list[Record]:
    event = _events.decode(data)
    return read_event(event.event, event.payload.encode()).records


def read_event(name: str, payload: bytes) -> Event:
    if name == "delete":
        return Event([Deletion(payload.decode())])
    if name not in ("update", "status.update"):
        return Event([])
    status = _statuses.decode(payload)
    post = _post(status)
    if name == "status.update":
        post.edit_of, post.created_at = post.id, parse_time(status.edited_at or status.created_at)
    return Event([post], status.uri, parse_time(status.created_at))


def _post(status: _Status) -> Post:
    shown = status.reblog or status
    content = _Content(_QUOTE_LINE.sub("", limited(shown.content)))
    own = f"{shown.spoiler_text or ''}\n\n{content.text.strip()}".strip()
    attached = [item for item in shown.media_attachments or () if item.type in _KINDS]
    text = unescaped(whole_text(own, shown.card, [item.description for item in attached]))
    return Post(
        id=str(status.id),
        created_at=parse_time(status.created_at),
        user=status.account.acct,
        text=text,
        lang=checked_tag(text, [language(shown.language)]),
        url=status.url or shown.url,
        links=tuple(content.links),
        reply_to=str(status.in_reply_to_id) if status.in_reply_to_id else None,
        quote_of=_quoted(status.quote) if status.quote else None,
        repost_of=str(status.reblog.id) if status.reblog else None,
        repost_user=status.reblog.account.acct if status.reblog else None,
        profile=_profile(status.account),
        media=media((_KINDS[item.type], item.remote_url or item.url) for item in attached),
    )


def _quoted(quote: _Quote) -> str | None:
    return str(quote.quoted_status.id) if quote.quoted_status else quote.quoted_status_id


def _profile(account: _Account) -> Profile:
    return Profile(
        followers=account.followers_count,
        following=account.following_count,
        posts=account.statuses_count,
        created_at=time_if_readable(account.created_at),
    )
