"""Cuts text in any language into subwords, which the multilingual models read. A subword is a number below `TERMS`."""

import gzip
from array import array
from functools import cache
from itertools import chain
from typing import Any

import regex

from tipwire.language.tokens import sanitise
from tipwire.models import MULTILINGUAL, SUBWORDS, VECTORS
from tipwire.models.vectors import SubwordVectors, Vector

READ = 400  # characters: a long post is read by how it begins

_SHOUTED = regex.compile(r"\p{Lu}{4,}")  # which would be cut into letters


def subwords(text: str) -> list[int]:
    """The distinct ones, in order of appearance."""
    return list(dict.fromkeys(vocabulary().encode(_plain(text))))


def packed_subwords(texts: list[str]) -> list[bytes]:
    """Each text's subwords, repeats too, as 32-bit integers."""
    cut = vocabulary().encode(list(map(_plain, texts)), num_threads=1)
    return [array("i", numbers).tobytes() for numbers in cut]


def segment(run: str) -> list[str]:
    """Text without spaces, as its subwords. In such scripts they are much like words."""
    parts = (part.lstrip("▁") for part in vocabulary().encode(run, out_type=str))
    return list(filter(None, parts))


def meaning(texts: list[str], lang: str) -> Vector:
    """Of these texts together, which are in a supported language."""
    return shipped_vectors().meaning(list(chain.from_iterable(map(subwords, texts))), lang)


@cache
def shipped_vectors() -> SubwordVectors:
    return SubwordVectors.load(MULTILINGUAL / VECTORS)


@cache
def vocabulary() -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=gzip.decompress((MULTILINGUAL / SUBWORDS).read_bytes()))


def _plain(text: str) -> str:
    """Of its mentions and hashtags, it keeps only that it has some."""
    text = text[:READ]
    words = _SHOUTED.sub(lambda shouted: shouted[0].title(), sanitise(text))
    marks = " @" * text.startswith("@") + " #" * ("#" in text)
    return (words + marks).encode(errors="replace").decode()  # half a surrogate pair is no text
