"""Arrays and slots that cost memory, and room in a snapshot, only as far as they are used."""

import mmap
import sys
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import DTypeLike, NDArray

ITEMS = 1 << 14  # the rows that slots can name
LARGE_PAGE = 2 << 20  # bytes


class Slots(Struct):
    """Hands out the rows of an array: the last to be freed, or else the next that was never used."""

    freed: list[int] = []
    used: int = 0  # no row from here on was ever handed out

    @property
    def exhausted(self) -> bool:
        return self.used == ITEMS and not self.freed

    def take(self) -> int:
        if self.freed:
            return self.freed.pop()
        self.used += 1
        return self.used - 1


def blank(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, which take memory a small page at a time as they are written. On Linux, numpy's take 2 MB at a time."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if sys.platform != "linux" or not size:
        return np.zeros(shape, dtype)
    return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), dtype).reshape(shape)


def blank_rows(dtype: DTypeLike) -> NDArray[Any]:
    """A row for each slot. They are used in order, so after the first few, large pages waste little and are faster."""
    size = ITEMS * np.dtype(dtype).itemsize
    if sys.platform != "linux":
        return np.zeros(ITEMS, dtype)
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    with suppress(OSError):  # the kernel has none
        memory.madvise(mmap.MADV_HUGEPAGE, LARGE_PAGE)
    return np.frombuffer(memory, dtype)


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def fill(array: NDArray[Any], saved: memoryview) -> None:
    """Give a blank array its first rows back, and write to no page that holds only zeros."""
    source = np.frombuffer(saved, np.uint8)
    target = as_bytes(array)[: len(source)]
    whole = len(source) - len(source) % mmap.PAGESIZE
    pages = source[:whole].reshape(-1, mmap.PAGESIZE)
    written = pages.view(np.uint64).any(axis=1)
    target[:whole].reshape(pages.shape)[written] = pages[written]
    target[whole:] = source[whole:]
