"""What the stages pass to each other."""

from collections.abc import Iterable
from itertools import repeat
from math import fsum
from operator import mul
from typing import Annotated, Generic, Literal, Protocol, TypeVar

from msgspec import Meta, Struct, field

from tipwire.core.events import Entity, EventType, Severity, StoryEvent, Toll
from tipwire.core.posts import Deletion, Moment, Post, Purge

TERMS = 1 << 20  # a token below this is the hash of a stem
TOKENS = TERMS + (1 << 14)  # the rest are stop words and marks
MAX_TERMS = 48  # a long post is matched by how it begins
LISTED = 200  # the newest posts of a story, whose ids go with each event
USUAL_NEWS, USUAL_GRAVITY = 0.5, 0.1  # stand in for the scores in a language with no models
REPEAT_JACCARD, COPY_JACCARD = 0.6, 0.7

# Checked when a message is decoded, as the compiled kernels check nothing. Tuples of numbers, unlike
# lists, drop out of the garbage collector's sight, which matters with 100,000 posts held.
LaneName = Annotated[str, Meta(pattern=r"^[A-Za-z0-9_.-]{1,100}/[a-z]{2,3}$")]
Seconds = Annotated[float, Meta(ge=-6.2e10, le=2.5e11)]
Terms = Annotated[tuple[Annotated[int, Meta(ge=0, lt=TERMS)], ...], Meta(max_length=MAX_TERMS)]
Style = tuple[Annotated[int, Meta(ge=TERMS, lt=TOKENS)], ...]  # the tokens of stop words and marks
Score = Annotated[float, Meta(ge=0, le=1)]
Role = Literal["news", "reaction", "follower"]  # reactions alone make no story, and a follower only joins its parent's

Body = TypeVar("Body", covariant=True)


class Message(Struct, Generic[Body], gc=False):
    """A body on its way down a lane, which is one language of one feed, such as "replay/en"."""

    lane: LaneName
    seq: int  # rises along the feed; a stage's output carries the number of the input that caused it
    at: Seconds  # the lane's clock in Unix seconds, which never goes back
    body: Body
    schema: Literal[1] = 1


class Tick(Struct, gc=False, tag_field="kind", tag="tick"):
    """Time has passed."""


class End(Struct, tag_field="kind", tag="end"):
    """The feed is over: close its stories."""


class NewsPost(Struct, gc=False, tag_field="kind", tag="news_post"):
    """A post that passed the filter."""

    post: Post
    terms: Terms
    style: Style
    news: Score | None  # the filter's score from 0 to 1; None in a language with no filter
    role: Role
    gravity: Score | None = None  # near 1 for a report of deaths or danger, and 0.5 for other hard news

    def __post_init__(self) -> None:
        if len(set(self.terms)) < len(self.terms):
            raise ValueError("terms must be distinct")


class Member(Struct, gc=False):
    """A post in a story, with its unit TF-IDF vector. Once held, it never changes."""

    post: Post
    terms: Terms
    style: Style
    weights: tuple[float, ...]  # none for a comment
    news: Score | None
    comment: bool  # a reply or quote that is here only because its parent is
    gravity: Score | None = None
    copy: bool = False  # a repost, or close to an earlier post
    answers_report: bool = False  # a comment on a report, and not on another comment

    def cosine(self, centroid: dict[int, float]) -> float:
        return sum(map(mul, self.weights, map(centroid.get, self.terms, repeat(0.0))), 0.0)

    def repeats(self, other: "Member") -> bool:
        """Whether the two have so many terms in common that one adds nothing to the other."""
        return self._jaccard(other) >= REPEAT_JACCARD

    def copies(self, other: "Member") -> bool:
        """Whether they have so many that they are one source."""
        return self._jaccard(other) >= COPY_JACCARD

    def _jaccard(self, other: "Member") -> float:
        shared = len(set(self.terms).intersection(other.terms))
        either = len(self.terms) + len(other.terms) - shared
        return shared / either if either else 1.0


def mean_scores(reports: list[Member]) -> tuple[float, float]:
    """How much they read like news, and like grave news. Copies have no say, unless there is nothing else."""
    originals = [member for member in reports if not member.copy] or reports
    news = fsum([USUAL_NEWS if member.news is None else member.news for member in originals])
    gravity = fsum([USUAL_GRAVITY if member.gravity is None else member.gravity for member in originals])
    return news / len(originals), gravity / len(originals)


class StoryCluster(Struct, kw_only=True):
    """A story's counters, centroid and a sample of its posts, at a moment worth reporting."""

    type: EventType
    story_id: str
    revision: int
    first_seen: Seconds
    last_post_at: Moment | None = None
    posts: int
    authors: int
    sources: int
    entities: list[Entity]
    merged_into: str | None
    centroid: dict[int, float]  # the heaviest term first
    first: Member | None
    sample: list[Member] = field(name="newest")  # oldest first: the earliest, central and newest, and the developments
    older: list[Member] = []  # 0.2.0 sent the start of its sample here, and none of what follows
    post_ids: list[str] = []
    posts_per_hour: int = 0
    toll: Toll = Toll()
    toll_steps: dict[str, str] = {}  # by post id: the figures that it made current, in words
    severity: Severity = "low"
    topic_id: str | None = None
    novelty: Score = 1.0  # how far its words are its own within its topic
    topic_texts: list[str] = []  # of reports from all over its topic that are not in the sample, to place it by

    def __post_init__(self) -> None:
        if not self.post_ids:
            self.post_ids = [member.post.id for member in self.sample]
            self.sample, self.older = self.older + self.sample, []
        if self.last_post_at is None and self.sample:
            self.last_post_at = self.sample[-1].post.created_at


class StorySummary(Struct):
    """A story event that lacks only its credibility, with the sample of posts that it was made from."""

    event: StoryEvent
    sample: list[Member]  # oldest first, without their weights


Raw = Post | Deletion | Purge | Tick | End
Filtered = NewsPost | Deletion | Purge | Tick | End

Input = TypeVar("Input", contravariant=True)
Output = TypeVar("Output")


class Stage(Protocol[Input, Output]):
    """One step of the pipeline. It does no I/O, reads no clock, and ignores how its input is cut into batches."""

    def process(self, batch: Iterable[Message[Input]]) -> list[Message[Output]]: ...


def lane_name(feed: str, lang: str) -> str:
    return f"{feed}/{lang}"


def lane_feed(lane: str) -> str:
    return lane.partition("/")[0]


def lane_language(lane: str) -> str:
    return lane.rpartition("/")[2]
