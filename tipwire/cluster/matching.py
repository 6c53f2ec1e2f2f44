"""Gives a post its story and its topic, and adds it to both, in one compiled call."""

from math import exp, log1p

import numpy as np

from tipwire.cluster.affinity import HOUR, best_for_post
from tipwire.cluster.buckets import Buckets
from tipwire.cluster.layout import NONE
from tipwire.cluster.neighbours import NO_LINK, Neighbours, digest, find_original, find_sharer, link_digest, remember
from tipwire.cluster.places import PLACED, elsewhere, locate
from tipwire.cluster.profiles import Vector, Vectoriser, add, take
from tipwire.cluster.topics import Topics
from tipwire.cluster.vectors import mark, weigh
from tipwire.core.compiled import Floats, Record, Records, bound, routine
from tipwire.core.messages import Member, NewsPost
from tipwire.core.settings import Settings
from tipwire.models.countries import Names

REPORTING_REPLY = 0.6  # the least news score

_TRAFFIC = np.dtype([("posts", "f8"), ("time", "f8")])  # the posts of about the hour before that time


class Matcher:
    def __init__(self, vectoriser: Vectoriser, neighbours: Neighbours, topics: Topics, settings: Settings) -> None:
        self._vectoriser = vectoriser
        self._search = topics.profiles.search
        self._search["by_profiles"] = settings.profiles
        self._traffic = np.zeros(1, _TRAFFIC)
        indexes = self._search, topics.story_profiles.index, topics.profiles.index
        self._match = bound(_match, *vectoriser.memory, *neighbours.memory, *indexes, self._traffic)

    def arrays(self) -> dict[str, Records]:
        return {"traffic": self._traffic, "density": self._search["density"]}

    def match(self, item: NewsPost, home: int, now: float) -> tuple[int, Member]:
        """The slot of the story that took a post, which may be new, or NONE.

        A reply or quote may join only its parent's story, at `home`, and only if it reads like news.
        """
        post, terms, news = item.post, item.terms, item.news
        self._vectoriser.read(terms, news, now)
        link = link_digest(post.links[0]) if post.links else NO_LINK
        is_news = item.role == "news" if home == NONE else news is None or news >= REPORTING_REPLY
        slot, copy = self._match(digest(post.id), link, home, is_news)
        weights = self._vectoriser.weights(len(terms))
        return slot, Member(post, terms, item.style, weights, news, False, item.gravity, copy)


def _match(
    vectors: Vector, usages: Records, corpus: Floats, names: Names,
    rings: Records, tables: Buckets, planes: Floats,
    searches: Records, story_indexes: Records, topic_indexes: Records, traffic: Records,
    post_id: int, link: int, home: int, is_news: bool,
) -> tuple[int, bool]:  # fmt: skip
    """A post joins a neighbour's story, or the story that it fits, or starts one in the topic that it fits."""
    post, ring, search, stories, topics = vectors[0], rings[0], searches[0], story_indexes[0], topic_indexes[0]
    weigh(usages[0], corpus, post)
    locate(names, post)
    mark(search, post)
    search.density = _count_traffic(traffic[0], post.last_time)
    story, copy, by_profiles = NONE, False, search.by_profiles != 0
    if home == NONE:
        original = find_original(search, ring, tables, planes, stories, post)
        sharer = find_sharer(search, ring, stories, post, link) if by_profiles and link != NO_LINK else NONE
        neighbour = sharer if original == NONE else original
        if neighbour != NONE and elsewhere(post, stories.profiles[neighbour]) < PLACED:
            story, copy = neighbour, by_profiles and original != NONE
        elif by_profiles:
            story = best_for_post(search, stories, topics, True, post)
        if story == NONE and (by_profiles or is_news):
            topic = best_for_post(search, topics, topics, False, post) if by_profiles else NONE
            story = take(stories)
            stories.topic_of[story] = take(topics) if topic == NONE else topic
        remember(ring, stories, post, post_id, link, story)
    elif by_profiles and is_news and best_for_post(search, stories, topics, True, post) == home:
        story = home
    if story != NONE:
        post.size = not copy
        add(stories, story, post)
        add(topics, stories.topic_of[story], post)
    return story, copy


@routine
def _count_traffic(traffic: Record, now: float) -> float:
    """Returns the stream's density."""
    traffic.posts = 1 + traffic.posts * exp(-abs(now - traffic.time) / HOUR)
    traffic.time = now
    return log1p(traffic.posts / 1000)
