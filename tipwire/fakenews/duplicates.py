"""Finds texts that differ only in case, accents, spacing, punctuation, links or a retweet's prefix."""

import html
import unicodedata
from collections.abc import Iterable
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from tipwire.fakenews.labelled import Labelled
from tipwire.text import URL

_NOISE = regex.compile(rf"^(?:rt @\w+:? ?)+|{URL}")
_SPELLING = regex.compile(r"[^\p{L}\p{N}\p{M}]+|[\u0300-\u036f\ufe0f]+")


def gist(text: str) -> str:
    """What copies of a text have in common."""
    folded = unicodedata.normalize("NFKD", html.unescape(text)).casefold()
    return _SPELLING.sub("", _NOISE.sub("", folded)) or folded.strip()


def digests(texts: Iterable[str]) -> NDArray[np.uint32]:
    """Enough to know a text again, and too little to read it."""
    return np.array([crc32(gist(text).encode(errors="replace")) for text in texts], np.uint32)


def distinct(data: Labelled) -> tuple[Labelled, int]:
    """The first copy of each text, and how many texts were dropped altogether as their copies' labels disagree."""
    first: dict[str, int] = {}
    disputed = set()
    for row, text in enumerate(data.texts):
        original = first.setdefault(gist(text), row)
        if data.fake[row] != data.fake[original]:
            disputed.add(original)
    return data.take(row for row in first.values() if row not in disputed), len(disputed)


def without(data: Labelled, known: NDArray[np.uint32]) -> Labelled:
    """The texts whose digests are not among those known."""
    return data.take(~np.isin(digests(data.texts), known))
