"""The parts that need the `neural` extra. Recipes import them only when they are used."""

from collections.abc import Iterator
from contextlib import contextmanager

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Options, needing

# The range of each option of the neural recipes, checked before anything heavy is imported.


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


def check_limits(options: Options) -> None:
    for name, (least, most) in LIMITS.items():
        if not least <= (value := getattr(options, name, least)) <= most:
            raise TipwireError(f"{name} cannot be {value}: it must be from {least:,} to {most:,}")


@contextmanager
def neural(options: Options) -> Iterator[None]:
    """Put the imports of the neural parts inside this."""
    check_limits(options)
    with needing("neural"):
        yield
