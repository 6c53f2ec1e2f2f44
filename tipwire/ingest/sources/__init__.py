"""Live sources: X, Bluesky and Mastodon, each read in a thread of its own and made into a feed."""

from typing import Literal

from tipwire.core.errors import TipwireError
from tipwire.ingest.feed import Listed, items, languages_of
from tipwire.ingest.sources.base import Source

NAMES = "bluesky, mastodon:HOST, x or x-search"


def is_live(name: object) -> bool:
    """Whether this names a live source. A file of such a name is written ./bluesky."""
    return isinstance(name, str) and (name in ("x", "x-search") or name.partition(":")[0] in ("bluesky", "mastodon"))


# From a source's name to the source. Each network's client library is loaded only when it is asked for.


def open_source(name: str, track: Listed, lang: Listed, feed: str | None, daily_cap: int | None) -> Source:
    network, _, address = name.partition(":")
    if not is_live(name):
        raise TipwireError(f"there is no live source {network!r}: choose {NAMES}")
    if network in ("x", "x-search"):
        from tipwire.ingest.sources.x import open_x

        kind: Literal["x", "x-search"] = "x" if network == "x" else "x-search"
        return open_x(kind, items(track), languages_of(lang), feed or kind, daily_cap)
    if daily_cap is not None:
        raise TipwireError(f"--daily-cap is for X, where reads cost money: leave it out for {network}")
    if network == "bluesky":
        from tipwire.ingest.sources.bluesky import Jetstream

        return Jetstream([address] if name != network else None)
    from tipwire.ingest.sources.mastodon import Mastodon

    return Mastodon(address)
