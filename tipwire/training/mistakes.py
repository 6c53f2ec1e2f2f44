"""Finds the mistakes behind a replay's scores: splits, wrong merges, misses and false alerts.

A miss is an event that counts against `recall`, a false alert counts against `precision`, and a repeat against
`useful`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from tipwire.core.display import counted
from tipwire.core.posts import Post, Record
from tipwire.runtime.rows import withdrawn
from tipwire.training.scoring import ALERTABLE_POSTS, Alert, deadline, f1_by_event, posts_by, subject

FEWEST_POSTS = 3  # fewer in the wrong place make no split or wrong merge,
LEAST_SHARE = 0.2  # and nor does a smaller share


class Group(NamedTuple):
    """Posts in order of time, that share a cluster or an event. Background has the name ""."""

    name: str
    posts: list[Post]


class Event(NamedTuple):
    """A labelled event, and what became of it."""

    name: str
    posts: list[Post]
    parts: list[Group]  # by cluster, the largest first
    f1: float
    alerts: list[Alert]

    @property
    def clustered(self) -> int:
        return sum(len(part.posts) for part in self.parts)

    @property
    def outside(self) -> int:
        """Its posts in other clusters than its largest."""
        return sum(len(part.posts) for part in self.parts[1:])

    @property
    def is_split(self) -> bool:
        return _is_much(self.outside, self.clustered)

    @property
    def wait(self) -> int | None:
        """How many posts it had at its first alert."""
        return posts_by(self.alerts[0].at, self._history) if self.alerts else None

    @property
    def is_missed(self) -> bool:
        timely = self.alerts and self.alerts[0].at <= deadline(self._history)
        return len(self.posts) >= ALERTABLE_POSTS and not timely

    @property
    def _history(self) -> list[datetime]:
        return [post.created_at for post in self.posts]


class Merge(NamedTuple):
    """A cluster that holds more than one event, or an event and background."""

    cluster: str
    size: int
    groups: list[Group]  # by event, the largest first

    @property
    def outside(self) -> int:
        return self.size - len(self.groups[0].posts)


class Miss(NamedTuple):
    event: Event
    cause: str
    detail: str


class Judged(NamedTuple):
    """An alert, and whether it was the "first" for its event, a "repeat" or "false"."""

    alert: Alert
    kind: str
    event: str
    groups: list[Group]  # its posts as it opened, by event, the largest first


class Review:
    """`labels` gives each post's event, `clusters` its cluster, and `opened` the clusters that became stories."""

    def __init__(
        self,
        records: Sequence[Record],
        labels: Mapping[str, str],
        clusters: Mapping[str, str | None],
        alerts: Sequence[Alert],
        opened: Collection[str],
    ) -> None:
        self.posts = {record.id: record for record in records if isinstance(record, Post)}
        self.withdrawn = withdrawn(records)  # these are never quoted
        self.opened = opened
        self.labels = labels
        self.clusters = clusters
        self._in_order = sorted(self.posts.values(), key=lambda post: post.created_at)
        self._members = {group.name: group.posts for group in self._by_cluster(self._in_order)}
        self.alerts = self._judged(alerts)
        self.events = self._events()

    @cached_property
    def splits(self) -> list[Event]:
        """The worst first, as are the merges and the misses."""
        return sorted((event for event in self.events.values() if event.is_split), key=lambda event: -event.outside)

    @cached_property
    def merges(self) -> list[Merge]:
        merges = []
        for cluster, posts in self._members.items():
            groups = [group for group in self._by_event(posts) if self._counts(group, len(posts))]
            if len(groups) > 1:
                merges.append(Merge(cluster, len(posts), groups))
        return sorted(merges, key=lambda merge: -merge.outside)

    @cached_property
    def misses(self) -> list[Miss]:
        return [Miss(event, *self._cause(event)) for event in self.events.values() if event.is_missed]

    def alerts_of(self, kind: str) -> list[Judged]:
        return [judged for judged in self.alerts if judged.kind == kind]

    def others_in(self, part: Group) -> list[Group]:
        """By event, the other posts in the cluster of this part of an event."""
        event = self.labels[part.posts[0].id]
        return [group for group in self._by_event(self._members[part.name]) if group.name != event]

    def unclustered(self, event: Event) -> list[Post]:
        return [post for post in event.posts if not self.clusters.get(post.id)]

    def _judged(self, alerts: Sequence[Alert]) -> list[Judged]:
        judged = []
        seen = set()
        for alert in alerts:
            event = subject(alert, self.labels)
            kind = "repeat" if event in seen else "first"
            seen.add(event)
            posts = sorted(map(self.posts.__getitem__, alert.post_ids), key=lambda post: post.created_at)
            judged.append(Judged(alert, kind if event else "false", event, self._by_event(posts)))
        return judged

    def _events(self) -> dict[str, Event]:
        """The largest first."""
        f1 = f1_by_event(self.labels, self.clusters)
        alerts = defaultdict(list)
        for judged in self.alerts:
            alerts[judged.event].append(judged.alert)
        return {
            name: Event(name, posts, self._by_cluster(posts), f1[name], alerts[name])
            for name, posts in self._by_event(self._in_order)
            if name
        }

    def _counts(self, group: Group, cluster_size: int) -> bool:
        """Whether it is much of its cluster, or most of its event."""
        size = len(group.posts)
        is_most = bool(group.name) and size > len(self.events[group.name].posts) / 2
        return _is_much(size, cluster_size) or (is_most and size >= FEWEST_POSTS)

    def _cause(self, event: Event) -> tuple[str, str]:
        size = len(event.posts)
        if event.alerts:
            return "late", f"Its first alert came after {event.wait:,} of its {size:,} posts."
        unread = sum(post.id not in self.clusters for post in event.posts)
        if unread > size / 2:
            return "left out", f"{unread:,} of its {size:,} posts are in a language not followed, or not tracked."
        if event.clustered < size / 2:
            lost = size - event.clustered
            return "filtered", f"{lost:,} of its {size:,} posts are in no cluster, as they did not read like news."
        largest = event.parts[0]
        holds = f"Its largest cluster holds {len(largest.posts):,} of its {size:,} posts"
        if largest.name in self.opened:
            return "absorbed", f"{holds}, but no alert for that cluster was mostly about this event."
        if len(largest.posts) < event.clustered / 2:
            return "scattered", f"{holds}, and never opened. The rest are in {len(event.parts) - 1:,} others."
        authors = counted(len({post.author for post in largest.posts}), "author")
        return "never opened", f"{holds}, by {authors}, but had too little evidence to open."

    def _by_event(self, posts: Iterable[Post]) -> list[Group]:
        return _grouped(posts, self.labels.get)

    def _by_cluster(self, posts: Iterable[Post]) -> list[Group]:
        return _grouped(posts, self.clusters.get)


def _grouped(posts: Iterable[Post], name_of: Callable[[str], str | None]) -> list[Group]:
    """The largest first. Posts with no name are left out."""
    groups = defaultdict(list)
    for post in posts:
        if (name := name_of(post.id)) is not None:
            groups[name].append(post)
    return sorted((Group(*group) for group in groups.items()), key=lambda group: -len(group.posts))


def _is_much(part: int, whole: int) -> bool:
    return part >= max(FEWEST_POSTS, LEAST_SHARE * whole)
