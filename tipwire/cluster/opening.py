"""Whether a cluster is a story: varied words, and news rather than chatter."""

from collections import Counter
from itertools import chain
from math import fsum, log, log2

import numpy as np

from tipwire.cluster.copies import source_sizes
from tipwire.cluster.story import Story
from tipwire.core.messages import Member
from tipwire.core.settings import Settings

SOURCES = (1, 7, 14)
UNSCORED = 0.85  # stands in for the news score in a language with no filter, so that the penalties still tell


def reads_like_news(story: Story, settings: Settings) -> bool:
    reports = [member for member in story.members.values() if not member.comment]
    uses = Counter(chain.from_iterable([member.terms for member in reports]))
    return _is_newsworthy(reports, uses, settings) and _entropy(uses) >= settings.min_entropy


def _entropy(uses: Counter[int]) -> float:
    total = uses.total()
    return sum([count / total * log2(total / count) for count in uses.values()])


def _is_newsworthy(reports: list[Member], uses: Counter[int], settings: Settings) -> bool:
    """Judged by the mean news score of a cluster's posts, lowered if they agree on little or have few sources."""
    p, least = settings.detector, settings.min_story_news
    corroboration = (-p.open_one_source, -p.open_seven_sources, p.open_many_sources)
    agreement = sorted(uses.values())[-2:][0] / len(reports)  # the share that use its second most common term
    news = fsum([UNSCORED if member.news is None else member.news for member in reports]) / len(reports)
    margin = news - p.open_one_word * (1 - agreement) - least
    if -max(corroboration) <= margin < -min(corroboration):  # only then can sources, which are costly to count, matter
        margin += np.interp(log(len(source_sizes(reports))), np.log(SOURCES), corroboration)
    return bool(margin >= 0) or not least
