"""Keeps events in different countries apart, however alike their words are.

Each story has a tally of the countries that its posts name most: a row of their numbers, and a row of their posts.
"""

import numpy as np
from numpy.typing import NDArray

from tipwire.core.compiled import Ints, kernel
from tipwire.models.countries import ALONE, NOWHERE, UNKNOWN, Names, country_of

Tally = NDArray[np.int32]
Tallies = NDArray[np.int32]  # by slot

TALLIED = 6  # countries
PLACED = 0.3  # a story has a country if this share of its posts name it
# A second country plays a part if it is named over half as often, or a quarter as often and by several posts.
RIVAL, PARTNER, SEVERAL = 0.5, 0.25, 6


def empty_tallies(stories: int) -> Tallies:
    return np.zeros((stories, 2, TALLIED), np.int32)


@kernel
def countries_in(names: Names, terms: Ints) -> Ints:
    """A name of two terms goes before its parts, so "New Mexico" is not in Mexico."""
    found, count, place = np.empty(len(terms), np.int32), 0, len(terms) - 1
    while place >= 0:
        country = country_of(names, terms[place - 1], terms[place]) if place else UNKNOWN
        if country == UNKNOWN:
            country = country_of(names, ALONE, terms[place])
        else:
            place -= 1
        if country > NOWHERE and country not in found[:count]:
            found[count] = country
            count += 1
        place -= 1
    return found[:count]


@kernel
def count_in(tally: Tally, country: int, posts: int) -> None:
    """In a full tally, a new country takes the place of the least named."""
    for place in range(TALLIED):
        if tally[0, place] == country:
            tally[1, place] += posts
            return
    place = int(tally[1].argmin())
    if posts >= tally[1, place]:
        tally[0, place], tally[1, place] = country, posts


@kernel
def is_abroad(countries: Ints, tally: Tally, size: int) -> bool:
    """Whether there are countries here and in the story, and none of these plays a part in it."""
    if not len(countries):
        return False
    most = tally[1].max()
    for place in range(TALLIED):
        posts = tally[1, place]
        if tally[0, place] in countries and (posts > RIVAL * most or posts >= max(PARTNER * most, SEVERAL)):
            return False
    return bool(most >= PLACED * size)


@kernel
def are_apart(one: Tally, size: int, other: Tally, other_size: int) -> bool:
    """Whether each story has a country that plays no part in the other."""
    home, other_home = one[1].argmax(), other[1].argmax()
    abroad = is_abroad(one[0, home : home + 1], other, other_size)
    return abroad and is_abroad(other[0, other_home : other_home + 1], one, size)
