"""The trained models: one folder a language, shipped here or named by the MODEL_FOLDER setting."""

from functools import cache
from pathlib import Path

from tipwire.errors import TipwireError
from tipwire.models.weights import Weights
from tipwire.settings import Settings

SHIPPED = Path(__file__).parent
FILES = {"filter": "filter.npz", "idf": "idf.npz", "entities": "entities", "credibility": "credibility.npz"}


def find(name: str, lang: str, settings: Settings) -> Path | None:
    """The user's own model if there is one, or else the shipped one, or else None."""
    own = [Path(settings.model_folder)] if settings.model_folder else []
    if own and not own[0].is_dir():
        raise TipwireError(f"MODEL_FOLDER is {settings.model_folder}, which is not a folder")
    return next((path for folder in (*own, SHIPPED) if (path := folder / lang / FILES[name]).exists()), None)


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
