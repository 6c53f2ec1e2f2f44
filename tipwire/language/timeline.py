"""The posts that add something to a story. Summarize shows them, and cluster holds on to them for it."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import islice
from math import log1p
from typing import Literal, NamedTuple

from tipwire.core.events import Turn
from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.tokens import terms_of

KEY_TERMS = 24
NEW_KEY_TERMS = 3  # make a detail
NEW_TERMS = 4  # of any kind: with fewer, a turn has been told
LEAST_NEWS, TURN_GRAVITY = 0.5, 0.12
DENIALS = 2
WORTH = {"denial": 4.0, "toll": 2.0, "turn": 1.5, "detail": 0.0}
SPREAD = 0.5  # what a step is worth for each factor of e in the minutes around it


class Step(NamedTuple):
    kind: Literal["toll", "denial", "detail"]
    member: Member
    adds: str | None = None
    turn: Turn | None = None


def is_report(member: Member, language: Language) -> bool:
    """Whether it tells news, and is no wish, plea, reaction or fragment."""
    if member.comment or not member.post.text or (member.news is not None and member.news < LEAST_NEWS):
        return False
    return not language.remark(member.post.text)


def is_turn(member: Member, told: Set[int], language: Language) -> bool:
    """Whether it reports an order, arrest, rescue, impact or correction, in terms that have not been told."""
    if member.copy or member.comment or (member.news is not None and member.news < LEAST_NEWS):
        return False
    turn = _turn(member, set(member.terms) - told, language)
    return turn not in (None, "statement") and is_report(member, language)


def steps(
    members: Iterable[Member], centroid: dict[int, float], tolls: Mapping[str, str], language: Language, limit: int
) -> list[Step]:
    """At most `limit`, oldest first. The latest stays, and the others by their worth and how they cover its life."""
    found = list(_all_steps(members, centroid, tolls, language))
    worths = [_worth(step) for step in found]
    times = [step.member.post.created_at.timestamp() for step in found]
    while len(found) > limit:
        gaps = [times[place + 1] - times[max(place - 1, 0)] for place in range(len(found) - 1)]
        least = min(range(len(gaps)), key=lambda place: worths[place] + SPREAD * log1p(gaps[place] / 60))
        del found[least], worths[least], times[least]
    return found


def _all_steps(
    members: Iterable[Member], centroid: dict[int, float], tolls: Mapping[str, str], language: Language
) -> Iterator[Step]:
    key_terms = frozenset(islice(centroid, KEY_TERMS))
    told: set[int] = set()
    denials: list[Member] = []
    for member in members:
        post = member.post
        if language.claims(post.text).denies and _denies_story(member, key_terms, denials, language):
            denials.append(member)
            yield Step("denial", member)
        elif post.id in tolls:
            yield Step("toll", member, tolls[post.id])
        elif member.copy or member.comment or (member.news is not None and member.news < LEAST_NEWS):
            continue
        elif step := _development(member, set(member.terms) - told, key_terms, language):
            yield step
        else:
            continue
        told.update(member.terms)


def _development(member: Member, new: set[int], key_terms: frozenset[int], language: Language) -> Step | None:
    turn = _turn(member, new, language)
    if (turn or len(new & key_terms) >= NEW_KEY_TERMS) and is_report(member, language):
        return Step("detail", member, None, turn)
    return None


def _turn(member: Member, new: Set[int], language: Language) -> Turn | None:
    may_turn = len(new) >= NEW_TERMS and (member.gravity or 0) >= TURN_GRAVITY
    return language.turn(member.post.text) if may_turn else None


def _denies_story(member: Member, key_terms: frozenset[int], earlier: list[Member], language: Language) -> bool:
    """What it denies must be in the story's own words. A bare "this is fake" must not be part of a side argument."""
    post = member.post
    if len(earlier) == DENIALS or any(member.repeats(it) or post.writer == it.post.writer for it in earlier):
        return False
    said = language.claims(post.text)
    denied = terms_of(language.tokenise(said.denied))
    if denied:
        return len(key_terms.intersection(denied)) >= min(2, len(denied))
    return said.refutes and (not member.comment or member.answers_report)


def _worth(step: Step) -> float:
    kind = "turn" if step.turn and step.turn != "statement" else step.kind
    return WORTH[kind] + 2 * (step.member.gravity or 0)
