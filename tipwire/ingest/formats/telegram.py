"""The messages in Telegram Desktop's JSON export. Their ids count from 1 in each chat."""

from typing import Literal

from msgspec import Struct, field
from msgspec.json import Decoder

from tipwire.core.posts import Media, Post, Record
from tipwire.ingest.formats.times import parse_time
from tipwire.ingest.formats.values import limited
from tipwire.language.tokens import is_web_address

_VIDEOS = ("video_file", "video_message", "animation")


class _Span(Struct, gc=False):
    type: str = ""
    text: str = ""
    href: str | None = None


class _Message(Struct, gc=False):
    id: int | str
    type: Literal["message", "service", "unsupported"]
    date: str  # by the clock of the computer that made the export
    date_unixtime: int | str | None = None
    sender: str | None = field(default=None, name="from")
    from_id: int | str | None = None
    text: str | list[str | _Span] = ""
    reply_to_message_id: int | str | None = None
    reply_to_peer_id: int | str | None = None  # set if that message is in another chat
    forwarded_from: str | None = None
    photo: str | None = None
    media_type: str | None = None


_messages = Decoder(_Message, strict=False)


def parse_message(data: bytes) -> list[Record]:
    """A forwarded message is a repost. Joins, pins and the like are notices."""
    message = _messages.decode(data)
    if message.type != "message":
        return []
    parts = [message.text] if isinstance(message.text, str) else message.text
    spans = [_Span(text=part) if isinstance(part, str) else part for part in parts]
    links = (span.text if span.type == "link" else span.href for span in spans)
    parent = None if message.reply_to_peer_id else message.reply_to_message_id
    post = Post(
        id=str(message.id),
        created_at=parse_time(str(message.date_unixtime or message.date)),
        user=message.sender or (str(message.from_id) if message.from_id else None),
        text=limited("".join(span.text for span in spans)),
        links=tuple({link: None for link in links if link and is_web_address(link)}),
        reply_to=str(parent) if parent else None,
        repost_user=message.forwarded_from,
        media=(Media("image"),) if message.photo else (Media("video"),) * (message.media_type in _VIDEOS),
    )
    return [post]
