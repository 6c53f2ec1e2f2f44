"""The posts closest to a story's centroid, the mean of its TF-IDF vectors."""

from tipwire.messages import Member

MAX_OVERLAP = 0.6  # the Jaccard index of two posts' terms above which the second adds nothing


def representatives(members: list[Member], centroid: dict[int, float], count: int) -> list[Member]:
    """The closest post, then the next closest ones that say something else. Among equals the earliest wins."""
    wordings: dict[tuple[int, ...], Member] = {}  # idf drifts, so copies score a little apart: only the first competes
    for member in members:
        if member.post.text and not member.comment:
            wordings.setdefault(tuple(member.terms), member)
    chosen: list[Member] = []
    for member in sorted(wordings.values(), key=lambda member: -member.cosine(centroid)):
        if all(_overlap(member, other) <= MAX_OVERLAP for other in chosen):
            chosen.append(member)
            if len(chosen) == count:
                break
    return chosen


def _overlap(one: Member, other: Member) -> float:
    shared = len(set(one.terms).intersection(other.terms))
    return shared / (len(one.terms) + len(other.terms) - shared or 1)
