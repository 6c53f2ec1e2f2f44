"""The one trainer: cleans labelled texts, says what is wrong with them, and fits a recipe."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from tipwire.errors import TipwireError
from tipwire.fakenews.classifier import FEWEST_TO_CALIBRATE, Classifier, is_lopsided
from tipwire.fakenews.duplicates import digests, distinct, without
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.parts import Progress

Warn = Callable[[str], None]

FEWEST = 5  # texts of each class
LENGTH_TELLS = 0.7  # balanced accuracy
FEWEST_FOR_LENGTH = 20  # in smaller classes some cut fits by chance


def train(
    recipe: str,
    data: Labelled,
    *,
    tests: Iterable[Labelled] = (),
    lang: str = "en",
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
    learnt_from: str = "",
    progress: Progress | None = None,
    warn: Warn = lambda message: None,
) -> Classifier:
    """A model that has learnt from each text once, and from none that is in `tests`."""
    model = Classifier(recipe, lang=lang, seed=seed, options=options)
    data = cleaned(data, warn)
    tested = digests(text for test in tests for text in test.texts)
    unseen = without(data, tested) if len(tested) else data
    if len(unseen) < len(data):
        warn(f"{len(data) - len(unseen):,} training texts are also in the test data, and are not learnt from")
    _inspect(unseen, warn)
    model.card.learnt_from = learnt_from
    try:
        return model.fit(unseen.texts, unseen.fake, unseen.groups, progress)
    except (ValueError, ArithmeticError, RuntimeError, MemoryError) as error:  # how libraries refuse an option or input
        raise TipwireError(f"{recipe} cannot learn from these texts with these options: {error}") from error


def cleaned(data: Labelled, warn: Warn) -> Labelled:
    kept, disputed = distinct(data)
    if repeats := len(data) - len(kept) - disputed:
        warn(f"removed {repeats:,} duplicates among {len(data):,} texts")
    if disputed:
        warn(f"removed {disputed:,} texts that are labelled both fake and real")
    return kept


def length_accuracy(data: Labelled) -> float:
    """The balanced accuracy of the best rule that goes by a text's length alone."""
    from sklearn.metrics import roc_curve

    real_share, fake_share, _ = roc_curve(data.fake, [len(text) for text in data.texts])
    return 0.5 + float(np.abs(fake_share - real_share).max()) / 2


def _inspect(data: Labelled, warn: Warn) -> None:
    classes = f"{data.fake.sum():,} fake and {(~data.fake).sum():,} real"
    if data.fewer < FEWEST:
        raise TipwireError(f"training needs at least {FEWEST} distinct texts of each label, and has {classes}")
    if data.fewer < FEWEST_TO_CALIBRATE:
        warn(f"{classes} texts are too few to trust the probabilities or the scores")
    if is_lopsided(data):
        warn(f"the classes are uneven ({classes}): go by F1, not accuracy. The option even_odds favours the rarer one")
    if data.fewer >= FEWEST_FOR_LENGTH and (told := length_accuracy(data)) >= LENGTH_TELLS:
        warn(
            f"length alone predicts the label, with a balanced accuracy of {told:.2f}, so the model may learn "
            "little else: cut the texts to like lengths"
        )
