"""When a story is worth a notice: once, and again when it escalates or its verdict changes.

The stories of one event in several languages count as one. A watchlist may also ask for one story of a topic, and then
only for graver ones. One that asks for urgent or tagged posts hears of each post, and not of its copies.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from heapq import nlargest
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from tipwire.alerts.targets import Target, digest
from tipwire.alerts.watchlist import SEVERITIES, UNSCORED, Watchlist
from tipwire.core.display import DOUBTING_VERDICTS, FirstStories, FirstStory, topic_of
from tipwire.core.events import ENDINGS, Excerpt, Severity, StoryEvent
from tipwire.core.story_posts import RemovedPost, StoryPost, Update
from tipwire.desk.linking import Linker
from tipwire.desk.store.terms import copy_key

MOST_PER_VERDICT = 2  # notices, so that a story on the edge between two falls silent
MOST_PENDING = 100  # posts of one story
REPEAT_AFTER = timedelta(days=1)  # the same words are news again

Why = Literal["new", "escalated", "verdict", "post"]

_PRIORITY = attrgetter("priority")


class Notice(Struct):
    watchlist: str
    why: Why
    event: StoryEvent
    targets: list[str]  # their labels
    follows: FirstStory | None = None
    post: StoryPost | Excerpt | None = None  # the one that matched


class Due(NamedTuple):
    why: Why
    post: StoryPost | None = None  # if it is due to this post, and not to the event


class Announced(Struct, frozen=True):
    """What a target knows of a story."""

    severity: Severity  # the highest
    verdicts: tuple[str, ...]  # that of each notice, in order
    lane: str | None = None  # that of the last


class Memory(Struct):
    """What a target has heard. The last two are kept only for a watchlist with `first_of_topic`."""

    announced: dict[str, Announced] = {}  # by `announced_as`
    pending: dict[str, dict[str, StoryPost]] = {}  # by story and post id: wanted, but their story does not match yet
    quoted: dict[str, datetime] = {}  # by `wording`: the time of the last post that was a notice
    topic_stories: dict[str, tuple[str, ...]] = {}  # by topic id: those of its stories that were announced
    topic_ids: dict[str, str] = {}  # of the live follow-ups, as a change of one is the only sign that topics merged

    def note_post(self, post: StoryPost) -> None:
        self.pending.setdefault(post.story_id, {})[post.post_id] = post

    def forget_post(self, removed: RemovedPost) -> None:
        for posts in self.pending.values():
            if removed.post_id in posts and posts[removed.post_id].lane == removed.lane:
                del posts[removed.post_id]

    def trim_posts(self, story_id: str, *, closed: bool = False) -> None:
        """A live story keeps its most urgent."""
        posts = self.pending.pop(story_id, {})
        if posts and not closed:
            self.pending[story_id] = {it.post_id: it for it in nlargest(MOST_PENDING, posts.values(), key=_PRIORITY)}

    def quote(self, posts: list[StoryPost]) -> Iterator[StoryPost]:
        """Yields those that repeat no notice, oldest first."""
        for post in sorted(posts, key=attrgetter("created_at")):
            last = self.quoted.get(key := wording(post))
            if last is None or post.created_at - last >= REPEAT_AFTER:
                self.quoted[key] = post.created_at
                yield post

    def hand_over(self, event: StoryEvent) -> None:
        """To the story that it has merged into, or that it is the same as."""
        story_id, name = event.story_id, event.merged_into or announced_as(event)
        if name != story_id and story_id in self.announced:
            self.announced[name] = _handed_over(self.announced.pop(story_id), self.announced.get(name))
        if event.merged_into and story_id in self.pending:
            self.pending.setdefault(event.merged_into, {}).update(self.pending.pop(story_id))

    def note_topic(self, event: StoryEvent) -> None:
        """Keeps the event's topic up with what was announced in it, through merges of topics and of stories."""
        story_id = event.story_id
        topic_id = topic_of(event)
        earlier_id = self.topic_ids.pop(story_id, story_id)
        if topic_id != story_id and event.type not in ENDINGS:
            self.topic_ids[story_id] = topic_id
        stories = {*self.topic_stories.get(topic_id, ()), *self.topic_stories.get(earlier_id, ())}
        stories.update(name for name in (announced_as(event), earlier_id, topic_id) if name in self.announced)
        if event.merged_into and story_id in stories:
            stories.add(event.merged_into)
        if stories:
            self.topic_stories[topic_id] = tuple(sorted(stories))

    def covers(self, event: StoryEvent) -> bool:
        """Whether a story of its topic was announced that was at least as grave."""
        stories = self.topic_stories.get(topic_of(event), ())
        severities = [self.announced[story_id].severity for story_id in stories if story_id in self.announced]
        return any(_graver(severity, event.severity) == severity for severity in severities)


