"""Finds each post of one lane its story and its topic."""

from collections.abc import Sequence
from hashlib import blake2b
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from tipwire.cluster.assignments import Assignments
from tipwire.cluster.casualties import Casualties
from tipwire.cluster.entities import NameReader
from tipwire.cluster.layout import NONE
from tipwire.cluster.lifecycle import Lifecycle
from tipwire.cluster.matching import Matcher
from tipwire.cluster.neighbours import Neighbours
from tipwire.cluster.opening import Opening
from tipwire.cluster.places import place_names
from tipwire.cluster.posts import PostLog
from tipwire.cluster.profiles import Vectoriser
from tipwire.cluster.registry import Registry
from tipwire.cluster.revisions import Revisions
from tipwire.cluster.storage import as_bytes, fill
from tipwire.cluster.story import Story
from tipwire.cluster.topics import Topic, Topics
from tipwire.cluster.vectors import TermWeights
from tipwire.core.compiled import Records
from tipwire.core.messages import End, Filtered, Member, NewsPost, StoryCluster, Tick, lane_language
from tipwire.core.posts import Deletion, Purge
from tipwire.core.settings import Settings
from tipwire.language import language
from tipwire.models import countries

DORMANT_SECONDS = 600  # a lane with nothing to report heeds a tick only this often, to let old posts go


class LaneState(Struct):
    arrays: dict[str, memoryview]
    stories: list[Story]
    now: float
    waiting: list[int]
    deleted: dict[str, None]
    topics: list[Topic] | None = None  # None before format 3


