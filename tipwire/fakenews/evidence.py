"""The words, or other features, that moved a model's score most."""

from collections.abc import Sequence
from heapq import nlargest
from math import ceil

from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.finding import Evidence
from tipwire.fakenews.parts import Explaining

Effect = tuple[str, float]

SHOWN = 5
MOST_TRIALS = 24  # for one text
LONGEST = 80  # characters of one piece of evidence


def evidence(model: Classifier, texts: Sequence[str]) -> list[list[Evidence]]:
    """The strongest first. Effects are on the calibrated log-odds."""
    found: Sequence[Sequence[Effect]]
    if isinstance(model.features, Explaining):
        found = model.features.evidence(texts, model.learner)
    else:
        found = [_left_out(model, text) for text in texts]
    return [_strongest(items, model.calibration.slope) for items in found]


def _left_out(model: Classifier, text: str) -> list[Effect]:
    """What the score loses without each word or, in a long text, each run of words."""
    words = text.split()
    step = ceil(len(words) / MOST_TRIALS) or 1
    starts = range(0, len(words), step)
    trials = [" ".join(words[:start] + words[start + step :]) for start in starts]
    whole, *without = model.scores([" ".join(words), *trials]).tolist()
    return [(" ".join(words[at : at + step]), whole - score) for at, score in zip(starts, without, strict=True)]


def _strongest(items: Sequence[Effect], slope: float) -> list[Evidence]:
    return [
        Evidence(text if len(text) <= LONGEST else text[: LONGEST - 1] + "…", calibrated)
        for text, effect in nlargest(SHOWN, items, key=lambda item: abs(item[1]))
        if (calibrated := round(float(effect) * slope, 2))
    ]
