"""The graph recipes on Fake.br. Run as a module, it measures what could make the knowledge graph's published figure.

Only one variant comes near that figure, and it picks the test texts by their labels, which no user can do.
"""

import numpy as np

from benchmarks.common import print_header, print_row
from benchmarks.fakenews import Row
from tipwire.fakenews.parts import Options, TrainingSet
from tipwire.fakenews.recipes.knowledge_graph import Truth, inliers
from tipwire.fakenews.recipes.learners import chosen_learner
from tipwire.training.corpora import CORPORA, Corpora

PARSER = {"pipeline": "pt_core_news_md"}
SHARED = "the four rows that parse share one parse, of 100 s"

ROWS = [
    Row("graph-adjacent", "fakebr", 0.61),
    Row("graph-positions", "fakebr", 0.61, options=PARSER, note=SHARED),
    Row("graph-lemmas", "fakebr", 0.61, options=PARSER),
    Row("knowledge-graph", "fakebr", 0.581, options=PARSER),
    Row("knowledge-graph", "fakebr", 0.716, options=PARSER | {"drop_outliers": True}, note="tested on every text"),
]


def variants(train, test):
    """Each way of scoring: the truth of the training and of the test texts, each with its labels."""
    part = Truth(PARSER["pipeline"], "pt")
    paired = part.fit(train.texts, TrainingSet(train.fake, np.arange(len(train)))), train.fake
    learnt = part.fit(train.texts, TrainingSet(train.fake, train.group_numbers())), train.fake
    tested = part.transform(test.texts), test.fake
    yield "As the recipe does", learnt, tested
    yield "A training fake meets its true pair's triples", paired, tested
    yield "Training texts meet their own triples", (part.transform(train.texts), train.fake), tested
    yield "Outliers leave the training set", _only(inliers, *learnt), tested
    yield "Outliers leave both sets", _only(inliers, *learnt), _only(inliers, *tested)
    yield "Both keep only each class's middle half", _only(_middle, *learnt), _only(_middle, *tested)
    fake = np.concatenate([train.fake, test.fake])
    part.fit([*train.texts, *test.texts], TrainingSet(fake, np.arange(len(fake))))
    yield "The graph holds the true test texts too", *((part.transform(s.texts), s.fake) for s in (train, test))


def _only(chosen, truth, fake):
    kept = chosen(truth, fake)
    return truth[kept], fake[kept]


def _middle(truth, fake):
    return inliers(truth, fake, reach=0)


def main():
    ((train, tests),) = CORPORA["fakebr"].splits(Corpora())
    print_header("Scoring", "Accuracy", "Test texts", "Mean truth in training, fake / real")
    for name, (truth, fake), (test_truth, test_fake) in variants(train, tests["test"]):
        model = chosen_learner(Options(learner="logistic", seed=0))
        model.fit(truth, TrainingSet(fake, np.arange(len(fake))))
        accuracy = np.mean((model.scores(test_truth) > 0) == test_fake)
        print_row(
            name, f"{accuracy:.3f}", f"{len(test_fake):,}", f"{truth[fake].mean():.3f} / {truth[~fake].mean():.3f}"
        )


if __name__ == "__main__":
    main()
