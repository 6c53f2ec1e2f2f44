"""Named entities. spaCy is too slow for every post, so it reads a few from each reported story."""

from collections.abc import Iterator
from itertools import islice

from tipwire.cluster.recognisers import recogniser
from tipwire.cluster.story import Name, Story
from tipwire.core.messages import Member
from tipwire.language import Language
from tipwire.language.tokens import terms_of

POSTS_READ, CONTENDERS = 2, 8
KEY_TERMS = 8  # of the centroid: a post is read only for those of them that it adds
CHARACTERS_READ = 300  # of each
REREAD_GROWTH = 12  # a story is read again when it is this many times as large
MAX_NAMES = 10
NOT_NAMES = {"CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"}  # labels of other pipelines


class NameReader:
    def __init__(self, language: Language, pipeline: str = "") -> None:
        self._recogniser = recogniser(language, pipeline)
        self._tokenise = language.tokenise
        self._needs_capitals = not pipeline  # the user's own may be after any word

    def read(self, story: Story, centroid: dict[int, float]) -> list[Name]:
        """The names in the story's most newslike posts that its other posts use too."""
        story.name_check_size = story.size * REREAD_GROWTH
        members = sorted(story.members.values(), key=lambda member: (member.comment, -(member.news or 0)))
        contenders = [member for member in members[:CONTENDERS] if member.post.text]
        common = self._common_words(contenders) if self._needs_capitals else set()
        wanted = set(islice(centroid, KEY_TERMS)).difference(common, *(name.terms for name in story.names))
        texts = [member.post.text[:CHARACTERS_READ] for member in _covering(wanted, contenders)]
        return [
            name
            for name in self._names(texts)
            if not (len(name.terms) == 1 and name.terms[0] in common)
            and len(list(islice(filter(set(name.terms).issubset, (member.terms for member in members)), 2))) == 2
        ]

    def _common_words(self, members: list[Member]) -> set[int]:
        """The terms that a post with capitals writes without one. They are no names."""
        texts = [text for member in members if not (text := member.post.text[:CHARACTERS_READ]).islower()]
        words = " ".join(texts).split()
        return set(self._tokenise(" ".join(filter(str.isalpha, filter(str.islower, words)))))

    def _names(self, texts: list[str]) -> Iterator[Name]:
        for entity in self._recogniser.entities(texts) if texts else ():
            if entity.type not in NOT_NAMES and (terms := terms_of(self._tokenise(entity.name))):
                yield Name(entity, terms)


def _covering(terms: set[int], members: list[Member]) -> Iterator[Member]:
    """A few posts that between them use most of these terms."""
    for _ in range(POSTS_READ if members else 0):
        best = max(members, key=lambda member: len(terms.intersection(member.terms)))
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
