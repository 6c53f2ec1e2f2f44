"""The posts that stand for a story: close to its centroid, the mean of its TF-IDF vectors, and worded like news."""

import re
from functools import lru_cache
from itertools import chain
from math import inf
from operator import itemgetter

from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.claims import Toll

CONTENDERS = 12  # the closest posts compete on their wording
NEWS_WEIGHT = 0.3
FULL_TERMS, TERM_WEIGHT = 16, 0.03  # each term counts for a post, up to a full sentence's worth

_FLAWS = {
    re.compile(r"(…|\.\.\.)(\s+https?:\S+)*\s*$"): 0.05,  # cut off
    re.compile(r"\bRT @"): 0.1,
    re.compile(r"^\W?@"): 0.1,  # addressed to someone
    re.compile(r"#[^#]*#[^#]*#"): 0.05,
    re.compile(r"[!?\U0001f300-\U0001faff]"): 0.05,
}


def by_wording(sample: list[Member]) -> list[list[Member]]:
    """The reports, with those that have the same terms together, each group oldest first."""
    wordings: dict[tuple[int, ...], list[Member]] = {}
    for member in sample:
        if member.post.text and not member.comment:
            wordings.setdefault(member.terms, []).append(member)
    return list(wordings.values())


def representatives(
    wordings: list[list[Member]], centroid: dict[int, float], count: int, language: Language, *, plain: bool
) -> list[Member]:
    """The headline, then the next closest posts that say something else. Among equals the earliest wins.

    A plain headline is simply the closest post.
    """
    firsts = [copies[0] for copies in wordings]  # idf drifts, so copies score a little apart: only the first competes
    closest = sorted([(member.cosine(centroid), member) for member in firsts], key=itemgetter(0), reverse=True)
    if closest and not plain:
        best = _worthiest(closest[:CONTENDERS])
        if stated := _dead(best[1], language):
            best = _with_higher_toll(stated, closest, wordings, language) or best
        closest.insert(0, best)
    chosen: list[Member] = []
    for _, member in closest:
        if not any(map(member.repeats, chosen)):
            chosen.append(member)
            if len(chosen) == count:
                break
    return chosen


def _worthiest(contenders: list[tuple[float, Member]]) -> tuple[float, Member]:
    """By cosine and merit. Flaws are costly to find, so they are sought only in a post that could win."""
    best, highest = contenders[0], -inf
    for cosine, member in contenders:
        score = cosine + NEWS_WEIGHT * (member.news or 0) + TERM_WEIGHT * min(len(member.terms), FULL_TERMS)
        if score > highest and (score := score - _flaws(member.post.text)) > highest:
            best, highest = (cosine, member), score
    return best


def _with_higher_toll(
    stated: int, closest: list[tuple[float, Member]], wordings: list[list[Member]], language: Language
) -> tuple[float, Member] | None:
    """A headline's death toll gives way to a higher one that two writers have reached."""
    toll = Toll()
    for member in chain.from_iterable(copies for copies in wordings if _dead(copies[0], language) > stated):
        toll.hear(member.post.writer, _dead(member, language))
    current = [pair for pair in closest if _dead(pair[1], language) == toll.agreed] if toll.agreed else []
    return _worthiest(current[:CONTENDERS]) if current else None


def _dead(member: Member, language: Language) -> int:
    """The exact death toll that a post gives, or 0."""
    said = language.claims(member.post.text)
    return dict(said.tolls).get("dead", 0) if said.tolls and "dead" not in dict(said.vague) else 0


@lru_cache(1 << 12)
def _flaws(text: str) -> float:
    return sum(penalty for pattern, penalty in _FLAWS.items() if pattern.search(text[:1000]))
