"""When a story opens, updates and closes, and what is said of it."""

from datetime import timedelta
from heapq import nlargest
from itertools import islice, zip_longest

from tipwire.cluster.copies import source_sizes
from tipwire.cluster.entities import NameReader, leading
from tipwire.cluster.opening import reads_like_news
from tipwire.cluster.profiles import Profiles
from tipwire.cluster.registry import Registry
from tipwire.cluster.story import Story
from tipwire.cluster.vectors import TermWeights
from tipwire.core.events import EventType
from tipwire.core.messages import SAMPLE, Member, StoryCluster
from tipwire.core.posts import Post
from tipwire.core.settings import Settings
from tipwire.language import Language, timeline

# Which of a story's posts go with a report of it.


EARLIEST, CENTRAL, DEVELOPMENTS = 20, 12, 16
KEY_TERMS, LONG_BEFORE = 6, timedelta(hours=1)


def first_post(members: list[Member], centroid: dict[int, float]) -> Member | None:
    """A cluster may have begun with chatter, long before the story and with at most one of its key terms."""
    key = set(islice(centroid, KEY_TERMS))
    for member, later in zip_longest(members, members[1:]):
        soon_followed = not later or later.post.created_at - member.post.created_at < LONG_BEFORE
        if soon_followed or len(key.intersection(member.terms)) > 1:
            return member
    return None


def worth_keeping(older: list[Member], centroid: dict[int, float], language: Language) -> list[Member]:
    """Of the posts before the newest: the earliest, the closest to the centroid and the latest developments."""
    reports = (member for member in older if member.post.text and not member.comment)
    central = nlargest(CENTRAL, reports, key=lambda member: member.cosine(centroid))
    steps = [step.member for step in timeline.steps(older, centroid, language)][-DEVELOPMENTS:]
    kept = {member.post.id for member in (*older[:EARLIEST], *central, *steps)}
    return [member for member in older if member.post.id in kept]


REPEAT_AUTHORS = 3  # times MIN_UNIQUES


