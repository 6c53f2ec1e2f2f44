"""Whether a cluster has the evidence to open as a story. Grave, clear news needs few authors, and weak news many."""

from collections import Counter
from datetime import timedelta
from itertools import chain, islice
from math import log, log1p, log2

from tipwire.cluster.copies import source_sizes
from tipwire.cluster.story import Story
from tipwire.cluster.topics import Topics
from tipwire.core.messages import Member, mean_scores
from tipwire.core.settings import Settings
from tipwire.core.trust import SourceList
from tipwire.language import Language
from tipwire.models.outlets import links_to_outlet

READ = 64  # the newest posts
USUAL_AUTHORS, MANY_AUTHORS = 7, 30  # more than many add nothing, so no number of copies makes a giveaway news
MANY_SOURCES = 16
MUCH_TALK = 8  # times the story's own posts
BURST_POSTS, BURST_TIME = 4, timedelta(minutes=10)
UNSCORED_DOUBT = 4
TALK_AUTHORS, TALK = 8, 0.25  # with so many authors, this share of MIN_STORY_NEWS is enough from the wording alone
MULTILINGUAL_TALK = 0.5  # outside English, where the filter scores chatter higher
SELLING = 2.0  # off for adverts and giveaways, however they are worded


class Opening:
    def __init__(self, topics: Topics, language: Language, settings: Settings) -> None:
        self._topics = topics
        self._language = language
        self._settings = settings
        self._p = settings.detector
        self._talk = TALK if language.code == "en" else MULTILINGUAL_TALK
        self.trusted = SourceList(settings.trusted)

    def has_trusted_report(self, story: Story) -> bool:
        """One is enough, if it is the account's own news, and no remark or advert."""
        if not self.trusted.accounts or self.trusted.accounts.isdisjoint(story.reporters):
            return False
        return any(map(self._is_trusted_report, islice(reversed(story.members.values()), READ)))

    def _is_trusted_report(self, member: Member) -> bool:
        post, rules = member.post, self._language.rules
        if member.comment or post.parent or post.is_repost or post.author not in self.trusted.accounts:
            return False
        if member.news is not None and member.news < self._settings.min_news_to_start:
            return False
        return not rules or not (rules.remark(post.text) or rules.sells(post.text))

    def qualifies(self, story: Story) -> bool:
        reports = list(islice((member for member in reversed(story.members.values()) if not member.comment), READ))
        return self._is_newsworthy(story, reports) and _entropy(reports) >= self._settings.min_entropy

    def _is_newsworthy(self, story: Story, reports: list[Member]) -> bool:
        """The costly evidence comes last, and only if it can matter."""
        p, needed = self._p, self._settings.min_story_news
        if not needed:
            return True
        if reports[0].news is None:
            return self._has_enough_authors(story)
        news, gravity = mean_scores(reports)
        wording = news + p.open_gravity * gravity
        if wording < needed * (self._talk if len(story.reporters) >= TALK_AUTHORS else 1):
            return False
        evidence = wording + self._spread(story, reports) + self._context(story) - p.open_doubt
        least = needed - p.open_outlet  # with a link to an outlet
        if evidence + self._corroboration(len(story.reporters)) < least:
            return False
        evidence += self._corroboration(len(source_sizes(reports[::-1])))
        if evidence >= least:
            evidence -= p.open_repeat * self._repetition(story)
        if evidence >= least:
            evidence -= self._suspicion(reports)
        return evidence >= needed or (evidence >= least and any(links_to_outlet(member.post) for member in reports))

    def _suspicion(self, reports: list[Member]) -> float:
        """Who posts it, and whether they have something to sell."""
        suspicion = self._p.open_bots * sum([member.post.is_from_throwaway for member in reports])
        if rules := self._language.rules:
            suspicion += SELLING * sum([rules.sells(member.post.text) for member in reports])
        return suspicion / len(reports)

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
        topic = self._topics.of(story)
        if topic.id:
            fit = self._topics.story_profiles.fit_with_opened(story.slot)
        else:
            fit = self._topics.profiles.fit_with_opened(topic.slot)
        return min(max(1 + fit / self._p.open_repeat_slack, 0), 1)


def _entropy(reports: list[Member]) -> float:
    uses = Counter(chain.from_iterable([member.terms for member in reports]))
    total = uses.total()
    return sum([count / total * log2(total / count) for count in uses.values()])
