"""Independent sources: retweets, copies and one author's repeats count once."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from itertools import chain
from struct import pack

import numpy as np
from datasketch import MinHash
from numpy.typing import NDArray

from tipwire.core.compiled import Ints, bound
from tipwire.core.messages import COPY_JACCARD, Member

PERMUTATIONS = 64
TERM_CLASSES = 2048  # terms share their sketches, which raises a Jaccard index by under 0.01

Sketches = NDArray[np.uint32]


def source_sizes(members: Iterable[Member]) -> list[int]:
    """How many of these posts each source accounts for."""
    reports = [member for member in members if not member.comment]
    texts = [member.terms for member in reports]
    lengths = list(map(len, texts))
    terms = np.frombuffer(pack(f"{sum(lengths)}i", *chain.from_iterable(texts)), np.int32)  # quicker than `np.array`
    sketches, originals = np.empty((len(texts), PERMUTATIONS), np.uint32), np.empty(len(texts), np.int32)
    _originals_finder()(terms, np.array(lengths, np.int32), sketches, originals)
    source_of_writer: dict[str, int] = {}
    sources: list[int] = []
    for index, (member, original) in enumerate(zip(reports, originals.tolist(), strict=True)):
        sources.append(
            sources[original] if original < index else source_of_writer.setdefault(member.post.writer, index)
        )
    return list(Counter(sources).values())


@cache
def _originals_finder() -> Callable[..., None]:
    """It is given the MinHash of each term alone. That of a text is the least of its terms', as in `MinHash.merge`."""
    sketches = MinHash.generator(([term] for term in range(TERM_CLASSES)), num_perm=PERMUTATIONS, hashfunc=int)
    return bound(_find_originals, np.array([sketch.hashvalues for sketch in sketches], np.uint32))


def _find_originals(of_terms: Sketches, terms: Ints, lengths: Ints, sketches: Sketches, originals: Ints) -> None:
    """For each text, the first one that it copies: itself if it is new."""
    end = 0
    for text in range(len(lengths)):
        for place in range(PERMUTATIONS):
            sketches[text, place] = 0xFFFFFFFF
        start, end = end, end + lengths[text]
        for index in range(start, end):
            row = terms[index] % TERM_CLASSES
            for place in range(PERMUTATIONS):
                ours, theirs = sketches[text, place], of_terms[row, place]
                sketches[text, place] = ours if ours < theirs else theirs
        for earlier in range(text + 1):
            agreeing = np.int32(0)  # narrow, so that more fit in a vector instruction
            for place in range(PERMUTATIONS):
                agreeing = np.int32(agreeing + (sketches[text, place] == sketches[earlier, place]))
            if agreeing >= COPY_JACCARD * PERMUTATIONS:
                originals[text] = earlier
                break
