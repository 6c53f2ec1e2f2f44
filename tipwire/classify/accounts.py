"""What authors' profiles show. A field that is missing shows nothing."""

from datetime import UTC, timedelta
from itertools import combinations

from tipwire.classify.crowd import authors
from tipwire.messages import Member
from tipwire.posts import Post

NEW = timedelta(days=30)
BURST = timedelta(minutes=15)
CAMPAIGN = 3  # accounts
COMPARED = 16  # posts


def is_new(post: Post) -> bool:
    created = post.profile and post.profile.created_at
    if not created:
        return False
    return timedelta(0) <= post.created_at - created.replace(tzinfo=created.tzinfo or UTC) < NEW


def coordinated(members: list[Member]) -> list[Member]:
    """Those of these posts that nearly copy another account's within minutes, if enough accounts do."""
    copies: dict[str, Member] = {}
    for one, other in combinations(members[:COMPARED], 2):
        if one.repeats(other) and _in_burst(one.post, other.post):
            copies |= {one.post.id: one, other.post.id: other}
    found = list(copies.values())
    return found if authors(found) >= CAMPAIGN else []


def _in_burst(one: Post, other: Post) -> bool:
    return one.author != other.author and abs(one.created_at - other.created_at) <= BURST
