"""Parses texts, and keeps the little that the graph recipes need of each parse."""

import os
import sys
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tipwire.errors import TipwireError
from tipwire.fakenews.features.parsing import located, pipeline
from tipwire.fakenews.features.triples import Triple, lemma, triples
from tipwire.fakenews.parts import State, packed

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

MAX_CHARACTERS = 30_000  # of a text; betweenness takes time in the square of its words
REMEMBERED = 10_000  # parses, so that training and then evaluating reads each text once


class Parse(NamedTuple):
    lemmas: list[str]  # of its words, without punctuation
    arcs: NDArray[np.int32]  # a row for each: the positions in `lemmas` of the head and of its dependent
    triples: list[Triple]


_recent: dict[tuple["Language", str], Parse] = {}


def opening(text: str) -> str:
    """The part of a text that is read, without the layout, which tells where it was copied from."""
    encodable = text[:MAX_CHARACTERS].encode(errors="ignore").decode()  # spaCy fails on half an emoji
    return " ".join(unicodedata.normalize("NFC", encodable).split())


class Parser:
    """The user's pipeline, as a part. A saved model holds where it is, not the pipeline itself."""

    def __init__(self, name: str, lang: str) -> None:
        self._given, self._name, self._lang = name, located(name), lang

    def parses(self, texts: Sequence[str], progress: Callable[[str, float], None] = lambda *_: None) -> list[Parse]:
        nlp = self._pipeline()
        keys = [(nlp, opening(text)) for text in texts]
        known = {key: parse for key in keys if (parse := _recent.get(key))}
        new = [key for key in dict.fromkeys(keys) if key not in known]
        for done, doc in enumerate(nlp.pipe((text for _, text in new), batch_size=16)):
            known[new[done]] = essentials(doc)
            progress("parsing", (done + 1) / len(new))
        if len(_recent) + len(new) > REMEMBERED:
            _recent.clear()
        _recent.update((key, known[key]) for key in new[:REMEMBERED])
        return [known[key] for key in keys]

    def state(self) -> State:
        return {"pipeline": packed(os.fsencode(self._name))}

    def restore(self, state: State) -> None:
        """A folder is looked for where it was in training, then as it was given."""
        trained_with = os.fsdecode(state["pipeline"].tobytes())
        gone = Path(trained_with).is_absolute() and not Path(trained_with).is_dir()
        self._name = located(self._given) if gone else trained_with

    def _pipeline(self) -> "Language":
        nlp = pipeline(self._name, ("POS", "DEP", "LEMMA"))
        if self._lang and nlp.lang not in (self._lang, "xx"):
            raise TipwireError(
                f"the spaCy pipeline {self._given!r} reads {nlp.lang!r}, and the texts are in {self._lang!r}: "
                "name another pipeline, or correct the language"
            )
        return nlp


def essentials(doc: "Doc") -> Parse:
    words = [word for word in doc if not word.is_punct]
    position = {word.i: index for index, word in enumerate(words)}
    arcs = [(position[word.head.i], position[word.i]) for word in words if word.head.i in position]
    pairs = np.array([arc for arc in arcs if arc[0] != arc[1]], np.int32).reshape(-1, 2)
    return Parse([sys.intern(lemma(word)) for word in words], pairs, triples(doc))
