"""Rebuilds and measures the models that `tipwire check` ships with.

Users' texts are seldom as like the training data as a test set is. So a model's score is calibrated on held-out texts
mixed with harder ones, and gates keep its answers to the kinds of text on which they are right.

Each is the recipe `wording` with `plain`, as case and punctuation give the corpora's labels away. The English score
knows COVID hoaxes and partisan US headlines, and little else. TEXT_MODEL uses the score without the gates.
"""

from collections.abc import Iterator, Mapping
from functools import reduce
from operator import add
from pathlib import Path

import numpy as np

from tipwire.fakenews import trainer
from tipwire.fakenews.classifier import Classifier, calibrate
from tipwire.fakenews.labelled import Labelled, digests, without
from tipwire.fakenews.parts import Scores
from tipwire.fakenews.rule import Rule
from tipwire.training import LEARNT_FROM
from tipwire.training.checker_gates import bars_for_other_corpora, bars_for_own_corpora, learn_gates
from tipwire.training.checker_sources import GATES_LEARN_FROM, Source, sources, split
from tipwire.training.corpora import Corpora, g1_sets

OPTIONS = {"plain": True, "features": 50_000, "cost": 1.0, "calibration": "none"}
CLAIMS = ("constraint", "isot", "pheme")  # the English corpora that have both labels
MOST_TO_CALIBRATE = 1000  # texts of one test, so that each has an equal say
MOST_UNSEEN = 250  # of each English corpus, which makes about a fifth of the mix

Sources = Mapping[str, Source]
Test = tuple[Classifier, Labelled]  # a model, and texts that it did not learn from


def train(lang: str, corpora: Corpora, path: Path) -> None:
    """The English model leaves out its test sets. The others have fewer texts, and learn from them all."""
    found = sources(lang, corpora)
    if lang != "en":
        found = {name: s._replace(train=s.train + s.test, test=s.test.take([])) for name, s in found.items()}
    _model(lang, found).save(path)


def evaluate(lang: str, corpora: Corpora) -> dict[str, float]:
    return {f"{name}: {score}": value for name, test in _tests(lang, corpora) for score, value in _scores(*test)}


def _tests(lang: str, corpora: Corpora) -> Iterator[tuple[str, Test]]:
    found = sources(lang, corpora)
    model = _model(lang, found)
    yield from ((name, (model, source.test)) for name, source in found.items())
    if lang == "pt":
        yield from ((name, (model, test)) for name, test in g1_sets(corpora).items())
    for name in filter(found.__contains__, CLAIMS):
        stranger = _scorer(lang, _without(name, _untested(found)))
        stranger.calibration = model.calibration
        yield f"{name}, unseen", (stranger, found[name].train + found[name].test)


def _model(lang: str, given: Sources) -> Classifier:
    whole = _untested(given)
    held = {name: _held_out(source) for name, source in whole.items()}
    model, trial = _scorer(lang, whole), _scorer(lang, held)
    learnt = (text for source in whole.values() for text in (*source.train.texts, *source.originals))
    model.card.learnt_from += f"; its gates also from {GATES_LEARN_FROM[lang]}"
    model.seen = np.unique(digests(learnt))

    mix = [(trial, source.test) for source in held.values() if source.scored and source.test.fewer]
    for name in filter(whole.__contains__, CLAIMS):
        mix.append((_scorer(lang, _without(name, whole)), _sample(whole[name].train, MOST_UNSEEN)))
    model.calibration = model.calibration._replace(slope=_slope(mix))

    gates, trial_gates = learn_gates(model, whole), learn_gates(trial, held)
    moves: Scores = np.maximum(bars_for_other_corpora(model, whole), bars_for_own_corpora(trial, trial_gates, held))
    model.gates, trial.gates = gates.moved(moves), trial_gates.moved(moves)
    let_through = reduce(add, (_let_through(trial, source.test) for source in held.values()))
    model.rule = Rule(sharpness=_slope([(trial, let_through)]) / model.calibration.slope)
    return model


def _scorer(lang: str, given: Sources) -> Classifier:
    data = reduce(add, (source.train for source in given.values() if source.scored))
    return trainer.train("wording", data, lang=lang, options=OPTIONS, learnt_from=LEARNT_FROM[lang])


def _untested(given: Sources) -> Sources:
    """Without the training texts that any of the test sets has."""
    tested = digests(text for source in given.values() for text in source.test.texts)
    return {name: source._replace(train=without(source.train, tested)) for name, source in given.items()}


def _held_out(source: Source) -> Source:
    """With a part of its training texts as the test set."""
    rest, held = split(source.train)
    return source._replace(train=rest, test=held)


def _without(left_out: str, given: Sources) -> Sources:
    return {name: source for name, source in given.items() if name != left_out}


def _let_through(model: Classifier, data: Labelled) -> Labelled:
    assert model.gates
    return data.take(model.gates.are_open(data.texts, model.features.transform(data.texts), model.scores(data.texts)))


def _slope(held_out: list[Test]) -> float:
    """Each score is given with its mirror image, as unlike texts would shift the boundary."""
    tests = [_sample(test, MOST_TO_CALIBRATE) for _, test in held_out]
    scores = np.concatenate([trial.scores(test.texts) for (trial, _), test in zip(held_out, tests, strict=True)])
    fake = reduce(add, tests).fake
    return calibrate(np.append(scores, -scores), np.append(fake, ~fake)).slope


def _sample(data: Labelled, most: int) -> Labelled:
    return data.take(np.random.default_rng(0).permutation(len(data))[:most])


def _scores(model: Classifier, test: Labelled) -> Iterator[tuple[str, float]]:
    """A model without gates is not one that ships, so only its score is measured."""
    tried = trainer.trial(model, test)
    scores = trainer.measure([tried])
    names = ("accuracy", "f1", "auc", "calibration_error") if test.fewer else ("accuracy",)
    yield from ((name, scores[name] or 0.0) for name in names)
    if model.gates:
        yield from trainer.answers(model, test.texts, tried).items()
