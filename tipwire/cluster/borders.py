"""Keeps events in different countries apart, however alike their words are."""

import numpy as np
from numpy.typing import NDArray

from tipwire.compiled import Ints, Record, kernel
from tipwire.models.weights import Weights
from tipwire.text import TERMS

Countries = NDArray[np.uint8]  # for each term, the number of the country that it points to, or 0

PLACED = 0.22  # a story has a country if a term for it weighs this much in its unit profile
ASIDE = 0.25  # another country plays no part in it if its terms weigh under this share of that one


def countries_of(model: Weights | None) -> Countries:
    return model.tokens[:TERMS].astype(np.uint8) if model else np.zeros(TERMS, np.uint8)


@kernel
def is_abroad(countries: Countries, terms: Ints, story: Record) -> bool:
    """Whether the terms name places, and none in a country that plays a part in the story."""
    named, names_any = 0.0, False
    for term in terms:
        if countries[term]:
            named, names_any = max(named, _weight_of(countries, countries[term], story)), True
    home = _home(countries, story) if names_any else -1
    return home >= 0 and named < ASIDE * story["weights"][home]


@kernel
def are_apart(countries: Countries, one: Record, other: Record) -> bool:
    """Whether each story has a country that plays no part in the other."""
    return _is_based_abroad(countries, one, other) and _is_based_abroad(countries, other, one)


@kernel
def _is_based_abroad(countries: Countries, story: Record, other: Record) -> bool:
    home = _home(countries, story)
    return home >= 0 and is_abroad(countries, story["terms"][home : home + 1], other)


@kernel
def _home(countries: Countries, story: Record) -> int:
    """Where the term for the story's country stands in its profile, or -1."""
    home, heaviest = -1, PLACED * story["norm"]
    for place in range(story["length"]):
        if story["weights"][place] > heaviest and countries[story["terms"][place]]:
            home, heaviest = place, story["weights"][place]
    return home


@kernel
def _weight_of(countries: Countries, country: int, story: Record) -> float:
    heaviest = 0.0
    for place in range(story["length"]):
        if story["weights"][place] > heaviest and countries[story["terms"][place]] == country:
            heaviest = story["weights"][place]
    return heaviest
