"""What a store of stories and posts does, and what is built on any store."""

import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Protocol

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.events import ENDINGS, Count, Development, EventType, Excerpt, Severity, StoryEvent
from tipwire.core.story_posts import PostChange, StoryPost

if TYPE_CHECKING:
    from tipwire.desk.store.catalog import Catalog

FORMAT = 2

NOTE_SECONDS = 10  # between two notes of one feed
SILENT_SECONDS = 300  # several ticks
RETIRED_SECONDS = 24 * 3600  # a feed that fell silent so long before another's last sign was stopped on purpose

_HEARTBEATS = "pulse"


class StoreError(TipwireError):
    """The store cannot be used. It may be usable again later."""


PostId = tuple[str, str]  # a lane, and a post's id in it
Notes = dict[str, dict[str, bytes | None]]  # by shelf and key


class Revision(Struct, gc=False):
    """A story as one of its events had it. It holds no text, so no deletion concerns it."""

    revision: int
    type: EventType
    at: datetime
    posts: int
    sources: int
    severity: Severity
    verdict: str
    toll: dict[str, int]

    @staticmethod
    def of(event: StoryEvent) -> "Revision":
        toll = {kind: figure.count for kind, figure in event.toll.counts().items()}
        verdict = event.credibility.verdict
        return Revision(event.revision, event.type, event.at, event.posts, event.sources, event.severity, verdict, toll)


class Story(Struct):
    """A story's latest event, with what only its history can tell."""

    event: StoryEvent
    opened_at: datetime
    growth: list[tuple[datetime, int]]  # its number of posts over time, thinned to a bounded length
    change: int  # rises across the store with every write, and may leap
    match: StoryPost | None = None  # in a search's results, the newest of its posts that matched
    history: list[Revision] | UnsetType = UNSET  # thinned likewise. Lists leave it out


class StoredPost(Struct, gc=False):
    post: StoryPost
    number: int  # rises across the store with every post written, and may leap
    stored_at: float  # by the clock. An edit or a merge leaves it as it is

    @property
    def id(self) -> PostId:
        return self.post.lane, self.post.post_id


class Store(Protocol):
    """Safe to share between threads, and between processes."""

    def put(self, events: Iterable[StoryEvent]) -> list[StoryEvent]:
        """Returns the events that were news to the store: a revision that it has passed changes nothing."""

    def put_posts(self, changes: Iterable[PostChange]) -> None:
        """They may come before their story or after its merge. What the store has already changes nothing."""

    def redact(self, records: Iterable[object], feed: str | None = None) -> int:
        """Take what the deletions and purges among these name out of the posts and the stories, for good.

        Returns how many stories changed. Name the feed if its ids may mean other posts in another.
        """

    def forget(self, story_ids: Iterable[str]) -> None:
        """Drop these stories with their posts, and begin a new epoch."""

    def expire(self, posts_before: float, stories_before: float) -> bool:
        """Drop some of the posts stored, and of the stories that ended, before these times. True if it dropped any."""

    def get(self, story_id: str) -> Story | None:
        """A merged story keeps no text, and its event names its successor."""

    def many(self, story_ids: Iterable[str]) -> list[Story]:
        """Those that it has, in the order asked."""

    def changes(self, after: int, limit: int = 500) -> list[Story]:
        """The stories whose latest change came after this one, in that order, each as it now stands."""

    def last_change(self) -> int: ...

    def posts_after(self, number: int, limit: int = 500) -> list[StoredPost]:
        """In the order stored. A post that is edited, or moves to another story, comes again."""

    def last_post(self) -> int: ...

    def stored_posts(self, post_ids: Iterable[PostId]) -> list[StoredPost]:
        """Those that it has, in any order."""

    def catalog(self) -> "Catalog":
        """Searches all that the store holds by now."""

    def epoch(self) -> str:
        """Changes when stories have been lost or forgotten, which `changes` cannot tell: a copy must start again."""

    def notes(self, shelf: str, keys: Iterable[str] | None = None) -> dict[str, bytes]:
        """Small values that others keep here. With no keys, the whole shelf."""

    def write_notes(self, shelves: Mapping[str, Mapping[str, bytes | None]]) -> None:
        """All or nothing. None removes a note."""

    def lease(self, name: str, holder: str, seconds: float) -> bool:
        """Take or renew a lease, unless another holds it. With 0 seconds, give it up."""

    def close(self) -> None: ...


