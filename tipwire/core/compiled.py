"""Compilation of the hot loops, on first use. The machine code is kept on disk for later runs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from hashlib import sha256
from inspect import isfunction
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_NUMBERS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def kernel(function: Function) -> Function:
    """Compile a function that Python or another kernel calls."""
    return cast(Function, _compiler(function, allocates=True))


def routine(function: Function) -> Function:
    """Let compiled code call a function that makes no array.

    It needs no reference counts and no wrapper, so it is quicker than a kernel to compile and to call.
    """
    return cast(Function, register_jitable(_nrt=False, **_OPTIONS)(function))


def bound(function: Callable[..., Result], *arrays: NDArray[Any]) -> Callable[..., Result]:
    """Compile a function that makes no array, for Python to call many times, and fill in its first arguments.

    Looking at the arguments' types would take longer than most such calls, so only the first call does.
    """
    compiled: Callable[..., Result] | None = None

    def call(*rest: Any) -> Result:
        nonlocal compiled
        if compiled is None:
            arguments = zip(function.__annotations__.values(), (*arrays, *rest), strict=False)
            signature = tuple(_NUMBERS.get(kind) or numba.typeof(value) for kind, value in arguments)
            compiled = partial(_compiler(function, allocates=False).compile(signature), *arrays)
        return compiled(*rest)

    return call


@cache
def _compiler(function: Callable[..., Any], *, allocates: bool) -> Any:
    dispatcher = numba.njit(_nrt=allocates, **_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder can be written to, so each run compiles
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """numba's own notices a change only in a function's own file, and fails on a damaged entry."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return *super()._index_key(signature, codegen), sha256(repr([*_ingredients(self._py_func)]).encode()).digest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # whatever unpickling half a file raises
            self.flush()
            return None


def _ingredients(function: Any) -> Iterator[object]:
    """The code and constants of a function, and of all that it calls."""
    code = function.__code__
    yield code.co_code, code.co_consts, code.co_names
    for name in code.co_names:
        used = function.__globals__.get(name)
        used = getattr(used, "py_func", used)
        if isfunction(used):
            yield from _ingredients(used)
        elif isinstance(used, int | float | np.number):
            yield used


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        builder.call(instruction, [address, *map(cgutils.int32_t, (0, 3, 1))])  # to read, into every cache, as data
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate


# Starts to load the beginning of an array's row, so that the waits for many rows overlap.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)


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
