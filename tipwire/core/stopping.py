"""Waiting in the main thread, where Ctrl-C has to get through."""

import time
from threading import Event


def wait_until_stopped(stop: Event) -> None:
    """On Windows, `stop.wait()` would keep the signal's handler from running, and so from setting it."""
    while not stop.is_set():
        time.sleep(0.1)
