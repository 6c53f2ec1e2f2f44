"""The topics and what they carry."""

import heapq
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from zlib import crc32

import msgspec
from msgspec import Struct

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message
from tipwire.core.story_posts import PostUpdate
from tipwire.runtime.pipeline import POSTS, STAGES, STORIES

DEAD_LETTERS = "dead-letters"
HELD = "held-stories"  # compacted, and made only for a user's steps
BOOKMARKS = "feed-bookmarks"  # compacted, and made only for a live feed
INCOMING = "incoming-tweets"  # users' own producers write it, in any format. Its feed has this name too
DISCONNECTED = ("source", b"disconnected")  # the header of a tick that is no sign of life
DEAD_LETTER_BYTES = 100_000
CAUSES_NAMED = 10

_PARTICULARS = re.compile(r"\d+|'[^']*'")


class DeadLetter(Struct, kw_only=True):
    """A message that a stage could not use. The original stays at its origin until that topic's retention ends."""

    schema: Literal[1] = 1
    stage: str
    cause: str
    topic: str
    partition: int
    offset: int
    value: str | None  # bytes that are not UTF-8 are written as \xNN
    truncated: bool


class Cause(Struct):
    """Why some messages became dead letters, and where the last of them came from."""

    count: int
    stage: str
    cause: str
    topic: str
    partition: int
    offset: int


class Causes:
    """Counts dead letters by cause. Those that differ only in a number or a quoted value have the same."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Cause] = {}

    def add(self, letter: DeadLetter) -> None:
        kind = (letter.stage, _PARTICULARS.sub("", letter.cause))
        count = self._found[kind].count + 1 if kind in self._found else 1
        self._found[kind] = Cause(count, letter.stage, letter.cause, letter.topic, letter.partition, letter.offset)

    def commonest(self) -> list[Cause]:
        return heapq.nlargest(CAUSES_NAMED, self._found.values(), key=lambda cause: cause.count)


VALUES: dict[str, Any] = {spec.reads: spec.takes for spec in STAGES.values()}
VALUES |= {STORIES: StoryEvent, POSTS: Message[PostUpdate], DEAD_LETTERS: DeadLetter}


class Outgoing(NamedTuple):
    topic: str
    partition: int
    key: bytes
    value: bytes | None  # None deletes the key from a compacted topic
    timestamp_ms: int | None = None
    headers: Sequence[tuple[str, bytes]] = ()


def outgoing(topic: str, partition: int, message: Message[Any], timestamp_ms: int | None = None) -> Outgoing:
    """Stories are published bare and keyed by story id. Everything else keeps its envelope and is keyed by lane."""
    key = message.body.story_id if topic == STORIES else message.lane
    value = message.body if topic == STORIES else message
    return Outgoing(topic, partition, key.encode(), msgspec.json.encode(value), timestamp_ms)


def dead_letter(stage: str, record: Any, cause: str) -> Outgoing:
    refused = DeadLetter(
        stage=stage,
        cause=cause[:1000],
        topic=record.topic,
        partition=record.partition,
        offset=record.offset,
        value=None if record.value is None else record.value[:DEAD_LETTER_BYTES].decode(errors="backslashreplace"),
        truncated=len(record.value or b"") > DEAD_LETTER_BYTES,
    )
    return Outgoing(DEAD_LETTERS, 0, stage.encode(), msgspec.json.encode(refused))


def is_valid(topic: str, value: bytes | None) -> bool:
    try:
        msgspec.json.decode(value or b"", type=VALUES[topic])
    except (ValueError, RecursionError):
        return False
    return True


def lane_partitions(lanes: Sequence[str], partitions: int, *, live: bool) -> dict[str, int]:
    """A feed's lanes take partitions in turn, and keep them in every topic.

    Live feeds use the lower half and replays the upper, so that neither queues behind the other.
    """
    half, first = partitions // 2, crc32(lanes[0].encode())
    return {lane: turn % half + (0 if live else half) for turn, lane in enumerate(lanes, first)}


def json_schema(topic: str) -> dict[str, Any]:
    if topic == INCOMING:
        raise TipwireError(f"{INCOMING} has no one schema: each value is JSON in any format of docs/how-to/files.md")
    if topic not in VALUES:
        raise TipwireError(f"there is no topic {topic!r}: choose from {', '.join(VALUES)}")
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(VALUES[topic])}
