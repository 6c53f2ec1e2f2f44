"""When a story opens, updates and closes, and what is said of it."""

from collections.abc import Container, Iterable
from heapq import heappop, heappush
from itertools import islice

from tipwire.cluster.casualties import Casualties
from tipwire.cluster.copies import source_sizes
from tipwire.cluster.entities import NameReader, leading
from tipwire.cluster.opening import Opening
from tipwire.cluster.posts import PostLog
from tipwire.cluster.registry import Registry
from tipwire.cluster.sample import TOPIC_STORIES, draw, first_post, lasts, posts_per_hour, topic_post_ids
from tipwire.cluster.story import Sample, Story
from tipwire.cluster.topics import Topics
from tipwire.cluster.vectors import TermWeights
from tipwire.core.events import ENDINGS, EventType
from tipwire.core.messages import Member, StoryCluster, mean_scores
from tipwire.core.settings import Settings
from tipwire.language import Language

NOTABLE_WRITERS = 8
SETTLING_SECONDS = 600  # a cluster that is quiet for this long is no burst
GRAVE, GRAVITY_POSTS = 0.55, 24  # the mean gravity of its newest posts at which a story is at least "medium"
RECOUNT_GROWTH = 1.1  # sources are costly to count, so a story that has grown by less keeps its figure


