"""Finds a recipe by name, and checks the options that a user gives it."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from math import isfinite
from typing import Any

import msgspec

from tipwire.errors import TipwireError
from tipwire.fakenews.recipe import Option, Recipe
from tipwire.fakenews.recipes import RECIPES

# The share of the training texts that each way of calibrating holds out.
HELD_OUT = {
    "refit": 0.2,  # then learn again from all of them
    "once": 0.1,  # and keep that model: for costly recipes
    "none": 0.0,  # for learners whose scores are calibrated already
}
# Every recipe has these. One that lists them among its own options changes their defaults.
COMMON: dict[str, Option] = {"calibration": "refit", "even_odds": False}


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        raise TipwireError(f"there is no recipe {name!r}; {hint(name, RECIPES) or '`tipwire model list` prints them'}")
    recipe: Recipe = RECIPES[name]
    return recipe


def checked(name: str, given: Mapping[str, Any]) -> dict[str, Option]:
    """All of a recipe's options: its defaults, changed by those given, which may be spelled as text."""
    options = {**COMMON, **recipe_named(name).options}
    for spelled, value in given.items():
        option = spelled if spelled in options else spelled.lower().replace("-", "_")
        if option not in options:
            advice = hint(option, options) or f"it has {', '.join(options)}"
            raise TipwireError(f"the recipe {name} has no option {spelled!r}; {advice}")
        options[option] = _converted(option, value, options[option])
    if options["calibration"] not in HELD_OUT:
        raise TipwireError(f"calibration cannot be {options['calibration']!r}: choose from {', '.join(HELD_OUT)}")
    return options


def hint(name: str, known: Collection[str]) -> str | None:
    close = get_close_matches(name, known, n=1)
    return f"did you mean {close[0]}?" if close else None


def _converted(option: str, value: Any, default: Option) -> Option:
    try:
        converted: Option = (
            str(value) if isinstance(default, str) else msgspec.convert(value, type(default), strict=False)
        )
    except msgspec.ValidationError as error:
        raise TipwireError(f"{option} cannot be {value!r}: {error}") from None
    if not isinstance(converted, str) and not (isfinite(converted) and converted >= min(0, float(default))):
        raise TipwireError(f"{option} cannot be {value!r}: it must be finite, and not negative")
    return converted
