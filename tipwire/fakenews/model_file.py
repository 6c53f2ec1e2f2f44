"""A saved model: one .npz file of plain arrays, with a card that says what it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import is_zipfile
from zlib import error as DamagedError  # noqa: N812

import msgspec
import numpy as np
from msgspec import Struct

from tipwire.errors import TipwireError
from tipwire.fakenews.parts import State, packed
from tipwire.fakenews.recipe import Option
from tipwire.models.archive import opened
from tipwire.writing import replacement, writing

FORMAT = 1


class Card(Struct, kw_only=True):
    recipe: str
    lang: str
    seed: int
    options: dict[str, Option]
    learnt_from: str = ""
    fake_texts: int = 0
    real_texts: int = 0
    prior: float = 0.0  # the log-odds of fake that its probabilities assume before a text is read


def check_writable(path: Path) -> None:
    """Worth asking before a long training, too."""
    if path.exists() and not path.is_file():
        raise TipwireError(f"cannot write {path}: it is {'a folder' if path.is_dir() else 'not a plain file'}")
    if path.exists() and path.stat().st_size and not (is_zipfile(path) or path.suffix == ".npz"):
        raise TipwireError(f"{path} is not a model, so it is not written over: choose another name")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise TipwireError(f"cannot write {path}: {folder} is not a folder that you may write to")


def write(path: Path, card: Card, state: State) -> None:
    """The file takes the place of `path` only once it is whole."""
    check_writable(path)
    with writing(path), replacement(path) as partial:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            np.savez_compressed(
                file, allow_pickle=False, format=FORMAT, card=packed(msgspec.json.encode(card)), **state
            )
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def reading(path: Path) -> Iterator[tuple[Card, State]]:
    """Arrays that turn out not to fit within this context are reported as a fault of the file."""
    if not path.is_file():
        raise TipwireError(f"there is no model file {path}: `tipwire model train RECIPE DATA` makes one")
    try:
        with opened(path, FORMAT) as saved:
            if "card" not in saved:
                raise TipwireError(f"{path} is another stage's model, not a text model")
            yield msgspec.json.decode(saved["card"].tobytes(), type=Card), dict(saved)
    except (DamagedError, msgspec.MsgspecError, RuntimeError, MemoryError) as error:
        raise TipwireError(f"{path} is damaged ({type(error).__name__}): copy or train it again") from None
