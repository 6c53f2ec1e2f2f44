"""Everything besides its input that decides the cluster stage's output."""

from hashlib import blake2b
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from spacy.util import get_package_version

from tipwire import models
from tipwire.settings import MODEL_SETTINGS, Settings

Fingerprint = dict[str, Any]

_OTHER_STAGES = {"plain_headline", "min_tokens", "ignore", "min_news_to_join", "min_news_to_start"}


def fingerprint(settings: Settings) -> Fingerprint:
    values = msgspec.structs.asdict(settings)
    found = {name.upper(): value for name, value in values.items() if name not in _OTHER_STAGES | MODEL_SETTINGS}
    found["the tipwire version"] = version("tipwire")
    for name in ("idf", "countries", "entities"):
        paths = filter(None, (models.find(name, lang, settings) for lang in models.languages(settings)))
        found[f"the {name} model"] = " ".join(f"{path.parent.name}:{_digest(path)}" for path in paths)
    if named := settings.entity_model:
        release = get_package_version(named)
        found["the entities model"] = f"{named} {release}" if release else _digest(Path(named))
    return found


def changes(old: Fingerprint, new: Fingerprint) -> str:
    differing = (name for name in old | new if old.get(name) != new.get(name))
    return "; ".join(f"{name} was {old.get(name)}, and is now {new.get(name)}" for name in differing)


def _digest(path: Path) -> str:
    digest = blake2b(digest_size=6)
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        digest.update(file.read_bytes())
    return digest.hexdigest()
