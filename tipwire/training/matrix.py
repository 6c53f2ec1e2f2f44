"""Tokenised posts as scikit-learn takes them."""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from tipwire.text import TOKENS


def token_matrix(posts: list[list[int]]) -> csr_array:
    """A row a post, with 1 in the column of each of its tokens."""
    columns = np.fromiter(chain.from_iterable(posts), np.int32)
    starts = np.cumsum([0, *map(len, posts)], dtype=np.int32)
    return csr_array((np.ones(len(columns), np.float32), columns, starts), shape=(len(posts), TOKENS))
