"""Which story and topic each post ended in. This grows with the input, so only a replay that asks for it keeps it."""

from collections import Counter


class Assignments:
    """Topics go by their keys here, as an id changes when the first story opens."""

    def __init__(self) -> None:
        self._homes: dict[str, str | None] = {}  # by post: its story
        self._reactions: set[str] = set()
        self._topics: dict[str, str] = {}  # by story
        self._topic_ids: dict[str, str] = {}
        self._merged_stories: dict[str, str] = {}
        self._merged_topics: dict[str, str] = {}

    def enter(self, post_ids: list[str]) -> None:
        """List posts before they are filtered, so that those that are dropped have a row too."""
        for post_id in post_ids:
            self._homes.setdefault(post_id)

    def assign(self, post_id: str, story_id: str | None, *, reaction: bool = False) -> None:
        self._homes[post_id] = story_id
        if reaction:
            self._reactions.add(post_id)

    def file(self, story_id: str, topic: str) -> None:
        self._topics[story_id] = topic

    def name(self, topic: str, topic_id: str) -> None:
        self._topic_ids[topic] = topic_id

    def merge_stories(self, story_id: str, into: str) -> None:
        self._merged_stories[story_id] = into

    def merge_topics(self, topic: str, into: str) -> None:
        self._merged_topics[topic] = into

    def stories(self) -> dict[str, str | None]:
        """Each post's story after all merges, or None."""
        return self._less_lone_reactions(_renamed(self._homes, _final(self._merged_stories)))

    def topics(self) -> dict[str, str | None]:
        """Each post's topic after all merges, or None."""
        clusters = self._homes
        for names in _final(self._merged_stories), self._topics, _final(self._merged_topics), self._topic_ids:
            clusters = _renamed(clusters, names)
        return self._less_lone_reactions(clusters)

    def _less_lone_reactions(self, clusters: dict[str, str | None]) -> dict[str, str | None]:
        sizes = Counter(clusters.values())
        return clusters | dict.fromkeys(post for post in self._reactions if sizes[clusters[post]] == 1)


def _renamed(clusters: dict[str, str | None], names: dict[str, str]) -> dict[str, str | None]:
    return {post: cluster and names.get(cluster, cluster) for post, cluster in clusters.items()}


def _final(merged: dict[str, str]) -> dict[str, str]:
    """The last survivor of each, from the merges in their order."""
    final: dict[str, str] = {}
    for absorbed, into in reversed(merged.items()):
        final[absorbed] = final.get(into, into)
    return final
