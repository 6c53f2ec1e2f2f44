"""Which stories share a topic, within a lane and across languages."""

from collections import defaultdict
from collections.abc import Iterable


class Topics:
    """A closed story keeps its topic's old id, so it goes where that id's story went."""

    def __init__(self) -> None:
        self._stories = _Forest()  # each under the first story of its lane's topic
        self._linked = _Forest()  # those first stories, under that of the same topic in another language

    def put(self, story_id: str, topic_id: str, links: Iterable[str]) -> None:
        before = self._stories.root(story_id)
        self._stories.put(story_id, topic_id)
        if before == story_id and before in self._linked:
            self._link(before, topic_id)
        for other in links:
            self._link(self._stories.root(story_id), other)

    def current(self, name: str) -> str:
        """The id that this topic, or this story's, now goes by."""
        return self._linked.root(self._stories.root(name))

    def members(self, name: str) -> list[str]:
        firsts = self._linked.tree(self._stories.root(name))
        return list(dict.fromkeys(story_id for first in firsts for story_id in self._stories.tree(first)))

    def is_linked(self, name: str) -> bool:
        return self._stories.root(name) in self._linked

    def _link(self, first: str, other: str) -> None:
        self._linked.put(self._linked.root(first), self.current(other))


class _Forest:
    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._children: defaultdict[str, set[str]] = defaultdict(set)

    def __contains__(self, name: str) -> bool:
        return name in self._parents or bool(self._children.get(name))

    def put(self, name: str, parent: str) -> None:
        if before := self._parents.pop(name, None):
            self._children[before].discard(name)
        if self.root(parent) != name:  # so that there is never a cycle
            self._parents[name] = parent
            self._children[parent].add(name)

    def root(self, name: str) -> str:
        while name in self._parents:
            name = self._parents[name]
        return name

    def tree(self, name: str) -> list[str]:
        found = [self.root(name)]
        for member in found:  # it grows as it is read
            found.extend(self._children.get(member, ()))
        return found
