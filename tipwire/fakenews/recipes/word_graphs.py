"""A text as a graph of its words, described by its shape alone.

The shape is 27 numbers: the mean, deviation and maximum over its nodes of betweenness, closeness, eigenvector, Katz,
PageRank, hubs, authorities and clustering, then its degree correlation, transitivity and density. The published system
parsed with UDPipe 2, and this one parses with spaCy.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tipwire.fakenews import Evidence
from tipwire.fakenews.parts import (
    Learner,
    Matrix,
    Progress,
    Scores,
    State,
    TrainingSet,
    inner,
    needing,
    nested,
    no_progress,
)
from tipwire.fakenews.recipes.syntax import Parse, Parser, opening
from tipwire.fakenews.recipes.terms import words

Arcs = NDArray[np.integer[Any]]  # a row for each: from, to
Graph = tuple[int, Arcs]  # how many nodes, and the arcs between them

OF_NODES = ("betweenness", "closeness", "eigenvector", "Katz", "PageRank", "hubs", "authorities", "clustering")
OF_GRAPH = ("degree correlation", "transitivity", "density")
COLUMNS = (*(measure for measure in OF_NODES for _ in ("mean", "deviation", "maximum")), *OF_GRAPH)
_STEPS = 1_000_000  # near ties between the sentences of a text make power iteration slow to settle
_ONE_THREAD = 2**31  # the order of a parallel sum, and so its last digits, would vary


class WordGraphs:
    """Graphs of adjacent words, which need no parser."""

    def __init__(self, lang: str) -> None:
        self._lang = lang
        self._usual = np.zeros(len(COLUMNS))

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        rows = self.transform(texts, training.progress)
        self._usual = np.median(rows, axis=0)
        return rows

    def transform(self, texts: Sequence[str], progress: Progress = no_progress) -> Matrix:
        _rustworkx()  # say that it is missing now, not after minutes of parsing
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


def description(size: int, arcs: Arcs) -> Scores:
    """A value for each of COLUMNS. A graph with no arcs has no shape, and gets zeros."""
    found = measures(size, arcs)
    if not found:
        return np.zeros(len(COLUMNS))
    summaries = [summary(found[name]) for name in OF_NODES for summary in (np.mean, np.std, np.max)]
    return np.array([*summaries, *(found[name] for name in OF_GRAPH)])


def measures(size: int, arcs: Arcs) -> dict[str, Any]:
    """Loops and repeated arcs are left out. Measures that are trivial on a directed tree ignore direction."""
    arcs = np.unique(arcs[arcs[:, 0] != arcs[:, 1]], axis=0)
    if not len(arcs):
        return {}
    directed = csr_array((np.ones(len(arcs)), arcs.T), shape=(size, size))
    links = (directed + directed.T).sign()
    return {
        **_centralities(arcs, links),
        **_clustering(links),
        "degree correlation": _degree_correlation(links),
        "density": len(arcs) / (size * (size - 1)),
    }


def _rustworkx() -> Any:
    with needing("graphs"):
        import rustworkx

    return rustworkx


def _centralities(arcs: Arcs, links: Matrix) -> dict[str, Scores]:
    rx, size = _rustworkx(), links.shape[0]
    graph = rx.PyDiGraph()
    graph.add_nodes_from(range(size))
    graph.add_edges_from_no_data(list(map(tuple, arcs.tolist())))

    def by_node(values: Mapping[int, float]) -> Scores:
        return np.array([values[node] for node in range(size)])

    eigenvector = by_node(rx.eigenvector_centrality(graph.to_undirected(multigraph=False), max_iter=_STEPS))
    attenuation = min(0.1, 0.8 / (eigenvector @ links @ eigenvector))  # Katz diverges from 1 / the top eigenvalue
    hubs, authorities = rx.hits(graph, tol=1e-6, max_iter=_STEPS)
    return {
        "betweenness": by_node(rx.betweenness_centrality(graph, parallel_threshold=_ONE_THREAD)),
        "closeness": by_node(rx.digraph_closeness_centrality(graph, parallel_threshold=_ONE_THREAD)),
        "eigenvector": eigenvector,
        "Katz": by_node(rx.katz_centrality(graph, alpha=attenuation)),
        "PageRank": by_node(rx.pagerank(graph, max_iter=_STEPS)),
        "hubs": by_node(hubs),
        "authorities": by_node(authorities),
    }


def _clustering(links: Matrix) -> dict[str, Any]:
    """The share of pairs of neighbours that are linked: for each node, and over all of them."""
    degrees = links.sum(axis=1)
    closed, pairs = ((links @ links) * links).sum(axis=1), degrees * (degrees - 1)
    return {"clustering": closed / np.maximum(pairs, 1), "transitivity": closed.sum() / max(pairs.sum(), 1)}


def _degree_correlation(links: Matrix) -> float:
    """Pearson's, between the two ends of a link; 0 where all degrees are equal."""
    ends = links.sum(axis=1)[np.array(links.nonzero())]
    return float(np.corrcoef(ends)[0, 1]) if np.ptp(ends) else 0.0


def _merged(names: list[str], arcs: Arcs) -> Graph:
    nodes: dict[str, int] = {}
    node_at = np.array([nodes.setdefault(name, len(nodes)) for name in names], np.intp)
    return len(nodes), node_at[arcs]