class Lifecycle:
    """Follows a lane's clock through its windows, and puts what is to be published in `outbox`."""

    def __init__(
        self,
        registry: Registry,
        topics: Topics,
        opening: Opening,
        casualties: Casualties,
        posts: PostLog,
        terms: TermWeights,
        names: NameReader | None,
        language: Language,
        settings: Settings,
    ) -> None:
        self._registry = registry
        self._topics = topics
        self._profiles = topics.story_profiles
        self._opening = opening
        self._trusted = opening.trusted.accounts
        self._casualties = casualties
        self._posts = posts
        self._terms = terms
        self._names = names
        self._language = language
        self._settings = settings
        self._length = settings.window_size_in_seconds
        self._enter(-(1 << 62))
        self.waiting: dict[int, Story] = {}  # by slot: the stories to look at when this window ends
        self._due: list[tuple[int, str, int, int]] = []  # a heap: window, id, slot and revision of each lagging story
        self._lagging: set[tuple[str, int]] = set()  # their ids and revisions
        self.outbox: list[tuple[float, StoryCluster]] = []

    def restore(self, waiting: list[int]) -> None:
        self.waiting = {slot: self._registry[slot] for slot in waiting}
        for story in self._registry:
            if story.released and not story.released_authors:
                story.sketch_released()
            if story.revision and not story.closed and (story.revised or story.size > story.reported_size):
                self._schedule(story)

    def _enter(self, window: int) -> None:
        self.window, self.window_end = window, float((window + 1) * self._length)

    def advance(self, now: float) -> None:
        """End every window before the one that `now` is in, skipping those in which nothing falls due."""
        target = int(now // self._length)
        while self.window < target:
            self._fold_settled()
            if self.waiting:
                self._review_waiting()
            self._update_lagging()
            quiet_since = self.window_end - self._settings.quiet_windows * self._length
            for story in self._registry.idle_since(quiet_since):
                self.close(story, self.window_end)
            following = self.window + 1
            self._enter(following if self.waiting or following == target else min([target, *self._next_due()]))

    def finish(self) -> None:
        self._review_waiting()
        for story in self._registry:
            if story.revision and (story.revised or not story.closed):
                self._publish(story, "closed", self.window_end)

    def joined(self, story: Story, member: Member) -> None:
        self._hear(story, [member])
        self._posts.joined(story, [member])

    def _hear(self, story: Story, members: Iterable[Member]) -> None:
        """Take in new posts of an opened story. Its first few denials and trusted posts are material changes."""
        for member in members if story.revision else ():
            self._casualties.hear(story, member)
            writer = member.post.writer
            notable = self._language.claims(member.post.text).denies or writer in self._trusted
            if notable and len(story.notable) < NOTABLE_WRITERS and writer not in story.notable:
                story.notable.append(writer)
                story.revised = True

    def withdrawn(self, member: Member) -> None:
        """Other stories than its own may rest their toll on a post."""
        self._posts.left(member.post.id)
        if self._language.claims(member.post.text).bears_on_toll:
            self._forget({member.post.id})

    def _forget(self, post_ids: Container[str]) -> None:
        for story in self._casualties.forget(post_ids):
            self._mark_revised(story)

    def _mark_revised(self, story: Story) -> None:
        story.revised = True
        self.waiting[story.slot] = story

    def count_post(self, story: Story, member: Member) -> None:
        self.joined(story, member)
        if story.window != self.window:
            story.window, story.added_in_window = self.window, 0
        story.added_in_window += 1

    def grew(self, story: Story, now: float) -> None:
        if story.revision:
            self._schedule(story)
        if story.revision or self._settings.open_at_window_end:
            self.waiting[story.slot] = story
        elif self._qualifies(story):
            self._open(story, now)

    def revised(self, story: Story, now: float) -> None:
        story.open_check_size = story.counted_size = 0
        if story.revision:
            self._mark_revised(story)  # before it closes too, as its sample may name a post that has left
        if story.closed:
            return
        if not story.reporters:
            self.close(story, now)
        elif story.revision:
            self._schedule(story)

    def merge(self, story: Story, into: Story, now: float) -> None:
        self.waiting.pop(story.slot, None)
        if story.revision:
            self._publish(story, "merged", now, merged_into=into.id)
            into.revised = True
        members = list(story.members.values())
        self._registry.merge(into, story, now)
        self._hear(into, (member for member in members if member.post.id in into.members))
        if into.revision and not story.revision:  # the posts of an opened story follow its `merged` event
            self._posts.joined(into, members)

    def close(self, story: Story, at: float) -> None:
        self.waiting.pop(story.slot, None)
        if not story.revision:
            self._registry.discard(story)
            return
        self._publish(story, "closed", at)
        self._registry.retire(story)
        for forgotten in self._registry.overflow():
            if self.waiting.pop(forgotten.slot, None):
                self._publish(forgotten, "closed", at)
            self._registry.discard(forgotten)
            if forgotten.statements:  # a deletion of its posts would now go unnoticed
                self._forget(forgotten.members)

    def _fold_settled(self) -> None:
        """A cluster that does not burst is no story of its own, but may be a detail of one."""
        for cluster in self._registry.settling(self.window_end - SETTLING_SECONDS):
            if self._settings.merging and self._topics.of(cluster).id:
                slot = self._profiles.best_to_fold(cluster.slot)
                if slot is not None:
                    self.merge(cluster, self._registry[slot], self.window_end)
                    self.grew(self._registry[slot], self.window_end)

    def _review_waiting(self) -> None:
        for story in list(self.waiting.values()):
            self._recount(story)
        waiting, self.waiting, end = self.waiting, {}, self.window_end
        for story in waiting.values():
            if not story.revision:
                if self._qualifies(story):
                    self._open(story, end)
            elif story.revised or self._grew_materially(story):
                if end - story.reported_at >= self._length:
                    self._publish(story, "closed" if story.closed else "updated", end)
                else:
                    self._mark_revised(story)

    def _recount(self, story: Story) -> None:
        """A new toll or severity is a material change."""
        for changed in self._casualties.recount(story) if story.recount else ():
            if changed.revision:
                self._mark_revised(changed)

    def _schedule(self, story: Story) -> None:
        """A story with new posts is published within UPDATE_WINDOWS of its last event, however few they are."""
        if (story.id, story.revision) not in self._lagging:
            self._lagging.add((story.id, story.revision))
            window = int(story.reported_at // self._length) + self._settings.update_windows - 1
            heappush(self._due, (max(window, self.window), story.id, story.slot, story.revision))

    def _update_lagging(self) -> None:
        while self._due and self._due[0][0] <= self.window:
            _, story_id, slot, revision = heappop(self._due)
            if (story_id, revision) in self._lagging:
                self.waiting.pop(slot, None)
                self._publish(self._registry[slot], "updated", self.window_end)

    def _next_due(self) -> list[int]:
        """The windows at whose ends the next update, settling and closings are due."""
        quiet = self._settings.quiet_windows
        windows = [int(story.last_seen // self._length) + quiet for story in self._registry.longest_idle()]
        windows += [window for window, *_ in self._due[:1]]
        if cluster := self._registry.next_to_settle():
            windows.append(int((cluster.last_seen + SETTLING_SECONDS) // self._length))
        return [max(window, self.window + 1) for window in windows]

    def _grew_materially(self, story: Story) -> bool:
        return story.size >= story.reported_size * (1 + self._settings.update_growth) and self._lively(story)

    def _lively(self, story: Story) -> bool:
        return (story.added_in_window if story.window == self.window else 0) >= self._settings.min_tweets_in_slice

    def _qualifies(self, story: Story) -> bool:
        if self._opening.has_trusted_report(story):
            return True
        if (
            len(story.reporters) < self._settings.min_uniques
            or not story.has_news
            or story.size < story.open_check_size
            or not self._lively(story)
        ):
            return False
        story.open_check_size = story.size + story.size // 32
        return self._opening.qualifies(story)

    def _open(self, story: Story, at: float) -> None:
        for member in story.members.values():
            self._casualties.hear(story, member)
        story.opened_at = at
        self._topics.open(story, at)
        self._recount(story)
        self._publish(story, "opened", at)
        self._registry.open(story)
        self._posts.opened(story)

    def _publish(self, story: Story, kind: EventType, at: float, merged_into: str | None = None) -> None:
        sample = story.sample
        growth = self._settings.update_growth if kind == "updated" else 0
        if not sample or not lasts(sample, story, growth, self._language):
            sample = self._resample(story, kind)
        if not story.closed:
            story.topic_id = self._topics.of(story).id
        if story.size > story.counted_size * (RECOUNT_GROWTH if kind == "updated" else 1) or not story.members:
            story.sources, story.counted_size = story.estimate(source_sizes(story.members.values())), story.size
        assessment = self._casualties.publish(story)
        self._lagging.discard((story.id, story.revision))
        story.published(at)
        members, homes = story.members, self._registry.homes
        first = members[sample.first_id] if sample.first_id else None
        cluster = StoryCluster(
            type=kind,
            story_id=story.id,
            topic_id=story.topic_id,
            revision=story.revision,
            first_seen=min(first.post.created_at.timestamp(), at) if first else story.started,
            last_post_at=members[story.listed[-1]].post.created_at if members else None,
            posts=story.size,
            authors=story.authors,
            sources=story.sources,
            posts_per_hour=posts_per_hour(story, at),
            novelty=story.novelty,
            toll=assessment.toll,
            toll_steps=assessment.steps,
            severity=assessment.severity,
            entities=[name.entity for name in story.names],
            merged_into=merged_into,
            centroid=sample.centroid,
            first=first,
            sample=list(map(members.__getitem__, sample.post_ids)),
            post_ids=story.listed[:],
            topic_texts=[homes[it].members[it].post.text for it in sample.topic_post_ids if it in homes],
        )
        self.outbox.append((at, cluster))

    def _resample(self, story: Story, kind: EventType) -> Sample:
        """Also renews all else that is costly to find out about the story."""
        centroid = self._profiles.centroid(story.slot)
        members = list(story.members.values())
        self._read_names(story, kind, centroid)
        if not story.closed:
            story.novelty = round(min(self._profiles.novelty(story.slot), 1.0), 3)
        reports = [member for member in members[-GRAVITY_POSTS:] if not member.comment]
        story.grave |= bool(reports) and mean_scores(reports)[1] >= GRAVE
        first = first_post(members, centroid, self._language)
        chosen = draw(story, members, centroid, self._casualties.assess(story).steps, self._trusted, self._language)
        post_ids = [member.post.id for member in chosen]
        others = topic_post_ids([story, *self._related(story)], chosen)
        sample = Sample(story.size, centroid, first.post.id if first else None, post_ids, others)
        story.sampled(sample)
        return sample

    def _related(self, story: Story) -> list[Story]:
        """The oldest of the other live stories in its topic."""
        slots = () if story.closed else islice(self._topics.of(story).stories, TOPIC_STORIES)
        return [self._registry[slot] for slot in slots if slot != story.slot]

    def _read_names(self, story: Story, kind: EventType, centroid: dict[int, float]) -> None:
        if self._names and kind not in ENDINGS and story.size >= story.name_check_size:
            names = self._names.read(story, centroid)
            self._terms.learn_names([term for name in names for term in name.terms])
            story.names += names
        story.names = leading(story.names, centroid)