class Preview:
    """What the watchlists would send, given each story event and post in turn. It sends nothing."""

    def __init__(self, watchlists: Iterable[Watchlist]) -> None:
        self._memories = [(watchlist, Memory()) for watchlist in watchlists]
        self._first_stories = FirstStories()
        self._linker = Linker()
        self._live: dict[str, StoryEvent] = {}

    def notices(self, update: Update) -> list[Notice]:
        if not self._memories:
            return []
        if isinstance(update, StoryEvent):
            return self._notices(self._noted(update), self._memories)
        if isinstance(update, StoryPost):
            wanting = [(watchlist, memory) for watchlist, memory in self._memories if watchlist.wants(update)]
            for _, memory in wanting:
                memory.note_post(update)
            return self._notices(self._live[update.story_id], wanting) if update.story_id in self._live else []
        if isinstance(update, RemovedPost):
            for _, memory in self._memories:
                memory.forget_post(update)
        return []

    def _noted(self, event: StoryEvent) -> StoryEvent:
        event = self._linker.linked(event)
        self._first_stories.note(event)
        self._live[event.story_id] = event
        if event.type in ENDINGS:
            del self._live[event.story_id]
        return event

    def _notices(self, event: StoryEvent, memories: list[tuple[Watchlist, Memory]]) -> list[Notice]:
        notices = []
        for watchlist, memory in memories:
            for due in consider(watchlist, event, memory):
                notices.append(
                    notice_of(watchlist, due, event, watchlist.targets, self._first_stories.followed_by(event))
                )
            memory.trim_posts(event.story_id, closed=event.type == "closed")
        return notices


def notice_of(
    watchlist: Watchlist, due: Due, event: StoryEvent, targets: Iterable[Target], follows: FirstStory | None
) -> Notice:
    post = due.post or (watchlist.cited(event) if due.why == "new" else None)
    return Notice(watchlist.name, due.why, event, [target.label for target in targets], follows, post)


def announced_as(event: StoryEvent) -> str:
    """The id under which a target remembers the story."""
    return event.same_as or event.story_id


def consider(watchlist: Watchlist, event: StoryEvent, memory: Memory) -> list[Due]:
    """What to send of this event and its story's pending posts. `memory` takes the notices as sent."""
    if not watchlist.first_of_topic:
        return _consider_story(watchlist, event, memory)
    memory.note_topic(event)
    if memory.announced.keys().isdisjoint({event.story_id, announced_as(event)}) and memory.covers(event):
        return []
    due = _consider_story(watchlist, event, memory)
    if due:
        memory.note_topic(event)
    return due


def _consider_story(watchlist: Watchlist, event: StoryEvent, memory: Memory) -> list[Due]:
    memory.hand_over(event)
    if event.merged_into or not event.headline:
        return []
    name = announced_as(event)
    announced = memory.announced.get(name)
    why = _follow_up(event, announced) if announced else None
    due = [Due(why)] if why else []
    if watchlist.admits(event):
        posts = list(memory.pending.pop(event.story_id, {}).values())
        if watchlist.sends_posts:
            due += [Due("post", post) for post in memory.quote(posts)]
        elif not announced and watchlist.matches(event):
            due.append(Due("new"))
        elif not announced and posts:
            due.append(Due("new", max(posts, key=_PRIORITY)))
    if why or (due and not announced):
        announced = announced or Announced(event.severity, ())
        verdicts = (*announced.verdicts, event.credibility.verdict)
        memory.announced[name] = Announced(_graver(announced.severity, event.severity), verdicts, event.lane)
    return due


def _follow_up(event: StoryEvent, announced: Announced) -> Why | None:
    """A story that was announced need not match any more: its readers must hear that it has turned out false."""
    if _graver(announced.severity, event.severity) != announced.severity:
        return "escalated"
    verdict = event.credibility.verdict
    if verdict in (announced.verdicts[-1], UNSCORED) or _times_announced(announced, verdict) >= MOST_PER_VERDICT:
        return None
    is_elsewhere = announced.lane not in (None, event.lane)  # each language has its own count of reports
    return None if is_elsewhere and verdict not in DOUBTING_VERDICTS else "verdict"


def wording(post: StoryPost) -> str:
    """The same for its copies. It gives nothing of the text away."""
    return digest(copy_key(post.text))


def _times_announced(announced: Announced, verdict: str) -> int:
    """An escalation that repeats a verdict does not announce it anew."""
    return sum(given == verdict for given, _ in groupby(announced.verdicts))


def _handed_over(absorbed: Announced, successor: Announced | None) -> Announced:
    return replace(successor, severity=_graver(successor.severity, absorbed.severity)) if successor else absorbed


def _graver(first: Severity, second: Severity) -> Severity:
    return max(first, second, key=SEVERITIES.index)
