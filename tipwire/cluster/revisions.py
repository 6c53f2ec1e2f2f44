"""Deletions, purges and edits, in live and closed stories alike."""

from msgspec.structs import replace

from tipwire.cluster.assignments import Assignments
from tipwire.cluster.lifecycle import Lifecycle
from tipwire.cluster.profiles import Vectoriser
from tipwire.cluster.registry import Registry
from tipwire.cluster.story import Story
from tipwire.cluster.topics import Topics
from tipwire.core.messages import Member, NewsPost
from tipwire.core.posts import Post

REMEMBERED = 10_000  # deleted posts that were in a story


class Revisions:
    def __init__(
        self,
        registry: Registry,
        topics: Topics,
        vectoriser: Vectoriser,
        lifecycle: Lifecycle,
        assignments: Assignments | None,
    ) -> None:
        self._registry = registry
        self._topics = topics
        self._vectoriser = vectoriser
        self._lifecycle = lifecycle
        self._assignments = assignments
        self.deleted: dict[str, None] = {}  # oldest first

    def bars(self, post: Post) -> bool:
        """Whether a post would bring back deleted words."""
        return post.id in self.deleted or post.repost_of in self.deleted or post.edit_of in self.deleted

    def delete(self, post_id: str, now: float) -> None:
        """A post goes with all that holds its words: its other versions, and their reposts."""
        registry = self._registry
        if post_id in self.deleted or not (post_id in registry.homes or post_id in registry.copies):
            return
        self._remember(post_id)
        related = sorted(registry.copies.get(post_id, ()))
        if story := registry.homes.get(post_id):
            related += filter(None, [self._take_out(story, post_id).post.edit_of])
            self._lifecycle.revised(story, now)
        for other in related:
            self.delete(other, now)
            self._remember(other)

    def _remember(self, post_id: str) -> None:
        self.deleted[post_id] = None
        if len(self.deleted) > REMEMBERED:
            del self.deleted[next(iter(self.deleted))]

    def purge(self, author: str, now: float) -> None:
        for post_id in self._registry.posts_of(author):
            self.delete(post_id, now)

    def edit(self, item: NewsPost, earlier_id: str, now: float) -> None:
        """The new version takes the earlier one's place and time in its story."""
        story = self._registry.homes[earlier_id]
        earlier = self._take_out(story, earlier_id)
        post = replace(item.post, created_at=earlier.post.created_at)
        member = Member(post, item.terms, item.style, (), item.news, earlier.comment, item.gravity, earlier.copy)
        if not member.comment:
            member.weights = self._vectoriser.weigh(item.terms)
            self._topics.add(story, self._vectoriser.of_member(member, story.last_seen))
        self._registry.insert(story, member)
        self._lifecycle.joined(story, member)
        if self._assignments:
            self._assignments.assign(post.id, story.id)
        self._lifecycle.revised(story, now)

    def _take_out(self, story: Story, post_id: str) -> Member:
        member = self._registry.delete(story, post_id)
        self._lifecycle.withdrawn(member)
        if not member.comment:
            self._topics.remove(story, self._vectoriser.of_member(member, story.last_seen))
        if self._assignments:
            self._assignments.assign(post_id, None)
        return member
