"""Bags of words and of runs of words: hashed, counted, or weighted by TF-IDF."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from heapq import nsmallest
from typing import Self

import numpy as np
import regex

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Matrix, Options, State, TrainingSet, packed
from tipwire.fakenews.scope import is_unspaced, paired
from tipwire.language import tokens as plain

# Cleaning and light stemming for Bangla, which Snowball lacks.


_OLD_KHANDA_TA = "\u09a4\u09cd\u200d"
_INVISIBLE = regex.compile("[\u200c\u200d\u00ad\ufeff]")  # joiners and soft hyphens, which would split a word
_DIGIT = regex.compile("[০-৯]")

_VOWEL = "[অ-ঔা-ৌ]"
_EMPHASIS = "[ইও]"
_CASE = f"দের|কে|ের|(?<={_VOWEL})(?:য়ের|তে|য়|র)|ে"
_NUMBER = "গুলো|গুলি|গুলা|সমূহ|খানা|খানি|েরা|রা|টি|টা"
_VERB = "(?:িয়ে|ে|চ্)?ছ(?:িলাম|িলেন|িলে|িল|েন|ে|ি)|লাম|লেন|বেন|তেন|বে"
# A stem keeps two letters, and never ends inside a conjunct.
_STEM = r"\p{L}\p{M}*\p{L}.*?(?<!্)"
_WORD = regex.compile(unicodedata.normalize("NFKC", f"({_STEM})(?:{_VERB}|(?:{_NUMBER})?(?:{_CASE})?){_EMPHASIS}?"))


def cleaned(text: str) -> str:
    """The text with one spelling of each letter and digit."""
    text = _INVISIBLE.sub("", text.replace(_OLD_KHANDA_TA, "ৎ"))
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def stem(word: str) -> str:
    """The word without its endings of tense, number, case and emphasis.

    A root may end like an ending, so cutting goes on until none is left: its bare and inflected forms then agree.
    """
    while (match := _WORD.fullmatch(word)) and match[1] != word:
        word = match[1]
    return word


# Cleans a text and splits it into words, in any language.


def words(text: str, lang: str, *, stop_words: bool = False, stem: bool = False) -> list[str]:
    """The words in lower case, without links or punctuation. `stop_words` drops those, and `stem` cuts the rest."""
    found = _split(text)
    if stop_words:
        dropped = _stop_words(lang)
        found = [word for word in found if word not in dropped]
    return list(map(_stemmer(lang), found)) if stem else found


def ngrams(found: list[str], longest: int) -> list[str]:
    sizes = range(2, min(longest, len(found)) + 1)
    return found + [" ".join(found[at : at + size]) for size in sizes for at in range(len(found) - size + 1)]


def _split(text: str) -> list[str]:
    found = plain.words(cleaned(text))
    return paired(found) if is_unspaced(text) else found


@cache
def _stop_words(lang: str) -> frozenset[str]:
    """Spelt as texts are after cleaning, since Bangla has two encodings of some letters."""
    spellings = (_split(word) for word in plain.stop_words(lang))
    return frozenset(parts[0] for parts in spellings if len(parts) == 1)


@cache
def _stemmer(lang: str) -> Callable[[str], str]:
    return lru_cache(1 << 16)(stem if lang == "bn" else plain.stemmer(lang))


MOST_FEATURES = 1 << 22
LONGEST_RUN = 8


@dataclass
class Bag:
    lang: str
    size: int
    longest: int
    stop_words: bool
    stem: bool

    def __post_init__(self) -> None:
        if not 1 <= self.size <= MOST_FEATURES:
            raise TipwireError(f"features must be from 1 to {MOST_FEATURES:,}, not {self.size}")
        if not 1 <= self.longest <= LONGEST_RUN:
            raise TipwireError(f"ngrams must be from 1 to {LONGEST_RUN}, not {self.longest}")

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(options.lang, options.features, options.ngrams, options.stop_words, options.stem)

    def terms(self, text: str) -> list[str]:
        return ngrams(words(text, self.lang, stop_words=self.stop_words, stem=self.stem), self.longest)


class Hashed(Bag):
    """MurmurHash3 gives each term a column and a sign, so that collisions tend to cancel. Rows have unit length."""

    def fit(self, texts: Sequence[str], lesson: TrainingSet) -> Matrix:
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        from sklearn.feature_extraction import FeatureHasher

        return _unit(FeatureHasher(self.size, input_type="string").transform(map(self.terms, texts)))

    def state(self) -> State:
        return {}

    def restore(self, state: State) -> None:
        """It learns nothing."""


class Counts(Bag):
    """How often each text has each of the terms that the most training texts have."""

    def fit(self, texts: Sequence[str], lesson: TrainingSet) -> Matrix:
        spread = Counter(term for text in texts for term in set(self.terms(text)))
        if not spread:
            raise TipwireError("the training texts have no words but stop words: check the text column and language")
        self._number(nsmallest(self.size, spread, key=lambda term: (-spread[term], term)))
        return self._counts(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._counts(texts)

    def state(self) -> State:
        return {"terms": packed("\n".join(self._columns).encode())}

    def restore(self, state: State) -> None:
        self._number(state["terms"].tobytes().decode().split("\n"))

    def _number(self, terms: Iterable[str]) -> None:
        self._columns = {term: column for column, term in enumerate(dict.fromkeys(terms))}

    def _counts(self, texts: Sequence[str]) -> Matrix:
        from scipy import sparse

        columns, ends = [], [0]
        for text in texts:
            columns += [self._columns[term] for term in self.terms(text) if term in self._columns]
            ends.append(len(columns))
        counts = sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(texts), len(self._columns)))
        counts.sum_duplicates()
        return counts


class Tfidf(Counts):
    def fit(self, texts: Sequence[str], lesson: TrainingSet) -> Matrix:
        counts = super().fit(texts, lesson)
        self._idf = 1 + np.log((1 + len(texts)) / (1 + counts.getnnz(axis=0)))
        return self._weighted(counts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return self._weighted(super().transform(texts))

    def state(self) -> State:
        return {**super().state(), "idf": self._idf}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._idf = state["idf"].reshape(len(self._columns))

    def _weighted(self, counts: Matrix) -> Matrix:
        counts.data *= self._idf[counts.indices]
        return _unit(counts)


def _unit(rows: Matrix) -> Matrix:
    from sklearn.preprocessing import normalize

    return normalize(rows, copy=False)
