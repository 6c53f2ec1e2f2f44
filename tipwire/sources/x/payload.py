"""A line of the stream or a page of search: its posts, and what X bills for it."""

import json
from typing import Any

import msgspec

from tipwire.ingest.formats.json_record import parse_record
from tipwire.ingest.formats.times import time_if_readable
from tipwire.ingest.limits import BadRecordError
from tipwire.posts import Deletion, Record
from tipwire.sources.source import Sink
from tipwire.sources.x.refusals import Problem

FIELDS = {
    "tweet_fields": "created_at,author_id,lang,entities,geo,referenced_tweets,note_tweet",
    "user_fields": "created_at,location,public_metrics,verified",
    "expansions": "author_id,referenced_tweets.id",
}
POST_READS, USER_READS = 1, 2  # $0.005 and $0.010
DEAREST_POST = 3 * POST_READS + USER_READS  # with its author, the post that it answers and the post that it quotes

_REMOVALS = ("delete", "drop", "withheld")  # the compliance notices after which a post may not be shown

Item = dict[str, Any]


class _Meta(msgspec.Struct):
    next_token: str | None = None


class _Includes(msgspec.Struct):
    users: list[Item] = []
    tweets: list[Item] = []
    posts: list[Item] = []


class _Match(msgspec.Struct):
    id: str | int


class _Deleted(msgspec.Struct):
    tweet: _Match | None = None
    post: _Match | None = None
    event_at: str | None = None


class Payload(Problem):
    data: Item | list[Item] | None = None
    includes: _Includes = msgspec.field(default_factory=_Includes)
    matching_rules: tuple[_Match, ...] = ()
    meta: _Meta = msgspec.field(default_factory=_Meta)
    delete: Item | None = None

    @property
    def items(self) -> list[Item]:
        if self.delete:
            return [{"delete": self.delete}]
        return [self.data] if isinstance(self.data, dict) else self.data or []

    def bill(self) -> dict[str, int]:
        """The reads that each post and user in here may be billed as. A compliance notice has no id, and is free."""
        posts = self.items + self.includes.tweets + self.includes.posts
        users = {f"user {user.get('id')}": USER_READS for user in self.includes.users}
        return users | {f"post {post['id']}": POST_READS for post in posts if "id" in post}

    def records(self, sink: Sink) -> list[Record]:
        """Those that can be read. The sink is told of the others."""
        records: list[Record] = []
        includes = msgspec.to_builtins(self.includes)
        for item in self.items:
            try:
                records += _records(item, includes)
            except (BadRecordError, msgspec.ValidationError) as error:
                sink.unreadable(str(error))
        return records


def decode(data: bytes) -> Payload:
    """Raises BadRecordError."""
    try:
        return msgspec.convert(json.loads(data, strict=False), Payload)  # msgspec would refuse half an emoji
    except (ValueError, RecursionError) as error:
        raise BadRecordError(f"X sent a message that cannot be read: {error}") from None


def _records(item: Item, includes: Item) -> list[Record]:
    if not (removal := next((item[kind] for kind in _REMOVALS if kind in item), None)):
        return parse_record(json.dumps({"data": item, "includes": includes}).encode())
    notice = msgspec.convert(removal, _Deleted)
    if deleted := notice.tweet or notice.post:
        return [Deletion(str(deleted.id), time_if_readable(notice.event_at))]
    return parse_record(json.dumps(item).encode())  # as in API v1.1
