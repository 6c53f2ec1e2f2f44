"""The truth of a triple, and what keeps training honest."""

from itertools import permutations
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.fakenews import kit, tiny_parser
from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import TrainingSet
from tipwire.fakenews.recipes.knowledge_graph import KnowledgeGraph, Truth, WithoutOutliers

COUNCIL = "The council approved the annual budget in the city."
AGENCY = "The agency funded a regional survey on the coast."


def trained(*rows):
    texts, fake, groups = zip(*rows, strict=True)
    part = Truth(tiny_parser.folder(), "en")
    return part, part.fit(texts, TrainingSet(np.array(fake), np.array(groups))).ravel().tolist()


def test_truth_takes_the_most_specific_of_the_shortest_paths():
    graph = KnowledgeGraph([(0, 1), (1, 9), (1, 5), (1, 6), (0, 2), (2, 9), (2, 7), (20, 21)])
    assert graph.truth(0, 9) == pytest.approx(1 / (1 + log(3)))
    assert graph.truth(5, 7) == pytest.approx(1 / (1 + log(4) + log(2) + log(3)))
    assert [graph.truth(1, 0), graph.truth(0, 20), graph.truth(0, 99)] == [1, 0, 0]


def test_a_longer_path_does_not_count_though_it_is_cheaper():
    hub = [(1, node) for node in (0, 9, *range(10, 18))]
    assert KnowledgeGraph([*hub, (0, 2), (2, 3), (3, 9)]).truth(0, 9) == pytest.approx(1 / (1 + log(10)))


@given(st.sets(st.frozensets(st.integers(0, 7), min_size=2, max_size=2), min_size=4, max_size=11))
def test_truth_agrees_with_trying_every_path(links):
    def best():
        for length in range(7):
            for inner in permutations(range(2, 8), length):
                if all({*step} in links for step in zip((0, *inner), (*inner, 1), strict=True)):
                    yield -length, 1 / (1 + sum(log(sum(node in link for link in links)) for node in inner))

    assert KnowledgeGraph(map(tuple, links)).truth(0, 1) == pytest.approx(max(best(), default=(0, 0))[1])


def test_withdrawn_statements_leave_the_degrees_too_and_come_back():
    graph = KnowledgeGraph([(0, 1), (1, 0), (1, 2), (1, 3)])
    with graph.without([(0, 1), (1, 3)]):
        assert [graph.truth(0, 2), graph.truth(1, 3)] == pytest.approx([1 / (1 + log(2)), 0])
    assert graph.truth(0, 2) == pytest.approx(1 / (1 + log(3)))


def test_a_training_text_is_never_scored_against_its_own_triples():
    part, scores = trained((COUNCIL, False, 0), (AGENCY, False, 1), (AGENCY, False, 2))
    assert scores == [0, 1, 1]
    assert part.transform([COUNCIL]) == 1


def test_nor_against_those_of_its_pair():
    assert trained((COUNCIL, False, 0), (COUNCIL, True, 0), (COUNCIL, True, 1))[1] == [0, 0, 1]


def test_fake_texts_add_nothing_to_the_graph():
    part, _ = trained((COUNCIL, False, 0), (AGENCY, True, 1))
    assert part.transform([AGENCY, f"{AGENCY} {COUNCIL}"]).ravel().tolist() == [0, 0.5]


def test_a_text_without_triples_is_neither_true_nor_false():
    part, _ = trained((COUNCIL, False, 0), (COUNCIL, False, 1), (AGENCY, True, 2), (AGENCY, True, 3))
    assert part.transform([""]) == 0.5


def test_refuses_to_learn_without_triples():
    with pytest.raises(TipwireError, match="whole sentences"):
        trained(("Budget", False, 0), (AGENCY, True, 1))


def test_outliers_are_dropped_from_training_only():
    class Spy:
        def fit(self, features, training):
            self.rows = features.ravel().tolist(), training.groups.tolist()

        def scores(self, features):
            return features.ravel()

    values = np.array([1, 2, 3, 4, 50, 48, 49, 50, 51, 2]).reshape(-1, 1)
    learner = WithoutOutliers(spy := Spy())
    learner.fit(values, TrainingSet(np.arange(10) < 5, np.arange(10)))
    assert spy.rows == ([1, 2, 3, 4, 48, 49, 50, 51], [0, 1, 2, 3, 5, 6, 7, 8])
    assert len(learner.scores(values)) == 10


@pytest.mark.parametrize("drop_outliers", [False, True])
def test_learns_explains_and_reloads(drop_outliers, tmp_path):
    model = kit.fitted("knowledge-graph", pipeline=tiny_parser.folder(), drop_outliers=drop_outliers)
    again, texts = kit.reloaded(model, tmp_path), [f"{COUNCIL} Evil doctors hide the miracle cure in the city.", ""]
    assert kit.accuracy(again) >= 0.9
    assert again.scores(texts).tolist() == model.scores(texts).tolist()
    mixed, empty = again.features.evidence(texts, again.learner)
    assert dict(mixed)["council → approve → budget"] < 0 < dict(mixed)["doctors → hide → cure"]
    assert empty == []
