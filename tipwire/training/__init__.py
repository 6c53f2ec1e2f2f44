"""Rebuilds and measures the shipped models."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tipwire import models
from tipwire.core.errors import TipwireError
from tipwire.fakenews.checking import SHIPPED
from tipwire.fakenews.recipes import RECIPES as TABLE
from tipwire.training import category, checkers, countries, credibility, entities, gazetteer, news, sentiment
from tipwire.training.corpora import Corpora


class Recipe(NamedTuple):
    about: str
    train: Callable[[Corpora, Path], None]
    evaluate: Callable[[Corpora], dict[str, float]] | None


RECIPES = {
    "filter": Recipe("Naive Bayes: how much a post reads like news", news.train_filter, news.evaluate_filter),
    "idf": Recipe("How common each term is", news.train_idf, None),
    "countries": Recipe("The terms that point to one country", countries.train, None),
    "entities": Recipe("spaCy recogniser of people, places and organisations", entities.train, entities.evaluate),
    "credibility": Recipe("How likely a story is false or a rumour", credibility.train, credibility.evaluate),
    "sentiment": Recipe("Whether a post is positive, neutral or negative", sentiment.train, sentiment.evaluate),
    "category": Recipe("The beat that a story belongs to", category.train, category.evaluate),
    "places": Recipe("Gazetteer of countries, regions and cities", gazetteer.train, None),
    **{
        f"fakenews-{lang}": Recipe(
            f"Whether a text is worded like fake news; from {corpora}",
            partial(checkers.train, lang),
            partial(checkers.evaluate, lang),
        )
        for lang, corpora in checkers.LEARNT_FROM.items()
    },
}


def list_models() -> list[dict[str, Any]]:
    """The shipped models, which learn from the public corpora, and the recipes, which learn from any labelled texts."""
    return [
        *({"name": name, "kind": "shipped", "about": row.about, "options": {}} for name, row in RECIPES.items()),
        *(
            {"name": name, "kind": "recipe", "about": row.about, "options": {**row.options}}
            for name, row in TABLE.items()
        ),
    ]


def train(name: str, folder: str | os.PathLike[str], data: str | os.PathLike[str] | None = None) -> Path:
    """Train a model into a folder that the MODEL_FOLDER setting can name. Returns the model's path."""
    recipe, corpora = _recipe(name), Corpora(data)
    path = Path(folder, _place(name))
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=".") as scratch:  # so that an interruption leaves no half a model
        recipe.train(corpora, made := Path(scratch, path.name))
        if path.is_dir():
            path.rename(Path(scratch, "replaced"))
        made.replace(path)
    return path


def evaluate(name: str, data: str | os.PathLike[str] | None = None) -> dict[str, float]:
    """Measure a model on data that it did not learn from."""
    measure = _recipe(name).evaluate
    if measure is None:
        raise TipwireError(f"the {name} model predicts nothing, so it has no score of its own")
    return {measured: round(float(value), 3) for measured, value in measure(Corpora(data)).items()}


def _place(name: str) -> Path:
    """Where a model lies in a folder of them."""
    if name in SHIPPED:
        return SHIPPED[name].relative_to(models.SHIPPED)
    return Path("en", models.GAZETTEER if name == "places" else models.FILES[name])


def _recipe(name: str) -> Recipe:
    if name not in RECIPES:
        raise TipwireError(f"there is no model {name!r}: choose from {', '.join(RECIPES)}")
    return RECIPES[name]
