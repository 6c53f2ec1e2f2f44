"""Keeps events in different countries, regions and cities apart, however alike their words are.

For each of those levels, a profile tallies the places that its posts name most. A post counts each that it names once.
"""

from functools import cache

from tipwire.cluster.layout import NONE, TALLIED
from tipwire.core.compiled import Record, routine
from tipwire.language import Language
from tipwire.language.local_names import local_names
from tipwire.language.tokens import terms_of
from tipwire.models import countries
from tipwire.models.countries import ALONE, LEVELS, NOWHERE, Names, row_of

MOST_TERMS = 4  # a name counts by its last two terms, which say too little of one with more
PLACED = 0.3  # a story is in a place, and takes nothing from another, if this share of its posts name it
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


@routine
def locate(names: Names, post: Record) -> None:
    """Tally the places that a post names. A name of two terms goes before its parts: "New Mexico" is not in Mexico."""
    forget_places(post)
    terms, last = post.terms, post.length - 1
    while last >= 0:
        row = row_of(names, terms[last - 1] if last else ALONE, terms[last])
        if row != NONE:
            last -= 1
        elif last:
            row = row_of(names, ALONE, terms[last])
        last -= 1
        for level in range(0 if row == NONE else LEVELS):
            _note(post, level, names[row, 1 + level])


@routine
def _note(post: Record, level: int, place: int) -> None:
    for column in range(0 if place == NOWHERE else TALLIED):
        if post.places[level, column] == place or not post.place_posts[level, column]:
            post.places[level, column], post.place_posts[level, column] = place, 1
            break


@routine
def forget_places(profile: Record) -> None:
    for level in range(LEVELS):
        for column in range(TALLIED):
            profile.places[level, column] = profile.place_posts[level, column] = 0


@routine
def add_places(profile: Record, other: Record) -> None:
    for level in range(LEVELS):
        for column in range(TALLIED):
            if other.places[level, column] != NOWHERE:
                _count(profile, level, other.places[level, column], other.place_posts[level, column])


@routine
def _count(profile: Record, level: int, place: int, posts: int) -> None:
    """In a full tally, a new place takes the column of the least named."""
    places, counts, least = profile.places, profile.place_posts, 0
    for column in range(TALLIED):
        if places[level, column] == place:
            counts[level, column] += posts
            return
        if counts[level, column] < counts[level, least]:
            least = column
    if posts >= counts[level, least]:
        places[level, least], counts[level, least] = place, posts


@routine
def elsewhere(post: Record, profile: Record) -> float:
    """How surely a profile is about another place than all that a post names, from 0 to 1."""
    most = 0.0
    for level in range(LEVELS):
        share = 1.0 if post.place_posts[level, 0] else 0.0
        for column in range(TALLIED):
            if post.place_posts[level, column]:
                share = min(share, _away(profile, level, post.places[level, column]))
        most = max(most, share)
    return most


@routine
def apart(one: Record, other: Record) -> float:
    """How surely each of two profiles is about a place that plays no part in the other."""
    most = 0.0
    for level in range(LEVELS):
        ours, theirs = one.places[level, _leader(one, level)], other.places[level, _leader(other, level)]
        if ours != NOWHERE and theirs != NOWHERE:
            most = max(most, min(_away(one, level, theirs), _away(other, level, ours)))
    return most


@routine
def _leader(profile: Record, level: int) -> int:
    """The column of the place that is named most."""
    counts, leader = profile.place_posts, 0
    for column in range(TALLIED):
        if counts[level, column] > counts[level, leader]:
            leader = column
    return leader


@routine
def _away(profile: Record, level: int, place: int) -> float:
    """The share of the posts that name the leader, unless this place plays a part."""
    most: int = profile.place_posts[level, _leader(profile, level)]
    for column in range(TALLIED):
        posts = profile.place_posts[level, column]
        plays_part = posts > RIVAL * most or (posts >= PARTNER * most and posts >= SEVERAL)
        if plays_part and profile.places[level, column] == place:
            return 0.0
    return most / profile.size if most < profile.size else 1.0 * (most > 0)
