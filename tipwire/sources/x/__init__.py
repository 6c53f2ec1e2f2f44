"""X's filtered stream and recent search, through tweepy and within a daily cap on what they cost."""

from collections.abc import Sequence
from typing import Literal

from tipwire.errors import TipwireError
from tipwire.sources.source import Source
from tipwire.sources.x.api import Api
from tipwire.sources.x.ledger import DEFAULT_CAP, Ledger
from tipwire.sources.x.poller import Poller
from tipwire.sources.x.queries import queries
from tipwire.sources.x.rules import Rules
from tipwire.sources.x.search import Search
from tipwire.sources.x.stream import Stream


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
