"""The parts that need the `neural` extra, and the range of each of their options."""

from importlib import import_module
from typing import Any

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Options, needing

LIMITS = {
    "epochs": (1, 1000),
    "batch": (2, 4096),
    "rate": (1e-8, 1),
    "dropout": (0, 0.9),
    "length": (4, 4096),
    "buckets": (2, 2_000_000),
    "vocabulary": (2, 200_000),
    "features": (2, 10_000),
    "embedding": (1, 1024),
    "hidden": (1, 1024),
    "latent": (1, 1024),
    "topics": (2, 200),
}


def neural_part(name: str, options: Options, *arguments: Any) -> Any:
    """Makes the part named "module.Class". Its options are checked first, as the libraries are slow to import."""
    check_limits(options)
    module, _, part = name.partition(".")
    with needing("neural"):
        make = getattr(import_module(f"{__name__}.{module}"), part)
    return make(options, *arguments)


def check_limits(options: Options) -> None:
    for name, (least, most) in LIMITS.items():
        value = getattr(options, name, least)
        if not least <= value <= most:
            raise TipwireError(f"{name} cannot be {value}: it must be from {least:,} to {most:,}")
