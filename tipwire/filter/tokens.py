"""The tokens of many posts in one array, so that no Python code runs for each token."""

import numpy as np
from numpy.typing import NDArray

from tipwire.messages import MAX_TERMS
from tipwire.text import TERMS, TOKENS


class TokenBatch:
    """Each post's distinct tokens, in order of appearance. `rows` says which post each one is from."""

    def __init__(self, packed: list[bytes]) -> None:
        self._posts = len(packed)
        tokens = np.frombuffer(b"".join(packed), np.int32)
        rows = np.arange(self._posts).repeat(np.fromiter(map(len, packed), np.intp) // tokens.itemsize)
        first = _is_first(tokens, rows)
        self.tokens, self.rows = tokens[first], rows[first]

    def terms(self) -> list[tuple[int, ...]]:
        return self._by_post(self.tokens < TERMS, MAX_TERMS)

    def style(self) -> list[tuple[int, ...]]:
        return self._by_post(self.tokens >= TERMS, TOKENS)

    def _by_post(self, chosen: NDArray[np.bool_], most: int) -> list[tuple[int, ...]]:
        tokens = tuple(self.tokens.compress(chosen).tolist())
        counts = np.bincount(self.rows.compress(chosen), minlength=self._posts)
        starts = counts.cumsum() - counts
        ends = starts + np.minimum(counts, most)
        return [tokens[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _is_first(tokens: NDArray[np.int32], rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each token is new to its post. Sorted by token and then by place, a repeat follows what it repeats."""
    keys = np.sort(tokens.astype(np.int64) << 32 | np.arange(len(tokens)))
    places = keys & 0xFFFFFFFF
    repeated = (np.diff(keys >> 32) == 0) & (np.diff(rows[places]) == 0)
    first = np.ones(len(tokens), np.bool_)
    first[places[1:][repeated]] = False
    return first
