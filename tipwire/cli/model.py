"""The commands that list, train and measure the models: the stages' own, and the fake-news recipes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from zipfile import is_zipfile

from cyclopts import App, Parameter

from tipwire import models, training
from tipwire.cli.options import column_map, pairs
from tipwire.cli.output import write_json, write_scores
from tipwire.cli.terminal import errors, note, progress_bar, warn
from tipwire.core.errors import TipwireError

app = App(name="model", help="List, train and measure the models.")

Several = Annotated[tuple[str, ...], Parameter(show_default=False)]


@Parameter(name="*", group="For your own texts")
@dataclass(frozen=True, kw_only=True)
class RecipeOptions:
    fake: Several = ()
    """The labels that mean fake, as in 1 or false,pants-fire. Needed unless the labels say so themselves."""
    real: Several = ()
    """The labels that mean real, if there are more than two."""
    columns: Several = ()
    """Name the columns, as in text=headline+body,label=verdict,group=event."""
    test: Several = ()
    """A file to test on, in place of a share of the data. May be repeated."""
    holdout: float = 0.2
    """The share of the data to test on. 0 learns from all of it."""
    lang: str | None = None
    """The language of the texts, if it is not to be detected."""
    seed: int = 0
    """Decides the split, and all that is random in training."""
    set: Several = ()
    """NAME=VALUE: change one of the recipe's options. May be repeated."""

    @contextmanager
    def keywords(self) -> Iterator[dict[str, Any]]:
        """For `train_model` and `evaluate_model`. Progress is a bar in a terminal, and elsewhere a line a step."""
        with progress_bar() as bar:
            task = bar.add_task("reading", total=None)
            printed = set()

            def progress(step: str, share: float) -> None:
                bar.update(task, description=step, completed=share, total=1)
                mark = (step, int(share * 4))
                if not errors.is_terminal and mark not in printed:
                    printed.add(mark)
                    note(f"{step}: {share:.0%}" if share else step)

            yield {name: getattr(self, name) for name in ("fake", "real", "test", "holdout", "lang", "seed")} | {
                "columns": column_map(self.columns),
                "options": pairs(self.set, "--set", "calibration=once"),
                "progress": progress,
                "on_warning": warn,
            }


_USUAL = RecipeOptions()


@app.command(name="list")
def list_models(*, json: bool = False) -> None:
    """List the trainable models, and the recipes with their options.

    Args:
        json: Print one JSON object for each.
    """
    for row in training.list_models():
        if json:
            write_json(row)
        else:
            options = " ".join(f"{name}={value}" for name, value in row["options"].items())
            print(f"{row['name']:<16} {row['kind']:<8} {row['about']}" + (f"\n{'':<26}{options}" if options else ""))


@app.command
def train(
    name: str,
    /,
    *files: str,
    out: Path | None = None,
    data: Path | None = None,
    news: Several = (),
    json: bool = False,
    recipe: RecipeOptions = _USUAL,
) -> None:
    """Train a recipe or the filter on your labelled texts, or a shipped model on the public corpora.

    Args:
        name: One of those that `tipwire model list` prints.
        files: For a recipe or the filter: CSV or JSON lines, with a text and a label in each row.
        out: The folder to write to, or for a recipe the file. The default is the folder models.
        data: For a shipped model: the folder of corpora. The default is $TIPWIRE_DATA.
        news: For the filter: the labels that mean news, unless the labels say so themselves.
        json: Print the scores as one JSON object.
    """
    if name == "filter" and files:
        return _adapt_filter(files, out or Path("models"), news, recipe, json=json)
    if news:
        raise TipwireError("--news is for your own filter, as in: tipwire model train filter mine.csv --news keep")
    if name in training.SHIPPED_MODELS:
        return _rebuild(name, out or Path("models"), _corpora(name, files, data, recipe))
    from tipwire.training.text_models import train_model

    path = out if out and not out.is_dir() else (out or Path("models")) / f"{name}.npz"
    with recipe.keywords() as keywords:
        trained = train_model(name, _labelled_files(name, files, data), out=path, **keywords)
    _write(trained.scores | {"model": str(path)}, json=json)
    return note(f"Wrote {path}. Use it with `tipwire check --model {path}`, or --set TEXT_MODEL={path}.")


@app.command
def evaluate(
    name: str, /, *files: str, data: Path | None = None, json: bool = False, recipe: RecipeOptions = _USUAL
) -> None:
    """Measure a model, or a recipe, on data that it did not learn from.

    Args:
        name: One of those that `tipwire model list` prints, or a saved model's file.
        files: CSV or JSON lines, with a text and a label in each row.
        data: For a shipped model, without files: the folder of corpora. The default is $TIPWIRE_DATA.
        json: Print the scores as one JSON object.
    """
    if name in training.SHIPPED_MODELS and not (files and name.startswith("fakenews-")):
        with errors.status(f"Measuring {name}"):
            scores = training.evaluate(name, _corpora(name, files, data, recipe))
    else:
        from tipwire.training.text_models import evaluate_model

        with recipe.keywords() as keywords:
            scores = evaluate_model(name, _labelled_files(name, files, data), **keywords)
    _write(scores, json=json)


def _adapt_filter(files: Several, out: Path, news: Several, options: RecipeOptions, *, json: bool) -> None:
    from tipwire.training.adaptation import train_filter

    if options.fake or options.real or options.test or options.set:
        raise TipwireError("the filter takes --news, --lang, --columns, --holdout and --seed")
    with errors.status("Training the filter"):
        scores = train_filter(
            files,
            out=out,
            lang=options.lang,
            news=news,
            columns=column_map(options.columns),
            holdout=options.holdout,
            seed=options.seed,
            on_warning=warn,
        )
    _write(scores, json=json)
    note(f"Wrote {scores['model']}. Use it with --lang {scores['lang']} --set MODEL_FOLDER={out}.")


def _rebuild(name: str, out: Path, data: Path | None) -> None:
    with errors.status(f"Training {name}"):
        path = training.train(name, out, data)
    if name.startswith("fakenews-"):
        note(f"Wrote {path}. Use it with `tipwire check --model {path}`.")
    elif name in models.COMMON_FILES:
        note(f"Wrote {path}. It is read only from the package: copy it there.")
    else:
        note(f"Wrote {path}. Use it with --set MODEL_FOLDER={out}.")


def _corpora(name: str, files: tuple[str, ...], data: Path | None, recipe: RecipeOptions) -> Path | None:
    if files or recipe != _USUAL:
        raise TipwireError(f"{name} learns from the folder of corpora that --data names: your own files need a recipe")
    return data


def _labelled_files(name: str, files: tuple[str, ...], data: Path | None) -> list[str]:
    names = [row["name"] for row in training.list_models()]
    if name not in names and Path(name).is_file() and not (is_zipfile(name) or name.endswith(".npz")):
        raise TipwireError(f"name a recipe or a model before the file, as in: wording {name}")
    if not (files or data) and (name in names or Path(name).is_file()):
        raise TipwireError(f"name a CSV or JSON lines file of labelled texts after {name}")
    if not (files or (data and data.is_file()) or name in names):
        raise TipwireError(f"there is no model {name!r}: choose from {', '.join(names)}")
    return [*files, *([str(data)] if data else [])]


def _write(scores: dict[str, Any], *, json: bool) -> None:
    write_scores({name: value for name, value in scores.items() if json or name != "warnings"}, json=json)
