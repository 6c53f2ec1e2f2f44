"""Named entities. spaCy is too slow for every post, so it reads a few from each reported story."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from itertools import islice
from typing import Any

import spacy
from spacy.attrs import NORM, PREFIX, SHAPE, SUFFIX  # type: ignore[import-not-found]

from tipwire import models
from tipwire.cluster.story import Name, Story
from tipwire.core.errors import TipwireError
from tipwire.core.events import Entity
from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.tokens import sanitise, terms_of

POSTS_READ, CONTENDERS = 2, 8
KEY_TERMS = 8  # of the centroid: a post is read only for those of them that it adds
CHARACTERS_READ = 300  # of each
REREAD_GROWTH = 12  # a story is read again when it is this many times as large
MAX_NAMES = 10
VOCABULARY_READS = 1000  # then spaCy forgets the words that it has met, or they would grow for ever
NOT_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}  # labels of other pipelines


class NameReader:
    def __init__(self, pipeline: str, language: Language) -> None:
        self._recogniser = _recogniser(pipeline)
        self._tokenise = language.tokenise

    def read(self, story: Story, centroid: dict[int, float]) -> list[Name]:
        """The names in the story's most newslike posts that its other posts use too."""
        story.name_check_size = story.size * REREAD_GROWTH
        members = sorted(story.members.values(), key=lambda member: (member.comment, -(member.news or 0)))
        wanted = set(islice(centroid, KEY_TERMS)).difference(*(name.terms for name in story.names))
        texts = [
            " ".join(sanitise(member.post.text[:CHARACTERS_READ]).split()) for member in _covering(wanted, members)
        ]
        return [
            name
            for name in self._names(texts)
            if len(list(islice(filter(set(name.terms).issubset, (member.terms for member in members)), 2))) == 2
        ]

    def _names(self, texts: list[str]) -> Iterator[Name]:
        for entity in self._recogniser.entities(texts):
            if entity.type not in NOT_NAMES and (terms := terms_of(self._tokenise(entity.name))):
                yield Name(entity, terms)


def _covering(terms: set[int], members: list[Member]) -> Iterator[Member]:
    """A few posts that between them use most of these terms."""
    contenders = [member for member in members[:CONTENDERS] if member.post.text]
    for _ in range(POSTS_READ if contenders else 0):
        best = max(contenders, key=lambda member: len(terms.intersection(member.terms)))
        if terms.isdisjoint(best.terms):
            return
        terms = terms.difference(best.terms)
        yield best


def leading(names: list[Name], centroid: dict[int, float]) -> list[Name]:
    """The names that matter most to a story. One that is part of a longer name gives way to it."""
    whole: list[Name] = []
    for name in sorted(names, key=lambda name: -len(name.terms)):
        terms = set(name.terms)
        if terms <= centroid.keys() and not any(terms.issubset(longer.terms) for longer in whole):
            whole.append(name)
    return sorted(whole, key=lambda name: -max(centroid[term] for term in name.terms))[:MAX_NAMES]


class _Recogniser:
    def __init__(self, pipeline: str) -> None:
        try:
            self._nlp = spacy.load(pipeline)
        except (OSError, ValueError, AttributeError, TypeError) as error:
            raise TipwireError(f"cannot load the spaCy pipeline {pipeline!r}: {error}") from None
        if pipeline.startswith(str(models.SHIPPED)):  # its network reads only these, and each costs a call a word
            vocab: Any = self._nlp.vocab
            vocab.lex_attr_getters = {name: vocab.lex_attr_getters[name] for name in (NORM, PREFIX, SUFFIX, SHAPE)}
        self._zone, self._reads = ExitStack(), 0

    def entities(self, texts: list[str]) -> list[Entity]:
        if self._reads % VOCABULARY_READS == 0:
            self._zone.close()
            self._zone.enter_context(self._nlp.memory_zone())
        self._reads += 1
        return [Entity(span.text, span.label_) for doc in self._nlp.pipe(texts) for span in doc.ents]


_recogniser = cache(_Recogniser)
