"""What the panel of posts on a story's page shows. Its choices are in the page's address."""

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlencode

from pydantic import ValidationError

from tipwire.core.story_posts import StoryPost
from tipwire.desk.board import Board
from tipwire.desk.queries import PostPage, PostQuery, complaints
from tipwire.language.triage import URGENT

USUAL = PostQuery(sort="priority", limit=20)
CHOICES = ("q", "tag", "sort", "offset")


class PostPanel(NamedTuple):
    story_id: str
    query: PostQuery
    found: PostPage
    problems: list[str]  # with the address, whose choices are then passed over

    def link(self, **changes: object) -> str:
        """To the panel with these choices changed, at its first page unless they say otherwise."""
        chosen = self.query.model_dump() | {"offset": 0} | changes
        unusual = {name: chosen[name] for name in CHOICES if chosen[name] != getattr(USUAL, name)}
        return f"?{urlencode(unusual)}#posts"

    @property
    def csv(self) -> str:
        """The address of every page of it."""
        chosen = self.query.model_dump(include={"q", "tag", "sort"}, exclude_defaults=True)
        return f"/api/stories/{quote(self.story_id, safe='')}/posts.csv?{urlencode(chosen)}"

    @staticmethod
    def is_urgent(post: StoryPost) -> bool:
        return post.priority >= URGENT


def post_panel(board: Board, story_id: str, address: Mapping[str, str]) -> PostPanel:
    chosen = {name: address[name] for name in CHOICES if address.get(name)}
    try:
        query, problems = PostQuery.model_validate(USUAL.model_dump(exclude_unset=True) | chosen), []
    except ValidationError as error:
        query, problems = USUAL, complaints(error.errors())
    return PostPanel(story_id, query, board.posts(story_id, query), problems)
