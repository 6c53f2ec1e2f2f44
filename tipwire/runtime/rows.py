"""A replay's stories and posts as flat rows.

They are named tuples because Polars takes each column's type from those. From dicts it guesses by the first
hundred rows, and fails on a column that is empty until later.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar, cast

from tipwire.core.display import COLUMNS
from tipwire.core.events import StoryEvent
from tipwire.core.messages import Message, Raw, lane_language
from tipwire.core.posts import Deletion, Post, Purge, Record
from tipwire.core.story_posts import PostUpdate, StoryPost

Row = TypeVar("Row")


def _typed_for_polars(row: type[Row]) -> type[Row]:
    """Polars asks a row itself for the annotations, which from Python 3.14 only its class has."""
    namespace = {"__slots__": (), "__doc__": row.__doc__, "__annotations__": row.__annotations__}
    return cast(type[Row], type(row.__name__, (row,), namespace))


@_typed_for_polars
class StoryRow(NamedTuple):
    """A story as it closed: the columns of `replay --csv`, and two more."""

    story_id: str
    first_seen: datetime
    last_event: datetime
    posts: int
    authors: int
    sources: int
    headline: str | None
    user: str | None
    url: str | None
    entities: str
    category: str | None
    severity: str
    rank: float
    place: str | None
    lat: float | None
    lon: float | None
    fake_probability: float | None
    rumour_probability: float | None
    verdict: str
    topic_id: str
    last_post_at: datetime | None
    dead: int | None
    injured: int | None
    missing: int | None
    displaced: int | None
    opened_at: datetime
    lang: str


@_typed_for_polars
class PostRow(NamedTuple):
    """A post, with the story that it ended in, if that story opened."""

    post_id: str
    created_at: datetime
    user: str | None
    text: str
    lang: str  # that it was followed in
    url: str | None
    reply_to: str | None
    quote_of: str | None
    repost_of: str | None
    story_id: str | None
    topic_id: str | None
    priority: float | None
    tags: str | None


class StoryRows:
    def __init__(self) -> None:
        self._opened: dict[str, datetime] = {}
        self._closed: dict[str, StoryRow] = {}

    def note(self, event: StoryEvent) -> None:
        opened_at = self._opened.setdefault(event.story_id, event.at)
        if event.type == "closed":  # a deletion may close it again
            cells: dict[str, Any] = {name: cell(event) for name, cell in COLUMNS.items()}
            cells |= {"first_seen": event.first_seen, "last_event": event.at, "last_post_at": event.last_post_at}
            self._closed[event.story_id] = StoryRow(**cells, opened_at=opened_at, lang=lane_language(event.lane))

    def rows(self) -> list[StoryRow]:
        """In the order that they opened."""
        return [self._closed[story_id] for story_id in self._opened if story_id in self._closed]


class PostRows:
    """Holds every post."""

    def __init__(self) -> None:
        self._records: list[Record] = []
        self._lanes: dict[str, str] = {}
        self._triaged: dict[str, StoryPost] = {}

    def note(self, batch: Iterable[Message[Raw]], updates: Iterable[Message[PostUpdate]]) -> None:
        for message in batch:
            if isinstance(message.body, Record):
                self._records.append(message.body)
            if isinstance(message.body, Post):
                self._lanes.setdefault(message.body.id, message.lane)
        self._triaged |= {update.body.post_id: update.body for update in updates if isinstance(update.body, StoryPost)}

    def rows(self, homes: Mapping[str, str | None], stories: Iterable[StoryRow]) -> list[PostRow]:
        """In order of time. `homes` gives each post's cluster."""
        by_id: dict[str | None, StoryRow] = {story.story_id: story for story in stories}
        posts = {record.id: record for record in self._records if isinstance(record, Post)}
        gone = withdrawn(self._records)
        return [self._row(post, by_id.get(homes.get(post.id))) for post in posts.values() if post.id not in gone]

    def _row(self, post: Post, story: StoryRow | None) -> PostRow:
        triaged = self._triaged.get(post.id)
        return PostRow(
            post_id=post.id,
            created_at=post.created_at,
            user=post.user,
            text=post.text,
            lang=lane_language(self._lanes[post.id]),
            url=post.url,
            reply_to=post.reply_to,
            quote_of=post.quote_of,
            repost_of=post.repost_of,
            story_id=story.story_id if story else None,
            topic_id=story.topic_id if story else None,
            priority=triaged.priority if triaged else None,
            tags="; ".join(triaged.tags) if triaged else None,
        )


def withdrawn(records: Sequence[Record]) -> set[str]:
    """The ids of the posts that a stream deletes, purges or replaces, and of their reposts."""
    gone = {record.post_id for record in records if isinstance(record, Deletion)}
    posts = [record for record in records if isinstance(record, Post)]
    closed = set()  # an account may come back, so a purge takes only what came before it
    for record in reversed(records):
        if isinstance(record, Purge):
            closed.add(record.author)
        elif closed and isinstance(record, Post) and (record.author in closed or record.writer in closed):
            gone.add(record.id)
    gone |= {post.id for post in posts if post.edit_of in gone or post.repost_of in gone}
    return gone | {post.edit_of for post in posts if post.edit_of and post.edit_of != post.id}
