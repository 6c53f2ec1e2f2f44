"""The links that a story's authors share most."""

from collections import Counter
from functools import lru_cache

from tipwire import text
from tipwire.events import Link
from tipwire.messages import Member

_links_in = lru_cache(1 << 13)(text.links)  # the same posts come with every update


def most_shared(members: list[Member], count: int) -> list[Link]:
    """An author counts once for each link."""
    posts = [member.post for member in members]
    shares = {(url, post.author): url for post in posts for url in post.links or _links_in(post.text)}
    return [Link(*shared) for shared in Counter(shares.values()).most_common()[:count]]
