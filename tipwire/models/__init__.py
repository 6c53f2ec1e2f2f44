"""The trained models: one folder a language, shipped here or named by the MODEL_FOLDER setting."""

from pathlib import Path

from tipwire.core.errors import TipwireError

SHIPPED = Path(__file__).parent
FILES = {
    "filter": "filter.npz",
    "gravity": "gravity.npz",
    "idf": "idf.npz",
    "countries": "countries.npz",
    "entities": "entities",
    "credibility": "credibility.npz",
    "sentiment": "sentiment.npz",
    "category": "category.npz",
}
# These read subwords, and serve each supported language that has no model of its own.
MULTILINGUAL = SHIPPED / "multilingual"
SUBWORDS = "subwords.model.gz"
VECTORS = "vectors.npz"
# The shipped ones of these lie beside the English models, and serve every language.
GAZETTEER = "places.msgpack.gz"
LOCAL_NAMES = "place_names"
OUTLETS = "outlets.npz"
TRIAGE = "triage.npz"
COMMON_FILES = {"places": GAZETTEER, "place-names": LOCAL_NAMES, "outlets": OUTLETS, "triage": TRIAGE}


def find(name: str, lang: str, own_folder: str) -> Path | None:
    paths = (folder / lang / FILES[name] for folder in _folders(own_folder))
    return next(filter(Path.exists, paths), None)


def languages(own_folder: str) -> list[str]:
    """Those that have a folder of models."""
    return sorted({path.name for folder in _folders(own_folder) for path in folder.iterdir()})


def _folders(own: str) -> list[Path]:
    if not own:
        return [SHIPPED]
    if not Path(own).is_dir():
        raise TipwireError(f"MODEL_FOLDER is {Path(own)}, which is not a folder")
    return [Path(own), SHIPPED]
