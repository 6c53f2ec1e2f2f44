"""X's filtered stream and recent search, through tweepy and within a daily cap on what they cost."""

from collections.abc import Sequence
from typing import Literal

from tipwire.core.errors import TipwireError
from tipwire.ingest.sources.base import Source
from tipwire.ingest.sources.x.api import Api
from tipwire.ingest.sources.x.budget import DEFAULT_CAP, Ledger
from tipwire.ingest.sources.x.rules import Rules, queries
from tipwire.ingest.sources.x.search import Poller, Search
from tipwire.ingest.sources.x.stream import Stream


def open_x(
    kind: Literal["x", "x-search"], track: Sequence[str], languages: Sequence[str], feed: str, daily_cap: int | None
) -> Source:
    """Checks the options and the environment. Nothing is sent to X before the source is read."""
    api = Api.from_environment()
    ledger = Ledger(api.account, DEFAULT_CAP if daily_cap is None else daily_cap)
    search = Search(api, ledger, queries(track, languages, Search.MAX_LENGTH))
    if kind == "x":
        rules = Rules(api, queries(track, languages, Rules.MAX_LENGTH), feed)
        source: Stream | Poller = Stream(api, ledger, search, rules)
    else:
        source = Poller(api, ledger, search)
    if ledger.cap < source.least_reads:
        raise TipwireError(f"--daily-cap must be at least {source.least_reads} for {kind}, as one read can cost that")
    return source
