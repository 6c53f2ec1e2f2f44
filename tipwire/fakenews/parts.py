"""The two kinds of part that every recipe is made of. Making one is cheap, and imports no heavy library."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError

Matrix = Any  # a row for each text, dense or sparse
Scores = NDArray[np.float64]
State = Mapping[str, NDArray[Any]]  # arrays of numbers or bytes, never of objects
Progress = Callable[[str, float], None]  # takes a step's name, and the share of it that is done


class TrainingSet(NamedTuple):
    """What a part learns from, besides the texts."""

    fake: NDArray[np.bool_]
    groups: NDArray[np.intp]  # any split that a part makes keeps these whole
    progress: Progress = lambda step, share: None


class Part(Protocol):
    def state(self) -> State:
        """All that it has learnt."""

    def restore(self, state: State) -> None:
        """Make a new part, with the same options, into the one that gave this state."""


class Features(Part, Protocol):
    def fit(self, texts: Sequence[str], lesson: TrainingSet) -> Matrix:
        """Returns the features of the training texts, which need not be what `transform` gives for them."""

    def transform(self, texts: Sequence[str]) -> Matrix: ...


class Learner(Part, Protocol):
    def fit(self, features: Matrix, lesson: TrainingSet) -> None: ...

    def scores(self, features: Matrix) -> Scores:
        """The log-odds that each is fake."""


class Evidence(Struct, frozen=True, gc=False):
    text: str
    effect: float  # on the log-odds that the text is fake

    def __iter__(self) -> Iterator[Any]:
        """So that `dict` takes a list of these."""
        return iter((self.text, self.effect))


@runtime_checkable
class Explaining(Protocol):
    """Features that explain a score better, or faster, than leaving out words does."""

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]: ...


def nested(**states: State) -> State:
    """The states of several parts as one."""
    return {f"{name}.{key}": array for name, state in states.items() for key, array in state.items()}


def inner(state: State, name: str) -> State:
    return {key.removeprefix(f"{name}."): state[key] for key in state if key.startswith(f"{name}.")}


def packed(data: bytes) -> NDArray[np.uint8]:
    """Bytes as an array, which `tobytes` gives back."""
    return np.frombuffer(data, np.uint8)


# What a row of the table of recipes holds.


Option = bool | int | float | str
Options = SimpleNamespace  # the recipe's options, with `lang` and `seed`


class Recipe(NamedTuple):
    about: str
    features: Callable[[Options], Features]
    learner: Callable[[Options], Learner]
    options: Mapping[str, Option] = {}  # those that a user may set, with their defaults


# Imports a library that only some recipes need.


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Put the imports of an extra's libraries inside this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TipwireError(
            f"this recipe needs {error.name}: in tipwire's folder, run pip install '.[{extra}]'"
        ) from None


# Turns a learner's scores into log-odds that hold on texts it did not learn from (Platt scaling).


_LARGEST = 1e6  # a learner may be certain, and give an infinite score
_LEAST_SLOPE = 0.01  # of scores with unit spread: a learner's order is kept even if it seems worthless
_WORTH_A_SHIFT = 2.0  # in log-likelihood, which chance gives about one time in twenty


class Calibration(NamedTuple):
    slope: float = 1.0
    shift: float = 0.0

    def log_odds(self, scores: Scores) -> Scores:
        return self.slope * _finite(scores) + self.shift


def probability(log_odds: Scores) -> Scores:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def calibrate(scores: Scores, fake: NDArray[np.bool_], *, shifted: bool = False) -> Calibration:
    """The learner's own boundary between fake and real stays, unless these held-out scores clearly speak against it.

    `shifted` says that it is known to be wrong, as the learner was taught other odds.
    """
    from scipy.optimize import minimize

    spread = float(np.abs(_finite(scores)).mean()) or 1.0
    scaled, fakes = _finite(scores) / spread, fake.sum()
    targets = np.where(fake, (fakes + 1) / (fakes + 2), 1 / (len(fake) - fakes + 2))  # no sample proves certainty

    def loss(line: Scores) -> float:
        log_odds = line[0] * scaled + line[1]
        return float((np.logaddexp(0, log_odds) - targets * log_odds).sum())

    fixed, free = (minimize(loss, [1, 0], bounds=[(_LEAST_SLOPE, None), shifts]) for shifts in ((0, 0), (None, None)))
    slope, shift = (free if shifted or fixed.fun - free.fun > _WORTH_A_SHIFT else fixed).x
    return Calibration(float(slope) / spread, float(shift))


def _finite(scores: Scores) -> Scores:
    return np.clip(np.nan_to_num(np.asarray(scores, np.float64)), -_LARGEST, _LARGEST)
