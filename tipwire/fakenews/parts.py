"""The two kinds of part that every recipe is made of. Making one is cheap, and imports no heavy library."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Matrix = Any  # a row for each text, dense or sparse
Scores = NDArray[np.float64]
State = Mapping[str, NDArray[Any]]  # arrays of numbers or bytes, never of objects
Progress = Callable[[str, float], None]  # takes a step's name, and the share of it that is done


class Lesson(NamedTuple):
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
    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        """Returns the features of the training texts, which need not be what `transform` gives for them."""

    def transform(self, texts: Sequence[str]) -> Matrix: ...


class Learner(Part, Protocol):
    def fit(self, features: Matrix, lesson: Lesson) -> None: ...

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
