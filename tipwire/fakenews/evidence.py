"""The words, or other features, that moved a model's score most."""

from collections.abc import Sequence
from math import ceil

from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.finding import Evidence
from tipwire.fakenews.parts import Explaining

Effect = tuple[str, float]

SHOWN = 5
MOST_TRIALS = 24  # for one text
SLIGHT = 0.01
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
    """What the score loses without each word or, in a long text, each run of words.

    Where the rest always makes up for the loss, it is what each scores alone, against an empty text.
    """
    words = text.split()
    step = ceil(len(words) / MOST_TRIALS) or 1
    starts = range(0, len(words), step)
    runs = [" ".join(words[start : start + step]) for start in starts]
    scores = model.scores([" ".join(words), *(" ".join(words[:start] + words[start + step :]) for start in starts)])
    effects = scores[0] - scores[1:]
    if all(abs(effects) * model.calibration.slope < SLIGHT):
        scores = model.scores(["", *runs])
        effects = scores[1:] - scores[0]
    return list(zip(runs, effects.tolist(), strict=True))


def _strongest(items: Sequence[Effect], slope: float) -> list[Evidence]:
    return [
        Evidence(text if len(text) <= LONGEST else text[: LONGEST - 1] + "…", calibrated)
        for text, effect in sorted(items, key=lambda item: -abs(item[1]))[:SHOWN]
        if (calibrated := round(float(effect) * slope, 2))
    ]
