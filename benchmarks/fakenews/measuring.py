"""Runs one row through the trainer and the evaluator."""

from collections import defaultdict
from functools import cache
from time import process_time
from unittest.mock import patch

from benchmarks.fakenews.remembering import Remembered
from tipwire.fakenews import trainer
from tipwire.fakenews.recipes import RECIPES
from tipwire.training.corpora import CORPORA, Corpora


def measure(row):
    recipe = RECIPES[row.recipe]
    with patch.dict(RECIPES, {row.recipe: recipe._replace(features=lambda o: Remembered(recipe.features(o)))}):
        return _measure(row)


def _measure(row):
    trials, training, predicting, folds = defaultdict(list), 0, 0, _splits(row.corpus)
    for train, tests in folds:
        started = _cpu()
        model = trainer.train(
            row.recipe,
            _sample(train, row.train_size),
            tests=tests.values(),
            lang=CORPORA[row.corpus].lang,
            options=row.options,
        )
        trained = _cpu()
        for name, test in tests.items():
            trials[name].append(trainer.trial(model, _sample(test, row.test_size)))
        training, predicting = training + trained - started, predicting + _cpu() - trained
    return {
        "train_texts": model.card.fake_texts + model.card.real_texts,
        "train_cpu": round(training / len(folds), 1),
        "predict_cpu": round(predicting, 2),
        "tests": {name: trainer.measure(each) for name, each in trials.items()},
    }


@cache
def _splits(corpus):
    return CORPORA[corpus].splits(Corpora())


def _sample(data, size):
    return data.split(size / len(data))[1] if size and size < len(data) else data


def _cpu():
    """As if no features had been remembered."""
    return process_time() + Remembered.seconds_saved
