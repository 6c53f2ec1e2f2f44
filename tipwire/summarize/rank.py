"""How a story ranks against others."""

from math import log2, sqrt

from tipwire.core.messages import StoryCluster

LEAST_WEIGHT = 0.05
TOLL_WEIGHTS = {"low": 0.0, "medium": 0.0, "high": 0.3, "critical": 0.8}
FRESH_SECONDS = 6 * 3600


def rank(story: StoryCluster, news: float, gravity: float, now: float) -> float:
    """What happened counts for more than how many talk of it, and what is new for more than what is known."""
    weight = LEAST_WEIGHT + gravity + TOLL_WEIGHTS[story.severity]
    backing = sqrt(log2(1 + story.sources) * log2(4 + story.posts_per_hour))
    freshness = 0.5 + 0.5 / (1 + max(now - story.first_seen, 0) / FRESH_SECONDS)
    novelty = 0.5 + 0.5 * story.novelty
    return round(10 * news * weight * backing * freshness * novelty, 1)
