"""Compilation of the hot loops."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk for later runs.

    numba notices a change only in a kernel's own file: after editing one that others call, delete `__pycache__`.
    """
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def when_compiling(announce: Callable[[], None]) -> AbstractContextManager[object]:
    """Calls `announce` once, if a kernel has to be compiled within this context."""
    return cast(AbstractContextManager[object], event.install_listener("numba:compile", _Announcer(announce)))


class _Announcer(event.Listener):
    def __init__(self, announce: Callable[[], None]) -> None:
        self._announce = cache(announce)

    def on_start(self, _: event.Event) -> None:
        self._announce()

    def on_end(self, _: event.Event) -> None:
        pass
