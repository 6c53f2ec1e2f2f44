"""The three forms of word graph, and their measures against graphs worked out on paper."""

from math import sqrt

import numpy as np
import pytest

from tests.fakenews import kit, tiny_parser
from tipwire.fakenews.recipes.syntax import MAX_CHARACTERS, Parse
from tipwire.fakenews.recipes.word_graphs import (
    COLUMNS,
    WordGraphs,
    adjacent,
    by_lemma,
    by_position,
    description,
    measures,
)


@pytest.fixture
def _library():
    kit.needs("rustworkx")


measuring = pytest.mark.usefixtures("_library")


def measured(size, *arcs):
    return measures(size, np.array(arcs))


def listed(graph):
    return graph[0], graph[1].tolist()


def test_the_forms_differ_in_what_makes_a_node():
    found = ["the", "dog", "saw", "the", "cat"]
    parse = Parse(found, np.array([(1, 0), (2, 1), (4, 3), (2, 4)]), [])
    assert listed(adjacent(found)) == (4, [[0, 1], [1, 2], [2, 0], [0, 3]])
    assert listed(by_position(parse)) == (5, [[1, 0], [2, 1], [4, 3], [2, 4]])
    assert listed(by_lemma(parse)) == (4, [[1, 0], [2, 1], [3, 0], [2, 3]])


@measuring
def test_a_path():
    found = measured(3, (0, 1), (1, 2))
    katz, rank = np.array([1, 1.1, 1.11]), np.array([1, 1.85, 1 + 0.85 * 1.85])
    assert found["betweenness"] == pytest.approx([0, 1 / 2, 0])
    assert found["closeness"] == pytest.approx([0, 1 / 2, 2 / 3])
    assert found["eigenvector"] == pytest.approx([1 / 2, sqrt(1 / 2), 1 / 2], abs=1e-4)
    assert found["Katz"] == pytest.approx(katz / np.linalg.norm(katz), abs=1e-4)
    assert found["PageRank"] == pytest.approx(rank / rank.sum(), abs=1e-4)
    assert found["hubs"] == pytest.approx([1 / 2, 1 / 2, 0])
    assert found["authorities"] == pytest.approx([0, 1 / 2, 1 / 2])
    assert [found["degree correlation"], found["transitivity"], found["density"]] == pytest.approx([-1, 0, 1 / 3])


@measuring
def test_a_triangle_with_a_tail():
    arcs = [(0, 1), (1, 2), (2, 0), (2, 3)]
    found = measured(4, *arcs)
    assert found["clustering"] == pytest.approx([1, 1, 1 / 3, 0])
    assert [found["degree correlation"], found["transitivity"]] == pytest.approx([-5 / 7, 3 / 5])
    row = description(4, np.array(arcs))
    assert row[COLUMNS.index("clustering")] == pytest.approx(7 / 12)
    assert description(4, np.array([*arcs, (0, 1), (3, 3)])) == pytest.approx(row), "loops and repeats do not count"


@measuring
def test_a_disconnected_graph():
    found = measured(5, (0, 1), (2, 3))
    assert found["closeness"] == pytest.approx([0, 1 / 4, 0, 1 / 4, 0])
    assert found["eigenvector"] == pytest.approx([1 / 2] * 4 + [0], abs=1e-4)
    assert found["degree correlation"] == 0


@measuring
def test_katz_settles_on_a_dense_graph():
    found = measured(30, *((a, b) for a in range(30) for b in range(30)))
    assert found["Katz"] == pytest.approx([sqrt(1 / 30)] * 30)


@measuring
@pytest.mark.parametrize("recipe", ["graph-adjacent", "graph-positions", "graph-lemmas"])
def test_learns_a_shape_and_scores_any_text(recipe, tmp_path):
    options = {} if recipe == "graph-adjacent" else {"pipeline": tiny_parser.folder()}
    model = kit.fitted(recipe, data=tiny_parser.corpus(60), learner="logistic", calibration="none", **options)
    assert kit.accuracy(model, tiny_parser.corpus(40, seed=1)) >= 0.85
    odd = [
        "",
        " \n",
        "...",
        "cut \ud83d off",
        "word",
        "word word word",
        "One. Two. Three.",
        " ".join(f"w{n}" for n in range(400)),
    ]
    assert np.isfinite(model.scores(odd)).all()
    assert kit.reloaded(model, tmp_path).scores(odd).tolist() == model.scores(odd).tolist()
    (evidence,) = model.features.evidence(tiny_parser.corpus(2).texts[1:], model.learner)
    assert sum(each.effect for each in evidence) > 0
    assert {each.text for each in evidence} == {f"graph {name}" for name in COLUMNS}


@measuring
def test_only_the_opening_of_a_very_long_text_is_read():
    start = " ".join(f"longword{n * n % 997}" for n in range(MAX_CHARACTERS // 10))
    plain, longer = WordGraphs("en").transform([start, start + " and more" * 200_000])
    assert plain.any()
    assert plain.tolist() == longer.tolist()
