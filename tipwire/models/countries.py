"""The names that point to one country, and their file format."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tipwire.compiled import kernel
from tipwire.models.archive import opened

FORMAT = 1
NOWHERE, UNKNOWN = 0, -1  # a name of no one country, such as "Middle East"; no name at all
ALONE = -1  # stands for the first term of a name that has only one

Names = NDArray[np.int64]  # in order. Each holds two terms, then its country's number in the lowest byte


def save(countries: Mapping[tuple[int, int], int], path: Path) -> None:
    names = sorted(_key(*terms) | country for terms, country in countries.items())
    np.savez_compressed(path, format=FORMAT, names=np.array(names, np.int64))


@cache
def load(path: Path | None) -> Names:
    if path is None:
        return np.zeros(0, np.int64)
    with opened(path, FORMAT) as saved:
        return np.sort(saved["names"].astype(np.int64).ravel())


@kernel
def country_of(names: Names, first: int, last: int) -> int:
    key = _key(first, last)
    place = np.searchsorted(names, key)
    return int(names[place] - key) if place < len(names) and names[place] - key < 256 else UNKNOWN


@kernel
def _key(first: int, last: int) -> int:
    return ((first + 1) << 20 | last) << 8
