"""The posts that stand for a story: close to its centroid, the mean of its TF-IDF vectors, and worded like news."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from math import inf, log1p
from operator import itemgetter

from tipwire.core.messages import Member
from tipwire.language import Language

NEAR = 0.4  # of the highest cosine: such posts compete on their wording
NEWS_WEIGHT, GRAVITY_WEIGHT, TOLL_WEIGHT = 0.4, 0.35, 0.3
AGE_WEIGHT, FRESH = 0.06, timedelta(hours=3)
UNSOUND = 1.0
SMALL_TOLL = 10
AFTERSHOCK = 1.0  # magnitudes
FULL_TERMS, TERM_WEIGHT = 16, 0.025  # each term counts for a post, up to a full sentence's worth

_FLAWS = {
    re.compile(r"(?:…|\.\.\.)(?:\s+(?:https?:|#)\S+)*\s*$"): 0.2,  # cut off
    re.compile(r"\|"): 0.05,  # a feed's name or byline
    re.compile(r"\bRT @"): 0.1,
    re.compile(r"^\W?@"): 0.1,  # addressed to someone
    re.compile(r"#[^#]*#[^#]*#"): 0.05,
    re.compile(r"[!?\U0001f300-\U0001faff]"): 0.05,
}


def representatives(
    sample: list[Member], centroid: dict[int, float], dead: int | None, count: int, language: Language, *, plain: bool
) -> list[Member]:
    """The headline, then the next closest posts that say something else. Among equals the earliest wins.

    A plain headline is simply the closest post.
    """
    firsts: dict[tuple[int, ...], Member] = {}  # idf drifts, so copies score a little apart: only the first competes
    for member in sample:
        if member.post.text and not member.comment:
            firsts.setdefault(member.terms, member)
    closest = sorted([(it.cosine(centroid), it) for it in firsts.values()], key=itemgetter(0), reverse=True)
    if not closest:
        return []
    chosen = [closest[0][1] if plain else _worthiest(closest, sample[-1].post.created_at, dead, language)]
    for _, member in closest:
        if len(chosen) == count:
            break
        if not any(map(member.repeats, chosen)) and (plain or not _has_other_toll(member, dead, language)):
            chosen.append(member)
    return chosen


def is_sound(member: Member, dead: int | None, language: Language) -> bool:
    """Whether a story may stand behind a post: it is no remark or plea, and gives no other death toll."""
    text = member.post.text
    if language.remark(text) or (language.rules and language.rules.sells(text)):
        return False
    return not _has_other_toll(member, dead, language)


def _worthiest(closest: list[tuple[float, Member]], latest: datetime, dead: int | None, language: Language) -> Member:
    """By cosine and merit. Flaws are costly to find, so they are sought only in a post that could win."""
    merits = []
    for cosine, member in closest:
        has_toll = dead is not None and dead in _death_tolls(member, language)
        if cosine >= NEAR * closest[0][0] or has_toll:
            merits.append((cosine + _merit(member, latest) + TOLL_WEIGHT * has_toll, member))
    best, highest = closest[0][1], -inf
    for score, member in sorted(merits, key=itemgetter(0), reverse=True):
        if score <= highest:
            break
        score -= _flaws(member.post.text)
        if score > highest:
            is_fit = is_sound(member, dead, language) and not _is_aftershock(member, closest, language)
            score -= UNSOUND * (not is_fit)
        if score > highest:
            best, highest = member, score
    return best


def _merit(member: Member, latest: datetime) -> float:
    merit = NEWS_WEIGHT * (member.news or 0) + GRAVITY_WEIGHT * (member.gravity or 0)
    merit += TERM_WEIGHT * min(len(member.terms), FULL_TERMS)
    return merit - AGE_WEIGHT * log1p((latest - member.post.created_at) / FRESH)


def _is_aftershock(member: Member, closest: list[tuple[float, Member]], language: Language) -> bool:
    """Whether most writers tell of a far stronger quake, which is not revised down, and this one gives no toll."""
    own = _magnitude(member, language)
    if not own or _death_tolls(member, language):
        return False
    told = [(_magnitude(it, language), it.post) for _, it in closest]
    stronger = {post.writer for magnitude, post in told if magnitude >= own + AFTERSHOCK}
    lesser = [post for magnitude, post in told if 0 < magnitude < own + AFTERSHOCK]
    is_revised = any(language.turn(post.text) == "correction" for post in lesser)
    return len(stronger) > len({post.writer for post in lesser}) and not is_revised


def _magnitude(member: Member, language: Language) -> float:
    return next((it.size or 0 for it in language.claims(member.post.text).hazards if it.kind == "magnitude"), 0)


def _has_other_toll(member: Member, dead: int | None, language: Language) -> bool:
    """A figure that the story does not show is doubtful too, unless it is small."""
    stated = _death_tolls(member, language)
    if dead is not None:
        return any(count != dead for count in stated)
    return any(count > SMALL_TOLL for count in stated)


def _death_tolls(member: Member, language: Language) -> list[int]:
    figures = language.claims(member.post.text).figures
    return [it.count for it in figures if it.kind == "dead" and not (it.partial or it.implied)]


@lru_cache(1 << 12)
def _flaws(text: str) -> float:
    return sum(penalty for pattern, penalty in _FLAWS.items() if pattern.search(text[:1000]))
