"""Keeps events in different countries, regions and cities apart, however alike their words are.

For each of those levels, a profile tallies the places that its posts name most: a row of numbers, and a row of posts.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from tipwire.core.compiled import Ints, kernel
from tipwire.language import Language
from tipwire.language.local_names import local_names
from tipwire.language.tokens import terms_of
from tipwire.models import countries
from tipwire.models.countries import ALONE, LEVELS, NOWHERE, Names, row_of

Places = NDArray[np.int32]  # those that a post names: a row for each level, filled up with NOWHERE
Tally = NDArray[np.int32]
Tallies = NDArray[np.int32]  # by slot

MOST_TERMS = 4  # a name counts by its last two terms, which say too little of one with more
TALLIED = 6  # places at each level
# A second place plays a part if it is named over half as often, or a quarter as often and by several posts.
RIVAL, PARTNER, SEVERAL = 0.5, 0.25, 6


@cache
def place_names(language: Language) -> Names:
    """The language's `countries` model or, failing that, the terms of its surest names."""
    path, local = language.model("countries"), local_names(language.code)
    if path or not local:
        return countries.load(path)
    found: dict[tuple[int, int], tuple[int, ...]] = {}
    for name, place in local.landmarks.items():
        terms = terms_of(language.tokenise(name))
        pair = countries.last_terms(name, terms)
        if pair and len(terms) <= MOST_TERMS:
            levels = zip(place, found.get(pair, place), strict=True)  # names that end alike keep what they agree on
            found[pair] = tuple(ours if ours == theirs else NOWHERE for ours, theirs in levels)
    return countries.table(found)


def empty_tallies(profiles: int) -> Tallies:
    return np.zeros((profiles, LEVELS, 2, TALLIED), np.int32)


def places_in(names: Names, terms: Ints) -> Places:
    places = np.zeros((LEVELS, TALLIED), np.int32)
    _find_places(names, terms, places)
    return places


@kernel
def _find_places(names: Names, terms: Ints, places: Places) -> None:
    """A name of two terms goes before its parts, so "New Mexico" is not in Mexico."""
    last = len(terms) - 1
    while last >= 0:
        row = row_of(names, terms[last - 1], terms[last]) if last else -1
        if row < 0:
            row = row_of(names, ALONE, terms[last])
        else:
            last -= 1
        if row >= 0:
            for level in range(LEVELS):
                _note(places[level], names[row, 1 + level])
        last -= 1


@kernel
def _note(named: Ints, place: int) -> None:
    for column in range(TALLIED):
        if named[column] in (NOWHERE, place):
            named[column] = place
            return


@kernel
def count_post(tally: Tally, places: Places) -> None:
    for level in range(LEVELS):
        for column in range(TALLIED):
            _count(tally[level], places[level, column], 1)


@kernel
def count_tally(tally: Tally, other: Tally) -> None:
    for level in range(LEVELS):
        for column in range(TALLIED):
            _count(tally[level], other[level, 0, column], other[level, 1, column])


@kernel
def _count(tally: Ints, place: int, posts: int) -> None:
    """In a full tally, a new place takes the column of the least named."""
    if place == NOWHERE:
        return
    for column in range(TALLIED):
        if tally[0, column] == place:
            tally[1, column] += posts
            return
    column = int(tally[1].argmin())
    if posts >= tally[1, column]:
        tally[0, column], tally[1, column] = place, posts


@kernel
def elsewhere(places: Places, tally: Tally, size: int) -> float:
    """How surely a profile is about another place than a post is, from 0 to 1."""
    share = 0.0
    for level in range(LEVELS):
        share = max(share, _elsewhere(places[level], tally[level], size))
    return share


@kernel
def apart(one: Tally, size: int, other: Tally, other_size: int) -> float:
    """How surely each of two profiles is about a place that plays no part in the other."""
    share = 0.0
    for level in range(LEVELS):
        ours = _elsewhere(_leader(other[level]), one[level], size)
        theirs = _elsewhere(_leader(one[level]), other[level], other_size)
        share = max(share, min(ours, theirs))
    return share


@kernel
def _leader(tally: Ints) -> Ints:
    column = tally[1].argmax()
    return tally[0, column : column + 1]


@kernel
def _elsewhere(named: Ints, tally: Ints, size: int) -> float:
    """The share of the posts that name the tally's leader, unless one of the named places plays a part there."""
    if named[0] == NOWHERE:
        return 0.0
    most = tally[1].max()
    for column in range(TALLIED):
        posts = tally[1, column]
        if posts > RIVAL * most or posts >= max(PARTNER * most, SEVERAL):
            for place in named:
                if place == tally[0, column]:
                    return 0.0
    return float(min(most / max(size, 1), 1.0))
