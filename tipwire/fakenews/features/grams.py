"""Hashed n-grams of a view's symbols: counts them, and shares their effect on a score among the symbols."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.compiled import Floats, Ints, kernel
from tipwire.fakenews.features.symbols import View

BITS = 22
BUCKETS = 1 << BITS
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class Rows(NamedTuple):
    """A sparse matrix, in the order that scipy takes one."""

    values: Floats
    columns: Ints
    bounds: Ints


@kernel
def buckets_of(view: View, longest: int) -> Ints:
    """The bucket of the n-gram of each length that starts at each symbol; -1 where the text ends first."""
    buckets = np.full((len(view.symbols), longest), -1, np.int32)
    for text in range(len(view.bounds) - 1):
        end = view.bounds[text + 1]
        for start in range(view.bounds[text], end):
            state = _MIXER
            for length in range(min(longest, end - start)):
                state = (state ^ np.uint64(view.symbols[start + length])) * _MIXER
                state ^= state >> np.uint64(29)
                buckets[start, length] = (state * _MIXER) >> np.uint64(64 - BITS)
    return buckets


@kernel
def counted(grams: Ints, bounds: Ints, width: int) -> tuple[Rows, Ints]:
    """How often each text has each column; and for each n-gram, the entry that counts it. -1 is no column."""
    counts, columns = np.empty(grams.size, np.float32), np.empty(grams.size, np.int32)
    latest, entries, rows = np.full(width, -1, np.int32), np.full_like(grams, -1), np.zeros_like(bounds)
    size = 0
    for text in range(len(bounds) - 1):
        for start in range(bounds[text], bounds[text + 1]):
            for length in range(grams.shape[1]):
                column = grams[start, length]
                if column >= 0:
                    if latest[column] < rows[text]:
                        latest[column], columns[size], counts[size] = size, column, 0
                        size += 1
                    entries[start, length] = latest[column]
                    counts[latest[column]] += 1
        rows[text + 1] = size
    return Rows(counts[:size], columns[:size], rows), entries


@kernel
def weighted(counts: Rows, idf: Floats, length: float) -> Rows:
    """Sublinear TF-IDF, with each row scaled to this length."""
    values = np.empty_like(counts.values)
    for text in range(len(counts.bounds) - 1):
        start, end, squares = counts.bounds[text], counts.bounds[text + 1], 1e-12
        for entry in range(start, end):
            count = counts.values[entry]
            values[entry] = idf[counts.columns[entry]] * (1 + np.log(count) if count > 1 else 1)
            squares += values[entry] ** 2
        values[start:end] *= length / np.sqrt(squares)
    return Rows(values, counts.columns, counts.bounds)


@kernel
def shared(effects: Floats, entries: Ints) -> NDArray[np.float64]:
    """Each symbol's effect, given that of one n-gram of each entry. An n-gram's symbols have equal shares."""
    shares = np.zeros(len(entries))
    for start in range(len(entries)):
        share = 0.0
        for length in range(entries.shape[1], 0, -1):
            entry = entries[start, length - 1]
            if entry >= 0:
                share += effects[entry] / length
            if share:
                shares[start + length - 1] += share
    return shares
