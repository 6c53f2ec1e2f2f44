"""Describes the shape of a directed graph in a fixed row of numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.extras import needing
from tipwire.fakenews.parts import Matrix, Scores

Arcs = NDArray[np.integer[Any]]  # a row for each: from, to

OF_NODES = ("betweenness", "closeness", "eigenvector", "Katz", "PageRank", "hubs", "authorities", "clustering")
OF_GRAPH = ("degree correlation", "transitivity", "density")
COLUMNS = (*(measure for measure in OF_NODES for _ in ("mean", "deviation", "maximum")), *OF_GRAPH)
_STEPS = 1_000_000  # near ties between the sentences of a text make power iteration slow to settle
_ONE_THREAD = 2**31  # the order of a parallel sum, and so its last digits, would vary


def description(size: int, arcs: Arcs) -> Scores:
    """A value for each of COLUMNS. A graph with no arcs has no shape, and gets zeros."""
    found = measures(size, arcs)
    if not found:
        return np.zeros(len(COLUMNS))
    summaries = [summary(found[name]) for name in OF_NODES for summary in (np.mean, np.std, np.max)]
    return np.array([*summaries, *(found[name] for name in OF_GRAPH)])


def measures(size: int, arcs: Arcs) -> dict[str, Any]:
    """Loops and repeated arcs are left out. Measures that are trivial on a directed tree ignore direction."""
    from scipy.sparse import csr_array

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


def library() -> Any:
    with needing("graphs"):
        import rustworkx

    return rustworkx


def _centralities(arcs: Arcs, links: Matrix) -> dict[str, Scores]:
    rx, size = library(), links.shape[0]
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
