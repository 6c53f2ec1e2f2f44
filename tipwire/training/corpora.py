"""Readers for the public corpora that the shipped models learn from."""

import gzip
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from scipy.sparse import csr_array

from tipwire.core.errors import TipwireError
from tipwire.core.messages import TOKENS


class Corpora:
    """The folder of public corpora, laid out as replay_data/README.md describes."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        named = folder or os.environ.get("TIPWIRE_DATA")
        if not named:
            raise TipwireError("training needs the public corpora: name their folder with --data or TIPWIRE_DATA")
        self._folder = Path(named)

    def path(self, name: str) -> Path:
        path = self._folder / name
        if not path.exists():
            raise TipwireError(f"{path} is missing: replay_data/README.md lists the corpora and their paths")
        return path

    def rows(self, name: str) -> Iterator[dict[str, Any]]:
        with gzip.open(self.path(f"{name}.jsonl.gz")) as file:
            yield from map(msgspec.json.decode, file)


# Tokenised posts as scikit-learn takes them.


def token_matrix(posts: list[list[int]]) -> csr_array:
    """A row a post, with 1 in the column of each of its tokens."""
    columns = np.fromiter(chain.from_iterable(posts), np.int32)
    starts = np.cumsum([0, *map(len, posts)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(posts), TOKENS))
