"""A story's beat, from the terms of its centroid."""

from functools import cache
from typing import get_args

import numpy as np

from tipwire import models
from tipwire.events import Category
from tipwire.models.classes import Classes
from tipwire.settings import Settings

BEATS: tuple[Category, ...] = get_args(Category)
MIN_SCORE = 0.3  # below this, next to none of the story's words belongs to a beat


def category(centroid: dict[int, float], lang: str, settings: Settings) -> Category | None:
    """None in a language with no model, and for a story whose words point nowhere."""
    model = _model(lang, settings)
    return beat(model, centroid) if model else None


def beat(model: Classes, vector: dict[int, float]) -> Category | None:
    scores = model.scores(np.fromiter(vector, np.intp, len(vector)), np.fromiter(vector.values(), float, len(vector)))
    best = max(scores)
    return BEATS[scores.index(best)] if best >= MIN_SCORE else None


@cache
def _model(lang: str, settings: Settings) -> Classes | None:
    path = models.find("category", lang, settings)
    return Classes.load(path, BEATS) if path else None
