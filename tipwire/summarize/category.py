"""A story's beat, from the terms of its centroid."""

from collections import defaultdict
from functools import cache
from math import hypot
from typing import get_args

import numpy as np

from tipwire.core.events import Category
from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.models.linear import Classes

BEATS: tuple[Category, ...] = get_args(Category)
MIN_SCORE = 0.3  # below this, next to none of the story's words belongs to a beat
SMALL_SHARE, FEW, MANY = 0.1, 2, 10  # one wording's copies cannot tip a story up to this share, within these bounds
MOST_WORDINGS = 40


def untipped(centroid: dict[int, float], wordings: list[list[Member]]) -> dict[int, float]:
    """The centroid or, if one wording is much repeated, that of the sample at one vote a wording."""
    sizes = list(map(len, wordings))
    if max(sizes, default=0) <= min(max(SMALL_SHARE * sum(sizes), FEW), MANY):
        return centroid
    total: dict[int, float] = defaultdict(float)
    for copies in wordings[:: 1 + len(wordings) // MOST_WORDINGS]:
        for term, weight in zip(copies[0].terms, copies[0].weights, strict=False):
            total[term] += weight
    length = hypot(*total.values()) or 1
    return {term: weight / length for term, weight in total.items()}


def category(centroid: dict[int, float], language: Language) -> Category | None:
    """None in a language with no model, and for a story whose words point nowhere."""
    model = _model(language)
    return beat(model, centroid) if model else None


def beat(model: Classes, vector: dict[int, float]) -> Category | None:
    scores = model.scores(np.fromiter(vector, np.intp, len(vector)), np.fromiter(vector.values(), float, len(vector)))
    best = max(scores)
    return BEATS[scores.index(best)] if best >= MIN_SCORE else None


@cache
def _model(language: Language) -> Classes | None:
    path = language.model("category")
    return Classes.load(path, BEATS) if path else None
