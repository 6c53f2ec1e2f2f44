"""Live sources: X, Bluesky and Mastodon, each read in a thread of its own and made into a feed."""

NAMES = "bluesky, mastodon:HOST, x or x-search"


def is_live(name: object) -> bool:
    """Whether this names a live source. A file of such a name is written ./bluesky."""
    return isinstance(name, str) and (name in ("x", "x-search") or name.partition(":")[0] in ("bluesky", "mastodon"))
