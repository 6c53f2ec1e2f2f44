"""The trained models: one folder a language, shipped here or named by the MODEL_FOLDER setting."""

from functools import cache
from pathlib import Path

from tipwire.errors import TipwireError
from tipwire.models.weights import Weights
from tipwire.settings import Settings

SHIPPED = Path(__file__).parent
FILES = {
    "filter": "filter.npz",
    "idf": "idf.npz",
    "countries": "countries.npz",
    "entities": "entities",
    "credibility": "credibility.npz",
    "sentiment": "sentiment.npz",
    "category": "category.npz",
}
GAZETTEER = "places.msgpack.gz"  # the shipped one, beside the English models, serves every language


def find(name: str, lang: str, settings: Settings) -> Path | None:
    """The user's own model if there is one, or else the shipped one, or else None."""
    return next((path for folder in _folders(settings) if (path := folder / lang / FILES[name]).exists()), None)


def languages(settings: Settings) -> list[str]:
    """Those that have a folder of models."""
    return sorted({path.name for folder in _folders(settings) for path in folder.iterdir()})


@cache
def load(name: str, lang: str, settings: Settings) -> Weights | None:
    path = find(name, lang, settings)
    return Weights.load(path) if path else None


def recogniser_name(lang: str, settings: Settings) -> str | None:
    """The package name or path of the spaCy pipeline that reads this language."""
    path = find("entities", lang, settings)
    return settings.entity_model or (str(path) if path else None)


def missing(lang: str, settings: Settings) -> list[str]:
    """The models that this language runs without."""
    named = {"entities"} if settings.entity_model else set()
    return [name for name in FILES if name not in named and not find(name, lang, settings)]


def _folders(settings: Settings) -> list[Path]:
    own = Path(settings.model_folder)
    if not own.is_dir():
        raise TipwireError(f"MODEL_FOLDER is {own}, which is not a folder")
    return [own, SHIPPED] if settings.model_folder else [SHIPPED]
