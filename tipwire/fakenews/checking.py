"""Checks texts: picks a model for each, refuses those that it cannot judge, and scores and explains the rest."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from math import ceil
from pathlib import Path

from tipwire import models
from tipwire.core.display import shortened
from tipwire.core.errors import TipwireError
from tipwire.factchecks import load_factchecks
from tipwire.fakenews import Check, Evidence
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.parts import Explaining
from tipwire.fakenews.scope import Reading, read
from tipwire.fakenews.words import is_meaningful, pieces, trimmed
from tipwire.language import language_code
from tipwire.language.detection import UNKNOWN, name_of

ModelLike = Classifier | str | os.PathLike[str]

LANGUAGES = {lang: f"fakenews-{lang}" for lang in ("en", "pt", "bn")}  # and the names of their shipped models
SHIPPED = {name: models.SHIPPED / lang / "fakenews.npz" for lang, name in LANGUAGES.items()}
LONGEST_TEXT = 100_000  # characters
BATCH = 256  # larger ones are slower, as they keep the garbage collector busy

SHOWN = 5  # pieces of evidence
MOST_TRIALS = 24  # for one text
SLIGHT = 0.01  # an effect on the log-odds
LONGEST = 80  # characters of one piece of evidence


def checks(
    texts: Iterable[str],
    *,
    model: ModelLike | None = None,
    lang: str | None = None,
    factchecks: str | os.PathLike[str] | None = None,
    explain: bool = True,
) -> Iterator[Check]:
    chosen = None if model is None else load_model(model)
    checked = load_factchecks(factchecks) if factchecks else None
    remaining = iter(texts)
    lang = language_code(lang) if lang else None
    if lang and not (chosen or checked) and lang not in LANGUAGES:
        raise TipwireError(f"no model is shipped for {lang!r}, only for {', '.join(LANGUAGES)}: train one, and name it")
    while batch := list(map(_valid, islice(remaining, BATCH))):
        readings = [read(text, lang) for text in batch]
        answers = _judged(chosen, batch, readings, explain) if chosen else _by_language(batch, readings, explain)
        for text, answer in zip(batch, answers, strict=True):
            answer.factchecks = checked.matches(text) if checked else []
            yield answer


def load_model(model: ModelLike) -> Classifier:
    """A saved model, or a shipped one by its name. A file is read again only once it changes."""
    if isinstance(model, Classifier):
        return model
    path = SHIPPED[model] if isinstance(model, str) and model in SHIPPED else Path(model).expanduser()
    found = path.stat() if path.is_file() else None
    return _loaded(path, found and (found.st_ino, found.st_mtime_ns, found.st_size))


@lru_cache(8)
def _loaded(path: Path, version: object) -> Classifier:
    return Classifier.load(path)


def _valid(text: object) -> str:
    if not isinstance(text, str):
        raise TipwireError(f"a text to check must be a string, not {type(text).__name__}")
    return text if text.isascii() else text.encode(errors="replace").decode()  # half a surrogate pair is no text


def _by_language(texts: list[str], readings: list[Reading], explain: bool) -> list[Check]:
    rows: dict[str, list[int]] = defaultdict(list)
    for row, reading in enumerate(readings):
        rows[reading.lang].append(row)
    unclear = rows.pop(UNKNOWN, [])
    for row, lang in zip(unclear, _most_familiar([readings[row] for row in unclear]), strict=True):
        rows[lang].append(row)
    found: dict[int, Check] = {}
    for lang, own in rows.items():
        if lang in LANGUAGES:
            model = load_model(LANGUAGES[lang])
            judged = _judged(model, [texts[row] for row in own], [readings[row] for row in own], explain)
        else:
            reason = f"the text is in another language ({name_of(lang)}) than English, Portuguese or Bangla"
            judged = [Check("unknown", reason=reason) for _ in own]
        found.update(zip(own, judged, strict=True))
    return [found[row] for row in range(len(texts))]


def _most_familiar(readings: list[Reading]) -> list[str]:
    """For texts whose language is unclear, the language of the shipped model that knows their words best."""
    if not readings:
        return []
    scopes = {lang: load_model(LANGUAGES[lang]).scope for lang in LANGUAGES}
    fits = {lang: scope.measures(readings)[:, 0] / scope.usual for lang, scope in scopes.items()}
    return [max(fits, key=lambda lang: fits[lang][row]) for row in range(len(readings))]


def _judged(model: Classifier, texts: Sequence[str], readings: Sequence[Reading], explain: bool) -> list[Check]:
    too_long = f"the text is longer than the limit of {LONGEST_TEXT:,} characters"
    refusals = zip(texts, model.scope.refusals(readings), strict=True)
    reasons = [too_long if len(text) > LONGEST_TEXT else reason for text, reason in refusals]
    fit = [row for row, reason in enumerate(reasons) if not reason]
    rulings = iter(model.rulings([texts[row] for row in fit], [readings[row] for row in fit]) if fit else [])
    found = [_answer(reason or next(rulings)) for reason in reasons]
    answered = [row for row in fit if not found[row].reason]
    if explain and answered:
        for row, clues in zip(answered, evidence(model, [texts[row] for row in answered]), strict=True):
            found[row].evidence = clues
    return found


def _answer(ruling: float | str) -> Check:
    """No wording makes a thing certain, so the probability is never rounded to 0 or 1."""
    if isinstance(ruling, str):
        return Check("unknown", reason=ruling)
    return Check("fake" if ruling > 0.5 else "real", min(max(round(ruling, 3), 0.001), 0.999))


def evidence(model: Classifier, texts: Sequence[str]) -> list[list[Evidence]]:
    """The meaningful words, or other features, that moved each text's calibrated log-odds most, the strongest first."""
    if isinstance(model.features, Explaining):
        found = model.features.evidence(texts, model.learner)
    else:
        found = [_left_out(model, text) for text in texts]
    return [_strongest(items, model) for items in found]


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
    return list(map(Evidence, map(trimmed, runs), effects.tolist()))


def _strongest(items: Sequence[Evidence], model: Classifier) -> list[Evidence]:
    ranked = sorted(items, key=lambda item: -abs(item.effect))
    strongest = islice((item for item in ranked if is_meaningful(item.text, model.card.stop_words)), SHOWN)
    slope = model.rule.sharpness * model.calibration.slope
    shown = [Evidence(shortened(item.text, LONGEST), round(float(item.effect) * slope, 2)) for item in strongest]
    return [item for item in shown if item.effect]
