"""The command line's entry point, and how a command ends. It imports next to nothing, to be in place at once."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from io import TextIOWrapper
from threading import Timer
from traceback import walk_stack
from types import FrameType
from typing import NoReturn

from tipwire.core.errors import TipwireError

CLOSED_PIPE = 141
UNWINDING_SECONDS = 10


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are small, and idle threads spin
    gc.set_threshold(50_000)  # posts make few cycles, so frequent collections would find nothing
    if sys.platform == "win32":
        _write_any_character()
    _end_cleanly(_run)


def _run() -> None:
    from tipwire.cli import commands  # not sooner, as Ctrl-C may come during the imports

    commands.run()


def _end_cleanly(command: Callable[[], object]) -> None:
    """A signal, a closed pipe, a full disk and a lack of memory each give an exit status, and no traceback."""
    interruption = _Interruption()
    try:
        try:
            command()
        finally:
            _flush()
    except BaseException as error:
        if interruption.number:  # on its way out through a library, it may have become any other error
            sys.exit(128 + interruption.number)
        _explain(error)
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing is left to clean up


class _Interruption:
    """Ctrl-C and SIGTERM unwind the command, so that it removes its unfinished files."""

    def __init__(self) -> None:
        self.number = 0
        sys.unraisablehook = self._swallowed
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, self._unwind)

    def _unwind(self, number: int, frame: FrameType | None) -> None:
        if not self.number:
            _later(UNWINDING_SECONDS, os._exit, 128 + number)  # a library may swallow it, or leave a lock held
        self.number = number
        if not _is_fragile(frame):
            raise KeyboardInterrupt
        self._send_again()

    def _swallowed(self, lost: "sys.UnraisableHookArgs") -> None:
        """It cannot get out of a finaliser."""
        if not self.number:
            sys.__unraisablehook__(lost)
        elif isinstance(lost.exc_value, KeyboardInterrupt):
            self._send_again()

    def _send_again(self) -> None:
        _later(0.02, _signal_self, self.number)


def _is_fragile(frame: FrameType | None) -> bool:
    """An exception there could leave Python's import lock held, or have LLVM free the same memory twice."""
    modules = [caller.f_globals.get("__name__", "") for caller, _ in walk_stack(frame)]
    return modules[0] == "importlib._bootstrap" or any(name.startswith("llvmlite.binding") for name in modules)


def _later(seconds: float, act: Callable[[int], object], number: int) -> None:
    timer = Timer(seconds, act, [number])
    timer.daemon = True
    timer.start()


def _signal_self(number: int) -> None:
    if sys.platform == "win32":
        signal.raise_signal(number)  # os.kill would end the process at once
    else:
        os.kill(os.getpid(), number)  # this wakes the main thread too


def _write_any_character() -> None:
    """Windows gives a redirected stream a code page, which lacks most of the characters in posts."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper) and not os.environ.get("PYTHONIOENCODING"):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


def _flush() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would fail again
        raise


def _explain(error: BaseException) -> NoReturn:
    from tipwire.cli.terminal import fail

    if isinstance(error, BrokenPipeError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())  # it may be the same pipe
        sys.exit(CLOSED_PIPE)
    if isinstance(error, TipwireError):
        fail(str(error))
    if isinstance(error, OSError):
        fail(f"{error.filename or 'cannot write the output'}: {error.strerror or error}")
    if isinstance(error, MemoryError):
        fail("out of memory: give it more, or less input at a time")
    raise error
