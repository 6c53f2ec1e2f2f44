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
FEW = 4  # before "dead and injured", these are the dead
WIDEST_RANGE = 5  # the factor between its ends

# The letters are those of `gloss`.
_WHO = "(?: o?t?w? P++ (?:&P++)? (?!Z) )"  # "of the young men and women"
_WHERE = "(?: [ioT] (?: t?[wZ]{1,5} | [nt]?P+w? ) )"  # "in the fire"
_ASIDE = "(?: ,? I [^,HVhK]{1,8} ,? )"  # ", among them 2 children,"
_ENDS = "(?= $ | [-,:&iTIRHhVK] )"  # nothing follows that a number might count
_HARMED = f"""(?:
      t?[Hh]                                          # 30 dead
    | (?<=RTN) PtH                                    # rises to 30 people the dead
    | {_ASIDE}? V | {_ASIDE} [Hh]                     # 30 died
    | {_WHO} {_ASIDE}? [Hh]                           # 30 people dead
    | {_WHO} w{{0,3}} {_WHERE}{{0,4}} {_ASIDE}? [hV]  # 30 people in the bus were killed
)"""
_COUNTED = f"""
    (?! t?[Hh] (?!:?N) | {_WHO}? [HhV] (?!:?N) )      # the number is not the next harm's: "dead, 80 injured"
    (?! {_WHO}? X | [-T]N )                           # nor of those arrested, nor the start of a range
    (?: {_WHO} | {_ENDS} )
"""

_NUMBER_FIRST = f"""
    (?: (?P<low> N ) [-T&] (?=N)                      # 20 to 30 injured
      | (?P<others> (?:[Nn]P+&P?)+ ) (?=[Nn]P)        # 2 soldiers and 3 civilians killed
    )?
    (?P<number>
          (?<!nPo) N (?! (?<=PoN) V ) | N (?=P)       # but not the age in "a man of 45 dies"
        | n (?! P+[HV] Nw?P++ (?![HhVX]) )            # nor the man in "a man injured 3 people"
    )
    (?> {_HARMED} ) (?! [ot]*Z )
"""
_HARM_FIRST = f"""
    (?<!Z)
    (?: [HhVK] P?                                     # kills 30
      | [Hh] , (?=NP$)                                # the dead, 30 people
      | [VK] {_WHERE}{{1,2}} (?=[Nn]w?P)              # died in the fire 30 people
      | [HhV] : (?= NP? {_ENDS} )                     # injured: 30
      | [HhV] {_WHERE}{{1,3}} : (?= N (?:$|,) )       # injured in the fire: 30
    )
    (?P<number> [Nn] ) {_COUNTED}
    (?P<others> (?: & P? [Nn] (?! {_HARMED} ) {_WHO} {_ENDS} )* )
"""
_RISES_TO = f"""
    (?<!Z) (?: [Hh] | V(?=R) ) (?! [ot]*Z )           # the dead
    [^NHhVKX]{{0,14}}? (?: [oi]N | NPi )?             # in the flood rise from 20
    (?: R[oi]?t? | Tt? | (?= NP?T?R ) )               # to
    (?P<number> N ) {_COUNTED}
"""
_READINGS = [re.compile(pattern, re.VERBOSE) for pattern in (_NUMBER_FIRST, _HARM_FIRST, _RISES_TO)]
_MIXED = re.compile("N[Hh]&[Hh](?!:?[Nn])")  # "30 dead and injured"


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
