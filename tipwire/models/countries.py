"""The names that point to one country, and their file format."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tipwire.core.compiled import kernel
from tipwire.models.linear import opened

FORMAT = 1
NOWHERE, UNKNOWN = 0, -1  # a name of no one country, such as "Middle East"; no name at all
ALONE = -1  # stands for the first term of a name that has only one
_FREE = -1

Names = NDArray[np.int64]  # a hash table. An entry holds two terms, then its country's number in the lowest byte


def save(countries: Mapping[tuple[int, int], int], path: Path) -> None:
    names = sorted(_key(*terms) | country for terms, country in countries.items())
    np.savez_compressed(path, format=FORMAT, names=np.array(names, np.int64))


@cache
def load(path: Path | None) -> Names:
    if path is None:
        return _hashed(np.zeros(0, np.int64))
    with opened(path, FORMAT) as saved:
        return _hashed(saved["names"].astype(np.int64).ravel())


@kernel
def country_of(names: Names, first: int, last: int) -> int:
    entry = names[_place(names, _key(first, last))]
    return UNKNOWN if entry == _FREE else int(entry & 255)


@kernel
def _hashed(entries: NDArray[np.int64]) -> Names:
    size = 1
    while size <= 4 * len(entries):
        size *= 2
    names = np.full(size, _FREE, np.int64)
    for entry in entries:
        names[_place(names, entry)] = entry
    return names


@kernel
def _place(names: Names, key: int) -> int:
    """Where the key stands, or would. Its terms are hashes already."""
    mask = len(names) - 1
    place = (key >> 8 ^ key >> 28) & mask
    while names[place] != _FREE and names[place] >> 8 != key >> 8:
        place = (place + 1) & mask
    return place


@kernel
def _key(first: int, last: int) -> int:
    return ((first + 1) << 20 | last) << 8
