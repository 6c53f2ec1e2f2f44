"""The stories of a lane, the posts they hold, and the caps on both."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice

from tipwire.cluster.neighbours import Neighbours
from tipwire.cluster.storage import ITEMS
from tipwire.cluster.story import Story
from tipwire.cluster.topics import Topics
from tipwire.core.messages import Member
from tipwire.core.posts import Post

MAX_HELD_BY_STORY = 1000
TRIM_STEP = 64
MAX_HELD = 100_000
MAX_CLOSED, MAX_HELD_CLOSED = 2000, 50_000  # the stories that are kept after closing, for deletions, and their posts
OPENED_PATIENCE = 100  # when room runs out, an opened story may be idle this many times as long as an unopened one


class Registry:
    def __init__(self, topics: Topics, neighbours: Neighbours) -> None:
        self._topics = topics
        self._profiles = topics.story_profiles
        self._neighbours = neighbours
        self.by_slot: dict[int, Story] = {}
        self._unopened: OrderedDict[int, Story] = OrderedDict()  # by slot, the longest idle first
        self._opened: OrderedDict[int, Story] = OrderedDict()
        self._closed: OrderedDict[int, Story] = OrderedDict()
        self._unsettled: OrderedDict[int, Story] = OrderedDict()  # those of the unopened that may yet burst
        self._held_closed = 0
        self.copies: dict[str, dict[str, None]] = {}  # the held reposts and edits of each post
        self._edits: dict[str, str] = {}  # and of those, the edit
        self.homes: dict[str, Story] = {}  # by the id of each held post
        self._by_author: AuthorIndex | None = None  # made at the first purge, as most feeds have none

    def __iter__(self) -> Iterator[Story]:
        yield from self._unopened.values()
        yield from self._opened.values()
        yield from self._closed.values()

    def __getitem__(self, slot: int) -> Story:
        return self.by_slot[slot]

    def published(self) -> Iterator[Story]:
        yield from self._opened.values()
        yield from self._closed.values()

    def restore(self, stories: Iterable[Story]) -> None:
        for story in stories:
            self.by_slot[story.slot] = self._queue(story)[story.slot] = story
            if not story.settled:
                self._unsettled[story.slot] = story
            for member in story.members.values():
                self._index(member.post, story)

    def start(self, story_id: str, slot: int, now: float) -> Story:
        story = Story(story_id, slot, now, now, has_news=False)
        self._topics.enter(story)
        self.by_slot[slot] = self._unopened[slot] = story
        return story

    def open(self, story: Story) -> None:
        self._opened[story.slot] = self._unopened.pop(story.slot)
        self._settle(story)

    def _touch(self, story: Story, now: float) -> None:
        """Move a live story to the back of the queue for closing."""
        story.last_seen = now
        if story.revision:
            self._opened.move_to_end(story.slot)
            return
        self._unopened.move_to_end(story.slot)
        if story.settled:
            story.settled, self._unsettled[story.slot] = False, story
        else:
            self._unsettled.move_to_end(story.slot)

    def _settle(self, story: Story) -> None:
        story.settled = True
        self._unsettled.pop(story.slot, None)

    def settling(self, moment: float) -> Iterator[Story]:
        """Yields each unopened story once, when it was last seen before this moment."""
        queue = self._unsettled
        while queue and (story := queue[next(iter(queue))]).last_seen < moment:
            self._settle(story)
            yield story

    def next_to_settle(self) -> Story | None:
        return next(iter(self._unsettled.values()), None)

    def admit(self, story: Story, member: Member, now: float) -> None:
        story.hold(member)
        self._index(member.post, story)
        self._touch(story, now)
        if len(story.members) > MAX_HELD_BY_STORY + TRIM_STEP:
            self._trim(story, MAX_HELD_BY_STORY)

    def insert(self, story: Story, member: Member) -> None:
        """Put a post in its place in time, which does not count as activity."""
        story.insert([member])
        self._index(member.post, story)

    def latest_version(self, post_id: str) -> str | None:
        """The id under which a post is held. Each edit names the first version."""
        if post_id in self.homes:
            return post_id
        return self._edits.get(post_id)

    def posts_of(self, author: str) -> list[str]:
        if self._by_author is None:
            self._by_author = AuthorIndex(story.members[post_id].post for post_id, story in self.homes.items())
        return self._by_author.posts_of(author)

    def delete(self, story: Story, post_id: str) -> Member:
        """Unlike a post that is only let go, it then draws no copies to the story."""
        self._neighbours.forget(post_id, story.slot)
        return self.withdraw(story, post_id)

    def withdraw(self, story: Story, post_id: str) -> Member:
        self._unindex(story.members[post_id].post)
        return story.remove(post_id)

    def merge(self, story: Story, other: Story, now: float) -> None:
        story.absorb(other)
        self.homes |= dict.fromkeys(other.members, story)
        self._topics.merge_stories(story, other)
        self._neighbours.move(other.slot, story.slot)
        self._vacate(other)
        self._trim(story, MAX_HELD_BY_STORY)
        self._touch(story, now)

    def discard(self, story: Story) -> None:
        for member in story.members.values():
            self._unindex(member.post)
        self._vacate(story)

    def retire(self, story: Story) -> None:
        """Keep a closed story where deletions find it, and new posts do not."""
        self._closed[story.slot] = self._opened.pop(story.slot)
        self._topics.leave(story)
        story.closed = True
        self._held_closed += len(story.members)
        self._profiles.hide(story.slot)

    def overflow(self) -> Iterator[Story]:
        """Yields the closed stories that are over the caps, which the caller discards one by one."""
        while len(self._closed) > MAX_CLOSED or self._held_closed > MAX_HELD_CLOSED:
            yield next(iter(self._closed.values()))

    def idle_since(self, moment: float) -> Iterator[Story]:
        """Yields the stories that were last seen before this moment, which the caller closes one by one."""
        for queue in self._unopened, self._opened:
            while queue and (story := queue[next(iter(queue))]).last_seen < moment:
                yield story

    def longest_idle(self) -> list[Story]:
        """The longest idle unopened story and opened story, where there are any."""
        return [next(iter(queue.values())) for queue in (self._unopened, self._opened) if queue]

    @property
    def opened(self) -> int:
        return len(self._opened)

    @property
    def full(self) -> bool:
        return len(self.by_slot) == ITEMS or len(self.homes) - self._held_closed >= MAX_HELD

    def surplus(self, now: float) -> Iterator[Story]:
        """Makes room. Yields the stories that have to go, which the caller closes one by one."""
        limit = MAX_HELD
        if len(self.homes) - self._held_closed >= MAX_HELD:
            limit = MAX_HELD * 9 // 10
            for story in (*self._unopened.values(), *self._opened.values()):
                self._trim(story, 0)
        while len(self.by_slot) == ITEMS or len(self.homes) - self._held_closed >= limit:
            yield max(self.longest_idle(), key=lambda s: (now - s.last_seen) / (OPENED_PATIENCE if s.revision else 1))

    def _trim(self, story: Story, held: int) -> None:
        if len(story.members) > held and (post_ids := list(islice(story.releasable(), len(story.members) - held))):
            story.release([self.withdraw(story, post_id) for post_id in post_ids])

    def _index(self, post: Post, story: Story) -> None:
        self.homes[post.id] = story
        if self._by_author:
            self._by_author.add(post)
        if story.closed:
            self._held_closed += 1
        if post.edit_of:
            self._edits[post.edit_of] = post.id
        if original := post.repost_of or post.edit_of:
            self.copies.setdefault(original, {})[post.id] = None

    def _unindex(self, post: Post) -> None:
        if self.homes.pop(post.id).closed:
            self._held_closed -= 1
        if self._by_author:
            self._by_author.remove(post)
        if post.edit_of:
            del self._edits[post.edit_of]
        if original := post.repost_of or post.edit_of:
            del self.copies[original][post.id]
            if not self.copies[original]:
                del self.copies[original]

    def _queue(self, story: Story) -> OrderedDict[int, Story]:
        return self._closed if story.closed else self._opened if story.revision else self._unopened

    def _vacate(self, story: Story) -> None:
        del self.by_slot[story.slot], self._queue(story)[story.slot]
        if not story.settled:
            self._settle(story)
        if not story.closed:
            self._topics.leave(story)
        self._profiles.free(story.slot)


class AuthorIndex:
    """The held posts of each account, so that a purge costs one look-up."""

    def __init__(self, posts: Iterable[Post]) -> None:
        self._posts: dict[str, dict[str, None]] = {}
        for post in posts:
            self.add(post)

    def posts_of(self, author: str) -> list[str]:
        """Its own, and the reposts that name it as their writer. Sorted, so that a restore changes nothing."""
        return sorted(self._posts.get(author, ()))

    def add(self, post: Post) -> None:
        for account in _accounts(post):
            self._posts.setdefault(account, {})[post.id] = None

    def remove(self, post: Post) -> None:
        for account in _accounts(post):
            del self._posts[account][post.id]
            if not self._posts[account]:
                del self._posts[account]


def _accounts(post: Post) -> set[str]:
    return {post.author, post.writer} if post.repost_user else {post.author}
