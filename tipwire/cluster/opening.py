"""Whether a cluster has the evidence to open as a story. Grave, clear news needs few authors, and weak news many."""

from collections import Counter
from datetime import timedelta
from itertools import chain, islice
from math import log, log1p, log2

from tipwire.cluster.copies import source_sizes
from tipwire.cluster.profiles import Traffic
from tipwire.cluster.story import Story
from tipwire.cluster.topics import Topics
from tipwire.core.messages import Member, mean_scores
from tipwire.core.posts import Post
from tipwire.core.settings import Settings
from tipwire.models.outlets import links_to_outlet

READ = 64  # the newest posts
USUAL_AUTHORS, MANY_AUTHORS = 7, 30  # more than many add nothing, so no number of copies makes a giveaway news
MANY_SOURCES = 16
MUCH_TALK = 8  # times the story's own posts
BURST_POSTS, BURST_TIME = 4, timedelta(minutes=10)
UNSCORED_DOUBT = 4
FEW_FOLLOWERS = 5


class Opening:
    def __init__(self, topics: Topics, traffic: Traffic, settings: Settings) -> None:
        self._topics = topics
        self._traffic = traffic
        self._settings = settings
        self._p = settings.detector

    def qualifies(self, story: Story) -> bool:
        reports = list(islice((member for member in reversed(story.members.values()) if not member.comment), READ))
        return self._is_newsworthy(story, reports) and _entropy(reports) >= self._settings.min_entropy

    def _is_newsworthy(self, story: Story, reports: list[Member]) -> bool:
        """The costly evidence comes last, and only if it can matter."""
        if not self._settings.min_story_news:
            return True
        p = self._p
        if reports[0].news is None:
            return self._has_enough_authors(story)
        news, gravity = mean_scores(reports)
        margin = news + p.open_gravity * gravity + self._spread(story, reports) + self._context(story)
        margin -= self._settings.min_story_news + p.open_doubt
        if margin + p.open_outlet + self._corroboration(len(story.reporters)) < 0:
            return False
        margin += p.open_outlet * any(links_to_outlet(member.post) for member in reports)
        margin += self._corroboration(len(source_sizes(reports[::-1])))
        margin -= p.open_bots * sum(_is_bot_like(member.post) for member in reports) / len(reports)
        return margin >= p.open_repeat or (margin >= 0 and margin >= p.open_repeat * self._repetition(story))

    def _has_enough_authors(self, story: Story) -> bool:
        """With no filter for the language, there is little else to go by."""
        doubt = self._p.open_repeat * self._repetition(story) - min(self._context(story), 0)
        return len(story.reporters) >= USUAL_AUTHORS * (1 + UNSCORED_DOUBT * doubt)

    def _spread(self, story: Story, reports: list[Member]) -> float:
        """How many have posted it, and how fast."""
        authors = min(len(story.reporters), MANY_AUTHORS)
        taken = abs(reports[0].post.created_at - reports[:BURST_POSTS][-1].post.created_at)
        return self._p.open_authors * log(authors / USUAL_AUTHORS) - self._p.open_slow * log1p(taken / BURST_TIME)

    def _context(self, story: Story) -> float:
        """Talk about its topic backs a first story. A follow-up has to say something new."""
        topics, topic = self._topics, self._topics.of(story)
        if topic.id:
            return -self._p.open_follow_up - self._p.open_old_words * (1 - topics.story_profiles.novelty(story.slot))
        talk = topics.profiles.sizes[topic.slot] / max(topics.story_profiles.sizes[story.slot], 1)
        return self._p.open_talk * log(min(max(talk, 1), MUCH_TALK))

    def _corroboration(self, sources: int) -> float:
        return self._p.open_sources * log(min(sources, MANY_SOURCES))

    def _repetition(self, story: Story) -> float:
        """From 0 to 1: how nearly it merges with an opened story or, as a first story, its topic with another."""
        if not self._settings.merging or not self._p.open_repeat_slack:
            return 0.0
        topic, density = self._topics.of(story), self._traffic.density
        if topic.id:
            fit = self._topics.story_profiles.fit_with_opened(story.slot, density)
        else:
            fit = self._topics.profiles.fit_with_opened(topic.slot, density)
        return min(max(1 + fit / self._p.open_repeat_slack, 0), 1)


def _is_bot_like(post: Post) -> bool:
    followers = post.profile.followers if post.profile else None
    return (followers is not None and followers < FEW_FOLLOWERS) or post.is_from_new_account


def _entropy(reports: list[Member]) -> float:
    uses = Counter(chain.from_iterable([member.terms for member in reports]))
    total = uses.total()
    return sum([count / total * log2(total / count) for count in uses.values()])
