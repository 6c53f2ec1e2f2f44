"""Gives a post its story and its topic, and adds it to both, in one compiled call."""

from math import exp, log1p

import numpy as np

from tipwire.cluster.affinity import HOUR, best_for_post
from tipwire.cluster.buckets import Buckets
from tipwire.cluster.layout import NONE
from tipwire.cluster.neighbours import NO_LINK, Neighbours, digest, find_original, find_sharer, link_digest, remember
from tipwire.cluster.places import PLACED, elsewhere, locate
from tipwire.cluster.profiles import Vector, Vectoriser, add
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
        self._stories, self._topics = topics.story_profiles, topics.profiles
        self._by_profiles = settings.profiles
        self._traffic = np.zeros(1, _TRAFFIC)
        indexes = self._stories.search, self._stories.index, self._topics.index
        self._match = bound(_match, *vectoriser.memory, *neighbours.memory, *indexes, self._traffic)

    def arrays(self) -> dict[str, Records]:
        return {"traffic": self._traffic, "density": self._stories.search["density"]}

    def match(self, item: NewsPost, home: int, now: float) -> tuple[int, Member]:
        """The slot of the story that took a post, or NONE. A reply or quote may join only its parent's, at `home`.

        A new story or topic is in the next free slot, which the caller has to take.
        """
        post, terms, by_profiles = item.post, item.terms, self._by_profiles
        self._vectoriser.read(terms, item.news, now)
        link = link_digest(post.links[0]) if post.links and by_profiles else NO_LINK
        newslike = item.news is None or item.news >= REPORTING_REPLY
        if home != NONE:
            vacancy = home if newslike and by_profiles else NONE
        else:
            vacancy = self._stories.slots.next if by_profiles or item.role == "news" else NONE
        slot, copy = self._match(by_profiles, digest(post.id), link, home != NONE, vacancy, self._topics.slots.next)
        weights = self._vectoriser.weights(len(terms))
        return slot, Member(post, terms, item.style, weights, item.news, False, item.gravity, copy)


def _match(
    vectors: Vector, usages: Records, corpus: Floats, names: Names,
    rings: Records, tables: Buckets, planes: Floats,
    searches: Records, story_indexes: Records, topic_indexes: Records, traffic: Records,
    by_profiles: bool, post_id: int, link: int, is_reply: bool, vacancy: int, topic_vacancy: int,
) -> tuple[int, bool]:  # fmt: skip
    """A post joins a neighbour's story, or the story that it fits, or starts one in the topic that it fits."""
    post, ring, search, stories, topics = vectors[0], rings[0], searches[0], story_indexes[0], topic_indexes[0]
    weigh(usages[0], corpus, post)
    locate(names, post)
    mark(search, post)
    search["density"] = _count_traffic(traffic[0], post["last_time"])
    story, copy = NONE, False
    if not is_reply:
        original = find_original(search, ring, tables, planes, stories, post)
        sharer = NONE if link == NO_LINK else find_sharer(search, ring, stories, post, link)
        neighbour = sharer if original == NONE else original
        if neighbour != NONE and elsewhere(post, stories["profiles"][neighbour]) < PLACED:
            story, copy = neighbour, by_profiles and original != NONE
    if story == NONE and by_profiles and vacancy != NONE:
        story = best_for_post(search, stories, topics, True, post)
    if is_reply:
        story = story if story == vacancy else NONE
    else:
        if story == NONE and vacancy != NONE:
            topic = best_for_post(search, topics, topics, False, post) if by_profiles else NONE
            story, stories["topic_of"][vacancy] = vacancy, topic_vacancy if topic == NONE else topic
        remember(ring, stories, post, post_id, link, story)
    if story != NONE:
        post["size"] = not copy
        add(stories, story, post)
        add(topics, stories["topic_of"][story], post)
    return story, copy


@routine
def _count_traffic(traffic: Record, now: float) -> float:
    """Returns the stream's density."""
    traffic["posts"] = 1 + traffic["posts"] * exp(-abs(now - traffic["time"]) / HOUR)
    traffic["time"] = now
    return log1p(traffic["posts"] / 1000)
