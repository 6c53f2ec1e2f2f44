"""Trains and measures a fake-news model on a user's own files, and settles which of their labels mean fake."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple
from unicodedata import normalize

from tipwire.core.errors import TipwireError
from tipwire.fakenews import classifier, trainer
from tipwire.fakenews.checking import SHIPPED, ModelLike, load_model
from tipwire.fakenews.classifier import Classifier
from tipwire.fakenews.labelled import Labelled, without
from tipwire.fakenews.parts import Progress
from tipwire.fakenews.recipes import RECIPES, checked
from tipwire.fakenews.trainer import Warn
from tipwire.ingest import Paths, listed, records
from tipwire.ingest.formats.values import shown
from tipwire.ingest.frames import FilePath
from tipwire.ingest.records import OnColumns, Row, opened
from tipwire.language import language_code
from tipwire.language.detection import UNKNOWN, languages_of

Data = Paths | Labelled
Labels = str | int | Collection[str | int]

HOLDOUT = 0.2
FEW_TESTS = 100
INVERTED = 0.3  # an AUC this far below chance

MOST_BAD = 0.25  # of a file's rows: more suggests that all of it was misread
LISTED = 8
_FAKE = {"fake", "fake news", "deceptive", "hoax", "misinformation", "falso", "falsa", "ভুয়া"}
_REAL = {"real", "real news", "truthful", "genuine", "authentic", "legit", "verdadeiro", "verdadeira", "আসল", "সত্য"}
_WHOLE = re.compile(r"(-?\d+)(?:[.,]0+)?(?:e\+0+)?")  # 1.0, and numpy's 1.000e+00


class Trained(NamedTuple):
    model: Classifier
    scores: dict[str, Any]


@dataclass(kw_only=True)
class Job:
    """The keywords of `train_model` and `evaluate_model`. They are the options of `tipwire model train`."""

    test: Data = ()
    holdout: float = HOLDOUT
    fake: Labels = ()
    real: Labels = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    lang: str | None = None
    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    progress: Progress | None = None
    on_warning: Warn | None = None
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


def train_model(recipe: str, data: Data, *, out: FilePath | None = None, **keywords: Any) -> Trained:
    """Train a recipe, measure that very model on texts that it did not learn from, and save it to `out`."""
    job = Job(**keywords)
    checked(recipe, job.options)
    if out:
        classifier.check_writable(Path(out))
    data = data if isinstance(data, Labelled) else _files(data)
    learn, test = _split(job, *job.read(data, job.test))
    started = perf_counter()
    model = trainer.train(
        recipe,
        learn,
        tests=[test],
        lang=language_code(job.lang) if job.lang else [*languages_of(learn.texts), UNKNOWN][0],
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
    loaded = load_model(model)
    texts = trainer.cleaned(job.read(data)[0], job.warn)
    unseen = without(texts, loaded.seen)
    if not unseen:
        raise TipwireError("the model learnt from all of these texts, so a score would mean nothing: give it new ones")
    if len(unseen) < len(texts):
        job.warn(f"left out {len(texts) - len(unseen):,} of {len(texts):,} texts, as the model learnt from them")
    return _scores(loaded, unseen, job)


def read_rows(
    paths: Iterable[FilePath], columns: Mapping[str, str], warn: Warn, on_columns: OnColumns = None
) -> list[Row]:
    """`on_columns` hears which columns of each file are read."""
    return [row for path in paths for row in _usable(path, columns, warn, on_columns)]


def labelled(parts: Sequence[list[Row]], fake: Labels, real: Labels, warn: Warn) -> list[Labelled]:
    """Labels mean the same in every part. Rows whose label means neither fake nor real are left out."""
    counts = Counter(plain_label(row.label) for rows in parts for row in rows)
    fakes, reals = _meanings(counts, _named(fake, counts, "--fake"), _named(real, counts, "--real"))
    others = Counter({label: count for label, count in counts.items() if label not in fakes | reals})
    if others:
        warn(f"left out the texts labelled {label_list(others)}: add a label to --fake or --real to use them")
    kept = ([row for row in rows if plain_label(row.label) not in others] for rows in parts)
    return [
        Labelled.of(
            (r.text for r in rows), (plain_label(r.label) in fakes for r in rows), (r.group or None for r in rows)
        )
        for rows in kept
    ]


def _usable(path: FilePath, columns: Mapping[str, str], warn: Warn, on_columns: OnColumns) -> list[Row]:
    """A file without labels may be named for the one that all its texts have, as Fake.csv and True.csv are."""
    name = plain_label(Path(path).name.partition(".")[0])
    is_label = name in {*_FAKE, *_REAL, "true"}
    with opened(path) as stream:
        rows = list(records.rows(stream, columns, ("text",) if is_label else ("text", "label"), on_columns))
        if is_label and not any(row.label for row in rows):
            warn(f"{path} has no labels, so its name labels all its texts {shown(name)}")
            rows = [row._replace(label=name) for row in rows]
        if not rows:
            raise TipwireError("the file has a header and no rows")
        broken = [row for row in rows if row.problem]
        first = f"line {broken[0].line}: {broken[0].problem}" if broken else ""
        if len(broken) > MOST_BAD * len(rows):
            raise TipwireError(f"{len(broken):,} of {len(rows):,} rows cannot be read, as {first}")
        usable = [row for row in rows if row.text and row.label]
        if not usable:
            raise TipwireError("no row has both a text and a label")
    if broken:
        warn(f"{path}: left out {len(broken):,} of {len(rows):,} rows that cannot be read, as {first}")
    empty = [row for row in rows if not (row.problem or (row.text and row.label))]
    if empty:
        warn(f"{path}: left out {len(empty):,} of {len(rows):,} rows with no text or no label, as line {empty[0].line}")
    return usable


def _meanings(counts: Counter[str], fakes: set[str], reals: set[str]) -> tuple[set[str], set[str]]:
    """0, 1, true and false mean nothing by themselves: corpora use each both ways."""
    if both := fakes & reals:
        raise TipwireError(f"the label {shown(both.pop())} cannot mean both fake and real")
    if not fakes:
        rest = counts.keys() - reals
        fakes = rest if reals and len(rest) == 1 else rest & _FAKE
        if rest - fakes - _REAL - ({"true"} if fakes else set()) and not (reals and fakes):
            raise TipwireError(f"say which label means fake, with --fake LABEL: the labels are {label_list(counts)}")
    rest = counts.keys() - fakes
    reals = reals or (rest if len(rest) <= 1 else rest & {*_REAL, "true"})
    if rest and not reals:
        raise TipwireError(f"say which labels mean real, with --real LABEL: the labels are {label_list(counts)}")
    return fakes, reals


def _named(given: Labels, counts: Counter[str], option: str) -> set[str]:
    listed = [plain_label(str(label)) for label in ([given] if isinstance(given, str | int) else given)]
    named = {plain_label(part) for label in listed for part in ([label] if label in counts else label.split(","))}
    if absent := named - counts.keys():
        raise TipwireError(f"{option}: no text has the label {shown(min(absent))}; the labels are {label_list(counts)}")
    return named


def plain_label(label: str) -> str:
    label = normalize("NFKC", label).strip().removesuffix(".").casefold()
    return whole[1] if (whole := _WHOLE.fullmatch(label)) else label


def label_list(counts: Counter[str]) -> str:
    listed = ", ".join(f"{shown(label)} ({count:,})" for label, count in counts.most_common(LISTED))
    return listed + (f" and {len(counts) - LISTED:,} more" if len(counts) > LISTED else "")


def _split(job: Job, data: Labelled, test: Labelled) -> tuple[Labelled, Labelled]:
    """Duplicates go first, so that no text is on both sides."""
    if test:
        if shared := (set(data.groups) & set(test.groups)) - {None}:
            job.warn(f"{len(shared):,} groups are in both the training and the test data, which flatters the scores")
        return data, trainer.cleaned(test, job.warn)
    data = trainer.cleaned(data, job.warn)
    if not job.holdout or data.fewer < trainer.FEWEST:
        return data, test
    split = data.split(job.holdout, job.seed)
    if not split:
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
        tried = trainer.trial(model, test)
        scores |= trainer.measure([tried]) | trainer.answers(model, test.texts, tried)
        scores["test_groups"] = len(set(test.groups) - {None}) or None
        if len(test) < FEW_TESTS:
            job.warn(f"the scores rest on only {len(test)} texts, so they are rough")
        auc = scores["auc"]
        if isinstance(auc, float) and auc < INVERTED:
            job.warn(f"an AUC of {auc:.2f} is far below chance: check that --fake names the label that means fake")
    return scores | {"warnings": job.warnings}


def _files(data: Data) -> list[FilePath]:
    return [] if isinstance(data, Labelled) else listed(data)


def _is_a_name(model: str) -> bool:
    return model.replace("-", "_").isidentifier() and not Path(model).exists()
