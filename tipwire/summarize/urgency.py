"""How fast a story grows, how it ranks against others, and how grave it is."""

from collections import defaultdict
from datetime import UTC, datetime
from math import fsum, log2

from tipwire.core.events import Category, Severity
from tipwire.core.messages import SAMPLE, USUAL_NEWS, Member, StoryCluster
from tipwire.core.posts import Post
from tipwire.language import Language
from tipwire.language.claims import Toll

RECENT_SECONDS = 900
MANY_SOURCES = 50
MANY_VICTIMS = 10
TOLL_SHARE = 0.15  # of its writers


def posts_per_hour(story: StoryCluster, now: float) -> int:
    """Over the last quarter of an hour, or as much of it as the newest posts cover."""
    since = datetime.fromtimestamp(now - RECENT_SECONDS, UTC)
    recent = [member for member in story.newest if member.post.created_at > since]
    span = max(now - recent[0].post.created_at.timestamp(), 1) if len(recent) == SAMPLE else RECENT_SECONDS
    return round(len(recent) * 3600 / span)


def rank(sample: list[Member], sources: int, growth: int) -> float:
    """Newsworthiness, times the logarithms of sources and growth, so that no one of them decides alone."""
    scores = [USUAL_NEWS if member.news is None else member.news for member in sample if not member.comment]
    return round(fsum(scores) / (len(scores) or 1) * log2(1 + sources) * log2(2 + growth), 1)


def severity(sample: list[Member], sources: int, category: Category | None, language: Language) -> Severity:
    """In other beats than disaster and conflict, a toll counts only if it is much of the story."""
    harmful = category in ("disaster", "conflict")
    tolls: defaultdict[str, Toll] = defaultdict(Toll)
    reports = [member.post for member in sample if not member.comment]
    counting = [post for post in reports if language.claims(post.text).tolls]
    if counting and (harmful or category is None or _writers(counting) >= TOLL_SHARE * _writers(reports)):
        for post in counting:
            for kind, count in language.claims(post.text).tolls:
                tolls[kind].hear(post.writer, count)
    if tolls["dead"].agreed >= MANY_VICTIMS:
        return "critical"
    if tolls["dead"].agreed or tolls["injured"].agreed >= MANY_VICTIMS:
        return "high"
    return "medium" if harmful or sources >= MANY_SOURCES else "low"


def _writers(posts: list[Post]) -> int:
    return len({post.writer for post in posts})
