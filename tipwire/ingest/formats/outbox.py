"""The activities in `outbox.json` of a Mastodon archive. Each is restated as a status, whose id is its address."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.json import Decoder, encode

from tipwire.core.posts import Post, Record
from tipwire.ingest.formats import mastodon
from tipwire.ingest.formats.times import parse_time
from tipwire.ingest.formats.values import LeftOutError

_PUBLIC = {"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"}
_ACCOUNT = re.compile(r"https?://([^/]+)/(?:(?:ap/)?users/|@)([^/]+)")


class _Attachment(Struct, gc=False, rename="camel"):
    media_type: str = ""
    url: str | None = None  # a path within the archive
    name: str | None = None  # its alt text


class _Note(Struct, gc=False, rename="camel"):
    id: str
    url: str | None = None
    content: str | None = None
    content_map: dict[str, str | None] | None = None  # by language
    summary: str | None = None  # the content warning
    in_reply_to: str | None = None
    quote: object = None  # an address, or a tombstone if the post is gone
    quote_uri: str | None = None
    attachment: list[_Attachment] | None = None


class _Activity(Struct, gc=False):
    id: str
    type: Literal["Create", "Announce"]
    actor: str
    published: str
    object: _Note | str
    to: list[str] | None = None
    cc: list[str] | None = None


_activities = Decoder(_Activity)


def parse_activity(data: bytes) -> list[Record]:
    activity = _activities.decode(data)
    note, audience = activity.object, [*(activity.to or ()), *(activity.cc or ())]
    if activity.to is not None and _PUBLIC.isdisjoint(audience):
        raise LeftOutError("private post")
    if isinstance(note, str) or activity.type == "Announce":
        return [_boost(activity, note if isinstance(note, str) else note.id)]
    status = {
        "id": note.id,
        "created_at": activity.published,
        "account": {"acct": _account(note.url or "") or _account(activity.actor) or activity.actor},
        "content": note.content or "",
        "spoiler_text": note.summary,
        "language": next(iter(note.content_map or ()), None),
        "url": note.url or note.id,
        "in_reply_to_id": note.in_reply_to,
        "quote": {"quoted_status_id": note.quote if isinstance(note.quote, str) else note.quote_uri},
        "media_attachments": [
            {"type": item.media_type.partition("/")[0], "url": item.url, "description": item.name}
            for item in note.attachment or ()
        ],
    }
    return mastodon.parse_status(encode(status))


def _boost(activity: _Activity, original: str) -> Post:
    """The archive has only the original's address."""
    user = _account(activity.actor) or activity.actor
    return Post(
        activity.id, parse_time(activity.published), user, "", repost_of=original, repost_user=_account(original)
    )


def _account(address: str) -> str | None:
    found = _ACCOUNT.match(address)
    return f"{found[2]}@{found[1]}" if found else None
