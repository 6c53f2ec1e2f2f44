"""Rebuilds and measures the shipped models. A trainer is imported only when it runs, as most are slow to import."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tipwire import models
from tipwire.core.errors import TipwireError

# The corpora of the model that `check` has for each language.
LEARNT_FROM = {
    "en": "Constraint 2021, ISOT's titles, PHEME, and news outlets' tweets",
    "pt": "Fake.br's size-normalised articles, and a sentence of each",
    "bn": "MultiBanFake's articles, and a sentence of each",
}


class ShippedModel(NamedTuple):
    about: str
    train: str  # a function in this package, as "module:name"
    evaluate: str | None = None
    checks: str | None = None  # the language, for a model of `check`

    def function(self, name: str) -> Callable[..., Any]:
        found: Callable[..., Any] = resolve_name(f"{__name__}.{name}")
        return partial(found, self.checks) if self.checks else found


SHIPPED_MODELS = {
    "filter": ShippedModel("Naive Bayes: how much a post reads like news", "news:train_filter", "news:evaluate_filter"),
    "gravity": ShippedModel("How grave its news is", "news:train_gravity", "news:evaluate_gravity"),
    "idf": ShippedModel("How common each term is", "news:train_idf"),
    "countries": ShippedModel("The terms that point to one country, region or city", "countries:train"),
    "outlets": ShippedModel("The hosts of known news outlets", "outlets:train"),
    "entities": ShippedModel(
        "spaCy recogniser of people, places and organisations", "entities:train", "entities:evaluate"
    ),
    "credibility": ShippedModel("How likely a story is false or a rumour", "credibility:train", "credibility:evaluate"),
    "sentiment": ShippedModel(
        "Whether a post is positive, neutral or negative", "sentiment:train", "sentiment:evaluate"
    ),
    "category": ShippedModel("The beat that a story belongs to", "category:train", "category:evaluate"),
    "triage": ShippedModel("A post's priority and tags", "triage:train", "triage:evaluate"),
    "multilingual": ShippedModel(
        "Filter, gravity, category, mood and word vectors for the other languages",
        "multilingual:train",
        "multilingual:evaluate",
    ),
    "places": ShippedModel("Gazetteer of countries, regions and cities", "gazetteer:train"),
    "place-names": ShippedModel("What other languages call the gazetteer's places", "place_names:train"),
    **{
        f"fakenews-{lang}": ShippedModel(
            f"Whether a text is worded like fake news; from {corpora}", "checkers:train", "checkers:evaluate", lang
        )
        for lang, corpora in LEARNT_FROM.items()
    },
}


def list_models() -> list[dict[str, Any]]:
    """The shipped models, which learn from the public corpora, and the recipes, which learn from any labelled texts."""
    from tipwire.fakenews.recipes import RECIPES

    rows: list[dict[str, Any]] = []
    for name, model in SHIPPED_MODELS.items():
        rows.append({"name": name, "kind": "shipped", "about": model.about, "options": {}})
    for name, recipe in RECIPES.items():
        rows.append({"name": name, "kind": "recipe", "about": recipe.about, "options": {**recipe.options}})
    return rows


def train(name: str, folder: str | os.PathLike[str], data: str | os.PathLike[str] | None = None) -> Path:
    """Train a model into a folder that the MODEL_FOLDER setting can name. Returns the model's path."""
    from tipwire.training.corpora import Corpora

    model = _shipped(name)
    corpora = Corpora(data)
    if model.checks:
        path = Path(folder, model.checks, "fakenews.npz")
    elif name == models.MULTILINGUAL.name:
        path = Path(folder, name)
    else:
        path = Path(folder, "en", (models.FILES | models.COMMON_FILES)[name])
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:  # so that an interruption leaves no half a model
        made = Path(scratch, path.name)
        model.function(model.train)(corpora, made)
        if path.is_dir():
            path.rename(Path(scratch, "replaced"))
        made.replace(path)
    return path


def evaluate(name: str, data: str | os.PathLike[str] | None = None) -> dict[str, float]:
    """Measure a model on data that it did not learn from."""
    from tipwire.training.corpora import Corpora

    model = _shipped(name)
    if model.evaluate is None:
        raise TipwireError(f"the {name} model predicts nothing, so it has no score of its own")
    scores = model.function(model.evaluate)(Corpora(data))
    return {measured: round(float(value), 3) for measured, value in scores.items()}


def _shipped(name: str) -> ShippedModel:
    if name not in SHIPPED_MODELS:
        raise TipwireError(f"there is no model {name!r}: choose from {', '.join(SHIPPED_MODELS)}")
    return SHIPPED_MODELS[name]
