"""The names that point to one country, with the region and city where they give one, and their file format."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tipwire.core.compiled import bound, routine
from tipwire.models.linear import opened

FORMAT = 2
LEVELS = 3  # country, region and city
NOWHERE = 0  # at a level that a name does not give: "Middle East" gives none
ALONE = -1  # stands for the first term of a name that has only one
_FREE = -1

Names = NDArray[np.int64]  # a hash table. A row holds the key of two terms, then a number for each level


def last_terms(name: str, terms: list[int]) -> tuple[int, int] | None:
    """The two that a name counts by. None if it has lost all its words to the stop list, or all but one of several."""
    if len(terms) < (2 if " " in name else 1):
        return None
    first, last = [ALONE, *terms][-2:]
    return first, last


def save(places: Mapping[tuple[int, int], tuple[int, ...]], path: Path) -> None:
    np.savez_compressed(path, format=FORMAT, names=_rows(places))


def table(places: Mapping[tuple[int, int], tuple[int, ...]]) -> Names:
    return _hashed(_rows(places))


def _rows(places: Mapping[tuple[int, int], tuple[int, ...]]) -> NDArray[np.int64]:
    rows = sorted((_key(*terms), *place) for terms, place in places.items())
    return np.array(rows, np.int64).reshape(-1, 1 + LEVELS)


@cache
def load(path: Path | None) -> Names:
    if path is None:
        return _hashed(np.zeros((0, 1 + LEVELS), np.int64))
    with opened(path, 1, FORMAT) as saved:
        names = saved["names"].astype(np.int64)
        if saved["format"] == 1:  # a key, with its country in the lowest byte
            names = np.column_stack([names >> 8, names & 255, 0 * names, 0 * names])
        return _hashed(names.reshape(-1, 1 + LEVELS))


def _hashed(rows: NDArray[np.int64]) -> Names:
    names = np.full((1 << (2 * len(rows)).bit_length(), 1 + LEVELS), _FREE, np.int64)
    bound(_fill, names, rows)()
    return names


def _fill(names: Names, rows: NDArray[np.int64]) -> None:
    for row in range(len(rows)):
        free = _probe(names, rows[row, 0])
        for column in range(1 + LEVELS):
            names[free, column] = rows[row, column]


@routine
def row_of(names: Names, first: int, last: int) -> int:
    """The row of the name with these terms, or -1."""
    row = _probe(names, _key(first, last))
    return -1 if names[row, 0] == _FREE else row


@routine
def _probe(names: Names, key: int) -> int:
    """Where the key stands, or would. Its terms are hashes already."""
    mask = len(names) - 1
    row = (key ^ key >> 20) & mask
    while names[row, 0] != _FREE and names[row, 0] != key:
        row = (row + 1) & mask
    return row


@routine
def _key(first: int, last: int) -> int:
    return (first + 1) << 20 | last
