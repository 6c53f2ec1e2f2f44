"""Whether a cluster is a story: varied words, and news rather than chatter."""

from collections import Counter
from math import log, log2
from statistics import fmean

from tipwire.cluster.sources import source_sizes
from tipwire.cluster.story import Story
from tipwire.messages import Member
from tipwire.settings import Settings

ONE_WORD_PENALTY = 0.45  # off the news score of a cluster whose posts have just one word in common
ONE_SOURCE_PENALTY = 0.25  # off that of a cluster of copies,
MANY_SOURCES = 12  # falling to nothing at this many sources
UNSCORED = 0.85  # stands in for the news score in a language with no filter, so that the penalties still tell


def reads_like_news(story: Story, settings: Settings) -> bool:
    reports = [member for member in story.members.values() if not member.comment]
    uses = Counter(term for member in reports for term in member.terms)
    return _entropy(uses) >= settings.min_entropy and _newsworthiness(reports, uses) >= settings.min_story_news


def _entropy(uses: Counter[int]) -> float:
    total = uses.total()
    return sum(count / total * log2(total / count) for count in uses.values())


def _newsworthiness(reports: list[Member], uses: Counter[int]) -> float:
    """The mean news score of a cluster's posts, lowered if they agree on little or have few sources."""
    agreement = uses.most_common(2)[-1][1] / len(reports)  # the share that use its second most common term
    corroboration = min(log(len(source_sizes(reports)), MANY_SOURCES), 1)
    penalty = ONE_WORD_PENALTY * (1 - agreement) + ONE_SOURCE_PENALTY * (1 - corroboration)
    return max(fmean(UNSCORED if member.news is None else member.news for member in reports) - penalty, 0)
