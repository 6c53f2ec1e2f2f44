"""A text as a graph of its words, described by its shape alone."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from tipwire.fakenews.features.graph_measures import COLUMNS, Arcs, description, library
from tipwire.fakenews.features.syntax import Parse, Parser, opening
from tipwire.fakenews.features.words import words
from tipwire.fakenews.parts import Evidence, Learner, Lesson, Matrix, Progress, State, inner, nested

Graph = tuple[int, Arcs]  # how many nodes, and the arcs between them


def adjacent(found: list[str]) -> Graph:
    """A node for each distinct word, and an arc to each word that follows it."""
    starts = np.arange(len(found) - 1)
    return _merged(found, np.column_stack([starts, starts + 1]))


def by_position(parse: Parse) -> Graph:
    """A node for each token, and an arc to each of its dependents: a tree for each sentence."""
    return len(parse.lemmas), parse.arcs


def by_lemma(parse: Parse) -> Graph:
    """The same arcs, with one node for all tokens of a lemma."""
    return _merged(parse.lemmas, parse.arcs)


def _merged(names: list[str], arcs: Arcs) -> Graph:
    nodes: dict[str, int] = {}
    node_at = np.array([nodes.setdefault(name, len(nodes)) for name in names], np.intp)
    return len(nodes), node_at[arcs]


class WordGraphs:
    """Graphs of adjacent words, which need no parser."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._usual = np.zeros(len(COLUMNS))

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        rows = self.transform(texts, lesson.progress)
        self._usual = np.median(rows, axis=0)
        return rows

    def transform(self, texts: Sequence[str], progress: Progress = lambda *_: None) -> Matrix:
        library()  # say that it is missing now, not after minutes of parsing
        rows = np.empty((len(texts), len(COLUMNS)))
        for row, graph in enumerate(self._graphs(texts, progress)):
            rows[row] = description(*graph)
            progress("measuring graphs", (row + 1) / len(texts))
        return rows

    def evidence(self, texts: Sequence[str], learner: Learner) -> list[list[Evidence]]:
        """What each measure adds to the score, against its usual value."""
        names = list(dict.fromkeys(COLUMNS))
        masks = np.array([[column == name for column in COLUMNS] for name in names])

        def explain(row: Matrix) -> list[Evidence]:
            whole, *altered = learner.scores(np.vstack([row, np.where(masks, self._usual, row)]))
            return [Evidence(f"graph {n}", float(whole - score)) for n, score in zip(names, altered, strict=True)]

        return list(map(explain, self.transform(texts)))

    def state(self) -> State:
        return {"usual": self._usual}

    def restore(self, state: State) -> None:
        self._usual = state["usual"]

    def _graphs(self, texts: Sequence[str], progress: Progress) -> Iterable[Graph]:
        return (adjacent(words(opening(text), self._lang)) for text in texts)


class DependencyGraphs(WordGraphs):
    def __init__(self, form: Callable[[Parse], Graph], pipeline: str, lang: str) -> None:
        super().__init__(lang)
        self._form, self._parser = form, Parser(pipeline, lang)

    def state(self) -> State:
        return {**super().state(), **nested(parser=self._parser.state())}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._parser.restore(inner(state, "parser"))

    def _graphs(self, texts: Sequence[str], progress: Progress) -> Iterable[Graph]:
        return map(self._form, self._parser.parses(texts, progress))
