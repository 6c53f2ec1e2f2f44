"""One grammar of tolls for every language. It reads a clause's gloss, in which word order is all that is left."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from tipwire.language.figures import NUMBERS, Amount, Figure, Kind, Qualifiers
from tipwire.language.patterns import HERE, Rule
from tipwire.language.vocabulary import Vocabulary
from tipwire.language.vocabulary.gloss import DIGITS, YEAR, Glossary, Word, value_of

MOST = {"dead": 10**6, "injured": 10**6, "missing": 10**6, "displaced": 10**8}  # as many is a figure of speech
FEW = 4
WIDEST_RANGE = 5  # the factor between its ends

_WHO = "(?:o?t?w?P++(?:&P++)?(?!Z))"
_WHERE = "(?:[ioT](?:t?[wZ]{1,5}|[nt]?P+w?))"
_ASIDE = "(?:,?I[^,HVhK]{1,8},?)"
_HARMED = (  # what follows a number: "dead", "people, among them 2 children, died", "people in the bus were killed"
    f"(?:t?[Hh]|(?<=RTN)PtH|{_ASIDE}?V|{_ASIDE}[Hh]|{_WHO}{_ASIDE}?[Hh]|{_WHO}w{{0,3}}{_WHERE}{{0,4}}{_ASIDE}?[hV])"
)
_ENDS = "(?=$|[-,:&iTIRHhVK])"
_NOT_ANOTHERS = f"(?!t?[Hh](?!:?N)|{_WHO}?[HhV](?!:?N)|{_WHO}?X|[-T]N)"
_COUNTED = f"{_NOT_ANOTHERS}(?:{_WHO}|{_ENDS})"

_NUMBER_FIRST = (  # "30 dead", "2 soldiers and 3 civilians were killed", "20 to 30 injured"
    f"(?:(?P<low>N)[-T&](?=N)|(?P<others>(?:[Nn]P+&P?)+)(?=[Nn]P))?"
    f"(?P<number>(?<!nPo)N(?!(?<=PoN)V)|N(?=P)|n(?!P+[HV]Nw?P++(?![HhVX])))(?>{_HARMED})(?![ot]*Z)"
)
_HARM_FIRST = (  # "kills 30", "died in the fire 30 people", "injured: 30"
    f"(?<!Z)(?:[HhVK]P?|[Hh],(?=NP$)|[VK]{_WHERE}{{1,2}}(?=[Nn]w?P)|[HhV](?:{_WHERE}{{1,3}}(?=:N(?:$|,)))?:(?=NP?{_ENDS}))"
    f"(?P<number>[Nn]){_COUNTED}(?P<others>(?:&P?[Nn](?!{_HARMED}){_WHO}{_ENDS})*)"
)
_RISES_TO = (  # "the dead in the flood rise from 20 to 30"
    f"(?<!Z)(?:[Hh]|V(?=R))(?![ot]*Z)[^NHhVKX]{{0,14}}?(?:[oi]N|NPi)?(?:R[oi]?t?|Tt?|(?=NP?T?R))(?P<number>N){_COUNTED}"
)
_MIXED = re.compile("N[Hh]&[Hh](?!:?[Nn])")
_READINGS = [re.compile(pattern) for pattern in (_NUMBER_FIRST, _HARM_FIRST, _RISES_TO)]


@dataclass(frozen=True, eq=False, kw_only=True)
class TollReader(Qualifiers):
    vocabulary: Vocabulary
    cues: frozenset[bytes]
    harm: Rule  # a clause without it is not glossed
    clause_break: Rule
    past: Rule  # from its clause on, the post is history
    worst: Rule
    since: Rule  # a year that the worst is compared with
    denials: tuple[Rule, ...]  # a clause with one states no toll
    illness: Rule

    @cached_property
    def glossary(self) -> Glossary:
        return Glossary(self.vocabulary)

    def read(self, shown: str, text: str, words: frozenset[bytes]) -> tuple[Figure, ...]:
        figures: list[Figure] = []
        for start, end in self._clauses(text):
            clause = text[start:end]
            if self.worst.search(clause):
                clause = self.since.pattern.sub(lambda since: " " * len(since[0]), clause)
            gloss = self.glossary.gloss(clause) if self.harm.search(clause) or YEAR.search(clause) else []
            if self.past.search(clause) or any(word.part == "Y" for word in gloss):
                break
            if any(rule.is_cued(words) and rule.search(clause) for rule in self.denials):
                continue
            found = islice(self._figures(gloss, clause, text), NUMBERS)
            figures += [replace(figure, clause=shown[start:end].strip()) for figure in found]
        if self.illness.search(text):
            figures = [figure for figure in figures if figure.kind != "injured"]
        return tuple(dict.fromkeys(figures))

    def size(self, written: str) -> float:
        """Of a hazard."""
        if re.fullmatch(DIGITS, written):
            return value_of(written)
        return max((word.value for word in self.glossary.gloss(written)), default=0)

    def _clauses(self, text: str) -> Iterator[tuple[int, int]]:
        start = 0
        for pause in self.clause_break.pattern.finditer(text):
            yield start, pause.start()
            start = pause.end()
        yield start, len(text)

    def _figures(self, words: list[Word], clause: str, post: str) -> Iterator[Figure]:
        for match in _readings("".join(word.part for word in words)):
            number = words[match.start("number")]
            kind = next(word.kind for word in words[match.start() : match.end()] if word.kind)
            context = clause[: number.start] + HERE + clause[number.end if number.part == "N" else number.start :]
            amount = _amount(match, words, clause)
            if _is_sure(kind, amount, match, words) and not self.not_current.search(context):
                figure = self.figure(kind, amount, context, post)
                yield replace(figure, implied=number.part == "n" and amount.count == 1)


def _readings(gloss: str) -> Iterator[re.Match[str]]:
    """From left to right. A word serves one figure: in "30 dead 80 injured", 80 are not dead."""
    readings = _READINGS if "R" in gloss else _READINGS[:-1]
    place = 0
    while matches := [match for reading in readings if (match := reading.search(gloss, place))]:
        first = min(matches, key=lambda match: (match.start(), -match.end()))
        yield first
        place = first.end()


def _is_sure(kind: Kind, amount: Amount, match: re.Match[str], words: list[Word]) -> bool:
    """Anything may be missing or evacuated, and "30 dead and injured" is the toll of neither."""
    if kind in ("missing", "displaced") and any(word.guessed for word in words[match.start() : match.end()]):
        return False
    is_mixed = amount.count > FEW and _MIXED.match(match.string, match.start("number"))
    return amount.count < MOST[kind] and not is_mixed


def _amount(match: re.Match[str], words: list[Word], clause: str) -> Amount:
    number, groups = words[match.start("number")], match.groupdict()
    count = round(number.value)
    if number.vague:
        return Amount(count, vague=clause[number.start : number.end])
    if groups.get("others"):
        others = words[match.start("others") : match.end("others")]
        return Amount(count + round(sum(word.value for word in others if word.part in "Nn")))
    low = round(words[match.start("low")].value) if groups.get("low") else 0
    is_range = low < count <= WIDEST_RANGE * low and "R" not in match.string
    return Amount(low, count) if is_range else Amount(count)
