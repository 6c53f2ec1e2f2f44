"""Independent sources: retweets, copies and one author's repeats count once."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import chain
from struct import pack

import numpy as np
from datasketch import MinHash
from numpy.typing import NDArray

from tipwire.core.compiled import Ints, kernel
from tipwire.core.messages import COPY_JACCARD, Member

PERMUTATIONS = 64
TERM_CLASSES = 2048  # terms share their sketches, which raises a Jaccard index by under 0.01


def source_sizes(members: Iterable[Member]) -> list[int]:
    """How many of these posts each source accounts for."""
    reports = [member for member in members if not member.comment]
    texts = [member.terms for member in reports]
    lengths = list(map(len, texts))
    terms = np.frombuffer(pack(f"{sum(lengths)}i", *chain.from_iterable(texts)), np.int32)  # quicker than `np.array`
    originals = _originals(_sketches(_term_sketches(), terms, np.array(lengths, np.int32))).tolist()
    source_of_writer: dict[str, int] = {}
    sources: list[int] = []
    for index, (member, original) in enumerate(zip(reports, originals, strict=True)):
        sources.append(
            sources[original] if original < index else source_of_writer.setdefault(member.post.writer, index)
        )
    return list(Counter(sources).values())


@cache
def _term_sketches() -> NDArray[np.uint32]:
    """The MinHash of each term alone. That of a text is the least of its terms', as in `MinHash.merge`."""
    sketches = MinHash.generator(([term] for term in range(TERM_CLASSES)), num_perm=PERMUTATIONS, hashfunc=int)
    return np.array([sketch.hashvalues for sketch in sketches], np.uint32)


@kernel
def _sketches(term_sketches: NDArray[np.uint32], terms: Ints, lengths: Ints) -> NDArray[np.uint32]:
    sketches, start = np.full((len(lengths), PERMUTATIONS), 0xFFFFFFFF, np.uint32), 0
    for text, length in enumerate(lengths):
        for term in terms[start : start + length]:
            sketch, of_term = sketches[text], term_sketches[term % TERM_CLASSES]
            for place in range(len(sketch)):
                sketch[place] = min(sketch[place], of_term[place])
        start += length
    return sketches


@kernel
def _originals(sketches: NDArray[np.uint32]) -> Ints:
    """For each text, the first one that it copies: itself if it is new."""
    originals = np.empty(len(sketches), np.int32)
    for text in range(len(sketches)):
        for earlier in range(text + 1):
            agreeing = np.int32(0)  # narrow, so that more fit in a vector instruction
            for place in range(sketches.shape[1]):
                agreeing = np.int32(agreeing + (sketches[text, place] == sketches[earlier, place]))
            if agreeing >= COPY_JACCARD * PERMUTATIONS:
                originals[text] = earlier
                break
    return originals
