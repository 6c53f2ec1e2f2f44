"""The posts of opened stories, as the stage publishes them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tipwire.core.messages import Message, lane_language
from tipwire.core.posts import Deletion, Post, Purge, account
from tipwire.core.settings import Settings
from tipwire.core.story_posts import PostUpdate, RemovedPost, StoryPost
from tipwire.language import language
from tipwire.language.triage import Triage, triage


class Joined(NamedTuple):
    """A post has joined an opened story, or its story has opened."""

    story_id: str
    post: Post


class Left(NamedTuple):
    post_id: str


Move = Joined | Left | Deletion | Purge


def published(moves: Sequence[Message[Move]], settings: Settings) -> list[Message[PostUpdate]]:
    """Each lane's posts are triaged together, which is quicker."""
    posts: defaultdict[str, list[Post]] = defaultdict(list)
    for message in moves:
        if isinstance(message.body, Joined):
            posts[message.lane].append(message.body.post)
    triaged = {lane: iter(triage(posts[lane], language(lane_language(lane), settings))) for lane in posts}

    def update(lane: str, move: Move) -> PostUpdate:
        if isinstance(move, Joined):
            return _story_post(lane, move.story_id, move.post, next(triaged[lane]))
        return RemovedPost(lane=lane, post_id=move.post_id) if isinstance(move, Left) else move

    return [Message(it.lane, it.seq, it.at, update(it.lane, it.body)) for it in moves]


def _story_post(lane: str, story_id: str, post: Post, found: Triage) -> StoryPost:
    return StoryPost(
        lane=lane,
        story_id=story_id,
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
    )
