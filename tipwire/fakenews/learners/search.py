"""A random search for a learner's settings, on folds of the training data that keep its groups whole."""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import ParameterSampler, StratifiedGroupKFold

from tipwire.fakenews.calibration import Calibration, calibrate
from tipwire.fakenews.learners.formulas import Array, Formula, Settings
from tipwire.fakenews.learners.methods import METHODS
from tipwire.fakenews.parts import Lesson, Matrix

FOLDS = 3


def search(
    name: str, fit: Callable[[Matrix, Array, Settings], Formula], rows: Matrix, lesson: Lesson, draws: int, seed: int
) -> tuple[Settings, Calibration]:
    """Of the defaults and `draws` others, the settings that rank held-out texts best.

    Settings change the scale of the scores, so the line that makes them log-odds comes too.
    """
    fake, folds = lesson.fake, _folds(lesson, seed)
    if not folds:
        return {}, Calibration()
    with warnings.catch_warnings(action="ignore"):  # that there are fewer settings than draws
        tries: list[Settings] = [{}, *ParameterSampler(METHODS[name].space, draws, random_state=seed)]
    answers, scores, merits = [fake[test] for _, test in folds], [], []
    for done, settings in enumerate(tries):
        lesson.progress(f"tuning {name}", done / len(tries))
        scores.append([fit(rows[train], fake[train], settings)(rows[test]) for train, test in folds])
        merits.append(sum(map(roc_auc_score, answers, scores[-1])))
    best = int(np.argmax(merits))
    return tries[best], calibrate(np.concatenate(scores[best]), np.concatenate(answers))


def _folds(lesson: Lesson, seed: int) -> list[tuple[Array, Array]]:
    """Those with both labels on both sides. Data in too few groups has none, and keeps the defaults."""
    fake, groups = lesson.fake, lesson.groups
    count = min(FOLDS, *(len(set(groups[side])) for side in (fake, ~fake)))
    if count < 2:
        return []
    folds = StratifiedGroupKFold(count, shuffle=True, random_state=seed).split(fake, fake, groups)
    return [fold for fold in folds if all(len(set(fake[part])) == 2 for part in fold)]
