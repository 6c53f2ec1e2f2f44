"""What one post says: its casualty figures, hazards and denial, and what kind of post it is.

Each language brings its own patterns, which read `tidy` text in lower case. Most are tried only on a text that has one
of their cue words.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from re import Match, Pattern
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.events import Turn
from tipwire.language.tokens import URL

Kind = Literal["dead", "injured", "missing", "displaced"]
Certainty = Literal["estimated", "stated", "confirmed"]
HazardKind = Literal["tsunami", "warning", "emergency", "evacuation", "destruction", "magnitude"]

READ = 600  # characters: a long post is read by how it begins
NUMBERS = 20  # the most that are read in one post
LEAST_WORDS = 4  # fewer are a fragment
REMARK_WEIGHT = 3  # of a word of remark against another word, in a post that has no hard fact
CACHED = 1 << 14
HERE = "§"  # stands for the number or phrase in question, in the patterns that read what is around it
NEAR = 140  # the characters on each side of it that they see

_BREAK = re.compile(rf"{URL}|\n")
_CREDIT = re.compile(r"\b[RM]T @\w+:?")
_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": " - ", "…": "...", "İ": "I", HERE: " "}
_SPACE_OUT = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


class Figure(Struct, frozen=True, gc=False):
    """A number of people that a post gives as a current fact or estimate."""

    kind: Kind
    count: int  # the lower end of a range, the least that a vague word means, or 0 for "no deaths"
    upper: int | None = None
    vague: str | None = None  # such as "dozens"
    certainty: Certainty = "stated"
    corrects: bool = False  # it revises an earlier figure
    partial: bool = False  # "3 more", "including 2 children", "2 Americans", or the attackers
    clause: str = ""  # the stretch of the post that it belongs to
    who: str | None = None  # such as "children" or "officer", if they are not just people
    implied: bool = False  # no number is written, as in "a man was killed"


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


class Rule:
    """A pattern that is tried only on a text with a word from each list of cues. It is compiled when first tried."""

    def __init__(self, pattern: str, *cues: str) -> None:
        self._source = pattern
        self.cues = [frozenset(words.encode().split()) for words in cues]

    @cached_property
    def pattern(self) -> Pattern[str]:
        return re.compile(self._source)

    def is_cued(self, words: frozenset[bytes]) -> bool:
        return not any(map(words.isdisjoint, self.cues))

    def search(self, text: str) -> Match[str] | None:
        return self.pattern.search(text)


class Amount(Struct, frozen=True, gc=False):
    count: int
    upper: int | None = None
    vague: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class FigureRules:
    """How a language counts casualties. From `readings` on, the patterns see a clause with HERE for the number."""

    number: Rule  # has the group "implied" for a noun that means one person
    amount: Callable[[Match[str]], Amount]  # of a match of `number`
    clause_break: Rule
    adds: Rule  # what stands between two numbers that make one figure: "2 soldiers and 3 civilians"
    opens_range: Rule  # in the first of them, it makes them a range
    readings: tuple[tuple[Kind, Rule], ...]  # the first that matches gives the kind
    continues: Rule  # it is of the kind of the figure before it
    last_item: Rule  # it ends a list, with no verb of its own
    not_current: Rule  # history, a forecast, a statistic, a figure of speech, or the figure that is corrected
    estimated: Rule
    confirmed: Rule
    corrects: Rule
    partial: Rule
    who: Rule  # its group is the noun

    def read(self, shown: str, text: str, words: frozenset[bytes]) -> tuple[Figure, ...]:
        """`shown` is the text with its capitals."""
        readings = [(kind, rule) for kind, rule in self.readings if rule.is_cued(words)]
        numbers = list(islice(self.number.pattern.finditer(text), NUMBERS)) if readings else []
        if not numbers:
            return ()
        breaks = list(self.clause_break.pattern.finditer(text))
        figures: list[Figure] = []
        used = 0  # a word serves one figure: in "5 killed 12 hurt", nobody killed 12
        for place, number in enumerate(numbers):
            if number.start() < used:
                continue
            start, end = _clause(breaks, number)
            mark = f"{HERE} {number[0]}" if number["implied"] else HERE
            context = _around(number, max(start, used), end, mark)
            found = next(((kind, match) for kind, rule in readings if (match := rule.search(context))), None)
            if found is None and figures and used > start and (match := self.continues.search(context)):
                found = figures[-1].kind, match
            if found is None:
                continue
            kind, match = found
            before = [other for other in numbers[:place] if other.start() >= used]
            used = number.end() + max(match.end() - context.index(HERE) - len(mark), 0)
            context = _around(number, start, end, mark)
            if not self.not_current.search(context):
                figure = self._figure(kind, number, context, shown[start:end].strip())
                figures.append(self._summed(figure, number, before, numbers[place + 1 :], used))
        return tuple(dict.fromkeys(figures))

    def _figure(self, kind: Kind, number: Match[str], context: str, clause: str) -> Figure:
        amount = self.amount(number)
        certainty: Certainty = "stated"
        if amount.upper or self.estimated.search(context):
            certainty = "estimated"
        elif self.confirmed.search(context):
            certainty = "confirmed"
        who = self.who.search(context)
        return Figure(
            kind,
            amount.count,
            amount.upper,
            amount.vague,
            certainty=certainty,
            corrects=bool(self.corrects.search(number.string) or self.corrects.search(context)),
            partial=bool(self.partial.search(context)),
            clause=clause,
            who=who[1] if who else None,
            implied=bool(number["implied"]),
        )

    def _summed(
        self, figure: Figure, number: Match[str], before: list[Match[str]], after: list[Match[str]], used: int
    ) -> Figure:
        """With the group that shares its verb, if there is one."""
        if figure.vague or not figure.count:
            return figure
        if before and self.adds.pattern.fullmatch(number.string, before[-1].end(), number.start()):
            other = before[-1]
        elif after and self._ends_list(number, after[0], used):
            other = after[0]
        else:
            return figure
        if self.opens_range.search(other[0]) or self.opens_range.search(number[0]):
            low, high = sorted((figure.count, self.amount(other).count))
            return replace(figure, count=low, upper=high, certainty="estimated")
        return replace(figure, count=figure.count + self.amount(other).count, who=None)

    def _ends_list(self, number: Match[str], following: Match[str], used: int) -> bool:
        if used > number.end() or not self.adds.pattern.fullmatch(number.string, number.end(), following.start()):
            return False
        return bool(self.last_item.search(_around(following, following.start(), len(number.string))))


@dataclass(frozen=True, eq=False, kw_only=True)
class Rules:
    """One language's patterns."""

    figures: FigureRules
    hazards: tuple[tuple[HazardKind, Rule], ...]  # a group that matches is its size
    size: Callable[[str], float]  # of such a group
    not_in_force: Rule  # around a hazard: it is lifted, negated, past, only possible, or a drill
    denials: tuple[Rule, ...]  # a group that matches is what is denied
    refutes: Rule
    wishes: Rule  # just before a denial, makes it a hope or a supposition
    about_truth: Rule
    affirms: Rule  # in a text about truth: "not a hoax", "this can't be real"
    doubts: Mapping[str, Pattern[str]]  # by the credibility model's name for each
    turns: tuple[tuple[Turn, Rule], ...]  # the first that matches counts
    no_turn: Rule  # around a turn: it has not happened
    remarks: Rule  # a sentence that reports nothing
    aside: Rule  # labels, tags and credits, which do not count towards a sentence's length
    sentence_break: Rule
    calls_for_help: Rule
    all_found: Rule
    compares: Rule  # what follows is another event
    offers: Rule  # an advert or a giveaway

    @lru_cache(CACHED)  # noqa: B019 (rules live for ever)
    def claims(self, text: str) -> Claims:
        words = cue_words(text)
        if self._cues.isdisjoint(words):
            return NO_CLAIMS
        cues = frozenset(words)
        shown = tidy(text)
        lower = shown.lower()
        figures = () if self._figure_cues.isdisjoint(cues) else self.figures.read(shown, lower, cues)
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
        cues = frozenset(cue_words(text))
        lower = tidy(text).lower()
        for turn, rule in self.turns:
            if rule.is_cued(cues) and any(self._standing(rule, self.no_turn, lower)):
                return turn
        return None

    @lru_cache(CACHED)  # noqa: B019
    def remark(self, text: str) -> bool:
        """Whether the post is mainly a wish, question, plea, reaction or fragment, and so is no report."""
        reported = remarked = 0
        for sentence in self.sentence_break.pattern.split(tidy(text).lower()):
            length = len(self.aside.pattern.sub(" ", sentence).split())
            if length and self.remarks.search(sentence.strip()):
                remarked += length
            else:
                reported += length
        if not remarked and reported >= LEAST_WORDS:
            return False
        said = self.claims(text)
        if said.figures or said.hazards or self.turn(text):
            return reported < remarked
        return reported < max(REMARK_WEIGHT * remarked, LEAST_WORDS)

    def asks_for_help(self, text: str) -> bool:
        """Whether someone needs rescue or aid. A plea for donations is no such call."""
        rule = self.calls_for_help
        return rule.is_cued(frozenset(cue_words(text))) and bool(rule.search(tidy(text).lower()))

    @lru_cache(CACHED)  # noqa: B019
    def sells(self, text: str) -> bool:
        return bool(self.offers.search(tidy(text).lower()))

    def is_comparison(self, text: str, figure: Figure) -> bool:
        """Whether the figure is that of another event, which the post compares with."""
        shown = tidy(text)
        return bool(self.compares.search(shown[: shown.find(figure.clause) + len(figure.clause)].lower()))

    def believes(self, text: str) -> bool:
        """Whether it sounds like a denial, but affirms or grieves."""
        text = text[:READ].lower()
        return bool(self.about_truth.search(text) and self.affirms.search(text))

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
        return (match for match in rule.pattern.finditer(text) if not undone.search(_around(match, 0, len(text))))

    @cached_property
    def _figure_cues(self) -> frozenset[bytes]:
        return _first_cues([rule for _, rule in self.figures.readings])

    @cached_property
    def _hazard_cues(self) -> frozenset[bytes]:
        return _first_cues([rule for _, rule in self.hazards])

    @cached_property
    def _denial_cues(self) -> frozenset[bytes]:
        return _first_cues([self.refutes, *self.denials])

    @cached_property
    def _cues(self) -> frozenset[bytes]:
        return self._figure_cues | self._hazard_cues | self._denial_cues | self.all_found.cues[0]


