"""Finds each post of one lane its story."""

from hashlib import blake2b
from math import inf

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tipwire.cluster.entities import NameReader
from tipwire.cluster.lifecycle import Lifecycle
from tipwire.cluster.neighbours import Neighbours, Ring
from tipwire.cluster.profiles import Profiles, Traffic
from tipwire.cluster.registry import Registry
from tipwire.cluster.story import Story
from tipwire.cluster.vectors import TermWeights, terms_array, vector_of
from tipwire.core.compiled import Floats, Ints, Records
from tipwire.core.messages import End, Filtered, Member, NewsPost, StoryCluster, lane_language
from tipwire.core.posts import Deletion, Post, Purge
from tipwire.core.settings import Settings
from tipwire.language import language
from tipwire.models import countries

# Which story each post ended in. It grows with the input, so only a replay that asks for it keeps one.


class Assignments:
    def __init__(self) -> None:
        self._stories: dict[str, str | None] = {}
        self._successors: dict[str, str] = {}

    def enter(self, post_ids: list[str]) -> None:
        """List posts before they are filtered, so that those that are dropped have a row too."""
        for post_id in post_ids:
            self._stories.setdefault(post_id)

    def assign(self, post_id: str, story_id: str | None) -> None:
        self._stories[post_id] = story_id

    def merge(self, story_id: str, into: str) -> None:
        self._successors[story_id] = into

    def assignments(self) -> dict[str, str | None]:
        """Each post's story after all merges, or None for a post in no story."""
        final: dict[str | None, str] = {}
        for story_id, into in reversed(self._successors.items()):
            final[story_id] = final.get(into, into)
        return {post_id: final.get(story_id, story_id) for post_id, story_id in self._stories.items()}


# Deletions, purges and edits, in live and closed stories alike.


REMEMBERED = 10_000  # deleted posts that were in a story


class Revisions:
    def __init__(
        self,
        registry: Registry,
        profiles: Profiles,
        terms: TermWeights,
        lifecycle: Lifecycle,
        assignments: Assignments | None,
    ) -> None:
        self._registry = registry
        self._profiles = profiles
        self._terms = terms
        self._lifecycle = lifecycle
        self._assignments = assignments
        self.deleted: dict[str, None] = {}  # oldest first

    def bars(self, post: Post) -> bool:
        """Whether a post would bring back deleted words."""
        return post.id in self.deleted or post.repost_of in self.deleted or post.edit_of in self.deleted

    def delete(self, post_id: str, now: float) -> None:
        """A post goes with all that holds its words: its other versions, and their reposts."""
        registry = self._registry
        if post_id in self.deleted or not (post_id in registry.homes or post_id in registry.copies):
            return
        self.deleted[post_id] = None
        if len(self.deleted) > REMEMBERED:
            del self.deleted[next(iter(self.deleted))]
        related = sorted(registry.copies.get(post_id, ()))
        if story := registry.homes.get(post_id):
            related += filter(None, [self._take_out(story, post_id).post.edit_of])
            self._lifecycle.revised(story, now)
        for other in related:
            self.delete(other, now)

    def purge(self, author: str, now: float) -> None:
        for post_id in self._registry.posts_of(author):
            self.delete(post_id, now)

    def edit(self, item: NewsPost, earlier_id: str, now: float) -> None:
        """The new version takes the earlier one's place and time in its story."""
        story = self._registry.homes[earlier_id]
        earlier = self._take_out(story, earlier_id)
        weights = () if earlier.comment else tuple(self._terms.weigh(terms_array(item.terms)).tolist())
        post = replace(item.post, created_at=earlier.post.created_at)
        member = Member(post, item.terms, item.style, weights, item.news, earlier.comment)
        if not member.comment:
            self._profiles.add(story.slot, *vector_of(member), member.news, story.last_seen)
        if story.closed:
            self._profiles.hide(story.slot)
        self._registry.insert(story, member)
        if self._assignments:
            self._assignments.assign(post.id, story.id)
        self._lifecycle.revised(story, now)

    def _take_out(self, story: Story, post_id: str) -> Member:
        member = self._registry.withdraw(story, post_id)
        if not member.comment:
            self._profiles.remove(story.slot, *vector_of(member))
        if self._assignments:
            self._assignments.assign(post_id, None)
        return member


REPORTING_REPLY = 0.75  # the least news score


class LaneState(Struct):
    arrays: dict[str, memoryview]
    ring: Ring
    traffic: Traffic
    stories: list[Story]
    free_slots: list[int]
    now: float
    waiting: list[int]
    deleted: dict[str, None]