class Lane:
    def __init__(self, name: str, settings: Settings, assignments: Assignments | None) -> None:
        lang = language(lane_language(name), settings)
        self._name = name
        self._settings = settings
        self._assignments = assignments
        self._now = -inf
        self._terms = TermWeights(lang.weights("idf"), settings.detector.name_weight)
        self._vectoriser = Vectoriser(self._terms, place_names(lang) if settings.profiles else countries.load(None))
        self._topics = topics = Topics(settings.detector, assignments)
        self._stories = topics.story_profiles
        self._neighbours = Neighbours(self._stories.index, settings)
        self._registry = registry = Registry(topics, self._neighbours)
        self._matcher = Matcher(self._vectoriser, self._neighbours, topics, settings)
        names = NameReader(lang, settings.entity_model) if settings.entities else None
        opening = Opening(topics, lang, settings)
        self._casualties = casualties = Casualties(registry, topics, self._vectoriser, lang)
        self.posts = PostLog(registry, topics)
        self._lifecycle = Lifecycle(
            registry, topics, opening, casualties, self.posts, self._terms, names, lang, settings
        )
        self._revisions = Revisions(registry, topics, self._vectoriser, self._lifecycle, assignments)

    def take(self, body: Filtered, now: float) -> Sequence[tuple[float, StoryCluster]]:
        """Returns the reports that this causes, each with its time. `posts` then tells what became of the posts."""
        lifecycle = self._lifecycle
        if isinstance(body, Tick) and now < self._now + DORMANT_SECONDS and not self._may_report():
            return ()
        self._now = now = now if now > self._now else self._now
        if now >= lifecycle.window_end:
            lifecycle.advance(now)
        if isinstance(body, NewsPost):
            self._add(body, now)
        elif isinstance(body, Deletion):
            self._revisions.delete(body.post_id, now)
            self.posts.pass_on(body)
        elif isinstance(body, Purge):
            self._revisions.purge(body.author, now)
            self.posts.pass_on(body)
        elif isinstance(body, End):
            lifecycle.finish()
        if not lifecycle.outbox:
            return ()
        reports, lifecycle.outbox = lifecycle.outbox, []
        return reports

    def _may_report(self) -> bool:
        return bool(self._lifecycle.waiting or self._registry.opened)

    @property
    def live_stories(self) -> int:
        return self._registry.opened

    def state(self) -> LaneState:
        return LaneState(
            arrays={name: as_bytes(array).data for name, array in self._arrays().items()},
            stories=list(self._registry),
            now=self._now,
            waiting=list(self._lifecycle.waiting),
            deleted=self._revisions.deleted,
            topics=list(self._topics.by_slot.values()),
        )

    def restore(self, state: LaneState) -> None:
        """The state may come from other settings: windows of another length, or LSH tables of another shape."""
        arrays = self._arrays(whole=True)
        for name in arrays.keys() & state.arrays.keys():
            fill(arrays[name], state.arrays[name])
        if self._neighbours.tables_name not in state.arrays:
            self._neighbours.reindex()
        self._revisions.deleted = state.deleted
        self._now = state.now
        self._lifecycle.advance(state.now)  # with no stories yet, this only sets the window
        self._registry.restore(state.stories)
        self._lifecycle.restore(state.waiting)
        if state.topics is None:
            self._add_topics(state)
        else:
            self._topics.by_slot = {topic.slot: topic for topic in state.topics}

    def _add_topics(self, state: LaneState) -> None:
        """Before format 3, a story had no topic."""
        for story in state.stories:
            story.topic_id = story.id
            if not story.closed:
                self._topics.adopt(story)
            if story.revision:
                for member in story.members.values():
                    self._casualties.hear(story, member)

    def _arrays(self, *, whole: bool = False) -> dict[str, Records]:
        arrays = {f"topic_{name}": array for name, array in self._topics.profiles.arrays(whole=whole).items()}
        arrays |= self._stories.arrays(whole=whole) | self._neighbours.arrays(whole=whole)
        return arrays | self._terms.arrays() | self._matcher.arrays()

    def _add(self, item: NewsPost, now: float) -> None:
        post, registry = item.post, self._registry
        if self._revisions.deleted and self._revisions.bars(post):
            return
        if post.edit_of and (earlier := registry.latest_version(post.edit_of)):
            self._revisions.edit(item, earlier, now)
            return
        if registry.latest_version(post.id):  # it is held already, or an edit of it came first
            return
        if post.edit_of:  # of a post that may have been published, and let go since
            self.posts.left(post.edit_of)
        if registry.full:
            for surplus in registry.surplus(now):
                self._lifecycle.close(surplus, now)
        placed = self._follow(item, now) if post.parent else self._match(item, NONE, now)
        if placed is None:
            return
        story, member = placed
        registry.admit(story, member, now)
        if self._assignments:
            self._assignments.assign(post.id, story.id, reaction=item.role == "reaction")
        story.has_news |= item.role == "news"
        self._lifecycle.count_post(story, member)
        if self._settings.merging:
            for slot in self._topics.merge_converged(story):
                self._lifecycle.revised(registry[slot], now)
            if story.size >= story.merge_check_size:
                story = self._merge_stories(story, now)
        self._lifecycle.grew(story, now)

    def _follow(self, item: NewsPost, now: float) -> tuple[Story, Member] | None:
        """A repost repeats its parent's words in its parent's story. A reply or quote follows its parent too."""
        post, registry = item.post, self._registry
        parent = registry.latest_version(post.parent or "")
        if parent is None or registry.homes[parent].closed:
            return self._match(item, NONE, now)
        home = registry.homes[parent]
        if post.repost_of:
            repost = replace(home.members[parent], post=post, copy=True)
            if not repost.comment:
                self._topics.add(home, self._vectoriser.of_member(repost, now))
            return home, repost
        if report := self._match(item, home.slot, now):
            return report
        answers_report = not home.members[parent].comment
        return home, Member(post, item.terms, item.style, (), item.news, comment=True, answers_report=answers_report)

    def _match(self, item: NewsPost, home: int, now: float) -> tuple[Story, Member] | None:
        """By its words."""
        if not item.terms or item.role == "follower":
            return None
        slot, member = self._matcher.match(item, home, now)
        if slot == NONE:
            return None
        story = self._registry.by_slot.get(slot)
        if story is None:
            story_id = blake2b(f"{self._name} {item.post.id}".encode(), digest_size=8).hexdigest()
            story = self._registry.start(story_id, slot, now)
        return story, member

    def _merge_stories(self, story: Story, now: float) -> Story:
        """Returns the survivor: the first to open, or else the older."""
        while (slot := self._stories.best_to_merge(story.slot)) is not None:
            pair = story, self._registry[slot]
            story, other = sorted(pair, key=lambda it: (not it.revision, it.opened_at, it.started, it.id))
            self._lifecycle.merge(other, story, now)
        story.merge_check_size = story.size * 9 // 8 + 1
        return story
