"""Checks pasted texts with the shipped models, which load when they are first needed."""

from threading import Lock
from typing import Annotated

from msgspec import Meta

from tipwire.fakenews.finding import Check

Texts = Annotated[list[str], Meta(max_length=2000)]

_ONE_AT_A_TIME = Lock()  # or requests that come together would each load and compile the models


def check(texts: list[str]) -> list[Check]:
    from tipwire.fakenews.checking import checks

    with _ONE_AT_A_TIME:
        return list(checks(texts))
