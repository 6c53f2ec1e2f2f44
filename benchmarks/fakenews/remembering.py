"""Rows that differ only in their learner share the work of making features."""

from copy import deepcopy
from pickle import PicklingError
from time import process_time
from typing import ClassVar

import joblib

KEPT = 24  # matrices


class Remembered:
    """Features that are made once for the same part, options and texts."""

    seconds_saved = 0.0
    _made: ClassVar = {}

    def __init__(self, part):
        self._part = part

    def fit(self, texts, training):
        try:
            self._key = joblib.hash((self._part, hash(tuple(texts)), training.fake, training.groups))
        except (PicklingError, AttributeError, TypeError):  # it holds a lambda, so it cannot be compared
            self._key = object()
        self._part, matrix = self._once(self._key, lambda: (self._part, self._part.fit(texts, training)))
        return deepcopy(matrix)

    def transform(self, texts):
        return deepcopy(self._once((self._key, *texts), lambda: self._part.transform(texts)))

    def _once(self, key, make):
        if key in self._made:
            made, seconds = self._made.pop(key)
            Remembered.seconds_saved += seconds
        else:
            started = process_time()
            made, seconds = make(), process_time() - started
        self._made[key] = made, seconds
        if len(self._made) > KEPT:
            del self._made[next(iter(self._made))]
        return made
