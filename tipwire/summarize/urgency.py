"""How fast a story grows, how it ranks against others, and how grave it is."""

from math import log2
from statistics import fmean

from tipwire.events import Category, Severity
from tipwire.messages import SAMPLE, Member, StoryCluster
from tipwire.timeline import claims

RECENT_SECONDS = 900
UNSCORED = 0.7  # stands in for the news score in a language with no filter
MANY_SOURCES = 50
MANY_VICTIMS = 10


def posts_per_hour(story: StoryCluster, now: float) -> int:
    """Over the last quarter of an hour, or as much of it as the newest posts cover."""
    ages = [age for member in story.newest if (age := now - member.post.created_at.timestamp()) < RECENT_SECONDS]
    span = max(ages[0], 1) if len(ages) == SAMPLE else RECENT_SECONDS
    return round(len(ages) * 3600 / span)


def rank(sample: list[Member], sources: int, growth: int) -> float:
    """Newsworthiness, times the logarithms of sources and growth, so that no one of them decides alone."""
    scores = [UNSCORED if member.news is None else member.news for member in sample if not member.comment]
    return round(fmean(scores or [0]) * log2(1 + sources) * log2(2 + growth), 1)


def severity(sample: list[Member], sources: int, category: Category | None) -> Severity:
    """Deaths count only in beats where they mean harm to the public, or where the beat is unknown."""
    if category in ("disaster", "conflict", None):
        dead, injured = _toll(sample, "dead"), _toll(sample, "injured")
        if dead >= MANY_VICTIMS:
            return "critical"
        if dead or injured >= MANY_VICTIMS:
            return "high"
    return "medium" if category in ("disaster", "conflict") or sources >= MANY_SOURCES else "low"


def _toll(sample: list[Member], kind: str) -> int:
    """The highest figure that two writers reach, so that one post cannot raise an alarm."""
    highest: dict[str, int] = {}
    for member in sample:
        for claimed, count in claims(member.post.text).tolls:
            if claimed == kind and not member.comment:
                highest[member.post.writer] = max(highest.get(member.post.writer, 0), count)
    return sorted([0, 0, *highest.values()])[-2]
