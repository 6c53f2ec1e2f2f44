"""How well a text's triples agree with those of the true training texts."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np

from tipwire.errors import TipwireError
from tipwire.fakenews.features.knowledge_graph import KnowledgeGraph, Link
from tipwire.fakenews.features.syntax import Parse, Parser
from tipwire.fakenews.parts import Evidence, Learner, Lesson, Matrix, Scores, State, inner, nested


class Truth:
    """One feature: the mean truth of a text's triples."""

    def __init__(self, pipeline: str, lang: str) -> None:
        self._parser = Parser(pipeline, lang)
        self._graph = KnowledgeGraph()
        self._usual = 0.0  # stands in for a text that has no triples

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        claims = list(map(links, self._parser.parses(texts, lesson.progress)))
        facts = [[] if fake else claimed for claimed, fake in zip(claims, lesson.fake, strict=True)]
        if not any(facts):
            raise TipwireError(
                "no (subject, relation, object) triple was found in the real texts: "
                "this recipe needs whole sentences, and a spaCy pipeline for their language"
            )
        self._graph = KnowledgeGraph(link for known in facts for link in known)
        truths = self._held_out(claims, facts, lesson)
        self._usual = float(np.median([each.mean() for each in truths if len(each)]))
        return self._means(truths)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._means([self._truths(links(parse)) for parse in self._parser.parses(texts)])

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]:
        return [self._explained(parse, learner) for parse in self._parser.parses(texts)]

    def state(self) -> State:
        known = np.array(self._graph.links(), np.uint64)
        return {"links": known, "usual": np.array(self._usual), **nested(parser=self._parser.state())}

    def restore(self, state: State) -> None:
        self._graph, self._usual = KnowledgeGraph(state["links"].tolist()), float(state["usual"])
        self._parser.restore(inner(state, "parser"))

    def _held_out(self, claims: list[list[Link]], facts: list[list[Link]], lesson: Lesson) -> list[Scores]:
        """Scores each text without its whole group's triples, as a new text finds neither itself nor its twin."""
        members = defaultdict(list)
        for row, group in enumerate(lesson.groups):
            members[group].append(row)
        truths: dict[int, Scores] = {}
        for rows in members.values():
            with self._graph.without([link for row in rows for link in facts[row]]):
                truths.update({row: self._truths(claims[row]) for row in rows})
            lesson.progress("checking triples", len(truths) / len(claims))
        return [truths[row] for row in range(len(claims))]

    def _explained(self, parse: Parse, learner: Learner) -> list[Evidence]:
        """What each triple adds to the score, against one of usual truth."""
        truths = self._truths(links(parse))
        altered = np.where(np.eye(len(truths), dtype=bool), self._usual, truths)
        whole, *rest = learner.scores(self._means([truths, *altered]))
        return [Evidence(" → ".join(t), float(whole - score)) for t, score in zip(parse.triples, rest, strict=True)]

    def _truths(self, claimed: list[Link]) -> Scores:
        return np.array([self._graph.truth(*link) for link in claimed])

    def _means(self, truths: list[Scores]) -> Matrix:
        return np.array([each.mean() if len(each) else self._usual for each in truths]).reshape(-1, 1)


def links(parse: Parse) -> list[Link]:
    """Names are hashed, so that a saved graph holds no text."""
    return [(_node(triple.subject), _node(triple.object)) for triple in parse.triples]


def _node(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest())
