"""A story's posts, as tipwire publishes and stores them."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from tipwire.core.posts import Deletion, Media, Purge

Tag = Literal["help", "casualties", "evacuation", "damage", "warning", "official", "eyewitness", "media"]


class StoryPost(Struct, kw_only=True, gc=False, tag_field="kind", tag="story_post"):
    """A post is in one story at a time. A later record of the same post, in the same lane, replaces this one."""

    lane: str
    story_id: str
    post_id: str
    text: str
    user: str | None
    url: str | None
    created_at: datetime
    priority: float = 0.0  # from 0 to 1
    tags: tuple[Tag, ...] = ()
    media: tuple[Media, ...] = ()
    original_id: str | None = None  # of the post that it reposts or edits, and so goes with
    original_user: str | None = None  # who wrote the post that it reposts
    copies: int = 1  # in a list that folds copies together: how many it stands for, itself included


class RemovedPost(Struct, kw_only=True, gc=False, tag_field="kind", tag="removed_post"):
    """The post has left its story, and is in no other."""

    lane: str
    post_id: str


PostChange = StoryPost | RemovedPost
PostUpdate = PostChange | Deletion | Purge  # the last two also reach the posts that the cluster stage has let go
