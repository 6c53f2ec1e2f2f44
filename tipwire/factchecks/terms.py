"""What is compared of a text or a claim: its terms, and how rare each is in its language."""

from array import array
from collections.abc import Sequence
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from tipwire.core.messages import TERMS
from tipwire.language import Language, language
from tipwire.language.detection import UNKNOWN, language_of, languages_of, prose
from tipwire.language.tokens import URL, sanitise, terms_of, words

USUAL_FREQUENCY = 0.0005  # the share of posts taken to use a term, in a language whose terms are not counted
UNSEEN_USES = 2  # added to each term's count

# Where spaces part no words, or part whole phrases, the terms are runs of letters. For each such script: its
# pattern, the length of a run, and how much of a word one stands for. Hiragana is mostly grammar.
_SCRIPTS = [
    (regex.compile(r"[\p{Han}\p{Katakana}ー]+"), 2, 0.75),
    (regex.compile(r"\p{Hangul}+"), 2, 0.5),
    (regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+"), 5, 0.15),
    (regex.compile(r"\p{Hiragana}+"), 3, 0.25),
]
_SIZES = np.array([1.0, *(size for _, _, size in _SCRIPTS)])
_CREDIT = r"[—–][^—–\n]{1,60}\(@\w+\),? \w+\.? \d+, \d{4}"  # under an embedded tweet
_NOISE = regex.compile(rf"^RT @\w+|{_CREDIT}|{URL}")


def cleaned(text: str) -> str:
    """Without links or the names of those who posted it. Hashtags and mentions become words."""
    whole = text.encode(errors="replace").decode()  # half a surrogate pair is no text
    return sanitise(_NOISE.sub(" ", whole).replace("@", "#"))


def terms(text: str, lang: Language) -> list[int]:
    """Those of a cleaned text, with repeats. Each script of `_SCRIPTS` has its own range, above that of stems."""
    runs: list[int] = []
    if not text.isascii():
        for number, (script, length, _) in enumerate(_SCRIPTS, 1):
            for stretch in script.findall(text):
                runs += (number * TERMS + crc32(run.encode()) % TERMS for run in letter_runs(stretch, length))
            text = script.sub(" ", text)
    return terms_of(array("i", *lang.tokenise.packed([text])).tolist()) + runs


def letter_runs(letters: str, length: int) -> list[str]:
    return [letters[start : start + length] for start in range(len(letters) - length + 1)]


def sizes(found: NDArray[np.int32]) -> NDArray[np.float64]:
    """How much of a word each term stands for."""
    return _SIZES[found // TERMS]


def frequencies(found: NDArray[np.int32], lang: Language) -> NDArray[np.float64]:
    """The share of ordinary posts that use each term. A few claims could not tell this."""
    shares = np.full(len(found), USUAL_FREQUENCY)
    if counts := lang.weights("idf"):
        stems = found < TERMS
        shares[stems] = (counts.tokens[found[stems]] + UNSEEN_USES) / counts.constant
    return shares


def languages(texts: Sequence[str]) -> list[Language]:
    """Each text's language. Short ones mislead the detector, so the usual languages' stop words have a say too."""
    detected = [language_of(prose(text)) for text in texts]
    usual = languages_of(texts) or ["en"]
    return [
        language(code if code == usual[0] else _best_fit(text, [code, *usual]))
        for text, code in zip(texts, detected, strict=True)
    ]


def _best_fit(text: str, codes: list[str]) -> str:
    used = set(words(text))
    return max((code for code in codes if code != UNKNOWN), key=lambda code: len(used & language(code).stop_words))
