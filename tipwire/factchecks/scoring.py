"""Whether a text repeats a claim, from the words that the two share. `benchmarks/factchecks.py` fits the weights."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from math import fsum, log1p, sqrt, tanh
from typing import NamedTuple

from tipwire.factchecks.terms import letter_runs, terms
from tipwire.language import Language
from tipwire.language.tokens import unaccented, words

SURE = 0.5  # the least score of a match
FEWEST_WORDS = 3  # that a match shares, unless it has every word of the claim
FEWEST_CLAIMED = 2  # words, below which a claim says nothing
SLACK = 5.0  # as if each claim had one more word, so that half of a short one does not pass for it
RUN = 5  # letters


class Wording(NamedTuple):
    terms: frozenset[int]
    pairs: frozenset[tuple[int, int]]  # of terms that follow each other
    spelling: frozenset[str]  # runs of letters across words, which find them in #hashtags and other forms

    @staticmethod
    def of(text: str, lang: Language) -> "Wording":
        found = terms(text, lang)
        letters = "".join(unaccented(word) for word in words(text) if word not in lang.stop_words)
        return Wording(frozenset(found), frozenset(pairwise(found)), frozenset(letter_runs(letters, RUN)))


class Likeness(NamedTuple):
    words: float  # the log of how many are shared
    phrases: float  # likewise, where shared words that follow each other, as in a name, are one
    cosine: float
    claim: float  # how much of the claim the text has
    gist: float  # how much it has of what both claim and title say
    spelling: float


WEIGHTS = Likeness(words=3.3, phrases=2.6, cosine=0.9, claim=3.0, gist=5.4, spelling=1.2)
CONSTANT = -12.7


def likeness(
    text: Wording, claim: Wording, title: Wording, sizes: Mapping[int, float], weights: Mapping[int, float]
) -> Likeness | None:
    """None if too little is shared to tell. A term's size is how much of a word it is, and its weight how telling."""

    def count(some: Collection[int]) -> float:
        return fsum(sizes[term] for term in some)

    def mass(some: Collection[int]) -> float:
        return fsum(weights[term] for term in some)

    checked = claim.terms | title.terms
    shared = text.terms & checked
    whole = claim.terms <= shared and count(claim.terms) >= FEWEST_CLAIMED
    if count(shared) < FEWEST_WORDS and not whole:
        return None
    following = {second for _, second in text.pairs & (claim.pairs | title.pairs)}
    gist = claim.terms & title.terms
    if count(gist) < FEWEST_CLAIMED:
        gist = claim.terms
    spelling = claim.spelling | title.spelling
    return Likeness(
        words=log1p(count(shared)),
        phrases=log1p(count(shared - following)),
        cosine=mass(shared) / sqrt(mass(text.terms) * mass(checked)),
        claim=mass(shared & claim.terms) / (mass(claim.terms) + SLACK),
        gist=mass(shared & gist) / (mass(gist) + SLACK),
        spelling=len(text.spelling & spelling) / sqrt(len(text.spelling) * len(spelling) or 1),
    )


def score(found: Likeness) -> float:
    """From 0 to 1."""
    log_odds = CONSTANT + sum(weight * value for weight, value in zip(WEIGHTS, found, strict=True))
    return 0.5 + 0.5 * tanh(log_odds / 2)
