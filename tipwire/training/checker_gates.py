"""Fits the gates of a shipped model of `check`, and sets their bars by leaving whole corpora out.

A gate learns to tell the fake texts of one corpus, or its real ones, from all the other texts of all the corpora.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.parts import Matrix, Scores, TrainingSet
from tipwire.fakenews.rule import MOST_WRONG, Gates, bar_for
from tipwire.fakenews.scope import read
from tipwire.fakenews.wording import Blend
from tipwire.training.checker_sources import Source

COST = 1.0
STEP = 1 / 32  # weights are rounded to this, so that they compress well
ENOUGH = 0.95  # of the held-out texts of a gate's own kind: its bar is no lower than it takes to pass these


class Kind(NamedTuple):
    corpus: str
    fake: bool


class Corpus(NamedTuple):
    features: Matrix
    fake: NDArray[np.bool_]


def learn_gates(model: Classifier, sources: Mapping[str, Source]) -> Gates:
    """On the model's features, with each bar at the gate's own boundary."""
    corpora, kinds = _corpora(model, sources), _kinds(sources)
    gates = [_gate(kind, corpora) for kind in kinds]
    steps = np.rint(np.column_stack([gate.weights for gate in gates]) / STEP).astype(int)
    return Gates(
        weights=(steps * STEP).astype(np.float32),
        bars=np.array([-gate.bias for gate in gates]),
        fake=np.array([kind.fake for kind in kinds]),
        kinds=", and ".join(source.about for source in sources.values() if source.about),
        terms=tuple(term for source in sources.values() for term in source.terms),
    )


def bars_for_other_corpora(model: Classifier, sources: Mapping[str, Source]) -> Scores:
    """How far each bar must move for its gate to mislead on few texts of any one corpus that it had not seen."""
    corpora, kinds = _corpora(model, sources), _kinds(sources)
    bars = np.full(len(kinds), -np.inf)
    for name, unseen in corpora.items():
        rest = {other: corpus for other, corpus in corpora.items() if other != name}
        for column, kind in enumerate(kinds):
            if kind.corpus == name:
                continue
            on_subject = sources[name].subject == sources[kind.corpus].subject
            misleading = unseen.fake != kind.fake
            if not (on_subject or kind.fake):
                misleading[:] = True  # calm wording on another subject is never real, even where it happens to be true
            at_risk = misleading & _reaching(model, sources[name], unseen, kind)
            scores = _gate(kind, rest).scores(unseen.features)
            bars[column] = max(bars[column], bar_for(scores[at_risk], MOST_WRONG * len(scores)))
    return bars


def bars_for_own_corpora(trial: Classifier, gates: Gates, held: Mapping[str, Source]) -> Scores:
    """How far each bar must move to pass no more held-out texts of its own corpus than it needs, nearly all rightly."""
    bars = []
    for column, kind in enumerate(_kinds(held)):
        test = held[kind.corpus].test
        scores = gates.scores(trial.features.transform(test.texts))[:, column]
        wanted = test.fake == kind.fake
        bars.append(max(_precise_bar(scores, wanted), float(np.quantile(scores[wanted], 1 - ENOUGH))))
    return np.array(bars)


def _precise_bar(scores: Scores, wanted: NDArray[np.bool_]) -> float:
    order = np.argsort(-scores)
    wrong = np.cumsum(~wanted[order]) / np.arange(1, len(order) + 1)
    return float(scores[order][wrong <= MOST_WRONG].min(initial=scores.max()))


def _reaching(model: Classifier, source: Source, corpus: Corpus, kind: Kind) -> NDArray[np.bool_]:
    """The texts that only this gate could stop. The score and scope get no credit on texts they learnt from."""
    if source.scored:
        return np.ones(len(corpus.fake), bool)
    in_scope = np.array([not refusal for refusal in model.scope.refusals(list(map(read, source.train.texts)))])
    return np.asarray(in_scope & ((model.learner.scores(corpus.features) > 0) == kind.fake))


def _gate(kind: Kind, corpora: Mapping[str, Corpus]) -> Blend:
    wanted = np.concatenate([(corpus.fake == kind.fake) & (name == kind.corpus) for name, corpus in corpora.items()])
    gate = Blend(COST, seed=0)
    features = sparse.vstack([corpus.features for corpus in corpora.values()], "csr")
    gate.fit(features, TrainingSet(wanted, np.arange(len(wanted))))
    return gate


def _kinds(sources: Mapping[str, Source]) -> list[Kind]:
    return [Kind(name, fake) for name, source in sources.items() if source.about for fake in (False, True)]


def _corpora(model: Classifier, sources: Mapping[str, Source]) -> dict[str, Corpus]:
    return {
        name: Corpus(model.features.transform(source.train.texts), source.train.fake)
        for name, source in sources.items()
    }