class Lifecycle:
    """Follows a lane's clock through its windows, and puts reports in `outbox`."""

    def __init__(
        self,
        registry: Registry,
        profiles: Profiles,
        terms: TermWeights,
        names: NameReader | None,
        language: Language,
        settings: Settings,
    ) -> None:
        self._registry = registry
        self._profiles = profiles
        self._terms = terms
        self._names = names
        self._language = language
        self._settings = settings
        self._length = settings.window_size_in_seconds
        self._enter(-(1 << 62))
        self.waiting: dict[int, Story] = {}  # by slot: the stories to look at when this window ends
        self.outbox: list[tuple[float, StoryCluster]] = []

    def _enter(self, window: int) -> None:
        self.window, self.window_end = window, float((window + 1) * self._length)

    def advance(self, now: float) -> None:
        """End every window before the one that `now` is in, skipping those in which nothing falls due."""
        target = int(now // self._length)
        while self.window < target:
            if self.waiting:
                self._review_waiting()
            quiet_since = self.window_end - self._settings.quiet_windows * self._length
            for story in self._registry.idle_since(quiet_since):
                self.close(story, self.window_end)
            following = self.window + 1
            self._enter(following if self.waiting or following == target else min([target, *self._next_closings()]))

    def finish(self) -> None:
        self._review_waiting()
        for story in self._registry:
            if story.revision and (story.revised or not story.closed):
                self._report(story, "closed", self.window_end)

    def count_post(self, story: Story, post: Post) -> None:
        if story.revision:
            story.hear(post, self._language)
        if story.window != self.window:
            story.window, story.added_in_window = self.window, 0
        story.added_in_window += 1

    def grew(self, story: Story, now: float) -> None:
        if story.revision or self._settings.open_at_window_end:
            self.waiting[story.slot] = story
        elif self._qualifies(story):
            self._open(story, now)

    def revised(self, story: Story, now: float) -> None:
        if not story.reporters and not story.closed:
            self.close(story, now)
        elif story.revision:
            story.revised, self.waiting[story.slot] = True, story

    def merging(self, story: Story, into: Story, now: float) -> None:
        self.waiting.pop(story.slot, None)
        if story.revision:
            self._report(story, "merged", now, merged_into=into.id)
            into.revised = True

    def close(self, story: Story, at: float) -> None:
        self.waiting.pop(story.slot, None)
        if not story.revision:
            self._registry.discard(story)
            return
        self._report(story, "closed", at)
        self._registry.retire(story)
        for forgotten in self._registry.overflow():
            if self.waiting.pop(forgotten.slot, None):
                self._report(forgotten, "closed", at)
            self._registry.discard(forgotten)

    def _review_waiting(self) -> None:
        waiting, self.waiting, end = self.waiting, {}, self.window_end
        for story in waiting.values():
            if not story.revision:
                if self._qualifies(story):
                    self._open(story, end)
            elif story.revised or self._grew_materially(story):
                if end - story.reported_at >= self._length:
                    self._report(story, "closed" if story.closed else "updated", end)
                else:
                    story.revised, self.waiting[story.slot] = True, story

    def _next_closings(self) -> list[int]:
        """The windows at whose ends the longest idle stories are due to close."""
        quiet = self._settings.quiet_windows
        return [int(story.last_seen // self._length) + quiet for story in self._registry.longest_idle()]

    def _grew_materially(self, story: Story) -> bool:
        return story.size >= story.reported_size * (1 + self._settings.update_growth) and self._lively(story)

    def _lively(self, story: Story) -> bool:
        return (story.added_in_window if story.window == self.window else 0) >= self._settings.min_tweets_in_slice

    def _qualifies(self, story: Story) -> bool:
        if (
            len(story.reporters) < self._settings.min_uniques
            or story.size < story.open_check_size
            or not self._lively(story)
        ):
            return False
        story.open_check_size = story.size + story.size // 32  # what follows reads every post
        return reads_like_news(story, self._settings) and not self._may_be_repeat(story)

    def _may_be_repeat(self, story: Story) -> bool:
        """A story that nearly merges with an opened one waits for more authors, in case it does."""
        if not self._settings.merging or len(story.reporters) >= REPEAT_AUTHORS * self._settings.min_uniques:
            return False
        similar = self._profiles.best_for_story(story.slot, self._settings.detector.open_repeat_slack)
        return similar is not None and self._registry[similar].revision > 0

    def _open(self, story: Story, at: float) -> None:
        for member in story.members.values():
            story.hear(member.post, self._language)
        self._report(story, "opened", at)
        self._registry.open(story)

    def _report(self, story: Story, kind: EventType, at: float, merged_into: str | None = None) -> None:
        centroid = self._profiles.centroid(story.slot)
        if self._names and kind in ("opened", "updated") and story.size >= story.name_check_size:
            names = self._names.read(story, centroid)
            self._terms.learn_names([term for name in names for term in name.terms])
            story.names += names
        story.names = leading(story.names, centroid)
        story.revision += 1
        story.reported_at, story.reported_size, story.revised = at, story.size, False
        members = list(story.members.values())
        first, older, newest = (
            first_post(members, centroid),
            worth_keeping(members[:-SAMPLE], centroid, self._language),
            members[-SAMPLE:],
        )
        story.reported = [member.post.id for member in (first, *older, *newest) if member]
        report = StoryCluster(
            type=kind,
            story_id=story.id,
            revision=story.revision,
            first_seen=min(first.post.created_at.timestamp(), at) if first else story.started,
            posts=story.size,
            authors=story.estimate(story.author_sizes()),
            sources=story.estimate(source_sizes(members)),
            entities=[name.entity for name in story.names],
            merged_into=merged_into,
            centroid=centroid,
            first=first,
            older=older,
            newest=newest,
        )
        self.outbox.append((at, report))
