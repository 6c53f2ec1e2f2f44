"""An inverted index: for each word, the rows that have it."""

from array import array
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

import numpy as np
import Stemmer
from numpy.typing import NDArray

HEAD = 3  # words that begin alike are filed together, which finds their endings and inflections
SHORTEST_PREFIX = 4  # "war" should not find "warning"


class Postings:
    def __init__(self) -> None:
        self._rows: defaultdict[str, array[int]] = defaultdict(partial(array, "i"))
        self._words: dict[int, tuple[str, ...]] = {}
        self._by_head: defaultdict[str, set[str]] = defaultdict(set)
        self.stemmer = Stemmer.Stemmer("en", 0)

    def set(self, row: int, words: set[str]) -> None:
        before = self._words.get(row, ())
        for word in before:
            if word not in words:
                self._remove(row, word)
        for word in words.difference(before):
            if not (rows := self._rows[word]):
                self._by_head[word[:HEAD]].add(word)
            if rows and rows[-1] > row:
                insort(rows, row)
            else:
                rows.append(row)
        self._words[row] = tuple(words)

    def with_any(self, words: Iterable[str], size: int) -> NDArray[np.bool_]:
        found = np.zeros(size, np.bool_)
        found[np.frombuffer(b"".join(self._rows[word] for word in words if word in self._rows), np.intc)] = True
        return found

    def with_all(self, words: Iterable[str]) -> NDArray[np.intc]:
        rarest, *others = sorted((np.array(self._rows.get(word, ()), np.intc) for word in words), key=len)
        for rows in others:
            rarest = rarest[np.isin(rarest, rows)]
        return rarest

    def like(self, word: str) -> list[str]:
        """The known words that have its English stem, or that begin with it."""
        stem = self.stemmer.stemWord(word)
        prefix = word if len(word) >= SHORTEST_PREFIX and not word.isdigit() else " "
        return [
            known
            for known in self._by_head.get(word[:HEAD], ())
            if known.startswith(prefix) or (known.startswith(stem[:-1]) and self.stemmer.stemWord(known) == stem)
        ]

    def _remove(self, row: int, word: str) -> None:
        rows = self._rows[word]
        del rows[bisect_left(rows, row)]
        if not rows:
            del self._rows[word]
            self._by_head[word[:HEAD]].remove(word)
