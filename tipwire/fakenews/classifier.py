"""A recipe made into a model: it learns, gives calibrated probabilities, and saves and loads."""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import is_zipfile
from zlib import error as DamagedError  # noqa: N812

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.core.files import replacement, writing
from tipwire.fakenews.labelled import Labelled, digests
from tipwire.fakenews.parts import (
    Calibration,
    Option,
    Options,
    Progress,
    Scores,
    State,
    TrainingSet,
    calibrate,
    inner,
    nested,
    packed,
    probability,
)
from tipwire.fakenews.recipes import HELD_OUT, checked, recipe_named
from tipwire.fakenews.scope import Scope, learn_scope
from tipwire.models.linear import opened

# A saved model: one .npz file of plain arrays, with a card that says what it is.


FORMAT = 1


class Card(Struct, kw_only=True):
    recipe: str
    lang: str
    seed: int
    options: dict[str, Option]
    learnt_from: str = ""
    fake_texts: int = 0
    real_texts: int = 0
    prior: float = 0.0  # the log-odds of fake that its probabilities assume before a text is read


def check_writable(path: Path) -> None:
    """Worth asking before a long training, too."""
    if path.exists() and not path.is_file():
        raise TipwireError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a plain file'}")
    if path.exists() and path.stat().st_size and not (is_zipfile(path) or path.suffix == ".npz"):
        raise TipwireError(f"{path} is not a model, so it is not written over: choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise TipwireError(f"cannot write {path}: {folder} is not a folder that you may write to")


def write(path: Path, card: Card, state: State) -> None:
    """The file takes the place of `path` only once it is whole."""
    check_writable(path)
    with writing(path), replacement(path) as partial:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            np.savez_compressed(
                file, allow_pickle=False, format=FORMAT, card=packed(msgspec.json.encode(card)), **state
            )
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def reading(path: Path) -> Iterator[tuple[Card, State]]:
    """Arrays that turn out not to fit within this context are reported as a fault of the file."""
    if not path.is_file():
        raise TipwireError(f"there is no model file {path}: `tipwire model train RECIPE DATA` makes one")
    try:
        with opened(path, FORMAT) as saved:
            if "card" not in saved:
                raise TipwireError(f"{path} is another stage's model, not a text model")
            yield msgspec.json.decode(saved["card"].tobytes(), type=Card), dict(saved)
    except (DamagedError, msgspec.MsgspecError, RuntimeError, MemoryError) as error:
        raise TipwireError(f"{path} is damaged ({type(error).__name__}): copy or train it again") from None


BATCH = 2048  # texts scored at a time, which bounds the memory that features take
FEWEST_TO_CALIBRATE = 20  # texts in the smaller class, unless the classes are lopsided
LOPSIDED = 2  # a class this many times smaller than the other is repeated


class Classifier:
    scope: Scope  # the texts that it can judge, once it has learnt

    def __init__(
        self, recipe: str, *, lang: str = "en", seed: int = 0, options: Mapping[str, Any] | None = None
    ) -> None:
        self.card = Card(recipe=recipe, lang=lang, seed=seed, options=checked(recipe, options or {}))
        self.calibration = Calibration()
        self.seen = digests([])  # of the training texts, so that none is used to test it
        self._make_parts()

    def fit(
        self,
        texts: Sequence[str],
        fake: Iterable[Any],
        groups: Iterable[Hashable] | None = None,
        progress: Progress | None = None,
    ) -> "Classifier":
        """Learn from these texts as they are. `trainer.train` also cleans them, and warns of their faults."""
        data, progress = Labelled.of(texts, fake, groups), progress or (lambda step, share: None)
        if not data.fewer:
            raise TipwireError("training needs both fake and real texts")
        split, prior = self._calibration_split(data), data.prior
        refit = self.card.options["calibration"] == "refit"
        if split:
            rest, held = split
            first = (lambda step, share: progress(f"calibrating: {step}", share)) if refit else progress
            self._learn(rest, first, balance=True)
            self.calibration = calibrate(self.scores(held.texts), held.fake, shifted=is_lopsided(data))
            prior = held.prior if self.calibration.shift else prior
        if refit or not split:
            self._learn(data, progress, balance=bool(split))
        self._note(data, prior)
        return self

    def scores(self, texts: Sequence[str]) -> Scores:
        """The learner's own, before calibration."""
        batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
        return np.concatenate([[], *(self.learner.scores(self.features.transform(batch)) for batch in batches)])

    def log_odds(self, texts: Sequence[str]) -> Scores:
        return self.calibration.log_odds(self.scores(texts))

    def probabilities(self, texts: Sequence[str]) -> Scores:
        """The chance that each is fake, whether or not it is a text that this model can judge."""
        return probability(self.log_odds(texts))

    def save(self, path: str | os.PathLike[str]) -> None:
        parts = nested(features=self.features.state(), learner=self.learner.state(), scope=self.scope._asdict())
        write(Path(path), self.card, {**parts, "calibration": np.array(self.calibration), "seen": self.seen})

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Classifier":
        with reading(Path(path)) as (card, state):
            try:
                checked(card.recipe, card.options)
            except TipwireError as error:
                raise TipwireError(f"cannot use {path}, which another version may have made: {error}") from None
            model = Classifier(card.recipe, lang=card.lang, seed=card.seed, options=card.options)
            model.card, model.seen = card, state["seen"]
            model.calibration = Calibration(*state["calibration"].tolist())
            model.scope = Scope(**inner(state, "scope"))
            model.features.restore(inner(state, "features"))
            model.learner.restore(inner(state, "learner"))
        return model

    def _make_parts(self) -> None:
        recipe = recipe_named(self.card.recipe)
        options = Options(**self.card.options, lang=self.card.lang, seed=self.card.seed)
        self.features, self.learner = recipe.features(options), recipe.learner(options)

    def _calibration_split(self, data: Labelled) -> tuple[Labelled, Labelled] | None:
        """Lopsided classes are calibrated however few their texts, as no learner's own scores tell their odds."""
        share = HELD_OUT[str(self.card.options["calibration"])]
        if not share or (data.fewer < FEWEST_TO_CALIBRATE and not is_lopsided(data)):
            return None
        return data.split(share, self.card.seed) or Labelled.of(data.texts, data.fake).split(share, self.card.seed)

    def _learn(self, data: Labelled, progress: Progress, *, balance: bool) -> None:
        """Balancing changes the odds that the scores assume, so it is only for those that are then calibrated."""
        self._make_parts()
        lesson = TrainingSet(data.fake, data.group_numbers(), progress)
        progress("features", 0)
        matrix = self.features.fit(data.texts, lesson)
        if balance and is_lopsided(data):
            rows = _balanced(data.fake, self.card.seed)  # a repeat stays in its group, so no later split parts them
            matrix, lesson = matrix[rows], TrainingSet(lesson.fake[rows], lesson.groups[rows], progress)
        progress("learning", 0)
        self.learner.fit(matrix, lesson)

    def _note(self, data: Labelled, prior: float) -> None:
        card = self.card
        card.fake_texts, card.real_texts = int(data.fake.sum()), int((~data.fake).sum())
        self.seen, self.scope = np.unique(digests(data.texts)), learn_scope(data.texts, card.lang)
        card.prior = 0.0 if card.options["even_odds"] else prior
        self.calibration = self.calibration._replace(shift=self.calibration.shift + (card.prior - prior))


def is_lopsided(data: Labelled) -> bool:
    return len(data) >= (LOPSIDED + 1) * data.fewer


def _balanced(fake: NDArray[np.bool_], seed: int) -> NDArray[np.intp]:
    """Every row, with those of the smaller class repeated until it is as large as the other."""
    few, many = sorted((np.flatnonzero(fake), np.flatnonzero(~fake)), key=len)
    return np.random.default_rng(seed).permutation(np.concatenate([many, np.resize(few, len(many))]))
