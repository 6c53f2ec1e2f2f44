"""How a story ranks against others, and how grave it is."""

from collections import defaultdict
from math import log2, sqrt

from tipwire.core.events import Category, Severity
from tipwire.core.messages import Member, StoryCluster, mean_scores
from tipwire.core.posts import Post
from tipwire.language import Language
from tipwire.language.claims import Toll

LEAST_WEIGHT = 0.05
TOLL_WEIGHTS = {"low": 0.0, "medium": 0.0, "high": 0.3, "critical": 0.8}
FRESH_SECONDS = 6 * 3600
MANY_SOURCES = 50
MANY_VICTIMS = 10
TOLL_SHARE = 0.15  # of its writers


def rank(story: StoryCluster, severity: Severity, now: float) -> float:
    """What happened counts for more than how many talk of it, and what is new for more than what is known."""
    reports = [member for member in story.sample if not member.comment]
    news, gravity = mean_scores(reports) if reports else (0.0, 0.0)
    weight = LEAST_WEIGHT + gravity + TOLL_WEIGHTS[severity]
    backing = sqrt(log2(1 + story.sources) * log2(4 + story.posts_per_hour))
    freshness = 0.5 + 0.5 / (1 + max(now - story.first_seen, 0) / FRESH_SECONDS)
    novelty = 0.5 + 0.5 * story.novelty
    return round(10 * news * weight * backing * freshness * novelty, 1)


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
