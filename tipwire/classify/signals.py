"""The evidence about a story, as numbers. Training and the stage both get it from here."""

import re
from datetime import UTC, timedelta
from functools import lru_cache
from itertools import combinations
from math import log
from typing import Literal, NamedTuple
from zlib import crc32

from msgspec import Struct

from tipwire.classify.model import Readers
from tipwire.core.messages import TERMS, TOKENS, Member
from tipwire.core.posts import Post
from tipwire.language import Language
from tipwire.language.claims import READ
from tipwire.models.linear import Weights

# What the tokeniser drops or cannot see: the shape of a post, and words of doubt.


CACHED = 1 << 13


def _mark(name: str) -> int:
    """Each mark is one more style token."""
    return TERMS + crc32(f"<{name}>".encode()) % (TOKENS - TERMS)


_SHAPES = {
    _mark("link"): re.compile("https?:"),
    _mark("number"): re.compile(r" \d"),
    _mark("quotation"): re.compile('["“]'),
    _mark("colon"): re.compile(": "),
    _mark("label"): re.compile(r"^\W*[A-Z]{4}"),
    _mark("brief"): re.compile("^.{0,80}$"),
}


def claim_tokens(member: Member) -> list[int]:
    return [*member.terms, *member.style, *_shapes(member.post.text)]


def reply_tokens(member: Member, language: Language) -> list[int]:
    return [*member.terms, *member.style, *_doubts(member.post.text, language)]


@lru_cache(CACHED)
def _shapes(text: str) -> tuple[int, ...]:
    return tuple(token for token, pattern in _SHAPES.items() if pattern.search(text, 0, READ))


@lru_cache(CACHED)
def _doubts(text: str, language: Language) -> tuple[int, ...]:
    """Twice over, as each stands for many words."""
    lowered = text[:READ].lower()
    doubts = language.rules.doubts if language.rules else {}
    return 2 * tuple(_mark(name) for name, pattern in doubts.items() if pattern.search(lowered))


# Sorts a story's posts by what they do: make its claim, deny it, question it or only remark on it.


Stance = Literal["deny", "query", "comment"]
DENIAL, QUESTION = 0.3, 0.4  # the probabilities from which a reply counts as one


class Crowd(NamedTuple):
    claims: list[Member]  # reports that deny nothing, less reposts unless there is nothing else
    denials: list[Member]
    questions: list[Member]
    remarks: list[Member]

    def share(self, number: int, others: int) -> float:
        """Of the authors of the claims, questions and remarks, and so many others."""
        return number / (authors(self.claims + self.questions + self.remarks) + others) if number else 0.0


def sort_crowd(sample: list[Member], readers: Readers, language: Language) -> Crowd:
    """A story that began by calling something false is not denied by those who do the same."""
    debunks = next((language.claims(member.post.text).refutes for member in sample if not member.comment), False)
    crowd = Crowd([], [], [], [])
    reposts: list[Member] = []
    replies = {"deny": crowd.denials, "query": crowd.questions, "comment": crowd.remarks}
    for member in sample:
        post = member.post
        outright = language.claims(post.text).refutes
        if member.comment:  # the stance model learnt from replies, and would take any "not" in a report for a denial
            replies[
                "comment" if post.is_repost or (outright and debunks) else stance(member, readers, language)
            ].append(member)
        elif outright and not debunks:
            (crowd.remarks if post.is_repost else crowd.denials).append(member)
        else:
            (reposts if post.is_repost else crowd.claims).append(member)
    return crowd if crowd.claims else crowd._replace(claims=reposts)


def stance(reply: Member, readers: Readers, language: Language) -> Stance:
    tokens, text = reply_tokens(reply, language), reply.post.text
    if language.claims(text).refutes:
        return "deny"
    if readers.denial.probability(tokens) >= DENIAL and not (language.rules and language.rules.believes(text)):
        return "deny"
    return "query" if readers.question.probability(tokens) >= QUESTION else "comment"


def authors(members: list[Member]) -> int:
    return len({member.post.author for member in members})


# What authors' profiles show. A field that is missing shows nothing.


NEW = timedelta(days=30)
BURST = timedelta(minutes=15)
CAMPAIGN = 3  # accounts
COMPARED = 16  # posts


def is_new(post: Post) -> bool:
    created = post.profile and post.profile.created_at
    if not created:
        return False
    return timedelta(0) <= post.created_at - created.replace(tzinfo=created.tzinfo or UTC) < NEW


def coordinated(members: list[Member]) -> list[Member]:
    """Those of these posts that nearly copy another account's within minutes, if enough accounts do."""
    copies: dict[str, Member] = {}
    for one, other in combinations(members[:COMPARED], 2):
        if one.repeats(other) and _in_burst(one.post, other.post):
            copies |= {one.post.id: one, other.post.id: other}
    found = list(copies.values())
    return found if authors(found) >= CAMPAIGN else []


def _in_burst(one: Post, other: Post) -> bool:
    return one.author != other.author and abs(one.created_at - other.created_at) <= BURST


WORDED = 12  # the claims whose wording is read
TYPICAL = 0.3  # what the wording model gives an average report, which counts neither way
QUIET = 8  # voices added to every crowd, so that one reply of two is not half of it
MANY = 8  # more sources or coordinated accounts than this add nothing
CITED = 5  # the posts that a reason cites


class Signal(Struct):
    value: float  # zero when there is no evidence
    number: int  # of the authors, sources or posts behind it
    members: list[Member]


def signals(sample: list[Member], sources: int, readers: Readers, language: Language) -> dict[str, Signal]:
    """Empty if no post makes a claim. A denial moves no other signal down, so it always raises the score."""
    crowd = sort_crowd(sample, readers, language)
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
