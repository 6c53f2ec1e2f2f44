"""From a source's name to the source. Each network's client library is loaded only when it is asked for."""

from typing import Literal

from tipwire.errors import TipwireError
from tipwire.ingest.lanes import Listed, items, languages_of
from tipwire.sources import NAMES, is_live
from tipwire.sources.source import Source


def open_source(name: str, track: Listed, lang: Listed, feed: str | None, daily_cap: int | None) -> Source:
    network, _, address = name.partition(":")
    if not is_live(name):
        raise TipwireError(f"there is no live source {network!r}: choose {NAMES}")
    if network in ("x", "x-search"):
        from tipwire.sources.x import open_x

        kind: Literal["x", "x-search"] = "x" if network == "x" else "x-search"
        return open_x(kind, items(track), languages_of(lang), feed or kind, daily_cap)
    if daily_cap is not None:
        raise TipwireError(f"--daily-cap is for X, where reads cost money: leave it out for {network}")
    if network == "bluesky":
        from tipwire.sources.bluesky import Jetstream

        return Jetstream([address] if name != network else None)
    from tipwire.sources.mastodon import Mastodon

    return Mastodon(address)
