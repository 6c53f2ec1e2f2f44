"""The one evaluator: how well a model's probabilities fit the labels of texts that it did not learn from."""

from collections.abc import Sequence
from time import perf_counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.parts import Scores
from tipwire.fakenews.scope import read

BINS = 10


class Trial(NamedTuple):
    fake: NDArray[np.bool_]
    probabilities: Scores
    seconds: float


def trial(model: Classifier, test: Labelled) -> Trial:
    started = perf_counter()
    return Trial(test.fake, model.probabilities(test.texts), perf_counter() - started)


def measure(trials: Sequence[Trial]) -> dict[str, float | None]:
    """The scores of one trial, or of several folds as one."""
    from sklearn.metrics import f1_score, precision_score, recall_score, roc_auc_score

    fake = np.concatenate([each.fake for each in trials])
    chances = np.concatenate([each.probabilities for each in trials])
    called, seconds = chances >= 0.5, sum(each.seconds for each in trials)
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


def refused(model: Classifier, test: Labelled) -> float:
    """The share of the texts that `check` would call unknown. The scores count them all the same."""
    return round(sum(map(bool, model.scope.refusals([read(text) for text in test.texts]))) / len(test), 4)


def calibration_error(fake: NDArray[np.bool_], chances: Scores) -> float:
    """The mean gap between the probability and the share of fakes, over ten bins of probability."""
    bins = np.minimum(chances * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, chances - fake)).sum() / len(fake))
