"""The words, or other features, that moved a model's score most."""

from collections.abc import Sequence
from math import ceil

from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.parts import Evidence, Explaining
from tipwire.fakenews.unspaced import pieces

SHOWN = 5
MOST_TRIALS = 24  # for one text
SLIGHT = 0.01
LONGEST = 80  # characters of one piece of evidence


def evidence(model: Classifier, texts: Sequence[str]) -> list[list[Evidence]]:
    """The strongest first. Effects are on the calibrated log-odds."""
    if isinstance(model.features, Explaining):
        found = model.features.evidence(texts, model.learner)
    else:
        found = [_left_out(model, text) for text in texts]
    return [_strongest(items, model.calibration.slope) for items in found]


def _left_out(model: Classifier, text: str) -> list[Evidence]:
    """What the score loses without each word or, in a long text, each run of words.

    Where the rest always makes up for the loss, it is what each scores alone, against an empty text.
    """
    line = " ".join(text.split())
    words = pieces(line)
    step = ceil(len(words) / MOST_TRIALS) or 1
    spans = [(words[at].start(), words[at : at + step][-1].end()) for at in range(0, len(words), step)]
    runs = [line[start:end] for start, end in spans]
    scores = model.scores([line, *(" ".join((line[:start] + line[end:]).split()) for start, end in spans)])
    effects = scores[0] - scores[1:]
    if all(abs(effects) * model.calibration.slope < SLIGHT):
        scores = model.scores(["", *runs])
        effects = scores[1:] - scores[0]
    return list(map(Evidence, runs, effects.tolist()))


def _strongest(items: Sequence[Evidence], slope: float) -> list[Evidence]:
    return [
        Evidence(item.text if len(item.text) <= LONGEST else item.text[: LONGEST - 1] + "…", calibrated)
        for item in sorted(items, key=lambda item: -abs(item.effect))[:SHOWN]
        if (calibrated := round(float(item.effect) * slope, 2))
    ]
