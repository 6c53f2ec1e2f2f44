"""Whether a cluster is a story: enough authors, varied words, and news rather than chatter."""

from collections import Counter
from math import log, log2

from tipwire.cluster.sources import source_sizes
from tipwire.cluster.story import Story
from tipwire.settings import Settings

ONE_WORD_PENALTY = 0.45  # off the news score of a cluster whose posts have just one word in common
ONE_SOURCE_PENALTY = 0.25  # off that of a cluster of copies,
MANY_SOURCES = 12  # falling to nothing at this many sources


def qualifies(story: Story, settings: Settings) -> bool:
    if len(story.reporters) < settings.min_uniques or story.size < story.open_check_size:
        return False
    story.open_check_size = story.size + story.size // 32  # what follows reads every post
    uses = Counter(term for member in story.members.values() if not member.comment for term in member.terms)
    if _entropy(uses) < settings.min_entropy:
        return False
    return not story.news_total or _newsworthiness(story, uses) >= settings.min_story_news  # 0: there is no filter


def _entropy(uses: Counter[int]) -> float:
    total = uses.total()
    return sum(count / total * log2(total / count) for count in uses.values())


def _newsworthiness(story: Story, uses: Counter[int]) -> float:
    """The mean news score of a cluster's posts, lowered if they agree on little or have few sources."""
    agreement = uses.most_common(2)[-1][1] / story.reports  # the share that use its second most common term
    corroboration = min(log(len(source_sizes(story.members.values())), MANY_SOURCES), 1)
    penalty = ONE_WORD_PENALTY * (1 - agreement) + ONE_SOURCE_PENALTY * (1 - corroboration)
    return max(story.news_total / story.reports - penalty, 0)
