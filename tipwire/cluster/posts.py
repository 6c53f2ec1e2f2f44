"""Which posts the stage publishes: those of opened stories, and the urgent ones in their topics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from tipwire.cluster.registry import Registry
from tipwire.cluster.story import Story
from tipwire.cluster.topics import Topics
from tipwire.core.messages import Member, Message, lane_language
from tipwire.core.posts import Deletion, Post, Purge, account
from tipwire.core.settings import Settings
from tipwire.core.story_posts import PostUpdate, RemovedPost, StoryPost
from tipwire.language import language
from tipwire.language.triage import URGENT, Triage, triage


class Joined(NamedTuple):
    story_id: str
    post: Post
    related: bool = False  # from its topic, and published only if it is a call for help


class Left(NamedTuple):
    post_id: str


Move = Joined | Left | Deletion | Purge


class PostLog:
    """What one message has done to a lane's posts. It is emptied after each, so no snapshot needs it."""

    def __init__(self, registry: Registry, topics: Topics) -> None:
        self._registry = registry
        self._topics = topics
        self.wanted = True
        self._moves: list[Move] = []
        self._strays: list[Post] = []  # in a topic with a story, but in a cluster that has not opened

    def joined(self, story: Story, members: Iterable[Member]) -> None:
        if not self.wanted:
            return
        if story.revision:
            self._moves += [Joined(story.id, _with_text(member.post, story)) for member in members]
        elif self._topics.of(story).id:
            self._strays += [member.post for member in members]

    def opened(self, story: Story) -> None:
        """The first story of a topic also brings out the urgent posts that came before it."""
        slots = self._topics.of(story).stories if story.topic_id == story.id else [story.slot]
        for cluster in map(self._registry.__getitem__, slots):
            self.joined(cluster, cluster.members.values())

    def left(self, post_id: str) -> None:
        self.pass_on(Left(post_id))

    def pass_on(self, notice: Left | Deletion | Purge) -> None:
        """It may name posts that were published, and have been let go since."""
        if self.wanted:
            self._moves.append(notice)

    def drain(self) -> list[Move]:
        moves, self._moves = self._moves, []
        if self._strays:
            moves += self._related()
            self._strays = []
        return moves

    def _related(self) -> Iterator[Joined]:
        """An urgent post often has words of its own, such as an address, that keep it out of every story."""
        for post in self._strays:
            cluster = self._registry.homes.get(post.id)
            if cluster and not cluster.revision and (story := self._nearest(cluster)):
                yield Joined(story.id, post, related=True)

    def _nearest(self, cluster: Story) -> Story | None:
        """The opened story of its topic that is most like it, and not in another place."""
        profiles = self._topics.story_profiles
        slots = [slot for slot in self._topics.of(cluster).stories if self._registry[slot].revision]
        likeness, slot = max(((profiles.likeness(cluster.slot, slot), slot) for slot in slots), default=(0, 0))
        return self._registry[slot] if likeness > 0 else None


def published(moves: Sequence[Message[Move]], settings: Settings) -> list[Message[PostUpdate]]:
    """Each lane's posts are triaged together, which is quicker."""
    posts: defaultdict[str, list[Post]] = defaultdict(list)
    for message in moves:
        if isinstance(message.body, Joined):
            posts[message.lane].append(message.body.post)
    triaged = {lane: iter(triage(posts[lane], language(lane_language(lane), settings))) for lane in posts}

    def update(lane: str, move: Move) -> PostUpdate | None:
        if isinstance(move, Joined):
            found = next(triaged[lane])
            return None if move.related and found.priority < URGENT else _story_post(lane, move, found)
        return RemovedPost(lane=lane, post_id=move.post_id) if isinstance(move, Left) else move

    return [Message(it.lane, it.seq, it.at, body) for it in moves if (body := update(it.lane, it.body))]


def _with_text(post: Post, story: Story) -> Post:
    """Some networks send a repost bare."""
    if post.text or post.repost_of not in story.members:
        return post
    return replace(post, text=story.members[post.repost_of].post.text)


def _story_post(lane: str, joined: Joined, found: Triage) -> StoryPost:
    post = joined.post
    return StoryPost(
        lane=lane,
        story_id=joined.story_id,
        post_id=post.id,
        text=post.text,
        user=post.user,
        url=post.url,
        created_at=post.created_at,
        priority=found.priority,
        tags=found.tags,
        media=post.media,
        original_id=post.repost_of or post.edit_of,
        original_user=account(post.repost_user) if post.repost_user else None,
        related=joined.related,
    )