class Heartbeat:
    """When each live feed last gave a sign of life, for the desks that do not read its source themselves."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._noted: dict[str, float] = {}

    def beat(self, feed: str, at: float) -> None:
        if at - self._noted.get(feed, 0) >= NOTE_SECONDS:
            self._store.write_notes({_HEARTBEATS: {feed: b"%d" % at}})
            self._noted[feed] = at

    def silence(self) -> str | None:
        """Names the feeds that have fallen silent, if there are any."""
        heard = {feed: int(at) for feed, at in self._store.notes(_HEARTBEATS).items()}
        silent = [
            f"feed {feed} has been silent since {datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M} UTC"
            for feed, at in sorted(heard.items())
            if max(heard.values()) - RETIRED_SECONDS < at < time.time() - SILENT_SECONDS
        ]
        return f"{', '.join(silent)}: check its `tipwire watch` or `tipwire produce`" if silent else None


def excerpts(event: StoryEvent) -> list[Excerpt]:
    cited: list[Development | Count] = [*event.developments, *event.toll.counts().values()]
    quoted = (event.headline, *event.alternatives, event.first_post, *(each.post for each in cited))
    evidence = [excerpt for reason in event.credibility.reasons for excerpt in reason.posts]
    return [excerpt for excerpt in quoted if excerpt] + evidence


def active_at(story: Story) -> datetime:
    """When it last had news: its newest post, or its opening. For an event without `last_post_at` it is inferred."""
    event = story.event
    if event.last_post_at:
        return max(story.opened_at, event.last_post_at)
    if event.type != "closed":
        return event.at
    grew = (at for at, _ in story.growth[:-1])
    return min(event.at, max(story.opened_at, *grew, *(it.created_at for it in excerpts(event)), event.first_seen))


def history_of(story: Story) -> list[Revision]:
    """Format 1 kept only the latest event."""
    return story.history or [Revision.of(story.event)]


def carrying_on(store: Store, story_id: str) -> Story | None:
    """The story itself or, if it has merged, the one that carries it on."""
    passed = set()
    while story_id not in passed and (story := store.get(story_id)):
        if not story.event.merged_into:
            return story
        passed.add(story_id)
        story_id = story.event.merged_into
    return None


def retire(store: Store, lane: str, *, live: bool) -> None:
    """A lane begins again. A replay replaces its stories, and a live feed keeps them but closes them."""
    events = (story.event for story in changed_after(store, 0) if story.event.lane == lane)
    if live:
        ongoing = [event for event in events if event.type not in ENDINGS]
        store.put(replace(event, type="closed", revision=event.revision + 1) for event in ongoing)
    else:
        store.forget([event.story_id for event in events])


def check_format(found: int, where: str) -> None:
    if found > FORMAT:
        raise TipwireError(f"{where} has format {found}, and this tipwire reads {FORMAT}: upgrade tipwire")


def changed_after(store: Store, change: int) -> Iterator[Story]:
    while stories := store.changes(change):
        yield from stories
        change = stories[-1].change


def changed_last(store: Store, change: int, count: int) -> list[Story]:
    """About so many, up to this change, oldest first. Changes are not numbered by ones, so it goes back in leaps."""
    found: list[Story] = []
    step = count
    while change > 0 and len(found) < count:
        start = max(change - step, 0)
        found[:0] = [story for story in store.changes(start, count) if story.change <= change]
        change = start
        step *= 4
    return found
