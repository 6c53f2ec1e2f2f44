"""A story: the posts it holds and what has been reported of it. Its profile lives in `Profiles`, at its slot."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import filterfalse, islice
from operator import attrgetter

import numpy as np
from datasketch import HyperLogLog, HyperLogLogPlusPlus
from msgspec import Struct

from tipwire.cluster.tolls import Statement
from tipwire.core.events import Entity
from tipwire.core.messages import LISTED, Member

SKETCH_BITS = 14  # for a standard error of 0.8%

_TIME = attrgetter("post.created_at")


class Name(Struct):
    entity: Entity
    terms: list[int]


class Sample(Struct, gc=False):
    """What a story is summarised from. It lasts through the updates that add little."""

    size: int  # of the story, when it was drawn
    centroid: dict[int, float]
    first_id: str | None
    post_ids: list[str]
    topic_post_ids: list[str]


class Story(Struct, eq=False, gc=False):
    id: str
    slot: int
    started: float
    last_seen: float

    members: dict[str, Member] = {}  # by post id, oldest first
    released: int = 0  # posts that still count, but are no longer held
    released_authors: bytes = b""  # their HyperLogLog registers
    sample: Sample | None = None
    reported: list[str] = []  # the posts of its sample and of those it absorbed, which stay held to be deletable
    listed: list[str] = []  # the ids that its last report listed, which stay held too
    reporters: dict[str, int] = {}  # how many of the members each author wrote, comments aside
    names: list[Name] = []
    settled: bool = True  # it has opened, or gone quiet and had its chance to fold into a story
    has_news: bool = True  # reactions alone are no story

    revision: int = 0  # 0 until it opens
    opened_at: float = 0.0
    topic_id: str | None = None  # as last published
    novelty: float = 1.0  # likewise
    sources: int = 0  # likewise
    counted_size: int = 0  # when they were counted
    closed: bool = False  # it takes no more posts, but deletions still revise it
    reported_at: float = 0.0
    reported_size: int = 0
    window: int = 0  # the last one in which a post joined
    added_in_window: int = 0
    notable: list[str] = []  # the first few writers who deny it or are trusted
    statements: list[Statement] = []  # of figures and hazards, by its own posts and those of its kin
    recount: bool = False  # there are new ones
    assessed: str = ""  # its toll and severity, as last published
    grave: bool = False  # it has read like grave news; this stays, so that its severity does not flap
    revised: bool = False  # a material change awaits its update

    # The sizes at which costly checks are next made.
    merge_check_size: int = 2
    open_check_size: int = 0
    name_check_size: int = 0

    @property
    def size(self) -> int:
        return len(self.members) + self.released

    def hold(self, member: Member) -> None:
        self.members[member.post.id] = member
        self._credit(member)

    def _credit(self, member: Member) -> None:
        if not member.comment:
            author = member.post.author
            self.reporters[author] = self.reporters.get(author, 0) + 1

    def remove(self, post_id: str) -> Member:
        member = self.members.pop(post_id)
        if not member.comment:
            author = member.post.author
            self.reporters[author] -= 1
            if not self.reporters[author]:
                del self.reporters[author]
        return member

    def insert(self, members: Collection[Member]) -> None:
        """Hold posts in their places in time. Only the members after the earliest of them have to move."""
        earliest, later = min(map(_TIME, members), default=None), []
        while earliest and self.members and _TIME(next(reversed(self.members.values()))) > earliest:
            later.append(self.members.popitem()[1])
        for member in members:
            self._credit(member)
        self.members |= {member.post.id: member for member in sorted((*reversed(later), *members), key=_TIME)}

    def absorb(self, other: "Story") -> None:
        self.insert(other.members.values())
        if other.released:
            sketch = self._sketch()
            sketch.merge(other._sketch())
            self.released_authors = sketch.reg.tobytes()
            self.released += other.released
        self.has_news |= other.has_news
        self.started = min(self.started, other.started)
        self.names += other.names
        self.grave |= other.grave
        if self.revision:
            self.listed += other.listed
            self.reported += other.reported or list(other.members)[-LISTED:]
        if other.window > self.window:
            self.window, self.added_in_window = other.window, 0
        if other.window == self.window:
            self.added_in_window += other.added_in_window

    def release(self, members: Collection[Member]) -> None:
        """Go on counting posts that are no longer held."""
        self.released_authors = self._sketch(members).reg.tobytes()
        self.released += len(members)

    def sampled(self, sample: Sample) -> None:
        self.sample = sample
        self.reported = list(dict.fromkeys(filter(None, [sample.first_id, *sample.post_ids])))

    def published(self, at: float) -> None:
        self.revision += 1
        self.reported_at = at
        self.reported_size = self.size
        self.listed = list(islice(reversed(self.members), LISTED))[::-1]
        self.revised = False

    def releasable(self) -> Iterator[str]:
        """The ids of the members that may be let go, oldest first: not the oldest, the newest or the reported."""
        between = islice(self.members, 1, max(len(self.members) - LISTED, 1))
        return filterfalse(
            {*self.reported, *self.listed, *(it.post_id for it in self.statements)}.__contains__, between
        )

    @property
    def authors(self) -> int:
        """Exact while every post is held."""
        if self.released:
            registers = self._sketch(self.members.values()).reg
            estimate = HyperLogLogPlusPlus(reg=registers).count()  # the plain estimate is biased near 40,000, and warns
            return min(round(float(estimate)), self.size)
        return len(self._commenters() - self.reporters.keys()) + len(self.reporters)

    def _commenters(self) -> set[str]:
        if sum(self.reporters.values()) == len(self.members):
            return set()
        return {member.post.author for member in self.members.values() if member.comment}

    def _sketch(self, members: Iterable[Member] = ()) -> HyperLogLog:
        """Of the authors of these posts, and of those that were released."""
        if self.released_authors:
            sketch = HyperLogLog(reg=np.frombuffer(self.released_authors, np.int8).copy())
        else:
            sketch = HyperLogLog(SKETCH_BITS)
        for author in {member.post.author for member in members}:
            sketch.update(author.encode(errors="replace"))
        return sketch

    def sketch_released(self) -> None:
        """For a story from a snapshot that kept no sketch: its released authors are estimated, and made up."""
        held = Counter(member.post.author for member in self.members.values())
        sketch = self._sketch()
        for number in range(self.estimate(held.values()) - len(held)):
            sketch.update(f"{self.id} {number}".encode())
        self.released_authors = sketch.reg.tobytes()

    def estimate(self, group_sizes: Collection[int]) -> int:
        """How many groups, such as sources, all its posts form, given those that the held ones form.

        Exact while every post is held. After that, a released post is taken to be of a new group as often as a held
        one is alone in its group (Good and Turing's rule).
        """
        alone = sum(size == 1 for size in group_sizes) if self.released else 0
        return len(group_sizes) + round(alone * self.released / (len(self.members) or 1))
