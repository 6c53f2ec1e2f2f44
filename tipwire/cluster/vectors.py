"""Sparse vectors, as an array of distinct terms and an array of their weights."""

import numpy as np

from tipwire.compiled import Floats, Ints, kernel
from tipwire.messages import Member


def vector_of(member: Member) -> tuple[Ints, Floats]:
    return np.array(member.terms, np.int32), np.array(member.weights, np.float32)


@kernel
def position(terms: Ints, term: int) -> int:
    """Where the term stands, or -1. With no early exit, the loop compiles to vector instructions."""
    found = 0
    for index in range(len(terms)):
        found += (index + 1) * (terms[index] == term)
    return found - 1


@kernel
def dot(terms: Ints, weights: Floats, other_terms: Ints, other_weights: Floats) -> float:
    total = 0.0
    for index in range(len(terms)):
        match = position(other_terms, terms[index])
        if match >= 0:
            total += weights[index] * other_weights[match]
    return total
