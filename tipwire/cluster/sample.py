"""Which of a story's posts go with a report of it."""

from datetime import timedelta
from heapq import nlargest
from itertools import islice, zip_longest

from tipwire import timeline
from tipwire.messages import Member

EARLIEST, CENTRAL, DEVELOPMENTS = 20, 12, 16
KEY_TERMS, LONG_BEFORE = 6, timedelta(hours=1)


def first_post(members: list[Member], centroid: dict[int, float]) -> Member | None:
    """A cluster may have begun with chatter, long before the story and with at most one of its key terms."""
    key = set(islice(centroid, KEY_TERMS))
    for member, later in zip_longest(members, members[1:]):
        soon_followed = not later or later.post.created_at - member.post.created_at < LONG_BEFORE
        if soon_followed or len(key.intersection(member.terms)) > 1:
            return member
    return None


def worth_keeping(older: list[Member], centroid: dict[int, float]) -> list[Member]:
    """Of the posts before the newest: the earliest, the closest to the centroid and the latest developments."""
    reports = (member for member in older if member.post.text and not member.comment)
    central = nlargest(CENTRAL, reports, key=lambda member: member.cosine(centroid))
    steps = [step.member for step in timeline.steps(older, centroid)][-DEVELOPMENTS:]
    kept = {member.post.id for member in (*older[:EARLIEST], *central, *steps)}
    return [member for member in older if member.post.id in kept]
