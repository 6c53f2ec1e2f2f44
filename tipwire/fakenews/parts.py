"""What a recipe is made of: features, a learner and options."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from math import isfinite
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import msgspec
import numpy as np
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.fakenews import Evidence

Matrix = Any  # a row for each text, dense or sparse
Scores = NDArray[np.float64]
State = Mapping[str, NDArray[Any]]  # arrays of numbers or bytes, never of objects
Progress = Callable[[str, float], None]  # takes a step's name, and the share of it that is done
Option = bool | int | float | str
Options = SimpleNamespace  # the recipe's options, with `lang` and `seed`

# The share of the training texts that each way of calibrating holds out.
HELD_OUT = {
    "refit": 0.2,  # then learn again from all of them
    "once": 0.1,  # and keep that model: for costly recipes
    "none": 0.0,  # for learners whose scores are calibrated already
}
# Every recipe has these. One that lists them among its own options changes their defaults.
COMMON: dict[str, Option] = {"calibration": "refit", "even_odds": False}


def no_progress(step: str, share: float) -> None:
    pass


class TrainingSet(NamedTuple):
    """What a part learns from, besides the texts."""

    fake: NDArray[np.bool_]
    groups: NDArray[np.intp]  # any split that a part makes keeps these whole
    progress: Progress = no_progress


class Part(Protocol):
    def state(self) -> State:
        """All that it has learnt."""

    def restore(self, state: State) -> None:
        """Make a new part, with the same options, into the one that gave this state."""


class Features(Part, Protocol):
    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        """Returns the features of the training texts, which need not be what `transform` gives for them."""

    def transform(self, texts: Sequence[str]) -> Matrix: ...


class Learner(Part, Protocol):
    def fit(self, features: Matrix, training: TrainingSet) -> None: ...

    def scores(self, features: Matrix) -> Scores:
        """The log-odds that each is fake."""


@runtime_checkable
class Explaining(Protocol):
    """Features that explain a score better, or faster, than leaving out words does."""

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]: ...


class Stateless(ABC):
    """Features that learn nothing."""

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        return self.transform(texts)

    @abstractmethod
    def transform(self, texts: Sequence[str]) -> Matrix: ...

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:  # noqa: B027
        pass


class Composite:
    """A part whose state is that of its own parts."""

    parts: Mapping[str, Part]

    def state(self) -> State:
        return nested(**{name: part.state() for name, part in self.parts.items()})

    def restore(self, state: State) -> None:
        for name, part in self.parts.items():
            part.restore(inner(state, name))


class Recipe(NamedTuple):
    name: str
    about: str
    features: Callable[[Options], Features]
    learner: Callable[[Options], Learner]
    options: Mapping[str, Option] = {}  # those that a user may set, with their defaults

    def checked(self, given: Mapping[str, Any]) -> dict[str, Option]:
        """All of its options: the defaults, changed by those given, which may be spelled as text."""
        options = {**COMMON, **self.options}
        for spelled, value in given.items():
            option = spelled if spelled in options else spelled.lower().replace("-", "_")
            if option not in options:
                advice = hint(option, options) or f"it has {', '.join(options)}"
                raise TipwireError(f"the recipe {self.name} has no option {spelled!r}; {advice}")
            options[option] = _converted(option, value, options[option])
        if options["calibration"] not in HELD_OUT:
            raise TipwireError(f"calibration cannot be {options['calibration']!r}: choose from {', '.join(HELD_OUT)}")
        return options


def nested(**states: State) -> State:
    """The states of several parts as one."""
    return {f"{name}.{key}": array for name, state in states.items() for key, array in state.items()}


def inner(state: State, name: str) -> State:
    return {key.removeprefix(f"{name}."): state[key] for key in state if key.startswith(f"{name}.")}


def packed(data: bytes) -> NDArray[np.uint8]:
    """Bytes as an array, which `tobytes` gives back."""
    return np.frombuffer(data, np.uint8)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put the imports of an extra's libraries inside this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TipwireError(
            f"this recipe needs {error.name}: in tipwire's folder, run pip install '.[{extra}]'"
        ) from None


def hint(name: str, known: Collection[str]) -> str | None:
    close = get_close_matches(name, known, n=1)
    return f"did you mean {close[0]}?" if close else None


def _converted(option: str, value: Any, default: Option) -> Option:
    if isinstance(default, str):
        return str(value)
    try:
        number = msgspec.convert(value, type(default), strict=False)
    except msgspec.ValidationError as error:
        raise TipwireError(f"{option} cannot be {value!r}: {error}") from None
    if not (isfinite(number) and number >= min(0, default)):
        raise TipwireError(f"{option} cannot be {value!r}: it must be finite, and not negative")
    return number
