"""How a deletion finds what it names. Each post and account has a key: a hash, which is small and names nobody."""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from math import inf

from tipwire.core.events import Excerpt
from tipwire.core.posts import Deletion, Purge, account
from tipwire.core.story_posts import StoryPost

KEY_BYTES = 8
REMEMBERED = 1 << 14  # keys, as a write asks for each several times, and a story's next write asks again
ALWAYS = inf

Withdrawn = dict[bytes, float]  # keys, each with the time of the latest post that it takes

# A post's id that is a URI, but not the web's, begins with its author's id, which outlasts a display name.
_OWNER = re.compile(r"(?!https?:)[a-z]+://([^/]*)")


@lru_cache(REMEMBERED)
def post_key(post_id: str) -> bytes:
    return hashed(f"post {post_id}")


@lru_cache(REMEMBERED)
def account_key(user: str) -> bytes:
    return hashed(f"account {account(user)}")


def keys_of(post: Excerpt | StoryPost) -> set[bytes]:
    """Of the post and its author. A repost carries another's words, so it has that one's keys too."""
    post_ids, users = [post.post_id], [post.user]
    if isinstance(post, StoryPost):
        post_ids += filter(None, [post.original_id])
        users.append(post.original_user)
    for post_id in post_ids:
        if "://" in post_id and (owner := _OWNER.match(post_id)):
            users.append(owner[1])
    return {*map(post_key, post_ids), *map(account_key, filter(None, users))}


def withdrawn(records: Iterable[object]) -> Withdrawn:
    """What the deletions and purges among these name. An account may come back, so a purge spares its later posts."""
    found: Withdrawn = {}
    for record in records:
        if isinstance(record, Deletion):
            found[post_key(record.post_id)] = ALWAYS
        elif isinstance(record, Purge):
            key, until = account_key(record.user), record.deleted_at.timestamp() if record.deleted_at else ALWAYS
            found[key] = max(until, found.get(key, until))
    return found


def is_withdrawn(post: Excerpt | StoryPost, named: Withdrawn) -> bool:
    return any(post.created_at.timestamp() <= named[key] for key in keys_of(post) if key in named)


def hashed(text: str, size: int = KEY_BYTES) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=size).digest()


def as_number(key: bytes) -> int:
    return int.from_bytes(key, signed=True)
