"""The commands that rebuild and measure the models."""

from pathlib import Path

from cyclopts import App

from tipwire.cli.terminal import errors, note

app = App(name="model", help="List, train and measure the models.")


@app.command(name="list")
def list_models() -> None:
    """List the trainable models."""
    from tipwire.training import RECIPES

    for name, recipe in RECIPES.items():
        print(f"{name:<12} {recipe.about}")


@app.command
def train(name: str, /, *, out: Path = Path("models"), data: Path | None = None) -> None:
    """Train a model on the public corpora.

    Args:
        name: One of those that `tipwire model list` prints.
        out: The folder to write to.
        data: The folder of corpora. The default is $TIPWIRE_DATA.
    """
    from tipwire import training

    with errors.status(f"Training {name}"):
        path = training.train(name, out, data)
    use = (
        "It is read only from the package: copy it there"
        if name == "places"
        else f"Use it with --set MODEL_FOLDER={out}"
    )
    note(f"Wrote {path}. {use}.")


@app.command
def evaluate(name: str, /, *, data: Path | None = None, json: bool = False) -> None:
    """Measure a model on data that it did not learn from.

    Args:
        name: One of those that `tipwire model list` prints.
        data: The folder of corpora. The default is $TIPWIRE_DATA.
        json: Print the scores as one JSON object.
    """
    from tipwire import training
    from tipwire.cli.output import write_scores

    with errors.status(f"Measuring {name}"):
        scores = training.evaluate(name, data)
    write_scores(scores, json=json)
