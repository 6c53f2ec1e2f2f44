"""Which of a story's posts go with it to the later stages. The sample is small, so that a large story costs no more."""

from collections.abc import Iterable, Set
from datetime import UTC, datetime, timedelta
from heapq import nlargest
from itertools import chain, islice, takewhile, zip_longest
from operator import attrgetter

from tipwire.cluster.story import Sample, Story
from tipwire.core.messages import LISTED, Member
from tipwire.language import Language, timeline
from tipwire.models.outlets import outlets

NEWEST_REPORTS, NEWEST_COPIES = 32, 12  # and the comments among the listed posts
EARLIEST, CENTRAL, DEVELOPMENTS = 6, 8, 20
DENIALS, TRUSTED, OUTLETS = 8, 3, 4
MANY_REPLIES = 50  # among the listed posts
KEY_TERMS, LONG_BEFORE = 6, timedelta(hours=1)
PACE_SECONDS = 900
TOPIC_POSTS, TOPIC_STORIES = 96, 32

_TIME = attrgetter("post.created_at")


def lasts(sample: Sample, story: Story, growth: float, language: Language) -> bool:
    """Whether the posts since the story's last report leave it much as the sample has it."""
    if story.revised or story.size - sample.size >= max(min(sample.size * growth, NEWEST_REPORTS), 1):
        return False
    newest = islice(reversed(story.members.values()), max(story.size - story.reported_size, 0))
    return not any(_cannot_wait(member, sample, language) for member in newest)


def _cannot_wait(member: Member, sample: Sample, language: Language) -> bool:
    """One denial can change the verdict, and one turn the timeline."""
    if member.copy:
        return False
    return language.claims(member.post.text).denies or timeline.is_turn(member, sample.centroid.keys(), language)


def first_post(members: list[Member], centroid: dict[int, float], language: Language) -> Member | None:
    """The first report, leaving aside one that came long before the story with at most one of its key terms."""
    key = set(islice(centroid, KEY_TERMS))
    for member, later in zip_longest(members[:LISTED], members[1 : LISTED + 1]):
        soon_followed = not later or later.post.created_at - member.post.created_at < LONG_BEFORE
        if (soon_followed or len(key.intersection(member.terms)) > 1) and timeline.is_report(member, language):
            return member
    return members[0] if members else None


def draw(
    story: Story,
    members: list[Member],
    centroid: dict[int, float],
    tolls: dict[str, str],
    trusted: Set[str],
    language: Language,
) -> list[Member]:
    """Oldest first. It is drawn from the last sample and the posts since, unless the story has lost some."""
    if len(members) <= NEWEST_REPORTS + EARLIEST + CENTRAL:
        return members
    newest = _newest(members[-LISTED:])
    since = members[-max(story.size - (story.sample.size if story.sample else story.reported_size), 1) :]
    pool = {member.post.id: member for member in map(story.members.get, story.reported) if member}
    if len(pool) < len(story.reported):
        since = members
    pool |= {member.post.id: member for member in since}
    pool |= {post_id: story.members[post_id] for post_id in tolls if post_id in story.members}
    older = sorted([member for post_id, member in pool.items() if post_id not in newest], key=_TIME)
    evidence = _evidence(_still_heard(older, newest.values(), trusted), trusted, language)
    kept = {member.post.id for member in (*_summary(older, centroid, tolls, language), *evidence)}
    return sorted([*(member for member in older if member.post.id in kept), *newest.values()], key=_TIME)


def topic_post_ids(stories: list[Story], sampled: list[Member]) -> list[str]:
    """Evenly spaced reports of a topic's stories. The step doubles as the topic grows, so most went out before."""
    held = [story.members.values() for story in stories]
    step = 1 << (sum(map(len, held)) // TOPIC_POSTS).bit_length()
    known = {member.post.id for member in sampled}
    spaced = islice(chain.from_iterable(held), 0, None, step)
    reports = (member.post for member in spaced if not member.comment and not member.copy)
    return [post.id for post in reports if post.id not in known]


def posts_per_hour(story: Story, now: float) -> int:
    """Over the last quarter of an hour, or as much of it as the listed posts cover."""
    since = datetime.fromtimestamp(now - PACE_SECONDS, UTC)
    times = map(_TIME, islice(reversed(story.members.values()), LISTED))
    recent = list(takewhile(since.__lt__, times))
    span = max(now - recent[-1].timestamp(), 1) if len(recent) == LISTED else PACE_SECONDS
    return round(len(recent) * 3600 / span)


def _newest(listed: list[Member]) -> dict[str, Member]:
    """Copies do not crowd out the reports in their own words."""
    originals = [member for member in listed if not member.comment and not member.copy]
    copies = [member for member in listed if not member.comment and member.copy]
    comments = [member for member in listed if member.comment]
    chosen = originals[-NEWEST_REPORTS:] + copies[-NEWEST_COPIES:] + comments
    return {member.post.id: member for member in chosen}


def _summary(
    older: list[Member], centroid: dict[int, float], tolls: dict[str, str], language: Language
) -> list[Member]:
    """The earliest, the closest to the centroid and the latest developments."""
    reports = (member for member in older if member.post.text and not member.comment and not member.copy)
    central = nlargest(CENTRAL, reports, key=lambda member: member.cosine(centroid))
    steps = [step.member for step in timeline.steps(older, centroid, tolls, language, DEVELOPMENTS)]
    return [*older[:EARLIEST], *central, *steps]


def _still_heard(older: list[Member], newest: Iterable[Member], trusted: Set[str]) -> list[Member]:
    """Any long conversation has a few who cry hoax. Kept for ever, they would outweigh its latest replies."""
    if sum(member.comment for member in newest) < MANY_REPLIES:
        return older
    return [it for it in older if not it.comment or it.post.is_from_prominent_account or it.post.author in trusted]


def _evidence(older: list[Member], trusted: Set[str], language: Language) -> list[Member]:
    """What a verdict rests on, so that no flood of later posts washes it out."""
    own = [member for member in older if not member.post.is_repost]
    denials = [member for member in own if language.claims(member.post.text).denies]
    vouching = [member for member in own if member.post.author in trusted] if trusted else []
    by_outlet = {site: it for it in reversed(older) if it.post.links and not it.comment for site in outlets(it.post)}
    return [*denials[-DENIALS:], *vouching[-TRUSTED:], *list(by_outlet.values())[-OUTLETS:]]
