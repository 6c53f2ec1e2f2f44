"""A story's posts, as tipwire publishes and stores them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from tipwire.core.events import StoryEvent
from tipwire.core.posts import Deletion, Media, Moment, Purge

Tag = Literal["help", "casualties", "evacuation", "damage", "warning", "official", "eyewitness", "media"]


class StoryPost(Struct, kw_only=True, gc=False, tag_field="kind", tag="story_post"):
    """A post is in one story at a time. A later record of the same post, in the same lane, replaces this one."""

    lane: str
    story_id: str
    post_id: str
    text: str
    user: str | None
    url: str | None
    created_at: Moment
    priority: Annotated[float, Meta(ge=0, le=1)] = 0.0
    tags: tuple[Tag, ...] = ()
    media: tuple[Media, ...] = ()
    original_id: str | None = None  # of the post that it reposts or edits, and so goes with
    original_user: str | None = None  # who wrote the post that it reposts
    related: bool = False  # an urgent post from its topic that is in no story, and that this one does not count
    copies: int = 1  # in a list that folds copies together: how many it stands for, itself included


class RemovedPost(Struct, kw_only=True, gc=False, tag_field="kind", tag="removed_post"):
    """The post has left its story, and is in no other."""

    lane: str
    post_id: str


PostChange = StoryPost | RemovedPost
PostUpdate = PostChange | Deletion | Purge  # the last two also reach the posts that the cluster stage has let go
Update = StoryEvent | PostUpdate


def triage_words(post: StoryPost) -> str:
    return f"{post.priority:.2f} ({', '.join(post.tags)})" if post.tags else f"{post.priority:.2f}"
