"""The archives that tests/fixtures/make.py made with 0.2.0."""

import json
from pathlib import Path
from zipfile import ZipFile

FIXTURES = Path(__file__).parents[1] / "fixtures"


def unpacked(name, folder):
    with ZipFile(FIXTURES / f"{name}-0.2.0.zip") as archive:
        archive.extractall(folder)
    return folder


def stored(name, member):
    with ZipFile(FIXTURES / f"{name}-0.2.0.zip") as archive:
        return json.loads(archive.read(member))


def holds(new, old):
    """Whether the new JSON value says all that the old one did. It may have more keys."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old
