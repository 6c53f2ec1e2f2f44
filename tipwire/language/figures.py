"""Reads the numbers of dead, injured, missing and displaced in a post, by the patterns of its language."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from re import Match
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from tipwire.language.patterns import HERE, Rule, around

Kind = Literal["dead", "injured", "missing", "displaced"]
Certainty = Literal["estimated", "stated", "confirmed"]

NUMBERS = 20  # the most that are read in one post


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


class Amount(Struct, frozen=True, gc=False):
    count: int
    upper: int | None = None
    vague: str | None = None


class FigureReader(Protocol):
    @property
    def cues(self) -> frozenset[bytes]:
        """A post with none of them has no figure."""

    def read(self, shown: str, text: str, words: frozenset[bytes]) -> tuple[Figure, ...]:
        """`shown` is the text with its capitals, and `words` are its cues."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Qualifiers:
    """What the words around a number say of it. The patterns see its clause, with HERE for the number."""

    not_current: Rule  # history, a forecast, a statistic, a figure of speech, or the figure that is corrected
    estimated: Rule
    confirmed: Rule
    corrects: Rule
    partial: Rule

    def figure(self, kind: Kind, amount: Amount, context: str, post: str) -> Figure:
        certainty: Certainty = "stated"
        if amount.upper or self.estimated.search(context):
            certainty = "estimated"
        elif self.confirmed.search(context):
            certainty = "confirmed"
        return Figure(
            kind,
            amount.count,
            amount.upper,
            amount.vague,
            certainty=certainty,
            corrects=bool(self.corrects.search(post) or self.corrects.search(context)),
            partial=bool(self.partial.search(context)),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class FigureRules(Qualifiers):
    """A reader that is made of patterns. From `readings` on, they see a clause with HERE for the number."""

    number: Rule  # has the group "implied" for a noun that means one person
    amount: Callable[[Match[str]], Amount]  # of a match of `number`
    clause_break: Rule
    adds: Rule  # what stands between two numbers that make one figure: "2 soldiers and 3 civilians"
    opens_range: Rule  # in the first of them, it makes them a range
    readings: tuple[tuple[Kind, Rule], ...]  # the first that matches gives the kind
    continues: Rule  # it is of the kind of the figure before it
    last_item: Rule  # it ends a list, with no verb of its own
    who: Rule  # its group is the noun

    @cached_property
    def cues(self) -> frozenset[bytes]:
        return frozenset(word for _, rule in self.readings for word in rule.cues[0])

    def read(self, shown: str, text: str, words: frozenset[bytes]) -> tuple[Figure, ...]:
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
            context = around(number, max(start, used), end, mark)
            found = next(((kind, match) for kind, rule in readings if (match := rule.search(context))), None)
            if found is None and figures and used > start and (match := self.continues.search(context)):
                found = figures[-1].kind, match
            if found is None:
                continue
            kind, match = found
            before = [other for other in numbers[:place] if other.start() >= used]
            used = number.end() + max(match.end() - context.index(HERE) - len(mark), 0)
            context = around(number, start, end, mark)
            if not self.not_current.search(context):
                figure = self._figure(kind, number, context, shown[start:end].strip())
                figures.append(self._summed(figure, number, before, numbers[place + 1 :], used))
        return tuple(dict.fromkeys(figures))

    def _figure(self, kind: Kind, number: Match[str], context: str, clause: str) -> Figure:
        figure = self.figure(kind, self.amount(number), context, number.string)
        who = self.who.search(context)
        return replace(figure, clause=clause, who=who[1] if who else None, implied=bool(number["implied"]))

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
        return bool(self.last_item.search(around(following, following.start(), len(number.string))))


def _clause(breaks: list[Match[str]], number: Match[str]) -> tuple[int, int]:
    start = max([each.end() for each in breaks if each.end() <= number.start()], default=0)
    end = min([each.start() for each in breaks if each.start() >= number.end()], default=len(number.string))
    return start, end
