"""Trains and measures a fake-news model on a user's own labelled files."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from tipwire.errors import TipwireError
from tipwire.fakenews import evaluator, model_file, trainer
from tipwire.fakenews.checking import SHIPPED, ModelLike, load_model
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.duplicates import without
from tipwire.fakenews.labelled import Labelled
from tipwire.fakenews.language import UNKNOWN, languages_of, plain_code
from tipwire.fakenews.options import checked
from tipwire.fakenews.parts import Progress
from tipwire.fakenews.recipes import RECIPES
from tipwire.training.labels import Labels, labelled, read_rows

File = str | os.PathLike[str]
Data = File | Iterable[File] | Labelled

HOLDOUT = 0.2
FEW_TESTS = 100
INVERTED = 0.3  # an AUC this far below chance


class Trained(NamedTuple):
    model: Classifier
    scores: dict[str, Any]


@dataclass(kw_only=True)
class Job:
    """The keywords of `train_model` and `evaluate_model`. docs/check.md explains them."""

    test: Data = ()
    holdout: float = HOLDOUT
    fake: Labels = ()
    real: Labels = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    lang: str | None = None
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    progress: Progress | None = None
    on_warning: trainer.Warn | None = None
    warnings: list[str] = field(default_factory=list, init=False)
    columns_read: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        if not 0 <= self.holdout < 1:
            raise TipwireError(f"--holdout cannot be {self.holdout}: it is a share, from 0 to under 1")
        if not 0 <= self.seed < 2**31:
            raise TipwireError(f"--seed cannot be {self.seed}: it runs from 0 to {2**31 - 1}")

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        if self.on_warning:
            self.on_warning(message)

    def read(self, *parts: Data) -> list[Labelled]:
        rows = [read_rows(_files(part), self.columns, self.warn, self.columns_read.append) for part in parts]
        if not any(rows) and (self.fake, self.real) != ((), ()):
            raise TipwireError("fake and real name the labels in files: a Labelled already says which texts are fake")
        read = labelled(rows, self.fake, self.real, self.warn)
        return [part if isinstance(part, Labelled) else found for part, found in zip(parts, read, strict=True)]


def train_model(recipe: str, data: Data, *, out: File | None = None, **keywords: Any) -> Trained:
    """Train a recipe, measure that very model on texts that it did not learn from, and save it to `out`."""
    job = Job(**keywords)
    checked(recipe, job.options)
    if out:
        model_file.check_writable(Path(out))
    data = data if isinstance(data, Labelled) else _files(data)
    learn, test = _split(job, *job.read(data, job.test))
    started = perf_counter()
    model = trainer.train(
        recipe,
        learn,
        tests=[test],
        lang=plain_code(job.lang) or [*languages_of(learn.texts), UNKNOWN][0],
        seed=job.seed,
        options=job.options,
        learnt_from=", ".join(Path(path).name for path in _files(data)),
        progress=job.progress,
        warn=job.warn,
    )
    seconds = round(perf_counter() - started, 2)
    if out:
        model.save(out)
    return Trained(model, _scores(model, test, job, train_seconds=seconds))


def evaluate_model(model: ModelLike, data: Data, **keywords: Any) -> dict[str, Any]:
    """Measure a saved model on the texts that it did not learn from, or train a recipe just to measure it."""
    job = Job(**keywords)
    if isinstance(model, str) and model not in SHIPPED and (model in RECIPES or _is_a_name(model)):
        if not (job.holdout or job.test):
            raise TipwireError("--holdout 0 leaves nothing to measure the recipe on")
        return train_model(model, data, **keywords).scores
    if job.options or job.test:
        raise TipwireError("--set and --test are for a recipe: a saved model is measured as it is, on DATA")
    loaded, texts = load_model(model), trainer.cleaned(job.read(data)[0], job.warn)
    if not (unseen := without(texts, loaded.seen)):
        raise TipwireError("the model learnt from all of these texts, so a score would mean nothing: give it new ones")
    if len(unseen) < len(texts):
        job.warn(f"left out {len(texts) - len(unseen):,} of {len(texts):,} texts, as the model learnt from them")
    return _scores(loaded, unseen, job)


def _split(job: Job, data: Labelled, test: Labelled) -> tuple[Labelled, Labelled]:
    """Duplicates go first, so that no text is on both sides."""
    if test:
        if shared := (set(data.groups) & set(test.groups)) - {None}:
            job.warn(f"{len(shared):,} groups are in both the training and the test data, which flatters the scores")
        return data, trainer.cleaned(test, job.warn)
    data = trainer.cleaned(data, job.warn)
    if not job.holdout or data.fewer < trainer.FEWEST:
        return data, test
    if not (split := data.split(job.holdout, job.seed)):
        raise TipwireError(
            f"the {len(set(data.groups)):,} groups cannot be split so that both sides have fake and real texts: "
            "name another column with --columns group=NAME, or none with --columns group="
        )
    return split


def _scores(model: Classifier, test: Labelled, job: Job, **timings: float) -> dict[str, Any]:
    card = model.card
    scores = {"recipe": card.recipe, "lang": card.lang, "train_texts": card.fake_texts + card.real_texts, **timings}
    if job.columns_read:
        scores["columns"] = " | ".join(dict.fromkeys(job.columns_read))
    if test:
        if job.progress:
            job.progress("testing", 0)
        scores |= evaluator.measure([evaluator.trial(model, test)])
        scores |= {"test_groups": len(set(test.groups) - {None}) or None, "unknown": evaluator.refused(model, test)}
        if len(test) < FEW_TESTS:
            job.warn(f"the scores rest on only {len(test)} texts, so they are rough")
        if isinstance(auc := scores["auc"], float) and auc < INVERTED:
            job.warn(f"an AUC of {auc:.2f} is far below chance: check that --fake names the label that means fake")
    return scores | {"warnings": job.warnings}


def _files(data: Data) -> list[File]:
    return [] if isinstance(data, Labelled) else [data] if isinstance(data, str | os.PathLike) else list(data)


def _is_a_name(model: str) -> bool:
    return model.replace("-", "_").isidentifier() and not Path(model).exists()
