"""A graph of known facts, in which a statement is as true as its subject and object are close."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf, log

Link = tuple[int, int]


class KnowledgeGraph:
    """Undirected. Two nodes are linked once, however many statements join them."""

    def __init__(self, links: Iterable[Link] = ()) -> None:
        self._support: Counter[Link] = Counter()
        self._neighbours: defaultdict[int, set[int]] = defaultdict(set)
        self._count(links, +1)

    def links(self) -> list[Link]:
        return sorted(+self._support)

    @contextmanager
    def without(self, links: list[Link]) -> Iterator[None]:
        """Withdraws some statements for a while. A link stays if others support it."""
        self._count(links, -1)
        try:
            yield
        finally:
            self._count(links, +1)

    def truth(self, subject: int, thing: int) -> float:
        """The best, over shortest paths, of 1 / (1 + the sum of log degree over the inner nodes); 0 with no path."""
        if not (self._neighbours.get(subject) and self._neighbours.get(thing)):
            return 0.0
        return 1 / (1 + self._cost(subject, thing))

    def _cost(self, start: int, end: int) -> float:
        """Searches by breadth from both ends. A front holds the least cost of each of its nodes, itself included."""
        near, far = {start: 0.0}, {end: 0.0}
        seen_near, seen_far = {start}, {end}
        while near:
            if self._fan_out(near) > self._fan_out(far):
                near, far, seen_near, seen_far = far, near, seen_far, seen_near
            if met := [
                cost + far[other] for node, cost in near.items() for other in far.keys() & self._neighbours[node]
            ]:
                return min(met)
            near = self._advanced(near, seen_near)
        return inf

    def _advanced(self, front: dict[int, float], seen: set[int]) -> dict[int, float]:
        reached = {}
        for node in sorted(front, key=front.__getitem__):  # so the first way to a node is its cheapest
            new = self._neighbours[node] - seen
            seen |= new
            reached.update({other: front[node] + log(len(self._neighbours[other])) for other in new})
        return reached

    def _fan_out(self, front: dict[int, float]) -> int:
        return sum(len(self._neighbours[node]) for node in front)

    def _count(self, links: Iterable[Link], change: int) -> None:
        for ends in links:
            one, other = link = min(ends), max(ends)
            self._support[link] += change
            update = set.add if self._support[link] else set.discard
            update(self._neighbours[one], other)
            update(self._neighbours[other], one)
