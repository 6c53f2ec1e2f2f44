"""Reads a file of watchlists as people write it, and says what is wrong with one that it cannot."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from tipwire.alerts.targets import VARIABLE, Target, safe_label
from tipwire.alerts.watchlist import SEVERITIES, VERDICTS, Area, Watchlist, area_around, area_named
from tipwire.core.errors import TipwireError
from tipwire.core.events import Category
from tipwire.core.settings import read_toml
from tipwire.core.story_posts import Tag
from tipwire.language.matching import spellings
from tipwire.language.triage import URGENT

MOST_WATCHLISTS, MOST_TARGETS = 100, 10
LONGEST_LIST, LONGEST_TEXT = 1000, 2000

Value = TypeVar("Value", bound=str)

_ALIASES = {
    "term": "terms",
    "entity": "entities",
    "category": "categories",
    "place": "places",
    "severity": "min_severity",
    "priority": "min_priority",
    "tag": "tags",
    "verdict": "verdicts",
    "webhook": "webhooks",
}
_PLACE_ALIASES = {"radius": "radius_km", "latitude": "lat", "longitude": "lon", "lng": "lon"}


def load_watchlists(path: str | os.PathLike[str]) -> list[Watchlist]:
    """It reads no secret, so none need be set."""
    document = read_toml(Path(path))
    with within(path):
        if not document or not all(isinstance(value, dict | list) for value in document.values()):
            raise TipwireError("begin each watchlist with a line that says [[watchlist]]")
        entries = _table(document, ["watchlist"], {"watchlists": "watchlist"})["watchlist"]
        watchlists = [_watchlist(*entry) for entry in enumerate(_listed(entries, MOST_WATCHLISTS), 1)]
        name, uses = Counter(watchlist.name.casefold() for watchlist in watchlists).most_common(1)[0]
        if uses > 1:
            raise TipwireError(f"{uses} watchlists are named {name!r}: give each its own name")
    return watchlists


@contextmanager
def within(where: object) -> Iterator[None]:
    """Adds to an error where it arose."""
    try:
        yield
    except TipwireError as error:
        raise TipwireError(f"{where}: {error}") from None


def _watchlist(position: int, given: Any) -> Watchlist:
    with within(f"watchlist {position}"):
        found = _read(given, _READERS, _ALIASES)
        if "name" not in found:
            raise TipwireError('it needs a name, such as name = "Floods"')
        targets = [*found.pop("webhooks", ()), *found.pop("notify", ())]
        if found.pop("urgent", False):
            found["min_priority"] = max(URGENT, found.get("min_priority", 0))
        watchlist = Watchlist(**found, targets=_numbered(targets))
        if watchlist.first_of_topic and watchlist.sends_posts:
            raise TipwireError("first_of_topic holds stories back, and urgent, min_priority or tags send every post")
        if watchlist.min_fake_probability > watchlist.max_fake_probability:
            raise TipwireError("min_fake_probability is above max_fake_probability, so no story can match")
        return watchlist


def _read(given: Any, readers: dict[str, Callable[[Any], Any]], aliases: dict[str, str]) -> dict[str, Any]:
    found = {}
    for name, value in _table(given, readers, aliases).items():
        with within(name):
            found[name] = readers[name](value)
    return found


def _each(read: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    return lambda given: tuple(map(read, _listed(given)))


def _line(given: Any) -> str:
    return " ".join(_text(given).split())


def _phrases(given: Any) -> tuple[str, ...]:
    """One string may list them between commas, as --track does."""
    items = [item for item in _text(given).split(",") if item.strip()] if isinstance(given, str) else given
    phrases = tuple(map(_line, _listed(items)))
    for phrase in phrases:
        if not spellings(phrase) or "@" in phrase or "://" in phrase:
            raise TipwireError(f"it takes words, not mentions, links or signs such as {phrase!r}")
    return phrases


def _place(given: Any) -> Area:
    found = _read(given if isinstance(given, dict) else {"name": given}, _PLACE_READERS, _PLACE_ALIASES)
    if "lat" in found and "lon" in found:
        return area_around(found["lat"], found["lon"], found.get("radius_km"))
    if "name" not in found or "lat" in found or "lon" in found:
        raise TipwireError("give a name, or both lat and lon")
    return area_named(**found)


def _webhook(given: Any) -> Target:
    found = _read(given, {"url": _url, "secret": _text, "name": _line}, {})
    if "url" not in found or not VARIABLE.fullmatch(found.get("secret", "")):
        raise TipwireError('give a url, and name the environment variable with its secret: secret = "${HOOK_SECRET}"')
    return Target(found.get("name") or safe_label(found["url"], signed=True), found["url"], found["secret"])


def _service(given: Any) -> Target:
    found = _read(given if isinstance(given, dict) else {"url": given}, {"url": _url, "name": _line}, {})
    if "url" not in found:
        raise TipwireError("give a url")
    return Target(found.get("name") or safe_label(found["url"], signed=False), found["url"])


def _url(given: Any) -> str:
    url = _text(given)
    if "://" not in url and not VARIABLE.match(url):
        raise TipwireError('expected a URL, or an environment variable that holds one, written as "${NAME}"')
    return url


def _numbered(targets: list[Target]) -> tuple[Target, ...]:
    """Targets that share a label are numbered."""
    if len(targets) > MOST_TARGETS:
        raise TipwireError(f"it has {len(targets)} targets, and the limit is {MOST_TARGETS}")
    if len({target.key for target in targets}) < len(targets):
        raise TipwireError("it lists one URL twice")
    uses: Counter[str] = Counter()
    numbered = []
    for target in targets:
        uses[target.label] += 1
        number = uses[target.label]
        numbered.append(replace(target, label=f"{target.label} #{number}") if number > 1 else target)
    return tuple(numbered)


def _table(given: Any, keys: Collection[str], aliases: dict[str, str] | None = None) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise TipwireError(f"expected a table with {_either(keys)}")
    found: dict[str, Any] = {}
    for written, value in given.items():
        name = re.sub(r"[\s-]+", "_", written.strip().lower())
        name = (aliases or {}).get(name, name)
        if name not in keys:
            raise TipwireError(f"there is no key {written[:40]!r}; {_hint(name, keys)}")
        if name in found:
            raise TipwireError(f"{name} is given twice")
        found[name] = value
    return found


def _listed(given: Any, most: int = LONGEST_LIST) -> list[Any]:
    """One item may stand for a list."""
    items = given if isinstance(given, list) else [given]
    if not items:
        raise TipwireError("the list is empty: fill it, or leave it out")
    if len(items) > most:
        raise TipwireError(f"the list has {len(items):,} items, and the limit is {most:,}")
    return items


def _text(given: Any) -> str:
    if not isinstance(given, str) or not given.strip():
        raise TipwireError("expected some text in quotes")
    if len(given) > LONGEST_TEXT:
        raise TipwireError(f"the text is longer than the limit of {LONGEST_TEXT:,} characters")
    return given.strip()


def _flag(given: Any) -> bool:
    if not isinstance(given, bool):
        raise TipwireError(f"expected true or false without quotes, not {given!r}")
    return given


def _number(given: Any, least: float, most: float) -> float:
    try:
        value = float(str(given))
    except ValueError:
        value = None
    if value is None or not least <= value <= most:
        raise TipwireError(f"expected a number from {least:g} to {most:g}, not {given!r}")
    return value


def _one_of(given: Any, allowed: Collection[Value]) -> Value:
    """A value with a comma may be cut short there."""
    wanted = " ".join(re.split(r"[\s_-]+", _text(given).lower()))
    for known in allowed:
        if wanted in (known, known.partition(",")[0], known.replace(",", "")):
            return known
    raise TipwireError(f"it cannot be {given!r}; {_hint(wanted, allowed)}")


def _hint(given: str, known: Collection[str]) -> str:
    close = get_close_matches(given, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose {_either(known)}"


def _either(known: Collection[str]) -> str:
    return " or ".join(map(repr, known))


_READERS: dict[str, Callable[[Any], Any]] = {
    "name": _line,
    "terms": _phrases,
    "entities": _phrases,
    "categories": _each(lambda given: _one_of(given, get_args(Category))),
    "places": _each(_place),
    "min_severity": lambda given: _one_of(given, SEVERITIES),
    "min_fake_probability": lambda given: _number(given, 0, 1),
    "max_fake_probability": lambda given: _number(given, 0, 1),
    "verdicts": _each(lambda given: _one_of(given, VERDICTS)),
    "first_of_topic": _flag,
    "urgent": _flag,
    "min_priority": lambda given: _number(given, 0, 1),
    "tags": _each(lambda given: _one_of(given, get_args(Tag))),
    "webhooks": _each(_webhook),
    "notify": _each(_service),
}


_PLACE_READERS: dict[str, Callable[[Any], Any]] = {
    "name": _line,
    "kind": lambda given: _one_of(given, ("city", "region", "country")),
    "lat": lambda given: _number(given, -90, 90),
    "lon": lambda given: _number(given, -180, 180),
    "radius_km": lambda given: _number(given, 0.1, 20_000),
}
