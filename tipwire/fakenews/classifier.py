"""A recipe made into a model: it learns, gives calibrated probabilities, and saves and loads.

A saved model is one .npz file of plain arrays, with a card that says what it is.
"""

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import is_zipfile

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tipwire.core.errors import TipwireError
from tipwire.core.files import replacement, writing
from tipwire.fakenews import wording
from tipwire.fakenews.labelled import Labelled, digests
from tipwire.fakenews.parts import (
    HELD_OUT,
    Option,
    Options,
    Progress,
    Recipe,
    Scores,
    State,
    TrainingSet,
    inner,
    nested,
    no_progress,
    packed,
)
from tipwire.fakenews.rule import CLOSE, DEBUNKS, LEAST_MARGIN, OFF_SUBJECT, OTHER_KIND, Gates, Rule, learn_margin
from tipwire.fakenews.scope import Reading, Scope, learn_scope, least_familiarity, subjects
from tipwire.fakenews.words import stop_words
from tipwire.language import language
from tipwire.models.linear import opened

FORMAT, RULELESS_FORMAT = 2, 1
BATCH = 2048  # texts scored at a time, which bounds the memory that features take
FEWEST_TO_CALIBRATE = 20  # texts in the smaller class, unless the classes are lopsided
LOPSIDED = 2  # a class this many times smaller than the other is repeated

_LARGEST = 1e6  # a learner may be certain, and give an infinite score
_LEAST_SLOPE = 0.01  # of scores with unit spread: a learner's order is kept even if it seems worthless
_WORTH_A_SHIFT = 2.0  # in log-likelihood, which chance gives about one time in twenty


class Card(Struct, kw_only=True):
    recipe: str
    lang: str
    seed: int
    options: dict[str, Option]
    learnt_from: str = ""
    fake_texts: int = 0
    real_texts: int = 0
    prior: float = 0.0  # the log-odds of fake that its probabilities assume before a text is read
    stop_words: frozenset[str] = frozenset()  # of its language, kept here as their source is slow to import


class Calibration(NamedTuple):
    slope: float = 1.0
    shift: float = 0.0

    def log_odds(self, scores: Scores) -> Scores:
        return self.slope * _finite(scores) + self.shift


class Classifier:
    scope: Scope  # the texts that it can judge, once it has learnt

    def __init__(
        self, recipe: str, *, lang: str = "en", seed: int = 0, options: Mapping[str, Any] | None = None
    ) -> None:
        self.card = Card(recipe=recipe, lang=lang, seed=seed, options=_recipe(recipe).checked(options or {}))
        self.calibration = Calibration()
        self.rule = Rule()
        self.gates: Gates | None = None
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
        data = Labelled.of(texts, fake, groups)
        progress = progress or no_progress
        if not data.fewer:
            raise TipwireError("training needs both fake and real texts")
        split = self._calibration_split(data)
        prior = data.prior
        refit = self.card.options["calibration"] == "refit"
        if split:
            rest, held = split
            first = (lambda step, share: progress(f"calibrating: {step}", share)) if refit else progress
            self._learn(rest, first, balance=True)
            scores = self.scores(held.texts)
            self.calibration = calibrate(scores, held.fake, shifted=is_lopsided(data))
            prior = held.prior if self.calibration.shift else prior
        if refit or not split:
            self._learn(data, progress, balance=bool(split))
        self._note(data, prior)
        margin = learn_margin(self.calibration.log_odds(scores), held.fake) if split else LEAST_MARGIN
        self.rule = Rule(margin, least_familiarity(self.scope, data.texts, self.card.stop_words))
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

    def rulings(
        self, texts: Sequence[str], readings: Sequence[Reading], log_odds: Scores | None = None
    ) -> list[float | str]:
        """For texts within its scope: the chance that each is fake or, if that is no answer, why not.

        Giving their `log_odds` spares a slow recipe from scoring them again.
        """
        features = self.features.transform(texts) if log_odds is None or self.gates else None
        if log_odds is None:
            log_odds = self.calibration.log_odds(self.learner.scores(features))
        log_odds = self.rule.sharpness * log_odds
        familiarity = self.scope.measures(subjects(readings, self.card.stop_words))[:, 0]
        rulings = probability(log_odds).astype(object)
        rulings[np.abs(log_odds) <= self.rule.margin] = CLOSE
        rulings[familiarity < self.rule.least_familiarity] = OFF_SUBJECT
        if self.gates:
            are_open = self.gates.are_open(texts, features, log_odds)
            rulings[~are_open] = OTHER_KIND.format(kinds=self.gates.kinds)
            if rules := language(self.card.lang).rules:
                accused = np.flatnonzero(are_open & (log_odds > 0)).tolist()
                rulings[[row for row in accused if rules.debunks(texts[row])]] = DEBUNKS
        return list(rulings)

    def save(self, path: str | os.PathLike[str]) -> None:
        gates = self.gates.state() if self.gates else {}
        parts = nested(
            features=self.features.state(), learner=self.learner.state(), scope=self.scope._asdict(), gates=gates
        )
        own = {"calibration": np.array(self.calibration), "rule": np.array(self.rule), "seen": self.seen}
        _write(Path(path), self.card, {**parts, **own})

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Classifier":
        with _reading(Path(path)) as (card, state):
            try:
                _recipe(card.recipe).checked(card.options)
            except TipwireError as error:
                raise TipwireError(f"cannot use {path}, which another version may have made: {error}") from None
            model = Classifier(card.recipe, lang=card.lang, seed=card.seed, options=card.options)
            model.card, model.seen = card, state["seen"]
            model.calibration = Calibration(*state["calibration"].tolist())
            model.scope = Scope(**inner(state, "scope"))
            if state["format"] == RULELESS_FORMAT:
                card.stop_words = stop_words(card.lang)
            else:
                model.rule = Rule(*state["rule"].tolist())
            if gates := inner(state, "gates"):
                model.gates = Gates.restored(gates)
            model.features.restore(inner(state, "features"))
            model.learner.restore(inner(state, "learner"))
        return model

    def _make_parts(self) -> None:
        recipe = _recipe(self.card.recipe)
        options = Options(**self.card.options, lang=self.card.lang, seed=self.card.seed)
        self.features = recipe.features(options)
        self.learner = recipe.learner(options)

    def _calibration_split(self, data: Labelled) -> tuple[Labelled, Labelled] | None:
        """Lopsided classes are calibrated however few their texts, as no learner's own scores tell their odds."""
        share = HELD_OUT[str(self.card.options["calibration"])]
        if not share or (data.fewer < FEWEST_TO_CALIBRATE and not is_lopsided(data)):
            return None
        return data.split(share, self.card.seed) or Labelled.of(data.texts, data.fake).split(share, self.card.seed)

    def _learn(self, data: Labelled, progress: Progress, *, balance: bool) -> None:
        """Balancing changes the odds that the scores assume, so it is only for those that are then calibrated."""
        self._make_parts()
        training = TrainingSet(data.fake, data.group_numbers(), progress)
        progress("features", 0)
        matrix = self.features.fit(data.texts, training)
        if balance and is_lopsided(data):
            rows = _balanced(data.fake, self.card.seed)  # a repeat stays in its group, so no later split parts them
            matrix = matrix[rows]
            training = TrainingSet(training.fake[rows], training.groups[rows], progress)
        progress("learning", 0)
        self.learner.fit(matrix, training)

    def _note(self, data: Labelled, prior: float) -> None:
        card = self.card
        card.fake_texts, card.real_texts = int(data.fake.sum()), int((~data.fake).sum())
        card.stop_words = stop_words(card.lang)
        self.seen = np.unique(digests(data.texts))
        self.scope = learn_scope(data.texts, card.lang)
        card.prior = 0.0 if card.options["even_odds"] else prior
        self.calibration = self.calibration._replace(shift=self.calibration.shift + (card.prior - prior))


