"""A story: the posts it holds and what has been reported of it. Its profile lives in `Profiles`, at its slot."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from heapq import nlargest
from itertools import filterfalse, islice, zip_longest
from operator import attrgetter

from msgspec import Struct

from tipwire.events import Entity
from tipwire.messages import SAMPLE, Member

CENTRAL = 12
KEY_TERMS, LONG_BEFORE = 6, timedelta(hours=1)

_TIME = attrgetter("post.created_at")


class Name(Struct):
    entity: Entity
    terms: list[int]


class Story(Struct, eq=False):
    id: str
    slot: int
    started: float
    last_seen: float

    members: dict[str, Member] = {}  # by post id, oldest first
    released: int = 0  # posts that still count, but are no longer held
    kept: list[str] = []  # the ids of old members that are not to be released
    reporters: dict[str, int] = {}  # how many of the members each author wrote, comments aside
    names: list[Name] = []

    revision: int = 0  # 0 until it opens
    reported_at: float = 0.0
    reported_size: int = 0
    window: int = 0  # the last one in which a post joined
    added_in_window: int = 0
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

    def absorb(self, other: "Story") -> None:
        for member in other.members.values():
            self.hold(member)
        by_time = sorted(self.members.values(), key=_TIME)
        self.members = {member.post.id: member for member in by_time}
        self.released += other.released
        self.started = min(self.started, other.started)
        self.names += other.names
        self.kept += other.kept
        if other.window > self.window:
            self.window, self.added_in_window = other.window, 0
        if other.window == self.window:
            self.added_in_window += other.added_in_window

    def pick_kept(self, centroid: dict[int, float]) -> tuple[Member | None, list[Member]]:
        """The story's first post, and of those before the newest the closest to its centroid.

        A cluster may have begun with chatter, long before the story and with at most one of its key terms.
        """
        members = list(self.members.values())
        key = set(nlargest(KEY_TERMS, centroid, key=centroid.__getitem__))
        starts = (
            member
            for member, later in zip_longest(members, members[1:])
            if not later or _TIME(later) - _TIME(member) < LONG_BEFORE or len(key.intersection(member.terms)) > 1
        )
        first = next(starts, None)
        older = (member for member in members[:-SAMPLE] if member.post.text and not member.comment)
        central = nlargest(CENTRAL, older, key=lambda member: member.cosine(centroid))
        self.kept = [member.post.id for member in (first, *central) if member]
        return first, sorted(central, key=_TIME)

    def releasable(self) -> Iterator[str]:
        """The ids of the members that may be let go, oldest first: all but the oldest and the kept ones."""
        return filterfalse(self.kept.__contains__, islice(self.members, 1, None))

    def estimate(self, group_sizes: Collection[int]) -> int:
        """How many groups, such as authors, all its posts form, given those that the held ones form.

        Exact while every post is held. After that, a released post is taken to be of a new group as often as a held
        one is alone in its group (Good and Turing's rule).
        """
        alone = sum(size == 1 for size in group_sizes) if self.released else 0
        return len(group_sizes) + round(alone * self.released / (len(self.members) or 1))
