"""Whether a cluster is a story: varied words, and news rather than chatter."""

from collections import Counter
from itertools import chain
from math import fsum, log, log2

import numpy as np

from tipwire.cluster.copies import source_sizes
from tipwire.cluster.story import Story
from tipwire.core.messages import Member
from tipwire.core.settings import Settings

ONE_WORD_PENALTY = 0.7  # off the news score of a cluster whose posts have just one word in common
SOURCES, CORROBORATION = (1, 7, 14), (-0.25, -0.055, 0.1)  # what so many independent sources add to it
UNSCORED = 0.85  # stands in for the news score in a language with no filter, so that the penalties still tell


def reads_like_news(story: Story, settings: Settings) -> bool:
    reports = [member for member in story.members.values() if not member.comment]
    uses = Counter(chain.from_iterable([member.terms for member in reports]))
    return _is_newsworthy(reports, uses, settings.min_story_news) and _entropy(uses) >= settings.min_entropy


def _entropy(uses: Counter[int]) -> float:
    total = uses.total()
    return sum([count / total * log2(total / count) for count in uses.values()])


def _is_newsworthy(reports: list[Member], uses: Counter[int], least: float) -> bool:
    """Judged by the mean news score of a cluster's posts, lowered if they agree on little or have few sources."""
    agreement = sorted(uses.values())[-2:][0] / len(reports)  # the share that use its second most common term
    news = fsum([UNSCORED if member.news is None else member.news for member in reports]) / len(reports)
    margin = news - ONE_WORD_PENALTY * (1 - agreement) - least
    if -CORROBORATION[-1] <= margin < -CORROBORATION[0]:  # only then can sources, which are costly to count, matter
        margin += np.interp(log(len(source_sizes(reports))), np.log(SOURCES), CORROBORATION)
    return bool(margin >= 0) or not least
