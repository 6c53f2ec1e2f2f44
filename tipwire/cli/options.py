"""The options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from tipwire.core.errors import TipwireError
from tipwire.core.settings import Settings, load_settings
from tipwire.desk import HOST, PORT

Files = Annotated[
    list[str], Parameter(help="Files, folders, or - for standard input. The format is recognised by content.")
]
Columns = Annotated[
    tuple[str, ...], Parameter(help="Name the columns or keys, as in text=body,user=author.name.", show_default=False)
]


@Parameter(name="*", group="Settings")
@dataclass(frozen=True, kw_only=True)
class SettingOptions:
    preset: str = "default"
    """default, or classic for the textbook method."""
    config: Path | None = None
    """A TOML file of settings."""
    set: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    """NAME=VALUE: change one setting. May be repeated."""

    def load(self) -> Settings:
        return load_settings(self.preset, self.config, pairs(self.set, "--set", "MIN_UNIQUES=5"))


@Parameter(name="*", group="Feed")
@dataclass(frozen=True, kw_only=True)
class FeedOptions:
    lang: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    """The languages to follow, as in en,fr, or all. The default is that of most of a file, or else en."""
    track: Annotated[tuple[str, ...], Parameter(show_default=False)] = ()
    """Keep only posts with all the words of one of these phrases, as in 'flood,storm surge'."""
    feed: str | None = None
    """The name of this stream. Story ids derive from it. The default is replay for files, or the source's name."""

    def keywords(self) -> dict[str, Any]:
        return {"lang": self.lang, "track": self.track, "feed": self.feed}


@Parameter(name="*", group="Desk")
@dataclass(frozen=True, kw_only=True)
class DeskOptions:
    watchlist: Path | None = None
    """A TOML file that says which stories to tell whom about."""
    host: str = HOST
    """The address that the desk listens on. Any but loopback needs TIPWIRE_TOKEN."""
    port: int = PORT
    """Its port. 0 takes any that is free."""


DEFAULT_DESK = DeskOptions()
DEFAULT_SETTINGS = SettingOptions()
DEFAULT_FEED = FeedOptions()


def column_map(columns: tuple[str, ...]) -> dict[str, str]:
    return pairs(tuple(pair for given in columns for pair in given.split(",")), "--columns", "text=body")


def pairs(given: tuple[str, ...], option: str, example: str) -> dict[str, str]:
    if malformed := [pair for pair in given if "=" not in pair]:
        raise TipwireError(f"{option} takes NAME=VALUE, such as {example}, not {malformed[0]!r}")
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in given)}
