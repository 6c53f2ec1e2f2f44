"""The stories as a reader sees them: searched, filtered and ranked. It follows any store."""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from math import isinf
from threading import RLock

from msgspec import UNSET, Struct
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.posts import account
from tipwire.core.story_posts import StoryPost
from tipwire.desk import Names
from tipwire.desk.index import Found, Index
from tipwire.desk.mutes import Mute, Mutes
from tipwire.desk.queries import Page, PostPage, PostQuery, Query, Topic, TopicPage
from tipwire.desk.store import Revision, Store, Story, carrying_on, history_of

CURRENT_SECONDS = 24 * 3600  # a desk whose latest event is older shows the past


class Totals(Struct):
    stories: int
    live: int
    feeds: list[str]
    countries: list[str]


class Board:
    """Safe to share between threads. Every answer takes in what the store holds by then."""

    def __init__(self, store: Store, names: Names | None = None) -> None:
        self.store = store
        self.mutes = Mutes(store)
        self._names = names
        self._lock = RLock()
        self._index = Index(store)

    @property
    def now(self) -> datetime:
        """The latest event time. A live feed that has gone quiet, or an empty board, goes by the clock."""
        with self._lock:
            self.refresh()
            latest = self._index.latest
        clock = time.time()
        is_current = isinf(latest) or 0 < clock - latest < CURRENT_SECONDS
        return datetime.fromtimestamp(clock if is_current else latest, UTC)

    def names(self) -> Names | None:
        """What to call the authors of the stories that it now has."""
        if self._names:
            self._names.use_feeds(self.totals().feeds)
        return self._names

    def refresh(self) -> None:
        with self._lock:
            self._index.refresh()

    def find(self, query: Query | None = None) -> Page:
        query = query or Query()
        with self._lock:
            found = self._found(query)
            story_ids = self._index.page(found, query)
        return Page(self._hits(story_ids, found), found.total, query.offset, query.limit, found.change, found.partial)

    def topics(self, query: Query | None = None) -> TopicPage:
        """The same stories as `find`, in one entry for each topic. The limit and the offset count topics."""
        query = query or Query()
        with self._lock:
            found = self._found(query)
            groups, total = self._index.topic_page(found, query)
        story_ids = [story_id for group in groups for story_id in group.story_ids]
        hits = {story.event.story_id: story for story in self._hits(story_ids, found)}
        topics = [Topic(it.topic_id, [hits[name] for name in it.story_ids if name in hits], it.total) for it in groups]
        topics = [topic for topic in topics if topic.stories]
        return TopicPage(topics, total, found.total, query.offset, query.limit, found.change, found.partial)

    def posts(self, story_id: str, query: PostQuery | None = None) -> PostPage:
        """Of the story, or of the one that carries it on."""
        return self.store.catalog().page(*self._of_posts(story_id, query))

    def all_posts(self, story_id: str, query: PostQuery | None = None) -> Iterator[StoryPost]:
        """The same, without the query's limit."""
        for page in self.store.catalog().every_page(*self._of_posts(story_id, query)):
            yield from page

    def history(self, story_id: str) -> list[Revision]:
        """Oldest first."""
        story = carrying_on(self.store, story_id)
        return history_of(story) if story else []

    def story(self, story_id: str) -> Story | None:
        """The story that carries this one on, if it has merged."""
        self.refresh()
        story = carrying_on(self.store, story_id)
        return self.shown(story) if story else None

    def by_topic(self, stories: list[Story]) -> list[list[Story]]:
        """These stories in groups, each in the order given."""
        groups: dict[str, list[Story]] = {}
        with self._lock:
            for story in stories:
                groups.setdefault(self._index.topics.current(story.event.story_id), []).append(story)
        return list(groups.values())

    def shown(self, story: Story) -> Story:
        """A topic that is told in several languages has one id."""
        event = self.mutes.shown(story.event)
        with self._lock:
            if self._index.topics.is_linked(event.story_id):
                event = replace(event, topic_id=self._index.topics.current(event.story_id))
        return replace(story, event=event, history=UNSET)

    def mute(self, mute: Mute) -> Mute:
        """A display name is muted by its id. One whose id is unknown would hide nothing, so it is refused."""
        if mute.kind == "term":
            return self.mutes.mute(mute)
        with self._lock:
            self.refresh()
            user = self._as_stored(account(mute.value.strip()))
            needs_id = self._is_name(user) or "…" in user  # the page shortens ids
            if needs_id and self._index.has_ids() and not self._index.quotes(user):
                raise TipwireError(
                    f"no account is known as {user}: mute it from its story's page, "
                    "or give its whole id from the address of one of its posts"
                )
        return self.mutes.mute(Mute("account", user))

    def unmute(self, mute: Mute) -> None:
        self.mutes.unmute(mute)
        if mute.kind == "account":
            with self._lock:
                self.mutes.unmute(Mute("account", self._as_stored(mute.value.strip())))

    def totals(self) -> Totals:
        """Hidden stories count too."""
        with self._lock:
            self.refresh()
            return Totals(*self._index.counts(), self._index.labels("feed"), self._index.labels("country"))

    def _found(self, query: Query) -> Found:
        self.refresh()
        return self._index.find(query.model_copy(update={"q": self._searched(query.q)}), self.mutes.current())

    def _hits(self, story_ids: list[str], found: Found) -> list[Story]:
        stories = [self.shown(story) for story in self.store.many(story_ids) if story.event.type != "merged"]
        with self._lock:
            matches = self._index.matches(found, story_ids)
        return [replace(story, match=matches.get(story.event.story_id)) for story in stories]

    def _of_posts(self, story_id: str, query: PostQuery | None) -> tuple[str, PostQuery]:
        story = carrying_on(self.store, story_id)
        query = query or PostQuery()
        return story.event.story_id if story else story_id, query.model_copy(update={"q": self._searched(query.q)})

    def _searched(self, q: str) -> str:
        return " ".join(map(self._as_stored, q.split()))

    def _is_name(self, text: str) -> bool:
        return bool(self._names and self._names.is_name(text))

    def _as_stored(self, text: str) -> str:
        """The id, if this is the display name that the page shows for one."""
        name = account(text)
        if self._names and self._names.is_name(name):
            return self._names.owner(name, self._index.quotes) or text
        return text
