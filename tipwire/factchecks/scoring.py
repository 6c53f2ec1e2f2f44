"""Whether a text repeats a claim, from the words that the two share. `benchmarks/factchecks.py` fits the weights."""

from collections.abc import Collection, Mapping
from itertools import pairwise
from math import fsum, log, log1p, sqrt
from typing import NamedTuple

from tipwire.factchecks.terms import letter_runs, terms
from tipwire.language import Language
from tipwire.language.tokens import unaccented, words
from tipwire.models.linear import logistic

SURE = 0.5  # the least score of a match
FEWEST_WORDS = 3  # that a match shares, unless it has every word of the claim
FEWEST_CLAIMED = 2  # words, below which a claim says nothing
SLACK = 5.0  # of weight, as if each claim had one more word, so that half of a short one does not pass for it
RUN, DENSE_RUNS = 5, {"ja": 2, "zh": 2}  # letters
TUNED_CLAIMS = 14_000  # the size of file that the weights were fitted to
LENIENCE, MOST_LENIENT = 0.2, 1.0  # a smaller one gains this much log-odds for each factor of e, up to this


class Wording(NamedTuple):
    terms: frozenset[int]
    names: frozenset[int]  # the terms written with a capital
    pairs: frozenset[tuple[int, int]]  # of terms that follow each other
    spelling: frozenset[str]  # runs of letters across words, which find them in #hashtags and other forms

    @staticmethod
    def of(text: str, lang: Language) -> "Wording":
        found = terms(text, lang)
        names = terms(" ".join(word for word in text.split() if word != word.lower()), lang)
        letters = "".join(unaccented(word) for word in words(text) if word not in lang.stop_words)
        runs = letter_runs(letters, DENSE_RUNS.get(lang.code, RUN))
        return Wording(frozenset(found), frozenset(names), frozenset(pairwise(found)), frozenset(runs))


class Signs(NamedTuple):
    """What a text shares with a fact-check. A claim without a title stands in for it."""

    words: float  # the log of how many
    phrases: float  # likewise, where words that follow each other in both, as in a name, are one
    spelling: float  # likewise, of runs of letters
    rarest: float  # the weight of the rarest word
    claim: float  # the share of the claim's weight
    title: float
    gist: float  # the share of the words that are in both claim and title


class Likeness(NamedTuple):
    signs: Signs
    restated: float  # from 0 to 1, if the text has every word of the claim, or no word of its own

    def score(self, claims: int) -> float:
        """From 0 to 1. Among fewer `claims`, a likeness is less often chance.

        A short claim or text cannot give many signs, so it also matches where the other says little else.
        """
        log_odds = CONSTANT + sum(weight * sign for weight, sign in zip(WEIGHTS, self.signs, strict=True))
        log_odds += min(LENIENCE * log(max(TUNED_CLAIMS / claims, 1)), MOST_LENIENT)
        return max(logistic(log_odds), self.restated)


WEIGHTS = Signs(words=0.93, phrases=3.4, spelling=1.43, rarest=0.36, claim=1.8, title=3.45, gist=2.61)
CONSTANT = -14.9


def may_be_alike(text: frozenset[int], claim: list[int], title: list[int]) -> bool:
    """A quick test by their terms alone, which most candidates fail. If so, `likeness` would give None."""
    return len(text.intersection(claim + title)) >= FEWEST_WORDS or text.issuperset(claim)


def likeness(
    text: Wording, claim: Wording, title: Wording, sizes: Mapping[int, float], weights: Mapping[int, float]
) -> Likeness | None:
    """None if too little is shared to tell. A term's size is how much of a word it is, and its weight how telling."""

    def count(some: Collection[int]) -> float:
        return fsum(sizes[term] for term in some)

    def mass(some: Collection[int]) -> float:
        return fsum(weights[term] for term in some)

    shared = text.terms & (claim.terms | title.terms)
    whole = claim.terms <= shared and count(claim.terms) >= FEWEST_CLAIMED
    if count(shared) < FEWEST_WORDS and not whole:
        return None
    following = {second for _, second in text.pairs & (claim.pairs | title.pairs)}
    titled = title.terms or claim.terms
    gist = claim.terms & titled
    if count(gist) < FEWEST_CLAIMED:
        gist = claim.terms | titled
    signs = Signs(
        words=log1p(count(shared)),
        phrases=log1p(count(shared - following)),
        spelling=log1p(len(text.spelling & (claim.spelling | title.spelling))),
        rarest=max(weights[term] / sizes[term] for term in shared),
        claim=mass(shared & claim.terms) / (mass(claim.terms) + SLACK),
        title=mass(shared & titled) / (mass(titled) + SLACK),
        gist=count(shared & gist) / (count(gist) + 1),
    )
    if whole:
        return Likeness(signs, mass(claim.terms) / mass(text.terms))
    # Names alone, or a scrap such as "high school students", give a subject and claim nothing.
    only_names = not shared & (claim.terms - claim.names)
    scrap = len(shared - following) < 2 and count(shared) <= count(claim.terms) / 2
    if shared == text.terms and not (only_names or scrap):
        return Likeness(signs, sqrt(max(signs.claim, signs.title)))  # a summary leaves most words out
    return Likeness(signs, 0.0)
