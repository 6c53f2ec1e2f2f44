"""The accounts and sites that a user trusts or distrusts."""

from collections.abc import Iterable

from tipwire.core.posts import Post, account, domains

# An account, or a site with no path: x.com/name would stand for everyone on x.com.
SOURCE = r"(?i)^(?:https?://[\w-]+(?:\.[\w-]+)+/?|@?[\w.:%-]+(?:@[\w.-]+)?/?)$"


class SourceList:
    """A name with a dot is a site as well as an account, unless it has an "@"."""

    def __init__(self, entries: Iterable[str]) -> None:
        names = [entry.lower().rpartition("//")[2].removeprefix("www.").rstrip("/") for entry in entries]
        self.accounts = frozenset(map(account, names))
        self._sites = frozenset(name for name in names if "." in name and "@" not in name)

    def __bool__(self) -> bool:
        return bool(self.accounts)

    def wrote(self, post: Post) -> bool:
        """A repost counts as its original does, but not on the word of an "RT @name", which anyone can type."""
        return bool(self.accounts) and account(post.repost_user or post.author) in self.accounts

    def is_linked(self, post: Post) -> bool:
        return bool(self._sites) and any(not self._sites.isdisjoint(domains(host)) for host in post.hosts)

    def has(self, post: Post) -> bool:
        return self.wrote(post) or self.is_linked(post)
