"""Finds each post of one lane its story."""

from hashlib import blake2b
from math import inf

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tipwire import models
from tipwire.cluster.ledger import Ledger
from tipwire.cluster.names import NameReader
from tipwire.cluster.neighbours import Neighbours, Ring
from tipwire.cluster.profiles import Profiles, Traffic
from tipwire.cluster.reporter import Reporter
from tipwire.cluster.revisions import Revisions
from tipwire.cluster.roster import Roster
from tipwire.cluster.story import Story
from tipwire.cluster.terms import TermWeights
from tipwire.cluster.vectors import terms_array, vector_of
from tipwire.compiled import Floats, Ints, Records
from tipwire.messages import End, Filtered, Member, NewsPost, StoryCluster, lane_language
from tipwire.models import countries
from tipwire.posts import Deletion, Post, Purge
from tipwire.settings import Settings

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
    def __init__(self, name: str, settings: Settings, ledger: Ledger | None) -> None:
        lang = lane_language(name)
        recogniser = models.recogniser_name(lang, settings) if settings.entities else None
        self._name = name
        self._settings = settings
        self._ledger = ledger
        self._now = -inf
        self._terms = TermWeights(models.load("idf", lang, settings))
        self._neighbours = Neighbours(settings)
        self._profiles = Profiles(
            countries.load(models.find("countries", lang, settings) if settings.profiles else None)
        )
        self._roster = Roster(self._profiles, self._neighbours)
        names = NameReader(recogniser, lang) if recogniser else None
        self._reporter = Reporter(self._roster, self._profiles, self._terms, names, settings)
        self._revisions = Revisions(self._roster, self._profiles, self._terms, self._reporter, ledger)

    def take(self, body: Filtered, now: float) -> list[tuple[float, StoryCluster]]:
        """Returns the reports that this causes, each with its time."""
        reporter = self._reporter
        self._now = now = now if now > self._now else self._now
        if now >= reporter.window_end:
            reporter.advance(now)
        if isinstance(body, NewsPost):
            self._add(body, now)
        elif isinstance(body, Deletion):
            self._revisions.delete(body.post_id, now)
        elif isinstance(body, Purge):
            self._revisions.purge(body.author, now)
        elif isinstance(body, End):
            reporter.finish()
        reports, reporter.outbox = reporter.outbox, []
        return reports

    @property
    def live_stories(self) -> int:
        return self._roster.opened

    def state(self) -> LaneState:
        return LaneState(
            arrays={name: np.ascontiguousarray(array).view(np.uint8).data for name, array in self._arrays().items()},
            ring=self._neighbours.ring,
            traffic=self._profiles.traffic,
            stories=list(self._roster),
            free_slots=self._roster.free_slots,
            now=self._now,
            waiting=list(self._reporter.waiting),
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
        self._reporter.advance(state.now)  # with no stories yet, this only sets the window
        self._roster.restore(state.stories, state.free_slots)
        self._reporter.waiting = {slot: self._roster[slot] for slot in state.waiting}

    def _arrays(self) -> dict[str, Records]:
        return self._terms.arrays | self._neighbours.arrays | self._profiles.arrays

    def _add(self, item: NewsPost, now: float) -> None:
        post, roster = item.post, self._roster
        if self._revisions.deleted and self._revisions.bars(post):
            return
        if post.edit_of and (earlier := roster.latest_version(post.edit_of)):
            self._revisions.edit(item, earlier, now)
            return
        if roster.latest_version(post.id):  # it is held already, or an edit of it came first
            return
        if roster.full:
            for surplus in roster.surplus(now):
                self._reporter.close(surplus, now)
        story = self._place(item, now)
        if story is None:
            return
        if self._ledger:
            self._ledger.assign(post.id, story.id)
        self._reporter.count_post(story, post)
        if self._settings.merging and story.size >= story.merge_check_size:
            story = self._merge_converged(story, now)
        self._reporter.grew(story, now)

    def _place(self, item: NewsPost, now: float) -> Story | None:
        """A repost repeats its parent's words in its parent's story. A reply or quote follows its parent too."""
        post, roster = item.post, self._roster
        parent = roster.latest_version(parent) if (parent := post.parent) else None
        home = roster.homes[parent] if parent and not roster.homes[parent].closed else None
        if parent and home and post.repost_of:
            member = replace(home.members[parent], post=post)
            if not member.comment:
                self._profiles.add(home.slot, *vector_of(member), member.news, now)
            return roster.admit(home, member, now)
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
                return roster.admit(story, report, now)
        if home is None:
            return None
        return roster.admit(home, Member(post, item.terms, item.style, (), item.news, comment=True), now)

    def _reported_in(self, home: Story, item: NewsPost, terms: Ints, weights: Floats, now: float) -> Story | None:
        """A reply or quote is more than a comment if it reads like news, and would have joined by its words."""
        newslike = item.news is None or item.news >= REPORTING_REPLY
        return home if newslike and self._profiles.best_for_post(terms, weights, item.news, now) == home.slot else None

    def _match(self, item: NewsPost, terms: Ints, weights: Floats, now: float) -> Story | None:
        """A post joins its nearest neighbour's story, or the story whose profile fits, or starts its own."""
        neighbour = self._neighbours.add(item.post.id, terms, weights)
        if neighbour is not None and not self._profiles.is_abroad(terms, (home := self._roster.homes[neighbour]).slot):
            return home
        if (
            self._settings.profiles
            and (slot := self._profiles.best_for_post(terms, weights, item.news, now)) is not None
        ):
            return self._roster[slot]
        if item.role == "news":
            return self._roster.start(self._story_id(item.post), now)
        self._neighbours.forget(item.post.id)
        return None

    def _merge_converged(self, story: Story, now: float) -> Story:
        """Returns the survivor: an opened story before an unopened one, then the older."""
        while (slot := self._profiles.best_for_story(story.slot)) is not None:
            story, other = sorted((story, self._roster[slot]), key=lambda s: (not s.revision, s.started, s.id))
            self._reporter.merging(other, story, now)
            self._roster.merge(story, other, now)
            if self._ledger:
                self._ledger.merge(other.id, story.id)
        story.merge_check_size = story.size + story.size // 8 + 1
        return story

    def _story_id(self, first: Post) -> str:
        return blake2b(f"{self._name} {first.id}".encode(), digest_size=8).hexdigest()
