"""Arrays that cost memory, and room in a snapshot, only as far as they are used."""

import mmap
import sys
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ITEMS = 1 << 14  # the rows that slots can name


def blank(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros, which take memory a small page at a time as they are written. On Linux, numpy's take 2 MB at a time."""
    size = prod(shape) * np.dtype(dtype).itemsize
    if sys.platform != "linux" or not size:
        return np.zeros(shape, dtype)
    return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE), dtype).reshape(shape)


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
