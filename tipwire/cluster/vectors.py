"""Sparse vectors, as an array of distinct terms and an array of their weights."""

import numpy as np
from numpy.typing import NDArray

from tipwire.compiled import Floats, Ints, Record, kernel
from tipwire.messages import Member

Places = NDArray[np.uint8]  # by a term's low bits: its place in a vector, from 1

_LOW_BITS = (1 << 11) - 1
_ABSENT, _SEVERAL = 0, 255


def terms_array(terms: tuple[int, ...]) -> Ints:
    return np.fromiter(terms, np.int32, len(terms))


def vector_of(member: Member) -> tuple[Ints, Floats]:
    return terms_array(member.terms), np.fromiter(member.weights, np.float32, len(member.weights))


@kernel
def position(terms: Ints, term: int) -> int:
    """Where the term stands, or -1. With no early exit, the loop compiles to vector instructions."""
    found = np.int32(0)
    for index in range(len(terms)):
        found = np.int32(found | (np.int32(index + 1) if terms[index] == term else np.int32(0)))
    return int(found) - 1


@kernel
def places_of(terms: Ints) -> Places:
    """Made once for a vector that is compared with many, so that each comparison is one pass."""
    places = np.zeros(_LOW_BITS + 1, np.uint8)
    for place in range(len(terms)):
        low = terms[place] & _LOW_BITS
        places[low] = place + 1 if places[low] == _ABSENT else _SEVERAL
    return places


@kernel
def overlap(places: Places, terms: Ints, weights: Floats, other: Record) -> tuple[float, float]:
    """The dot product of a vector and a stored post or profile, and the largest part of it that one term gives."""
    total = strongest = 0.0
    for index in range(other["length"]):
        term = other["terms"][index]
        mark = places[term & _LOW_BITS]
        if mark != _ABSENT:
            place = position(terms, term) if mark == _SEVERAL else mark - 1
            if place >= 0 and terms[place] == term:
                part = weights[place] * other["weights"][index]
                total, strongest = total + part, max(strongest, part)
    return total, strongest
