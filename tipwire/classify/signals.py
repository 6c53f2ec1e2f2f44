"""The evidence about a story, as numbers. Training and the stage both get it from here."""

import re
from datetime import timedelta
from functools import cache, lru_cache
from itertools import combinations
from math import log
from typing import Literal, NamedTuple
from zlib import crc32

from msgspec import Struct

from tipwire.core.messages import TERMS, TOKENS, Member
from tipwire.core.posts import Post
from tipwire.language import Language
from tipwire.language.claims import READ
from tipwire.models.linear import Weights

CACHED = 1 << 13

Stance = Literal["deny", "query", "comment"]
DENIAL, QUESTION = 0.3, 0.4  # the probabilities from which a reply counts as one

_SHAPES = {
    "link": re.compile("https?:"),
    "number": re.compile(r" \d"),
    "quotation": re.compile('["“]'),
    "colon": re.compile(": "),
    "label": re.compile(r"^\W*[A-Z]{4}"),
    "brief": re.compile("^.{0,80}$"),
}

BURST = timedelta(minutes=15)
CAMPAIGN = 3  # accounts that copy each other
COMPARED = 16  # posts

WORDED = 12  # the claims whose wording is read
TYPICAL = 0.3  # what the wording model gives an average report, which counts neither way
QUIET = 8  # authors added to every story, so that one reply of two is not half of it
MANY = 8  # more sources or coordinated accounts than this add nothing
CITED = 5  # the posts that a reason cites


class Readers(NamedTuple):
    """The models that read one post."""

    wording: Weights  # is this report worded like a rumour?
    denial: Weights  # does this reply deny?
    question: Weights  # does it ask for evidence?


class Signal(Struct):
    value: float  # zero when there is no evidence
    number: int  # of the authors, sources or posts behind it
    members: list[Member]


class Stances(NamedTuple):
    """A story's posts by what they do: make its claim, deny it, question it or only remark on it."""

    claims: list[Member]  # reports that deny nothing, less reposts unless there is nothing else
    denials: list[Member]
    questions: list[Member]
    remarks: list[Member]

    def share(self, number: int, others: int) -> float:
        """Of the authors of the claims, questions and remarks, and so many others."""
        return number / (_authors(self.claims + self.questions + self.remarks) + others) if number else 0.0


def signals(sample: list[Member], sources: int, readers: Readers, language: Language) -> dict[str, Signal]:
    """Empty if no post makes a claim. A denial moves no other signal down, so it always raises the score."""
    stances = by_stance(sample, readers, language)
    if not stances.claims:
        return {}
    deniers, askers = _authors(stances.denials), _authors(stances.questions)
    claims = first_by_writer(stances.claims)
    new = [member for member in claims if member.post.is_from_new_account and not member.post.is_repost]
    campaign = _coordinated(new)
    return {
        "wording": _wording(claims[:WORDED], readers.wording),
        "denials": Signal(stances.share(deniers, deniers + QUIET), deniers, stances.denials),
        "questions": Signal(stances.share(askers, QUIET), askers, stances.questions),
        "sources": _sources(sources, stances, claims),
        "coordination": Signal(min(len(campaign), MANY) / MANY, len(campaign), campaign),
        "new_accounts": Signal(len(new) / len(claims), len(new), new),
    }


def values(found: dict[str, Signal]) -> dict[str, float]:
    return {name: signal.value for name, signal in found.items()}


def by_stance(sample: list[Member], readers: Readers, language: Language) -> Stances:
    """A story that began by calling something false is not denied by those who do the same."""
    debunks = next((language.claims(member.post.text).refutes for member in sample if not member.comment), False)
    stances = Stances([], [], [], [])
    reposts: list[Member] = []
    replies = {"deny": stances.denials, "query": stances.questions, "comment": stances.remarks}
    for member in sample:
        post = member.post
        outright = language.claims(post.text).refutes
        if member.comment:  # the stance model learnt from replies, and would take any "not" in a report for a denial
            only_repeats = post.is_repost or (outright and debunks)
            replies["comment" if only_repeats else stance(member, readers, language)].append(member)
        elif outright and not debunks:
            (stances.remarks if post.is_repost else stances.denials).append(member)
        else:
            (reposts if post.is_repost else stances.claims).append(member)
    return stances if stances.claims else stances._replace(claims=reposts)


def stance(reply: Member, readers: Readers, language: Language) -> Stance:
    tokens, text = reply_tokens(reply, language), reply.post.text
    if language.claims(text).refutes:
        return "deny"
    if readers.denial.probability(tokens) >= DENIAL and not (language.rules and language.rules.believes(text)):
        return "deny"
    return "query" if readers.question.probability(tokens) >= QUESTION else "comment"


def claim_tokens(member: Member) -> list[int]:
    return [*member.terms, *member.style, *_shapes(member.post.text)]


def reply_tokens(member: Member, language: Language) -> list[int]:
    return [*member.terms, *member.style, *_doubts(member.post.text, language)]


def first_by_writer(members: list[Member]) -> list[Member]:
    first: dict[str, Member] = {}
    for member in members:
        first.setdefault(member.post.writer, member)
    return list(first.values())


@lru_cache(CACHED)
def _shapes(text: str) -> tuple[int, ...]:
    return tuple(_mark(name) for name, pattern in _SHAPES.items() if pattern.search(text, 0, READ))


@lru_cache(CACHED)
def _doubts(text: str, language: Language) -> tuple[int, ...]:
    """Twice over, as each stands for many words."""
    lowered = text[:READ].lower()
    doubts = language.rules.doubts if language.rules else {}
    return 2 * tuple(_mark(name) for name, pattern in doubts.items() if pattern.search(lowered))


@cache
def _mark(name: str) -> int:
    """A style token for what the tokeniser drops or cannot see: the shape of a post, or a word of doubt."""
    return TERMS + crc32(f"<{name}>".encode()) % (TOKENS - TERMS)


def _authors(members: list[Member]) -> int:
    return len({member.post.author for member in members})


def _coordinated(members: list[Member]) -> list[Member]:
    """Those of these posts that nearly copy another account's within minutes, if enough accounts do."""
    copies: dict[str, Member] = {}
    for one, other in combinations(members[:COMPARED], 2):
        if one.repeats(other) and _in_burst(one.post, other.post):
            copies |= {one.post.id: one, other.post.id: other}
    found = list(copies.values())
    return found if _authors(found) >= CAMPAIGN else []


def _in_burst(one: Post, other: Post) -> bool:
    return one.author != other.author and abs(one.created_at - other.created_at) <= BURST


def _wording(claims: list[Member], reader: Weights) -> Signal:
    """The logarithm of a probability has a ceiling, so no topic can make a story look false."""
    chances = [reader.probability(claim_tokens(member)) for member in claims]
    value = log(max(sum(chances) / len(chances), 0.001) / TYPICAL)
    order = sorted(range(len(claims)), key=chances.__getitem__, reverse=value > 0)
    return Signal(value, len(claims), [claims[place] for place in order])


def _sources(sources: int, stances: Stances, claims: list[Member]) -> Signal:
    """Sources count for less among copies. Those who report that a claim is false are not sources for it."""
    against = first_by_writer([member for member in stances.denials if not member.comment])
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
