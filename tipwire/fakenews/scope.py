"""Which texts a model can judge: those long enough, in its language, and about as familiar as its training texts.

A text has two measures, each a mean over its words. Familiarity is the logarithm of how many training texts have the
word. Newsiness is the news filter's weight for it, where the language has a filter.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tipwire.fakenews.words import scope_words
from tipwire.language import language
from tipwire.language.detection import UNKNOWN, language_of, languages_of, name_of, prose

FEWEST_WORDS = 4
LENGTHS = (1, 8, 16, 32, 64)  # short texts vary more, so each band of lengths has its own floors
ODD_SHARE = 0.015  # of the training texts, which fall under each floor
FAMILIAR_ENOUGH = 0.7  # of the usual familiarity: formulaic training texts must not bar every new word
NATIVE = 0.9  # of the usual familiarity, from which a text is in the model's language whatever is detected
CHATTY = -0.3  # the newsiness above which no text is chatter
OFF_SUBJECT_SHARE = 0.05  # of the training texts, which fall under the least familiarity of a subject
SAMPLE = 4000


class Reading(NamedTuple):
    """What the guards need of a text."""

    words: list[int]  # hashed
    lang: str


def read(text: str, lang: str | None = None) -> Reading:
    cleaned = prose(text)
    return Reading(_hashed(scope_words(cleaned)), lang or language_of(cleaned))


class Scope(NamedTuple):
    words: NDArray[np.uint32]  # the sorted hashes of those in two training texts or more, after a zero
    values: NDArray[np.float16]  # each one's familiarity and newsiness
    floors: NDArray[np.float64]  # of both, for each of LENGTHS
    usual: NDArray[np.float64]  # the median familiarity
    fewest_words: NDArray[np.int64]
    languages: NDArray[np.str_]

    def refusals(self, readings: Sequence[Reading]) -> list[str | None]:
        """Why each text cannot be judged, or None."""
        measures = self.measures(readings)
        bands = np.searchsorted(LENGTHS[1:], [len(reading.words) for reading in readings], side="right")
        faults = np.column_stack([measures[:, 0] < NATIVE * self.usual, measures <= self.floors[bands]]).tolist()
        fewest = int(self.fewest_words)
        languages = [*self.languages.tolist(), UNKNOWN]

        def refusal(reading: Reading, foreign: bool, unfamiliar: bool, chatty: bool) -> str | None:
            if len(set(reading.words)) < fewest:
                return f"the text is too short to judge: it needs {fewest} different words"
            if foreign and reading.lang not in languages:
                return f"the text is in another language ({name_of(reading.lang)}) than the model's training data"
            if unfamiliar:
                return "the text is unlike the training data: too many of its words are new to the model"
            return "the text is unlike the training data: it reads like everyday chatter" if chatty else None

        return [refusal(reading, *found) for reading, found in zip(readings, faults, strict=True)]

    def measures(self, readings: Sequence[Reading]) -> NDArray[np.float64]:
        sizes = np.array([len(reading.words) for reading in readings], int)
        words = np.fromiter(chain.from_iterable(reading.words for reading in readings), np.uint32)
        places = np.searchsorted(self.words, words, side="right") - 1
        values = self.values[places * (self.words[places] == words)]  # a new word gets the zeros in the first row
        owners = np.repeat(np.arange(len(sizes)), sizes)
        sums = [np.bincount(owners, column, len(sizes)) for column in values.T]
        return np.asarray(np.column_stack(sums) / np.maximum(sizes, 1)[:, None])


def subjects(readings: Sequence[Reading], stop_words: Collection[str]) -> list[Reading]:
    """Only the words that say what each text is about."""
    dropped = set(_hashed(list(stop_words)))
    return [Reading([word for word in words if word not in dropped], lang) for words, lang in readings]


def least_familiarity(scope: Scope, texts: Sequence[str], stop_words: Collection[str]) -> float:
    """What the subjects of nearly all the training texts would have, had each been left out of the scope."""
    others = np.rint(np.expm1(scope.values[:, :1].astype(float))) - 1
    as_if_new = scope._replace(values=np.log1p(np.where(others > 1, others, 0)))
    readings = [read(text, UNKNOWN) for text in texts[:: len(texts) // SAMPLE + 1]]
    familiarity = as_if_new.measures(subjects(readings, stop_words))[:, 0]
    return float(min(np.quantile(familiarity, OFF_SUBJECT_SHARE), FAMILIAR_ENOUGH * np.median(familiarity)))


def learn_scope(texts: Sequence[str], lang: str) -> Scope:
    worded = [scope_words(prose(text)) for text in texts]
    counts = Counter(chain.from_iterable(map(set, worded)))
    known = sorted((word for word, count in counts.items() if count > 1), key=lambda word: crc32(word.encode()))
    newsiness = _newsiness(known, lang)
    sample = [words for words in worded[:: len(worded) // SAMPLE + 1] if words] or [[""]]
    as_if_new = {word: (np.log(counts[word]), newsiness[word]) for word in known if counts[word] > 2}
    running = [_running_means([as_if_new.get(word, (0, 0)) for word in words]) for words in sample]
    usual = np.median([means[-1, 0] for means in running])
    return Scope(
        words=np.array([0, *_hashed(known)], np.uint32),
        values=np.array([(0, 0), *((np.log1p(counts[word]), newsiness[word]) for word in known)], np.float16),
        floors=np.minimum(_floors(running), [FAMILIAR_ENOUGH * usual, CHATTY]),
        usual=np.array(usual),
        fewest_words=np.array(min(FEWEST_WORDS, int(np.quantile([len(set(words)) for words in sample], 0.1)))),
        languages=np.array([lang, *languages_of(texts)]),
    )


def _floors(running: list[NDArray[np.float64]]) -> list[NDArray[np.float64]]:
    """From the openings of the texts that are long enough for each band, or else as for the band before."""
    floors = [np.quantile([means[:6][-1] for means in running], ODD_SHARE, axis=0)]
    for length in LENGTHS[1:]:
        openings = [means[: length * 3 // 2][-1] for means in running if len(means) >= length]
        floors.append(np.quantile(openings, ODD_SHARE, axis=0) if len(openings) >= 1 / ODD_SHARE else floors[-1])
    return floors


def _running_means(values: list[tuple[float, float]]) -> NDArray[np.float64]:
    return np.asarray(np.cumsum(values, axis=0) / np.arange(1, len(values) + 1)[:, None])


def _newsiness(words: list[str], lang: str) -> dict[str, float]:
    news = language(lang).weights("filter")
    return {word: float(news.tokens[language(lang).tokenise(word)].sum()) if news else 0.0 for word in words}


def _hashed(words: list[str]) -> list[int]:
    return list(map(crc32, map(str.encode, words)))
