"""What one post says: its casualty figures, hazards and denial, and what kind of post it is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from re import Match
from typing import Literal

from msgspec import Struct

from tipwire.core.events import Turn
from tipwire.language.figures import Figure, FigureReader
from tipwire.language.patterns import CACHED, READ, Rule, around, cue_words, tidy, word_count
from tipwire.language.voices import VoiceRules

HazardKind = Literal["tsunami", "warning", "emergency", "evacuation", "destruction", "magnitude"]

LEAST_WORDS = 4  # fewer are a fragment
REMARK_WEIGHT = 3  # of a word of remark against another word, in a post that has no hard fact


class Hazard(Struct, frozen=True, gc=False):
    """What makes an event grave without a toll."""

    kind: HazardKind
    size: float | None = None  # the magnitude, or how many buildings were destroyed


class Claims(Struct, frozen=True, gc=False):
    figures: tuple[Figure, ...] = ()  # in the post's order
    hazards: tuple[Hazard, ...] = ()  # at most one of each kind
    refutes: bool = False  # says outright that something is false; a report of fake passports does not, nor does a hope
    denies: bool = False  # says that a report or claim is untrue, or that someone says so
    denied: str = ""  # the stretch of the post that is denied; empty for a bare "this is fake"
    all_found: bool = False  # nobody is missing any more

    @property
    def bears_on_toll(self) -> bool:
        return bool(self.figures or self.hazards or self.all_found)


NO_CLAIMS = Claims()


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules:
    """One language's patterns."""

    cues: Callable[[str], frozenset[bytes]] = cue_words  # of a post, which say what patterns are worth trying
    length: Callable[[str], int] = word_count  # of a sentence
    figures: FigureReader
    hazards: tuple[tuple[HazardKind, Rule], ...]  # a group that matches is its size
    size: Callable[[str], float]  # of such a group
    not_in_force: Rule  # around a hazard: it is lifted, negated, past, only possible, or a drill
    denials: tuple[Rule, ...]  # a group that matches is what is denied
    refutes: Rule
    no_effect: Rule | None = None  # "does not cure"
    wishes: Rule  # just before a denial, makes it a hope or a supposition
    about_truth: Rule
    affirms: Rule  # in a text about truth: "not a hoax", "this can't be real"
    voices: VoiceRules
    turns: tuple[tuple[Turn, Rule], ...]  # the first that matches counts
    no_turn: Rule  # around a turn: it has not happened
    remarks: tuple[Rule, ...]  # a sentence that reports nothing
    aside: Rule  # labels, tags and credits, which do not count towards a sentence's length
    sentence_break: Rule
    calls_for_help: Rule
    all_found: Rule
    compares: Rule  # what follows is another event
    offers: Rule  # an advert or a giveaway

    @lru_cache(CACHED)  # noqa: B019 (rules live for ever)
    def claims(self, text: str) -> Claims:
        cues = self.cues(text)
        if self._cues.isdisjoint(cues):
            return NO_CLAIMS
        shown = tidy(text)
        lower = shown.lower()
        figures = () if self.figures.cues.isdisjoint(cues) else self.figures.read(shown, lower, cues)
        hazards = () if self._hazard_cues.isdisjoint(cues) else self._hazards(lower, cues)
        all_found = self.all_found.is_cued(cues) and self._asserted(self.all_found, lower) is not None
        if self._denial_cues.isdisjoint(cues):
            return Claims(figures, hazards, all_found=all_found)
        refutes = self.refutes.is_cued(cues) and self._asserted(self.refutes, text[:READ].lower()) is not None
        denied = self._denied(shown, lower, cues)
        return Claims(figures, hazards, refutes, refutes or denied is not None, denied or "", all_found)

    @lru_cache(CACHED)  # noqa: B019
    def turn(self, text: str) -> Turn | None:
        """The kind of development that the post reports, if an editor would list it in a timeline."""
        said = self.claims(text)
        if said.denied or any(figure.corrects for figure in said.figures):
            return "correction"
        cues = self.cues(text)
        lower = tidy(text).lower()
        for turn, rule in self.turns:
            if rule.is_cued(cues) and any(self._standing(rule, self.no_turn, lower)):
                return turn
        return None

    @lru_cache(CACHED)  # noqa: B019
    def remark(self, text: str) -> bool:
        """Whether the post is mainly a wish, question, plea, reaction or fragment, and so is no report."""
        cues, lower = self.cues(text), tidy(text).lower()
        sentences = [sentence.strip() for sentence in self.sentence_break.pattern.split(lower)]
        remarks = [it for rule in self.remarks if rule.is_cued(cues) for it in filter(rule.pattern.search, sentences)]
        if not remarks and sum(map(str.isalpha, lower.split())) >= 2 * LEAST_WORDS:
            return False
        lengths = [(self.length(self.aside.pattern.sub(" ", it)), it in remarks) for it in sentences]
        remarked = sum(length for length, is_remark in lengths if is_remark)
        reported = sum(length for length, _ in lengths) - remarked
        if not remarked and reported >= LEAST_WORDS:
            return False
        said = self.claims(text)
        if said.figures or said.hazards or self.turn(text):
            return reported < remarked
        return reported < max(REMARK_WEIGHT * remarked, LEAST_WORDS)

    def asks_for_help(self, text: str) -> bool:
        """Whether someone needs rescue or aid. A plea for donations is no such call."""
        rule = self.calls_for_help
        return rule.is_cued(self.cues(text)) and bool(rule.search(tidy(text).lower()))

    @lru_cache(CACHED)  # noqa: B019
    def sells(self, text: str) -> bool:
        return self.offers.is_cued(self.cues(text)) and bool(self.offers.search(tidy(text).lower()))

    def is_comparison(self, text: str, figure: Figure) -> bool:
        """Whether the figure is that of another event, which the post compares with."""
        shown = tidy(text)
        return bool(self.compares.search(shown[: shown.find(figure.clause) + len(figure.clause)].lower()))

    def debunks(self, text: str) -> bool:
        """Whether it denies a report, or that something cures or causes something."""
        return bool(self.claims(text).denied or (self.no_effect and self.no_effect.search(tidy(text).lower())))

    def believes(self, text: str) -> bool:
        """Whether it sounds like a denial, but affirms or grieves."""
        text = text[:READ].lower()
        return bool(self.about_truth.search(text) and self.affirms.search(text))

    def hopes(self, text: str) -> bool:
        """Whether it only wishes or supposes that something is untrue."""
        text = text[:READ].lower()
        return any(self.wishes.search(text[: match.start()]) for match in self.about_truth.pattern.finditer(text))

    def _denied(self, shown: str, text: str, cues: frozenset[bytes]) -> str | None:
        for rule in self.denials:
            if rule.is_cued(cues) and (match := self._asserted(rule, text)):
                start, end = match.span(match.lastindex) if match.lastindex else (0, 0)
                return shown[start:end].strip(" ,:'\"-")
        return None

    def _asserted(self, denial: Rule, text: str) -> Match[str] | None:
        match = denial.search(text)
        if match is None or self.believes(text) or self.wishes.search(text[: match.start()]):
            return None
        return match

    def _hazards(self, text: str, cues: frozenset[bytes]) -> tuple[Hazard, ...]:
        hazards: dict[HazardKind, Hazard] = {}
        for kind, rule in self.hazards:
            if kind in hazards or not rule.is_cued(cues):
                continue
            match = next(self._standing(rule, self.not_in_force, text), None)
            if match:
                hazards[kind] = Hazard(kind, self.size(match[match.lastindex]) if match.lastindex else None)
        return tuple(hazards.values())

    @staticmethod
    def _standing(rule: Rule, undone: Rule, text: str) -> Iterator[Match[str]]:
        """The matches that the words around them do not undo."""
        return (match for match in rule.pattern.finditer(text) if not undone.search(around(match, 0, len(text))))

    @cached_property
    def _hazard_cues(self) -> frozenset[bytes]:
        return _first_cues([rule for _, rule in self.hazards])

    @cached_property
    def _denial_cues(self) -> frozenset[bytes]:
        return _first_cues([self.refutes, *self.denials])

    @cached_property
    def _cues(self) -> frozenset[bytes]:
        return self.figures.cues | self._hazard_cues | self._denial_cues | self.all_found.cues[0]


def _first_cues(rules: list[Rule]) -> frozenset[bytes]:
    return frozenset(word for rule in rules for word in rule.cues[0])
