"""Compilation of the hot loops, on first use. The machine code is kept on disk for later runs."""

# mypy: disable-error-code="no-untyped-call, import-untyped"

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import cache, partial, wraps
from hashlib import sha256
from inspect import isfunction
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import caching, cgutils, codegen, compiler, event, registry
from numba.extending import intrinsic, lower_builtin, type_callable
from numpy.typing import NDArray

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Record = Any

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_NUMBERS = {int: numba.int64, float: numba.float64, bool: numba.boolean}


def kernel(function: Function) -> Function:
    """Compile a function that Python or another kernel calls."""
    return cast(Function, _compiler(function, allocates=True))


def routine(function: Function) -> Function:
    """Let compiled code call a function that makes no array. To Python it stays as it is.

    numba would optimise it and make machine code of it, and then again within each caller. Here only the caller does.
    """

    @wraps(function)
    def signature(*arguments: Any) -> Any:
        return _translated(function, tuple(map(_widened, arguments))).signature

    def call(context: Any, builder: Any, called: Any, arguments: Any) -> Any:
        translated = _translated(function, called.args)
        context.add_linking_libs([translated.library])
        return context.call_internal(builder, translated.fndesc, called, arguments)

    type_callable(function)(lambda _: signature)
    lower_builtin(function, numba.types.VarArg(numba.types.Any))(call)
    return function


def bound(function: Callable[..., Result], *first: Any) -> Callable[..., Result]:
    """Compile a function that makes no array, for Python to call many times, and fill in its first arguments.

    Looking at the arguments' types would take longer than most such calls, so only the first call does.
    """

    def compile_and_call(*arguments: Any) -> Any:
        annotated = zip(function.__annotations__.values(), arguments, strict=False)
        signature = tuple(_NUMBERS.get(kind) or numba.typeof(value) for kind, value in annotated)
        compiled = _compiler(function, allocates=False).compile(signature)
        itself.__setstate__((compiled, first, None, None))  # later calls go straight there
        return compiled(*arguments)

    call = partial(compile_and_call, *first)
    itself: Any = weakref.proxy(call)
    return call


@cache
def _compiler(function: Callable[..., Any], *, allocates: bool) -> Any:
    dispatcher = numba.njit(function, error_model="numpy", no_cfunc_wrapper=True, _nrt=allocates)  # type: ignore[call-overload]
    with suppress(RuntimeError):  # no folder can be written to, so each run compiles
        dispatcher._cache = _Cache(function)
    return dispatcher


def _widened(kind: Any) -> Any:
    """So that a routine is translated once, whatever numbers it is given."""
    if isinstance(kind, numba.types.Integer):
        return numba.int64
    return numba.float64 if isinstance(kind, numba.types.Float) else numba.types.unliteral(kind)


@cache
def _translated(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Into LLVM's language, and no further."""
    typing, target = registry.cpu_target.typing_context, registry.cpu_target.target_context
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    library = _Unfinished(target.codegen(), function.__name__)
    return compiler.compile_extra(typing, target, function, arguments, None, flags, {}, library)


class _Unfinished(codegen.JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Cache(caching.FunctionCache):
    """numba's own notices a change only in a function's own file, and fails on a damaged entry."""

    def _index_key(self, signature: Any, generator: Any) -> Any:
        return *super()._index_key(signature, generator), sha256(repr([*_ingredients(self._py_func)]).encode()).digest()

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
prefetch = cast("Callable[[Any, int], None]", intrinsic(_prefetch))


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
