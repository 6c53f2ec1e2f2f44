"""A story's beat, from the terms of its centroid or, by the multilingual model, from the subwords of its reports."""

import re
from functools import cache, lru_cache
from math import sqrt
from typing import get_args

import numpy as np

from tipwire.core.events import Category
from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.subwords import subwords
from tipwire.language.tokens import terms_of
from tipwire.models.linear import Classes

BEATS: tuple[Category, ...] = get_args(Category)
MIN_SCORE = 1.3  # below this, the best beat is mostly wrong
MIN_CHANCE = 0.3  # likewise, for the multilingual model
TITLE_WEIGHT = 0.2  # of a word in a title
FEW = 12  # reports in their own words
LONGEST_TEXT = 400  # characters

_TITLE = re.compile(r" (?<=[a-z] )[A-Z][a-z]+(?::? (?:of |the )*[A-Z][a-z]+){2,}")  # "see The Winter War Diaries"
_LAYOFFS = re.compile(
    r"\b(?:lay(?:s|ing)?[ -]?offs?|laid[ -]off|redundancies|job (?:cuts|losses)"
    r"|(?:axe|cull|cut|kill|shed|slash|wipe)\w* (?:(?:out|up|to|about|over|nearly|[\d,.]+k?|\w+s of) ){0,4}jobs)\b"
)
_WORKS = r"(?:plant|factory|refinery|coal ?mine|mill|warehouse|gas|boiler|tanker|rig|chemical|fireworks?)\b"
_BLAST = r"(?:blasts?|explosions?|explodes?|exploded)\b"
_WORKS_BLAST = re.compile(rf"\b{_WORKS} {_BLAST}|\b{_BLAST} (?:at|in|hits|rocks) (?:\S+ ){{0,3}}{_WORKS}")
_HARM = "blast explosion explode kill dead death die wound injure injured victim body police"


def category(
    centroid: dict[int, float], sample: list[Member], headline: Member | None, language: Language
) -> Category | None:
    """None in a language with no model, and for a story whose words point nowhere."""
    model = _model(language)
    if model is None:
        return None
    if model.subwords:
        return beat_of_texts(model, _own_words(sample))
    text = headline.post.text[:LONGEST_TEXT] if headline else ""
    if _tells_of_layoffs(text):
        return "business"
    vector = _without_copies(centroid, sample)
    titled = {term: TITLE_WEIGHT * vector[term] for term in _title_terms(text, language) if term in vector}
    found = beat(model, vector | titled if titled else vector)
    return "disaster" if found == "conflict" and _is_accident(text, vector, model, language) else found


def beat(model: Classes, vector: dict[int, float]) -> Category | None:
    """By the roots of the weights, as the heaviest terms are mostly names, and the words around them say more."""
    roots = np.sqrt(np.abs(np.fromiter(vector.values(), float, len(vector))))
    scores = model.scores(np.fromiter(vector, np.intp, len(vector)), roots)
    best = max(scores)
    return BEATS[scores.index(best)] if best > MIN_SCORE * sqrt(roots.dot(roots)) else None


def beat_of_texts(model: Classes, texts: list[str]) -> Category | None:
    if not texts:
        return None
    chances = np.mean([_chances(model, text) for text in texts], axis=0)
    return BEATS[chances.argmax()] if chances.max() > MIN_CHANCE else None


@lru_cache(1 << 13)
def _chances(model: Classes, text: str) -> list[float]:
    return model.text_scores(subwords(text))


def _own_words(sample: list[Member]) -> list[str]:
    """The texts of its reports, each once."""
    return list(dict.fromkeys(member.post.text for member in sample if member.post.text and not member.comment))


def _without_copies(centroid: dict[int, float], sample: list[Member]) -> dict[int, float]:
    """Copies count for little in the centroid, but enough to tip a story that has few other reports."""
    originals = [member for member in sample if not member.copy and not member.comment]
    if not 0 < len(originals) <= min(FEW, sum(member.copy for member in sample)):
        return centroid
    total: dict[int, float] = {}
    for member in originals:
        for term, weight in zip(member.terms, member.weights, strict=False):
            total[term] = total.get(term, 0) + weight
    return total


@lru_cache(1 << 10)
def _tells_of_layoffs(text: str) -> bool:
    """Their wording is often that of a disaster or an attack."""
    lowered = text.lower()
    hinted = "job" in lowered or "off" in lowered or "redund" in lowered  # far quicker than the search
    return hinted and _LAYOFFS.search(lowered) is not None


def _is_accident(headline: str, vector: dict[int, float], model: Classes, language: Language) -> bool:
    """A blast at a plant is worded like a bombing. It is none if only its words of harm point to conflict."""
    if not _WORKS_BLAST.search(headline.lower()):
        return False
    harm = terms_of(language.tokenise(_HARM))
    return beat(model, {term: weight for term, weight in vector.items() if term not in harm}) != "conflict"


@lru_cache(1 << 10)
def _title_terms(text: str, language: Language) -> list[int]:
    """Those of a long name within a sentence, which seldom mean what they say."""
    titles = _TITLE.findall(text)
    return terms_of(language.tokenise("".join(titles))) if titles else []


@cache
def _model(language: Language) -> Classes | None:
    path = language.model("category")
    return Classes.load(path, BEATS) if path else None
