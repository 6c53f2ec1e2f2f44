"""Fits the gates of a shipped model of `check`, and sets their bars by leaving whole corpora out.

A gate learns to tell the fake texts of one corpus, or its real ones, from all the other texts of all the corpora.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.parts import Matrix, Scores, TrainingSet
from tipwire.fakenews.rule import MOST_WRONG, Gates, bar_for
from tipwire.fakenews.wording import Blend
from tipwire.training.checker_sources import Source

COST = 1.0
MOST_STRAYS = 0.005  # of a corpus on another subject, which a gate may let through
MOST_MISLED = MOST_WRONG / 2  # of a corpus on its own subject, which it may let through to a wrong answer


class Kind(NamedTuple):
    corpus: str
    fake: bool


class Corpus(NamedTuple):
    features: Matrix
    fake: NDArray[np.bool_]
    subject: str


def learn_gates(model: Classifier, sources: Mapping[str, Source]) -> Gates:
    """On the model's features, with each bar at the gate's own boundary."""
    corpora, kinds = _corpora(model, sources), _kinds(sources)
    gates = [_gate(kind, corpora) for kind in kinds]
    return Gates(
        weights=np.column_stack([gate.weights for gate in gates]),
        bars=np.array([-gate.bias for gate in gates]),
        fake=np.array([kind.fake for kind in kinds]),
        kinds=", and ".join(source.about for source in sources.values() if source.answers),
    )


def bars_for_other_corpora(model: Classifier, sources: Mapping[str, Source]) -> Scores:
    """How far each bar must move to keep out the texts of any one corpus that its gate had not seen."""
    corpora = _corpora(model, sources)
    others = {kind: [name for name in corpora if name != kind.corpus] for kind in _kinds(sources)}
    return np.array([max(_bar_without(name, kind, corpora) for name in names) for kind, names in others.items()])


def bars_for_own_corpora(trial: Classifier, gates: Gates, held: Mapping[str, Source]) -> Scores:
    """How far each bar must move for nearly all of its answers to be right, on held-out texts of its own corpus."""
    bars = []
    for column, kind in enumerate(_kinds(held)):
        test = held[kind.corpus].test
        bars.append(_precise_bar(gates.scores(trial.features.transform(test.texts))[:, column], test, kind))
    return np.array(bars)


def _precise_bar(scores: Scores, test: Labelled, kind: Kind) -> float:
    order = np.argsort(-scores)
    wrong = np.cumsum(test.fake[order] != kind.fake) / np.arange(1, len(order) + 1)
    return float(scores[order][wrong <= MOST_WRONG].min(initial=scores.max()))


def _bar_without(left_out: str, kind: Kind, corpora: Mapping[str, Corpus]) -> float:
    unseen = corpora[left_out]
    scores = _gate(kind, {name: corpus for name, corpus in corpora.items() if name != left_out}).scores(unseen.features)
    if unseen.subject == corpora[kind.corpus].subject:
        return bar_for(scores[unseen.fake != kind.fake], MOST_MISLED * len(scores))
    return bar_for(scores, MOST_STRAYS * len(scores))


def _gate(kind: Kind, corpora: Mapping[str, Corpus]) -> Blend:
    wanted = np.concatenate([(corpus.fake == kind.fake) & (name == kind.corpus) for name, corpus in corpora.items()])
    gate = Blend(COST, seed=0)
    features = sparse.vstack([corpus.features for corpus in corpora.values()], "csr")
    gate.fit(features, TrainingSet(wanted, np.arange(len(wanted))))
    return gate


def _kinds(sources: Mapping[str, Source]) -> list[Kind]:
    return [Kind(name, fake) for name, source in sources.items() for fake in source.answers]


def _corpora(model: Classifier, sources: Mapping[str, Source]) -> dict[str, Corpus]:
    return {
        name: Corpus(model.features.transform(source.train.texts), source.train.fake, source.subject)
        for name, source in sources.items()
    }