class Lane:
    def __init__(self, name: str, settings: Settings, assignments: Assignments | None) -> None:
        lang = language(lane_language(name), settings)
        recogniser = settings.entity_model or lang.model("entities")
        self._name = name
        self._settings = settings
        self._assignments = assignments
        self._now = -inf
        self._terms = TermWeights(lang.weights("idf"))
        self._neighbours = Neighbours(settings)
        self._profiles = Profiles(
            countries.load(lang.model("countries") if settings.profiles else None), settings.detector
        )
        self._registry = Registry(self._profiles, self._neighbours)
        names = NameReader(str(recogniser), lang) if recogniser and settings.entities else None
        self._lifecycle = Lifecycle(self._registry, self._profiles, self._terms, names, lang, settings)
        self._revisions = Revisions(self._registry, self._profiles, self._terms, self._lifecycle, assignments)

    def take(self, body: Filtered, now: float) -> list[tuple[float, StoryCluster]]:
        """Returns the reports that this causes, each with its time."""
        lifecycle = self._lifecycle
        self._now = now = now if now > self._now else self._now
        if now >= lifecycle.window_end:
            lifecycle.advance(now)
        if isinstance(body, NewsPost):
            self._add(body, now)
        elif isinstance(body, Deletion):
            self._revisions.delete(body.post_id, now)
        elif isinstance(body, Purge):
            self._revisions.purge(body.author, now)
        elif isinstance(body, End):
            lifecycle.finish()
        reports, lifecycle.outbox = lifecycle.outbox, []
        return reports

    @property
    def live_stories(self) -> int:
        return self._registry.opened

    def state(self) -> LaneState:
        return LaneState(
            arrays={name: np.ascontiguousarray(array).view(np.uint8).data for name, array in self._arrays().items()},
            ring=self._neighbours.ring,
            traffic=self._profiles.traffic,
            stories=list(self._registry),
            free_slots=self._registry.free_slots,
            now=self._now,
            waiting=list(self._lifecycle.waiting),
            deleted=self._revisions.deleted,
        )

    def restore(self, state: LaneState) -> None:
        """The state may come from other settings: windows of another length, or LSH tables of another shape."""
        arrays = self._arrays()
        for name in arrays.keys() & state.arrays.keys():
            arrays[name][:] = np.frombuffer(state.arrays[name], arrays[name].dtype).reshape(arrays[name].shape)
        self._neighbours.ring = state.ring
        if self._neighbours.arrays.keys() - state.arrays.keys():
            self._neighbours.reindex()
        self._profiles.traffic = state.traffic
        self._revisions.deleted = state.deleted
        self._now = state.now
        self._lifecycle.advance(state.now)  # with no stories yet, this only sets the window
        self._registry.restore(state.stories, state.free_slots)
        self._lifecycle.waiting = {slot: self._registry[slot] for slot in state.waiting}

    def _arrays(self) -> dict[str, Records]:
        return self._terms.arrays | self._neighbours.arrays | self._profiles.arrays

    def _add(self, item: NewsPost, now: float) -> None:
        post, registry = item.post, self._registry
        if self._revisions.deleted and self._revisions.bars(post):
            return
        if post.edit_of and (earlier := registry.latest_version(post.edit_of)):
            self._revisions.edit(item, earlier, now)
            return
        if registry.latest_version(post.id):  # it is held already, or an edit of it came first
            return
        if registry.full:
            for surplus in registry.surplus(now):
                self._lifecycle.close(surplus, now)
        story = self._place(item, now)
        if story is None:
            return
        if self._assignments:
            self._assignments.assign(post.id, story.id)
        self._lifecycle.count_post(story, post)
        if self._settings.merging and story.size >= story.merge_check_size:
            story = self._merge_converged(story, now)
        self._lifecycle.grew(story, now)

    def _place(self, item: NewsPost, now: float) -> Story | None:
        """A repost repeats its parent's words in its parent's story. A reply or quote follows its parent too."""
        post, registry = item.post, self._registry
        parent = registry.latest_version(parent) if (parent := post.parent) else None
        home = registry.homes[parent] if parent and not registry.homes[parent].closed else None
        if parent and home and post.repost_of:
            member = replace(home.members[parent], post=post)
            if not member.comment:
                self._profiles.add(home.slot, *vector_of(member), member.news, now)
            return registry.admit(home, member, now)
        if item.terms and item.role != "follower":
            terms = terms_array(item.terms)
            weights = self._terms.weigh(terms)
            self._profiles.traffic.count(now)
            story = (
                self._reported_in(home, item, terms, weights, now) if home else self._match(item, terms, weights, now)
            )
            if story:
                self._profiles.add(story.slot, terms, weights, item.news, now)
                report = Member(post, item.terms, item.style, tuple(weights.tolist()), item.news, False)
                return registry.admit(story, report, now)
        if home is None:
            return None
        return registry.admit(home, Member(post, item.terms, item.style, (), item.news, comment=True), now)

    def _reported_in(self, home: Story, item: NewsPost, terms: Ints, weights: Floats, now: float) -> Story | None:
        """A reply or quote is more than a comment if it reads like news, and would have joined by its words."""
        newslike = item.news is None or item.news >= REPORTING_REPLY
        return home if newslike and self._profiles.best_for_post(terms, weights, item.news, now) == home.slot else None

    def _match(self, item: NewsPost, terms: Ints, weights: Floats, now: float) -> Story | None:
        """A post joins its nearest neighbour's story, or the story whose profile fits, or starts its own."""
        neighbour = self._neighbours.add(item.post.id, terms, weights)
        if neighbour is not None and not self._profiles.is_abroad(
            terms, (home := self._registry.homes[neighbour]).slot
        ):
            return home
        if (
            self._settings.profiles
            and (slot := self._profiles.best_for_post(terms, weights, item.news, now)) is not None
        ):
            return self._registry[slot]
        if item.role == "news":
            return self._registry.start(self._story_id(item.post), now)
        self._neighbours.forget(item.post.id)
        return None

    def _merge_converged(self, story: Story, now: float) -> Story:
        """Returns the survivor: an opened story before an unopened one, then the older."""
        while (slot := self._profiles.best_for_story(story.slot)) is not None:
            story, other = sorted((story, self._registry[slot]), key=lambda s: (not s.revision, s.started, s.id))
            self._lifecycle.merging(other, story, now)
            self._registry.merge(story, other, now)
            if self._assignments:
                self._assignments.merge(other.id, story.id)
        story.merge_check_size = story.size + story.size // 8 + 1
        return story

    def _story_id(self, first: Post) -> str:
        return blake2b(f"{self._name} {first.id}".encode(), digest_size=8).hexdigest()
