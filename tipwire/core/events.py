"""The story event: what tipwire publishes. Each one carries its story's whole current state."""

from datetime import datetime
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from tipwire.core.posts import Post

EventType = Literal["opened", "updated", "merged", "closed"]
Category = Literal["disaster", "conflict", "politics", "business", "sport", "entertainment", "science"]
Turn = Literal["correction", "arrest", "rescue", "order", "impact", "statement"]
Severity = Literal["low", "medium", "high", "critical"]
Verdict = Literal[
    "likely false",
    "disputed",
    "suspicious spread",
    "not enough evidence",
    "sourced to a news outlet",
    "from a trusted source",
    "widely reported, not verified",
    "not scored",
]

ENDINGS = ("merged", "closed")


class Excerpt(Struct, gc=False):
    """A post, as a story cites it."""

    post_id: str
    text: str
    user: str | None
    url: str | None
    created_at: datetime

    @staticmethod
    def of(post: Post) -> "Excerpt":
        return Excerpt(post.id, post.text, post.user, post.url, post.created_at)


class Entity(Struct, gc=False):
    name: str
    type: str  # the recogniser's label: PER, LOC or ORG from the shipped one


class Link(Struct, gc=False):
    url: str
    shares: int


class Place(Struct, gc=False):
    """Where the story happened. The coordinates are the gazetteer's, never a person's."""

    name: str
    kind: Literal["city", "region", "country"]
    region: str | None
    country: str  # ISO 3166-1 alpha-2
    lat: float
    lon: float


class Reach(Struct, gc=False):
    """Where its authors are."""

    located: int  # the authors in the sample whose whereabouts are known
    countries: dict[str, int]  # their number in each, the most first
    spread_km: int
    scale: Literal["local", "national", "global"]


class Sentiment(Struct, gc=False):
    """Shares of the crowd, at one vote an author."""

    positive: float
    neutral: float
    negative: float
    voters: int
    shift: float | None  # positive less negative, in the later half of the votes against the earlier


class Development(Struct, gc=False):
    kind: Literal["first", "toll", "denial", "name", "detail"]
    adds: str | None  # the words that were new
    post: Excerpt
    turn: Turn | None = None  # what kind of news a name or detail is


class Count(Struct, gc=False):
    """A current figure."""

    count: int
    post: Excerpt  # that it rests on
    sources: int  # the independent ones that give it
    range: tuple[int, int] | None = None  # the lowest and highest, if sources have since given others


class Toll(Struct, frozen=True, gc=False):
    dead: Count | None = None
    injured: Count | None = None
    missing: Count | None = None
    displaced: Count | None = None

    def counts(self) -> dict[str, Count]:
        """Those that are known, by kind."""
        return {kind: count for kind in self.__struct_fields__ if (count := getattr(self, kind))}


class Reason(Struct, gc=False):
    text: str
    effect: float  # on the log-odds that the story is false
    post_ids: list[str]
    kind: str | None = None  # of evidence; None for a note on what was not read
    posts: list[Excerpt] = []  # the first of them


class FactCheck(Struct, frozen=True, gc=False):
    """One of the user's fact-checks that seems to be about the same claim. It is a lead, and no ruling."""

    id: str
    claim: str
    title: str | None = None
    url: str | None = None
    verdict: str | None = None  # in its publisher's words
    publisher: str | None = None
    score: float = 0.0  # how well it matches, from 0 to 1


class Credibility(Struct, gc=False):
    fake_probability: float | None = None
    rumour_probability: float | None = None
    verdict: str = "not scored"
    reasons: list[Reason] = []
    factchecks: list[FactCheck] = []


class StoryEvent(Struct, kw_only=True):
    """Times are event times in UTC. What is not known is None."""

    schema: Literal[1] = 1
    type: EventType
    story_id: str
    topic_id: str | None = None  # the id of the first story of its topic; None in an event from before topics
    revision: int
    lane: str
    at: datetime
    first_seen: datetime
    last_post_at: datetime | None = None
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
    place: Place | None = None
    reach: Reach | None = None
    sentiment: Sentiment | None = None
    category: Category | None = None
    developments: list[Development] = []
    posts_per_hour: int = 0
    rank: float = 0.0
    severity: Severity = "low"
    toll: Toll = Toll()
    credibility: Credibility
    # Only the desk sets these two. Each is the id of a story in another language.
    related_to: str | UnsetType = UNSET  # about the same subject
    same_as: str | UnsetType = UNSET  # about the very same event
    extra: dict[str, Any] | UnsetType = UNSET  # the fields that the user's steps added; left out of the JSON if unset