def cue_words(text: str) -> list[bytes]:
    """Its runs of ASCII letters, in lower case. Bytes split several times faster than a pattern would."""
    return text[:READ].encode(errors="replace").lower().translate(_SPACE_OUT).split()


def tidy(text: str) -> str:
    """The start of a text with plain punctuation and spaces, without repost marks, and with "|" for links and lines."""
    text = _BREAK.sub(" | ", text[:READ])
    if "T @" in text:
        text = _CREDIT.sub(" | ", text)
    if not text.isascii():
        for mark, plain in _PLAIN.items():
            text = text.replace(mark, plain)
    return " ".join(text.split()).strip("| ")


def _first_cues(rules: list[Rule]) -> frozenset[bytes]:
    return frozenset(word for rule in rules for word in rule.cues[0])


def _clause(breaks: list[Match[str]], number: Match[str]) -> tuple[int, int]:
    start = max([each.end() for each in breaks if each.end() <= number.start()], default=0)
    end = min([each.start() for each in breaks if each.start() >= number.end()], default=len(number.string))
    return start, end


def _around(match: Match[str], start: int, end: int, mark: str = HERE) -> str:
    """The text near a match and within these bounds, with the mark in its place."""
    before = match.string[max(start, match.start() - NEAR) : match.start()]
    after = match.string[match.end() : min(end, match.end() + NEAR)]
    return (before + mark + after).strip()
