"""Which posts to read first: a priority and tags for each, from the post alone."""

from collections.abc import Sequence
from typing import NamedTuple

from tipwire.core.posts import Post
from tipwire.core.story_posts import Tag
from tipwire.language import Language


URGENT = 0.5  # the priority from which a post is urgent


class Triage(NamedTuple):
    priority: float  # from 0 to 1
    tags: tuple[Tag, ...]


def triage(posts: Sequence[Post], language: Language) -> list[Triage]:
    """One for each post, whatever others come with it. A batch costs less than its posts one by one."""
    return [_triage(post, language) for post in posts]


def _triage(post: Post, language: Language) -> Triage:
    said, rules = language.claims(post.text), language.rules
    kinds = {figure.kind for figure in said.figures if figure.count} | {hazard.kind for hazard in said.hazards}
    basis = rules and rules.voices.basis(post.text)
    found: dict[Tag, object] = {
        "help": rules and rules.asks_for_help(post.text),
        "casualties": kinds & {"dead", "injured", "missing"},
        "evacuation": kinds & {"displaced", "evacuation"},
        "damage": "destruction" in kinds,
        "warning": kinds & {"tsunami", "warning", "emergency"},
        "official": basis == "official",
        "eyewitness": basis == "eyewitness",
        "media": post.media,
    }
    priority = 0.9 if found["help"] else 0.5 if kinds else 0.1
    return Triage(priority, tuple(tag for tag, holds in found.items() if holds))
