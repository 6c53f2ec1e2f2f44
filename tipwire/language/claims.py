"""What a post claims: a toll, or that something is false. Each language brings its own patterns."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from re import Pattern

from msgspec import Struct

READ = 600  # characters: a long post is read by how it begins


class Claims(Struct, frozen=True, gc=False):
    tolls: tuple[tuple[str, int], ...] = ()  # such as ("dead", 12)
    vague: tuple[tuple[str, str], ...] = ()  # the tolls that were only a word, such as ("dead", "dozens")
    refutes: bool = False  # says outright that something is false; a report of fake passports does not, nor does a hope
    denies: bool = False  # refutes, or reports that someone denies something


NO_CLAIMS = Claims()


class Toll(Struct, gc=False):
    """The two highest figures that different writers give."""

    highest: dict[str, int] = {}

    @property
    def agreed(self) -> int:
        """The highest that two writers reach, so that one post can neither raise an alarm nor hide later ones."""
        return min(self.highest.values()) if len(self.highest) == 2 else 0

    def hear(self, writer: str, count: int) -> bool:
        """Returns whether the figure is one of the two."""
        if count <= self.highest.get(writer, self.agreed):
            return False
        self.highest = dict(sorted((self.highest | {writer: count}).items(), key=lambda item: item[1])[-2:])
        return True


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules:
    """One language's patterns, which read text in lower case."""

    cues: Mapping[str, str]  # a kind of toll, or "denial", is sought only in a text that has one of its cues
    tolls: Mapping[str, Pattern[str]]  # by kind; the group that matches is the number
    numbers: Mapping[str, int]  # those written as words
    vague: frozenset[str]  # those of them that are only a least figure
    denies: Pattern[str]  # reports a denial
    refutes: Pattern[str]  # is one
    wishes: Pattern[str]  # just before a refutation, makes it a hope
    about_truth: Pattern[str]
    affirms: Pattern[str]  # in a text about truth: "not a hoax", "this can't be real"
    doubts: Mapping[str, Pattern[str]]  # by the credibility model's name for each

    @lru_cache(1 << 14)  # noqa: B019 (rules live for ever)
    def claims(self, text: str) -> Claims:
        text = text[:READ].lower()
        cued = [kind for cue, kind in self.cues.items() if cue in text]
        if not cued:
            return NO_CLAIMS
        matches = [(kind, pattern.search(text)) for kind, pattern in self.tolls.items() if kind in cued]
        figures = [(kind, match[match.lastindex or 0]) for kind, match in matches if match]
        refutes = "denial" in cued and self._refutes(text)
        return Claims(
            tolls=tuple([(kind, self._count(number)) for kind, number in figures]),
            vague=tuple([(kind, number) for kind, number in figures if number in self.vague]),
            refutes=refutes,
            denies=refutes or ("denial" in cued and bool(self.denies.search(text))),
        )

    def believes(self, text: str) -> bool:
        """Whether it sounds like a denial, but affirms or grieves."""
        text = text[:READ].lower()
        return bool(self.about_truth.search(text) and self.affirms.search(text))

    def _refutes(self, text: str) -> bool:
        refutation = self.refutes.search(text)
        if refutation is None or self.believes(text):
            return False
        return not self.wishes.search(text, 0, refutation.start())

    def _count(self, number: str) -> int:
        return self.numbers.get(number) or int("".join(filter(str.isdigit, number)))
