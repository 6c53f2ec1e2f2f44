"""Cues to a deceptive review besides its words: how many verbs and nouns it has, and how much of it is opinion."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import regex
from scipy import sparse

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import (
    Composite,
    Features,
    Matrix,
    Progress,
    State,
    Stateless,
    TrainingSet,
    no_progress,
    packed,
)
from tipwire.fakenews.recipes.syntax import REMEMBERED, opening, pipeline
from tipwire.fakenews.recipes.terms import ngrams, words

if TYPE_CHECKING:
    from spacy.language import Language

LEXICON_FILES = ("positive-words.txt", "negative-words.txt")
MOST_LEXICON_BYTES = 10_000_000
_ENTRY = regex.compile(r"[\p{L}\p{N}][\p{L}\p{N}\p{M} '-]*")
_LONGEST_ENTRY = 3  # words, as in "easy-to-use"
_ADVICE = f"set the option `lexicon` to a file with a word a line, or a folder with {' and '.join(LEXICON_FILES)}"


@dataclass
class VerbsAndNouns(Stateless):
    pipeline: str
    lang: str

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        return self.transform(texts, training.progress)

    def transform(self, texts: Sequence[str], progress: Progress = no_progress) -> Matrix:
        tagger = pipeline(self.pipeline, lang=self.lang)
        counts = np.zeros((len(texts), 2))
        for row, text in enumerate(texts):
            counts[row] = _verbs_and_nouns(tagger, opening(text))
            progress("tagging", (row + 1) / len(texts))
        return counts


@dataclass
class OpinionShare:
    """Opinion words in each hundred, so that Naive Bayes can take it as a count. The model keeps the lexicon."""

    path: str

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        self._lexicon = read_lexicon(self.path)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return np.array([100 * self._share(words(text, "")) for text in texts]).reshape(-1, 1)

    def state(self) -> State:
        return {"lexicon": packed("\n".join(sorted(self._lexicon)).encode())}

    def restore(self, state: State) -> None:
        self._lexicon = set(state["lexicon"].tobytes().decode().split("\n"))

    def _share(self, found: list[str]) -> float:
        return sum(term in self._lexicon for term in ngrams(found, _LONGEST_ENTRY)) / max(1, len(found))


class SideBySide(Composite):
    """The columns of several parts, as one sparse matrix."""

    def __init__(self, **parts: Features) -> None:
        self.parts: dict[str, Features] = parts

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        return _joined([part.fit(texts, training) for part in self.parts.values()])

    def transform(self, texts: Sequence[str]) -> Matrix:
        return _joined([part.transform(texts) for part in self.parts.values()])


def read_lexicon(name: str) -> set[str]:
    """Entries with marks are left out, as "a+" would match every "a". So are comments, which start with ";"."""
    if not name:
        raise TipwireError(f"this recipe needs an opinion lexicon, such as Hu and Liu's: {_ADVICE}")
    path = Path(name).expanduser()
    files = [path / file for file in LEXICON_FILES] if path.is_dir() else [path]
    lines = (line.strip() for file in files for line in _text(file).splitlines())
    lexicon = {" ".join(words(line, "")) for line in lines if _ENTRY.fullmatch(line)}
    if not lexicon:
        raise TipwireError(f"the lexicon {name} has no words: {_ADVICE}")
    return lexicon


@lru_cache(REMEMBERED)
def _verbs_and_nouns(tagger: "Language", text: str) -> tuple[int, int]:
    tags = Counter(word.pos_ for word in tagger(text))
    return tags["VERB"], tags["NOUN"] + tags["PROPN"]


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_LEXICON_BYTES + 1)
    except OSError as error:
        raise TipwireError(f"cannot read the lexicon {path} ({error.strerror}): {_ADVICE}") from None
    if len(data) > MOST_LEXICON_BYTES:
        raise TipwireError(f"the lexicon {path} is over {MOST_LEXICON_BYTES:,} bytes: {_ADVICE}")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("latin-1")  # as Hu and Liu's is


def _joined(blocks: list[Matrix]) -> Matrix:
    return sparse.hstack([sparse.csr_matrix(block) for block in blocks], "csr")
