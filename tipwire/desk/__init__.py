"""The desk: the page, the API and the report. It knows no network, and asks `Names` what to call an account."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Protocol

HOST, PORT = "127.0.0.1", 8750

_ID = re.compile(r"[a-z]+:[a-z]+:[\w.:%-]+", re.ASCII)


class Names(Hashable, Protocol):
    """Display names, for a network whose posts give their authors by id."""

    def shown(self, user: str) -> str:
        """The display name if it is known, or else `user` itself. It never waits."""

    def is_name(self, text: str) -> bool:
        """Whether it has the form of a display name."""

    def owner(self, name: str, is_quoted: Callable[[str], bool]) -> str | None:
        """The id behind a display name. `is_quoted` tells whether any story quotes an id."""

    def use_feeds(self, feeds: Collection[str]) -> None:
        """Hear which feeds the stories came from, which may decide where names are looked up."""

    def in_use(self) -> dict[str, str]:
        """The display names that have been shown, by id, for the desk to keep."""

    def recall(self, names: Mapping[str, str], /) -> None:
        """Take back those that were in use before a restart."""


def is_id(user: str) -> bool:
    """Whether it is an id of the form "scheme:namespace:key", which tells a reader nothing."""
    return bool(_ID.fullmatch(user))
