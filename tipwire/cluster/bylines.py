"""The held posts of each account, so that a purge costs one look-up."""

from collections.abc import Iterable

from tipwire.posts import Post


class Bylines:
    def __init__(self, posts: Iterable[Post]) -> None:
        self._posts: dict[str, dict[str, None]] = {}
        for post in posts:
            self.add(post)

    def posts_of(self, author: str) -> list[str]:
        """Its own, and the reposts that name it as their writer. Sorted, so that a restore changes nothing."""
        return sorted(self._posts.get(author, ()))

    def add(self, post: Post) -> None:
        for account in _accounts(post):
            self._posts.setdefault(account, {})[post.id] = None

    def remove(self, post: Post) -> None:
        for account in _accounts(post):
            del self._posts[account][post.id]
            if not self._posts[account]:
                del self._posts[account]


def _accounts(post: Post) -> set[str]:
    return {post.author, post.writer} if post.repost_user else {post.author}
