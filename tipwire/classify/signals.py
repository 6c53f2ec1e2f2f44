"""The evidence about a story, as numbers. Training and the stage both get it from here."""

from math import log

from msgspec import Struct

from tipwire.classify.accounts import coordinated, is_new
from tipwire.classify.crowd import Crowd, authors, sort_crowd
from tipwire.classify.cues import claim_tokens
from tipwire.classify.model import Readers
from tipwire.messages import Member
from tipwire.models.weights import Weights

WORDED = 12  # the claims whose wording is read
TYPICAL = 0.3  # what the wording model gives an average report, which counts neither way
QUIET = 8  # voices added to every crowd, so that one reply of two is not half of it
MANY = 8  # more sources or coordinated accounts than this add nothing
CITED = 5  # the posts that a reason cites


class Signal(Struct):
    value: float  # zero when there is no evidence
    number: int  # of the authors, sources or posts behind it
    members: list[Member]


def signals(sample: list[Member], sources: int, readers: Readers) -> dict[str, Signal]:
    """Empty if no post makes a claim. A denial moves no other signal down, so it always raises the score."""
    crowd = sort_crowd(sample, readers)
    if not crowd.claims:
        return {}
    deniers, askers = authors(crowd.denials), authors(crowd.questions)
    claims = first_by_writer(crowd.claims)
    new = [member for member in claims if member.post.profile and is_new(member.post) and not member.post.is_repost]
    campaign = coordinated(new)
    return {
        "wording": _wording(claims[:WORDED], readers.wording),
        "denials": Signal(crowd.share(deniers, deniers + QUIET), deniers, crowd.denials),
        "questions": Signal(crowd.share(askers, QUIET), askers, crowd.questions),
        "sources": _sources(sources, crowd, claims),
        "coordination": Signal(min(len(campaign), MANY) / MANY, len(campaign), campaign),
        "new_accounts": Signal(len(new) / len(claims), len(new), new),
    }


def values(found: dict[str, Signal]) -> dict[str, float]:
    return {name: signal.value for name, signal in found.items()}


def first_by_writer(members: list[Member]) -> list[Member]:
    first: dict[str, Member] = {}
    for member in members:
        first.setdefault(member.post.writer, member)
    return list(first.values())


def _wording(claims: list[Member], reader: Weights) -> Signal:
    """The logarithm of a probability has a ceiling, so no topic can make a story look false."""
    chances = [reader.probability(claim_tokens(member)) for member in claims]
    value = log(max(sum(chances) / len(chances), 0.001) / TYPICAL)
    order = sorted(range(len(claims)), key=chances.__getitem__, reverse=value > 0)
    return Signal(value, len(claims), [claims[place] for place in order])


def _sources(sources: int, crowd: Crowd, claims: list[Member]) -> Signal:
    """Sources count for less among copies. Those who report that a claim is false are not sources for it."""
    against = first_by_writer([member for member in crowd.denials if not member.comment])
    number = max(min(sources - len(against), len(claims)), 1)
    return Signal(log(min(number, MANY)) * number / len(claims), number, _originals(claims[:MANY], min(number, CITED)))


def _originals(claims: list[Member], count: int) -> list[Member]:
    originals: list[Member] = []
    for member in claims:
        if not any(map(member.repeats, originals)):
            originals.append(member)
            if len(originals) == count:
                break
    return originals
