"""Finds the names in a few texts: with a spaCy pipeline, or else by the gazetteer and capitals."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from typing import Any

import regex
import spacy
from spacy.attrs import NORM, PREFIX, SHAPE, SUFFIX  # type: ignore[import-not-found]
from spacy.util import get_installed_models, get_model_meta, get_package_path

from tipwire import models
from tipwire.core.errors import TipwireError
from tipwire.core.events import Entity
from tipwire.language import SUPPORTED, Language
from tipwire.language.local_names import local_names
from tipwire.language.tokens import URL, is_headline_case, spaced
from tipwire.language.toponyms import written_places

VOCABULARY_READS = 1000  # then spaCy forgets the words that it has met, or they would grow for ever
ANY_LANGUAGE = "xx"  # spaCy's code for a pipeline that reads them all
SIZES = ["sm", "md", "lg"]  # of spaCy's pipelines: the smallest is the fastest
LONGEST_NAME = 4  # words

_CAPITALISED = r"\p{Lu}[\p{L}\p{M}]+(?:-\p{L}+)*"
_RUN = regex.compile(rf"\b{_CAPITALISED}(?: {_CAPITALISED})*\b")
_TAG = regex.compile(r"#\w+|\n")  # a hashtag's capitals say nothing, and a name ends with its line
_INVISIBLE = regex.compile(r"(?![\s\u200c])[\p{Cc}\p{Cf}\p{Variation_Selector}]")  # Persian spells with the non-joiner
_BREAK = regex.compile(rf"(?i)\R|{URL}|#\w+\K(?=\s*#\w)")  # a line's end, a link, or the gap between two hashtags
_BAR = " | "
_SENTENCE_START = regex.compile(r"(?r)(?:^|[.:!?|¡¿«“\"\p{So}]| [-–—])\W*$")

log = logging.getLogger(__name__)


def recogniser(language: Language, named: str = "") -> "Pipeline | Capitals":
    """The pipeline that the user named, else the language's own model, else an installed pipeline of the language."""
    if named:
        pipeline = _pipeline(named)
        # Only the supported languages are ever followed unasked, so any other is one that the user meant it for.
        if pipeline.lang in (language.code, ANY_LANGUAGE) or language.code not in SUPPORTED:
            return pipeline
    if path := language.model("entities"):
        return _pipeline(str(path))
    if installed := installed_pipeline(language.code):
        try:
            return _pipeline(installed)
        except TipwireError as error:
            log.warning("names come from capitals instead", extra={"cause": str(error)})
    return Capitals(language)


@cache
def installed_pipeline(lang: str) -> str | None:
    """The smallest of the language's installed pipelines that finds names."""
    found = [name for name in get_installed_models() if name.startswith(f"{lang}_") and _finds_names(name)]
    return min(found, key=lambda name: ([*map(name.endswith, SIZES), True].index(True), name), default=None)


def _finds_names(package: str) -> bool:
    try:
        components = get_model_meta(get_package_path(package)).get("pipeline", ())
    except (OSError, ValueError, ImportError):
        return False
    return not {"ner", "entity_ruler"}.isdisjoint(components)


class Capitals:
    """A place is a LOC. Capitals do not say what any other name is of, so it is a MISC."""

    def __init__(self, language: Language) -> None:
        local = local_names(language.code)
        self._language = language
        self._capital_nouns = bool(local and local.capital_nouns)

    def entities(self, texts: list[str]) -> list[Entity]:
        found = []
        for text in texts:
            places = list(self._places(text))
            found += [Entity(name, "LOC") for name in places]
            found += [Entity(name, "MISC") for name in self._runs(spaced(_TAG.sub(".", text)), places)]
        return found

    def _places(self, text: str) -> Iterator[str]:
        for words in written_places(text, self._language.code):
            if written := regex.search(r"\W*".join(map(regex.escape, words)), spaced(text), regex.IGNORECASE):
                yield written[0]

    def _runs(self, text: str, places: list[str]) -> Iterator[str]:
        """Runs of capitalised words. One such word is no name where a sentence or a noun would have it anyway."""
        if is_headline_case(text) and not self._capital_nouns:
            return
        for place in places:
            text = text.replace(place, ",")
        for run in _RUN.finditer(text):
            words = run[0].split()
            opens = bool(_SENTENCE_START.search(text, endpos=run.start()))
            if words[0].lower() in self._language.stop_words:
                words, opens = words[1:], False
            is_plain = len(words) == 1 and (opens or (self._capital_nouns and not words[0].isupper()))
            if 0 < len(words) <= LONGEST_NAME and not is_plain:
                yield " ".join(words)


class Pipeline:
    def __init__(self, pipeline: str) -> None:
        try:
            self._nlp = spacy.load(pipeline)
        except (OSError, ValueError, AttributeError, TypeError) as error:
            raise TipwireError(f"cannot load the spaCy pipeline {pipeline!r}: {error}") from None
        if pipeline.startswith(str(models.SHIPPED)):  # its network reads only these, and each costs a call a word
            vocab: Any = self._nlp.vocab
            vocab.lex_attr_getters = {name: vocab.lex_attr_getters[name] for name in (NORM, PREFIX, SUFFIX, SHAPE)}
        self.lang = self._nlp.lang
        self._zone, self._reads = ExitStack(), 0

    def entities(self, texts: list[str]) -> list[Entity]:
        if self._reads % VOCABULARY_READS == 0:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
        self._reads += 1
        docs = self._nlp.pipe(map(_plain, texts))
        return [Entity(span.text.replace(_BAR, " "), span.label_) for doc in docs for span in doc.ents]


def _plain(text: str) -> str:
    """Without invisible characters, which spaCy takes for part of a word, and with a bar wherever a name should end."""
    return spaced(_BREAK.sub(_BAR, _INVISIBLE.sub("", text))).strip(_BAR)


_pipeline = cache(Pipeline)
