"""Calls that may never return."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

Result = TypeVar("Result")


def in_background(call: Callable[[], Result], name: str | None = None) -> Future[Result]:
    """Unlike an executor's, this thread does not keep the process from exiting."""
    outcome: Future[Result] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=attempt, name=name, daemon=True).start()
    return outcome