def is_lopsided(data: Labelled) -> bool:
    return len(data) >= (LOPSIDED + 1) * data.fewer


def probability(log_odds: Scores) -> Scores:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def calibrate(scores: Scores, fake: NDArray[np.bool_], *, shifted: bool = False) -> Calibration:
    """Platt scaling. The learner's own boundary stays, unless these held-out scores clearly speak against it.

    `shifted` says that it is known to be wrong, as the learner learnt from other odds.
    """
    from scipy.optimize import minimize

    spread = float(np.abs(_finite(scores)).mean()) or 1.0
    scaled = _finite(scores) / spread
    fakes = fake.sum()
    targets = np.where(fake, (fakes + 1) / (fakes + 2), 1 / (len(fake) - fakes + 2))  # no sample proves certainty

    def loss(line: Scores) -> float:
        log_odds = line[0] * scaled + line[1]
        return float((np.logaddexp(0, log_odds) - targets * log_odds).sum())

    fixed = minimize(loss, [1, 0], bounds=[(_LEAST_SLOPE, None), (0, 0)])
    free = minimize(loss, [1, 0], bounds=[(_LEAST_SLOPE, None), (None, None)])
    slope, shift = (free if shifted or fixed.fun - free.fun > _WORTH_A_SHIFT else fixed).x
    return Calibration(float(slope) / spread, float(shift))


def check_writable(path: Path) -> None:
    """Worth asking before a long training, too."""
    if path.exists() and not path.is_file():
        raise TipwireError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a plain file'}")
    if path.exists() and path.stat().st_size and not (is_zipfile(path) or path.suffix == ".npz"):
        raise TipwireError(f"{path} is not a model, so it is not written over: choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise TipwireError(f"cannot write {path}: {folder} is not a folder that you may write to")


def _recipe(name: str) -> Recipe:
    if name == wording.RECIPE.name:  # that of the shipped models, so `check` starts without the published recipes
        return wording.RECIPE
    from tipwire.fakenews.recipes import recipe_named

    return recipe_named(name)


def _balanced(fake: NDArray[np.bool_], seed: int) -> NDArray[np.intp]:
    """Every row, with those of the smaller class repeated until it is as large as the other."""
    few, many = sorted((np.flatnonzero(fake), np.flatnonzero(~fake)), key=len)
    return np.random.default_rng(seed).permutation(np.concatenate([many, np.resize(few, len(many))]))


def _finite(scores: Scores) -> Scores:
    return np.clip(np.nan_to_num(np.asarray(scores, np.float64)), -_LARGEST, _LARGEST)


def _write(path: Path, card: Card, state: State) -> None:
    """The file takes the place of `path` only once it is whole."""
    check_writable(path)
    with writing(path), replacement(path) as partial:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            np.savez_compressed(
                file,
                allow_pickle=False,
                format=FORMAT,
                card=packed(msgspec.json.encode(card, order="deterministic")),
                **state,
            )
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _reading(path: Path) -> Iterator[tuple[Card, State]]:
    """Arrays that turn out not to fit within this context are reported as a fault of the file."""
    if not path.is_file():
        raise TipwireError(f"there is no model file {path}: `tipwire model train RECIPE DATA` makes one")
    try:
        with opened(path, FORMAT, RULELESS_FORMAT) as saved:
            if "card" not in saved:
                raise TipwireError(f"{path} is another stage's model, not a text model")
            yield msgspec.json.decode(saved["card"].tobytes(), type=Card), dict(saved)
    except (msgspec.MsgspecError, RuntimeError) as error:
        raise TipwireError(f"{path} is damaged ({type(error).__name__}): copy or train it again") from None
