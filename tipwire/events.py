"""The story event: what tipwire publishes. Each one carries its story's whole current state."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

EventType = Literal["opened", "updated", "merged", "closed"]


class Excerpt(Struct, gc=False):
    """A post, as a story cites it."""

    post_id: str
    text: str
    user: str | None
    url: str | None
    created_at: datetime


class Entity(Struct, gc=False):
    name: str
    type: str  # the recogniser's label: PER, LOC or ORG from the shipped one


class Link(Struct, gc=False):
    url: str
    shares: int


class Credibility(Struct, gc=False):
    fake_probability: float | None = None
    verdict: str = "not scored"
    reasons: tuple[str, ...] = ()


class StoryEvent(Struct, kw_only=True):
    """Times are event times in UTC. What is not known is None."""

    schema: Literal[1] = 1
    type: EventType
    story_id: str
    revision: int
    lane: str
    at: datetime
    first_seen: datetime
    headline: Excerpt | None  # None once every post has been deleted
    alternatives: list[Excerpt]
    first_post: Excerpt | None
    links: list[Link]
    post_ids: list[str]
    posts: int
    authors: int
    sources: int
    entities: list[Entity]
    merged_into: str | None
    place: None = None
    reach: None = None
    sentiment: None = None
    credibility: Credibility
