"""The one trainer, which cleans labelled texts and warns of their faults, and the one way to measure a model.

It drops duplicates, texts that have both labels, and training texts that are in the test set. Reworded copies are not
found: they need a group. It splits by group, repeats a rare class within the training side, and calibrates on further
held-out groups by Platt scaling. If the groups cannot be split again it holds out single texts, which makes the
probabilities too sure. Last, it sets the margin within which `check` says unknown.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.fakenews.classifier import FEWEST_TO_CALIBRATE, Classifier, is_lopsided
from tipwire.fakenews.labelled import Labelled, digests, distinct, without
from tipwire.fakenews.parts import Progress, Scores
from tipwire.fakenews.scope import read

Warn = Callable[[str], None]

FEWEST = 5  # texts of each class
LENGTH_TELLS = 0.7  # balanced accuracy
FEWEST_FOR_LENGTH = 20  # in smaller classes some cut fits by chance
BINS = 10


class Trial(NamedTuple):
    fake: NDArray[np.bool_]
    probabilities: Scores
    seconds: float


def train(
    recipe: str,
    data: Labelled,
    *,
    tests: Iterable[Labelled] = (),
    lang: str = "en",
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    learnt_from: str = "",
    progress: Progress | None = None,
    warn: Warn = lambda message: None,
) -> Classifier:
    """A model that has learnt from each text once, and from none that is in `tests`."""
    model = Classifier(recipe, lang=lang, seed=seed, options=options)
    data = cleaned(data, warn)
    tested = digests(text for test in tests for text in test.texts)
    unseen = without(data, tested) if len(tested) else data
    if len(unseen) < len(data):
        warn(f"{len(data) - len(unseen):,} training texts are also in the test data, and are not learnt from")
    _inspect(unseen, warn)
    model.card.learnt_from = learnt_from
    try:
        return model.fit(unseen.texts, unseen.fake, unseen.groups, progress)
    except (ValueError, ArithmeticError, RuntimeError, MemoryError) as error:  # how libraries refuse an option or input
        raise TipwireError(f"{recipe} cannot learn from these texts with these options: {error}") from error


def cleaned(data: Labelled, warn: Warn) -> Labelled:
    kept, disputed = distinct(data)
    if repeats := len(data) - len(kept) - disputed:
        warn(f"removed {repeats:,} duplicates among {len(data):,} texts")
    if disputed:
        warn(f"removed {disputed:,} texts that are labelled both fake and real")
    return kept


def trial(model: Classifier, test: Labelled) -> Trial:
    started = perf_counter()
    return Trial(test.fake, model.probabilities(test.texts), perf_counter() - started)


def measure(trials: Sequence[Trial]) -> dict[str, float | None]:
    """The scores of one trial, or of several folds as one."""
    from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

    fake = np.concatenate([each.fake for each in trials])
    chances = np.concatenate([each.probabilities for each in trials])
    called = chances >= 0.5
    seconds = sum(each.seconds for each in trials)
    scores = {
        "accuracy": (called == fake).mean(),
        "majority_accuracy": max(fake.mean(), 1 - fake.mean()),
        "f1": f1_score(fake, called, zero_division=0),
        "precision": precision_score(fake, called, zero_division=0),
        "recall": recall_score(fake, called, zero_division=0),
        "macro_f1": f1_score(fake, called, average="macro", zero_division=0),
        "auc": roc_auc_score(fake, chances) if 0 < fake.mean() < 1 else None,
        "brier": ((chances - fake) ** 2).mean(),
        "calibration_error": calibration_error(fake, chances),
        "predict_seconds": seconds,
    }
    rounded = {name: None if score is None else round(float(score), 4) for name, score in scores.items()}
    return {"test_texts": len(fake), **rounded}


def answers(model: Classifier, texts: Sequence[str], tried: Trial) -> dict[str, float]:
    """The shares of a trial's texts that `check` calls unknown, and that it answers wrongly."""
    from scipy.special import logit

    readings = list(map(read, texts))
    rulings = zip(
        model.scope.refusals(readings), model.rulings(texts, readings, logit(tried.probabilities)), strict=True
    )
    unknown = np.array([isinstance(refusal or ruling, str) for refusal, ruling in rulings])
    shares = {"unknown": unknown, "wrong": ~unknown & ((tried.probabilities > 0.5) != tried.fake)}
    return {name: round(float(share.mean()), 4) for name, share in shares.items()}


def calibration_error(fake: NDArray[np.bool_], chances: Scores) -> float:
    """The mean gap between the probability and the share of fakes, over ten bins of probability."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - fake)).sum() / len(fake))


def _length_accuracy(data: Labelled) -> float:
    """The balanced accuracy of the best rule that goes by a text's length alone."""
    from sklearn.metrics import roc_curve

    real_share, fake_share, _ = roc_curve(data.fake, [len(text) for text in data.texts])
    return 0.5 + float(np.abs(fake_share - real_share).max()) / 2


def _inspect(data: Labelled, warn: Warn) -> None:
    classes = f"{data.fake.sum():,} fake and {(~data.fake).sum():,} real"
    if data.fewer < FEWEST:
        raise TipwireError(f"training needs at least {FEWEST} distinct texts of each label, and has {classes}")
    if data.fewer < FEWEST_TO_CALIBRATE:
        warn(f"{classes} texts are too few to trust the probabilities or the scores")
    if is_lopsided(data):
        warn(f"the classes are uneven ({classes}): go by F1, not accuracy. The option even_odds favours the rarer one")
    if data.fewer >= FEWEST_FOR_LENGTH and (accuracy := _length_accuracy(data)) >= LENGTH_TELLS:
        warn(
            f"length alone predicts the label, with a balanced accuracy of {accuracy:.2f}, so the model may learn "
            "little else: cut the texts to like lengths"
        )
