"""Texts as rows of token indices, for the networks that read in order."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.parts import Lesson, Matrix, State, packed

PAD = -1  # fills each row after its last token
UNKNOWN = 0  # in a vocabulary, every other word
Tokenise = Callable[[str], list[str]]


def padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    matrix = np.full((len(rows), max(map(len, rows), default=0) or 1), PAD, np.int32)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix


class HashedIndices:
    """A token's index is its MD5 hash, modulo the buckets: there is nothing to learn."""

    def __init__(self, tokenise: Tokenise, buckets: int, length: int) -> None:
        self._tokenise, self._buckets, self._length = tokenise, buckets, length

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return padded([[self._index(token) for token in self._tokenise(text)[: self._length]] for text in texts])

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        pass

    def _index(self, token: str) -> int:
        return int.from_bytes(hashlib.md5(token.encode(), usedforsecurity=False).digest()) % self._buckets


class VocabularyIndices:
    """A token's index is its rank in the training texts. Those seen once count as unknown, so that it is learnt too."""

    def __init__(self, tokenise: Tokenise, size: int, length: int | None = None) -> None:
        self._tokenise, self._size, self._length = tokenise, size, length
        self.words: dict[str, int] = {}

    def fit(self, texts: Sequence[str], lesson: Lesson) -> Matrix:
        counts = Counter(chain.from_iterable(map(self._tokenise, texts)))
        self._number(word for word, count in counts.most_common(self._size - 1) if count > 1)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return padded([row[: self._length] for row in self.whole(texts)])

    def whole(self, texts: Sequence[str]) -> list[list[int]]:
        """The indices of each text, however long."""
        return [[self.words.get(token, UNKNOWN) for token in self._tokenise(text)] for text in texts]

    def state(self) -> State:
        return {"words": packed(json.dumps(list(self.words)).encode())}

    def restore(self, state: State) -> None:
        self._number(json.loads(state["words"].tobytes()))

    def _number(self, words: Iterable[str]) -> None:
        self.words = {word: index for index, word in enumerate(words, UNKNOWN + 1)}
