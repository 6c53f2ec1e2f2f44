"""Reads the values of a TOML table as people write them, and says what is wrong with those it cannot."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any, TypeVar

from tipwire.errors import TipwireError

LONGEST_LIST, LONGEST_TEXT = 1000, 2000

Choice = TypeVar("Choice", bound=str)


@contextmanager
def within(where: object) -> Iterator[None]:
    """Adds to an error where it arose."""
    try:
        yield
    except TipwireError as error:
        raise TipwireError(f"{where}: {error}") from None


def table(given: Any, keys: Collection[str], aliases: dict[str, str] | None = None) -> dict[str, Any]:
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


def listed(given: Any, most: int = LONGEST_LIST) -> list[Any]:
    """One item may stand for a list."""
    items = given if isinstance(given, list) else [given]
    if not items:
        raise TipwireError("the list is empty: fill it, or leave it out")
    if len(items) > most:
        raise TipwireError(f"the list has {len(items):,} items, and the limit is {most:,}")
    return items


def text(given: Any) -> str:
    if not isinstance(given, str) or not given.strip():
        raise TipwireError("expected some text in quotes")
    if len(given) > LONGEST_TEXT:
        raise TipwireError(f"the text is longer than the limit of {LONGEST_TEXT:,} characters")
    return given.strip()


def number(given: Any, least: float, most: float) -> float:
    try:
        value = float(str(given))
    except ValueError:
        value = None
    if value is None or not least <= value <= most:
        raise TipwireError(f"expected a number from {least:g} to {most:g}, not {given!r}")
    return value


def choice(given: Any, choices: Collection[Choice]) -> Choice:
    """A choice with a comma may be cut short there."""
    wanted = " ".join(re.split(r"[\s_-]+", text(given).lower()))
    for known in choices:
        if wanted in (known, known.partition(",")[0], known.replace(",", "")):
            return known
    raise TipwireError(f"it cannot be {given!r}; {_hint(wanted, choices)}")


def _hint(given: str, known: Collection[str]) -> str:
    close = get_close_matches(given, known, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose {_either(known)}"


def _either(known: Collection[str]) -> str:
    return " or ".join(map(repr, known))
