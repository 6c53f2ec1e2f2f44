"""A text's words as features: a bag that is hashed, counted or weighted by TF-IDF, or a row of indices in order.

Words are those of `language.tokens`, with cleaning and light stemming for Bangla, which Snowball lacks.
"""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from heapq import nsmallest
from itertools import chain
from typing import Self

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from tipwire.core.errors import TipwireError
from tipwire.fakenews.parts import Matrix, Options, State, Stateless, TrainingSet, packed
from tipwire.fakenews.words import is_unspaced, paired
from tipwire.language import tokens

MOST_FEATURES = 1 << 22
LONGEST_RUN = 8  # words in an n-gram


PAD = -1  # fills each row after its last token
UNKNOWN = 0  # in a vocabulary, every other word
Tokenise = Callable[[str], list[str]]

# Bangla's spellings and endings.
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
_ENDINGS = f"(?:{_VERB}|(?:{_NUMBER})?(?:{_CASE})?){_EMPHASIS}?"
_INFLECTED = regex.compile(unicodedata.normalize("NFKC", f"({_STEM}){_ENDINGS}"))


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


class Hashed(Bag, Stateless):
    """MurmurHash3 gives each term a column and a sign, so that collisions tend to cancel. Rows have unit length."""

    def transform(self, texts: Sequence[str]) -> Matrix:
        from sklearn.feature_extraction import FeatureHasher

        return _unit(FeatureHasher(self.size, input_type="string").transform(map(self.terms, texts)))


class Counts(Bag):
    """How often each text has each of the terms that the most training texts have."""

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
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
        rows = [[self._columns[term] for term in self.terms(text) if term in self._columns] for text in texts]
        return count_matrix(rows, len(self._columns))


class Tfidf(Counts):
    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        counts = super().fit(texts, training)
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


class HashedIndices(Stateless):
    """A token's index is its MD5 hash, modulo the buckets."""

    def __init__(self, tokenise: Tokenise, buckets: int, length: int) -> None:
        self._tokenise, self._buckets, self._length = tokenise, buckets, length

    def transform(self, texts: Sequence[str]) -> Matrix:
        return padded([[self._index(token) for token in self._tokenise(text)[: self._length]] for text in texts])

    def _index(self, token: str) -> int:
        return int.from_bytes(hashlib.md5(token.encode(), usedforsecurity=False).digest()) % self._buckets


class VocabularyIndices:
    """A token's index is its rank in the training texts. Those seen once count as unknown, so that it is learnt too."""

    def __init__(self, tokenise: Tokenise, size: int, length: int | None = None) -> None:
        self._tokenise, self._size, self._length = tokenise, size, length
        self.words: dict[str, int] = {}

    def fit(self, texts: Sequence[str], training: TrainingSet) -> Matrix:
        counts = Counter(chain.from_iterable(map(self._tokenise, texts)))
        self._number(word for word, count in counts.most_common(self._size - 1) if count > 1)
        return self.transform(texts)

    def transform(self, texts: Sequence[str]) -> Matrix:
        return padded([row[: self._length] for row in self.whole(texts)])

    def whole(self, texts: Sequence[str]) -> list[list[int]]:
        """The indices of each text, however long."""
        return [[self.words.get(token, UNKNOWN) for token in self._tokenise(text)] for text in texts]

    def state(self) -> State:
        return {"words": packed(json.dumps(list(self.words)).encode())}

    def restore(self, state: State) -> None:
        self._number(json.loads(state["words"].tobytes()))

    def _number(self, words: Iterable[str]) -> None:
        self.words = {word: index for index, word in enumerate(words, UNKNOWN + 1)}


def padded(rows: Sequence[Sequence[int]]) -> NDArray[np.int32]:
    matrix = np.full((len(rows), max(map(len, rows), default=0) or 1), PAD, np.int32)
    for target, row in zip(matrix, rows, strict=True):
        target[: len(row)] = row
    return matrix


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


def count_matrix(rows: Sequence[Sequence[int]], width: int) -> Matrix:
    """How often each row lists each column."""
    columns = np.fromiter(chain.from_iterable(rows), np.int32)
    ends = np.cumsum([0, *map(len, rows)])
    counts = sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(rows), width))
    counts.sum_duplicates()
    return counts


def _unit(rows: Matrix) -> Matrix:
    from sklearn.preprocessing import normalize

    return normalize(rows, copy=False)


def _split(text: str) -> list[str]:
    found = tokens.words(_cleaned(text))
    return paired(found) if is_unspaced(text) else found


@cache
def _stop_words(lang: str) -> frozenset[str]:
    """Spelt as texts are after cleaning, since Bangla has two encodings of some letters."""
    spellings = (_split(word) for word in tokens.stop_words(lang))
    return frozenset(parts[0] for parts in spellings if len(parts) == 1)


@cache
def _stemmer(lang: str) -> Callable[[str], str]:
    return lru_cache(1 << 16)(_bangla_stem if lang == "bn" else tokens.stemmer(lang))


def _cleaned(text: str) -> str:
    """The text with one spelling of each letter and digit."""
    text = _INVISIBLE.sub("", text.replace(_OLD_KHANDA_TA, "ৎ"))
    return _DIGIT.sub(lambda digit: str(int(digit[0])), text)


def _bangla_stem(word: str) -> str:
    """The word without its endings of tense, number, case and emphasis.

    A root may end like an ending, so cutting goes on until none is left: its bare and inflected forms then agree.
    """
    while (match := _INFLECTED.fullmatch(word)) and match[1] != word:
        word = match[1]
    return word
