"""What a row of the table of recipes holds."""

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import NamedTuple

from tipwire.fakenews.parts import Features, Learner

Option = bool | int | float | str
Options = SimpleNamespace  # the recipe's options, with `lang` and `seed`


class Recipe(NamedTuple):
    about: str
    features: Callable[[Options], Features]
    learner: Callable[[Options], Learner]
    options: Mapping[str, Option] = {}  # those that a user may set, with their defaults
