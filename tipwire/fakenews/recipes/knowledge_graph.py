"""Scores a text's triples against a graph of those in the real training texts.

A triple is as true as its subject and object are close in the graph.

That is the best, over shortest paths, of 1 / (1 + the sum of log degree over the inner nodes), and 0 with no path. A
text's truth is the mean of its triples'. A training text is scored without the triples of its whole group, since a new
text finds neither itself nor its pair in the graph.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from math import inf, log

import numpy as np
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.fakenews import Evidence
from tipwire.fakenews.parts import Learner, Matrix, Scores, State, TrainingSet, inner, nested
from tipwire.fakenews.recipes.syntax import Parse, Parser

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
            met = [cost + far[other] for node, cost in near.items() for other in far.keys() & self._neighbours[node]]
            if met:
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


class Truth:
    """One feature: the mean truth of a text's triples."""

    def __init__(self, pipeline: str, lang: str) -> None:
        self._parser = Parser(pipeline, lang)
        self._graph = KnowledgeGraph()
        self._usual = 0.0  # stands in for a text that has no triples

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        claims = list(map(_links, self._parser.parses(texts, training.progress)))
        facts = [[] if fake else claimed for claimed, fake in zip(claims, training.fake, strict=True)]
        if not any(facts):
            raise TipwireError(
                "no (subject, relation, object) triple was found in the real texts: "
                "this recipe needs whole sentences, and a spaCy pipeline for their language"
            )
        self._graph = KnowledgeGraph(link for known in facts for link in known)
        truths = self._held_out(claims, facts, training)
        self._usual = float(np.median([each.mean() for each in truths if len(each)]))
        return self._means(truths)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._means([self._truths(_links(parse)) for parse in self._parser.parses(texts)])

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]:
        return [self._explained(parse, learner) for parse in self._parser.parses(texts)]

    def state(self) -> State:
        known = np.array(self._graph.links(), np.uint64)
        return {"links": known, "usual": np.array(self._usual), **nested(parser=self._parser.state())}

    def restore(self, state: State) -> None:
        self._graph, self._usual = KnowledgeGraph(state["links"].tolist()), float(state["usual"])
        self._parser.restore(inner(state, "parser"))

    def _held_out(self, claims: list[list[Link]], facts: list[list[Link]], training: TrainingSet) -> list[Scores]:
        """Scores each text without its whole group's triples, as a new text finds neither itself nor its twin."""
        members = defaultdict(list)
        for row, group in enumerate(training.groups):
            members[group].append(row)
        truths: dict[int, Scores] = {}
        for rows in members.values():
            with self._graph.without([link for row in rows for link in facts[row]]):
                truths.update({row: self._truths(claims[row]) for row in rows})
            training.progress("checking triples", len(truths) / len(claims))
        return [truths[row] for row in range(len(claims))]

    def _explained(self, parse: Parse, learner: Learner) -> list[Evidence]:
        """What each triple adds to the score, against one of usual truth."""
        truths = self._truths(_links(parse))
        altered = np.where(np.eye(len(truths), dtype=bool), self._usual, truths)
        whole, *rest = learner.scores(self._means([truths, *altered]))
        return [Evidence(" → ".join(t), float(whole - score)) for t, score in zip(parse.triples, rest, strict=True)]

    def _truths(self, claimed: list[Link]) -> Scores:
        return np.array([self._graph.truth(*link) for link in claimed])

    def _means(self, truths: list[Scores]) -> Matrix:
        return np.array([each.mean() if len(each) else self._usual for each in truths]).reshape(-1, 1)


class WithoutOutliers:
    """Learns only from the rows whose features are not outliers, and scores every row."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def fit(self, features: Matrix, training: TrainingSet) -> None:
        kept = inliers(features, training.fake)
        self._learner.fit(features[kept], training._replace(fake=training.fake[kept], groups=training.groups[kept]))

    def scores(self, features: Matrix) -> Scores:
        return self._learner.scores(features)

    def state(self) -> State:
        return self._learner.state()

    def restore(self, state: State) -> None:
        self._learner.restore(state)


def inliers(features: Matrix, fake: NDArray[np.bool_], reach: float = 1.5) -> NDArray[np.bool_]:
    """The rows within Tukey's fences for their class: `reach` interquartile ranges beyond its quartiles."""
    kept = np.ones(len(fake), np.bool_)
    for label in np.unique(fake):
        rows = features[fake == label]
        low, high = np.percentile(rows, [25, 75], axis=0)
        margin = reach * (high - low)
        kept[fake == label] = ((rows >= low - margin) & (rows <= high + margin)).all(axis=1)
    return kept


def _links(parse: Parse) -> list[Link]:
    """Names are hashed, so that a saved graph holds no text."""
    return [(_node(triple.subject), _node(triple.object)) for triple in parse.triples]


def _node(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())
