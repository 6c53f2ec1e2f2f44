"""The posts closest to a story's centroid, the mean of its TF-IDF vectors."""

from itertools import repeat
from operator import mul

from tipwire.messages import Member

MAX_OVERLAP = 0.6  # the Jaccard index of two posts' terms above which the second adds nothing


def representatives(members: list[Member], centroid: dict[int, float], count: int) -> list[Member]:
    """The closest post, then the next closest ones that say something else. Among equals the earliest wins."""

    def cosine(member: Member) -> float:
        total: float = sum(map(mul, member.weights, map(centroid.get, member.terms, repeat(0.0))))
        return total

    # Idf drifts, so copies differ in their last digits: only the first of each wording competes.
    wordings = {tuple(member.terms): member for member in reversed(members) if member.post.text}
    chosen: list[Member] = []
    for member in sorted(reversed(wordings.values()), key=cosine, reverse=True):
        if not chosen or not (member.comment or any(_overlap(member, other) > MAX_OVERLAP for other in chosen)):
            chosen.append(member)
            if len(chosen) == count:
                break
    return chosen


def _overlap(one: Member, other: Member) -> float:
    shared = len(set(one.terms).intersection(other.terms))
    return shared / (len(one.terms) + len(other.terms) - shared)
