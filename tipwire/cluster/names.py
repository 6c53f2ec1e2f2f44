"""Named entities. spaCy is too slow for every post, so it reads a few from each reported story."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import spacy
from spacy.language import Language

from tipwire.cluster.story import Name, Story
from tipwire.errors import TipwireError
from tipwire.events import Entity
from tipwire.text import sanitise, terms_of, tokeniser

POSTS_READ = 3
CHARACTERS_READ = 300  # of each
REREAD_GROWTH = 12  # a story is read again when it is this many times as large
MAX_NAMES = 10
NOT_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}  # labels of other pipelines


class NameReader:
    def __init__(self, pipeline: str, lang: str) -> None:
        self._nlp = _load(pipeline)
        self._tokenise = tokeniser(lang)

    def read(self, story: Story) -> list[Name]:
        """The names in the story's most newslike posts that its other posts use too."""
        story.name_check_size = story.size * REREAD_GROWTH
        members = sorted(story.members.values(), key=lambda member: (member.comment, -(member.news or 0)))
        texts = {member.terms[:4]: member.post.text for member in members if member.post.text}
        return [
            name
            for name in self._names(
                [" ".join(sanitise(text[:CHARACTERS_READ]).split()) for text in islice(texts.values(), POSTS_READ)]
            )
            if len(list(islice(filter(set(name.terms).issubset, (member.terms for member in members)), 2))) == 2
        ]

    def _names(self, texts: list[str]) -> Iterator[Name]:
        with self._nlp.memory_zone():  # or its vocabulary would grow for ever
            entities = [Entity(span.text, span.label_) for doc in self._nlp.pipe(texts) for span in doc.ents]
        for entity in entities:
            if entity.type not in NOT_NAMES and (terms := terms_of(self._tokenise(entity.name))):
                yield Name(entity, terms)


def leading(names: list[Name], centroid: dict[int, float]) -> list[Name]:
    """The names that matter most to a story. One that is part of a longer name gives way to it."""
    whole: list[Name] = []
    for name in sorted(names, key=lambda name: -len(name.terms)):
        terms = set(name.terms)
        if terms <= centroid.keys() and not any(terms.issubset(longer.terms) for longer in whole):
            whole.append(name)
    return sorted(whole, key=lambda name: -max(centroid[term] for term in name.terms))[:MAX_NAMES]


@cache
def _load(pipeline: str) -> Language:
    try:
        return spacy.load(pipeline)
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise TipwireError(f"cannot load the spaCy pipeline {pipeline!r}: {error}") from None
