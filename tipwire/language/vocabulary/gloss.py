"""Glosses a clause: each word or phrase becomes one letter, which says what part it may play in a toll.

    N  a number           n  an implied "one"    Y  a year           P  people           Z  animals
    H  a noun of harm     V  a verb of harm      K  a cause of harm  R  "rises"          X  something else is told
    t  an article         o  "of"                T  "to"             i  a preposition    &  "and"
    I  "including"        w  any other word      h  H after "were"   , : -  punctuation

So "mueren al menos treinta y dos personas en Lima" is "VNPiw", and "32人が死亡" is "NPV".
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from tipwire.language.figures import Kind
from tipwire.language.vocabulary import Vocabulary
from tipwire.language.vocabulary.phrases import Patterns, bare, fold, forms, phrases

DIGITS = r"\d{1,3}(?:[.,' ]\d{3})+(?!\d)|\d\d?(?:,\d\d)+,\d{3}|\d+(?:[.,]\d\d?(?!\d))?"
YEAR = re.compile(r"(?<![\d.,/])(?:19|20|١٩|٢٠)\d\d(?![\d/])")
SHORTEST_STEM = 3  # before an ending, in a word that is known only by it

_DECIMAL = re.compile(r"\d+[.,]\d\d?")
_AGE = r"\(\d\d?\)"
_NO_COUNT = r"[@$€£]\w+(?:[.,]\d+)*|\d+(?:[:/h]\d+)+|[a-zа-я]+[-_]?\d+|\d[\d.,]*(?: ?[%$€£°º]|-[^\W\d]+)|\b0\d+"
_FILLER, _MEASURE, _LABEL, _VICTIMS, _SCALE, _VAGUE = "fULvSQ"  # these do not outlast the glossing
_MEASURED = re.compile(f"(?:[-T&]N)?{_MEASURE}")  # what follows the 5 in "5 and 7 years"
_OF_MEASURE = re.compile(f"(?<=P)oN{_MEASURED.pattern}")  # "children of 5 and 7 years"


class Sense(NamedTuple):
    part: str
    kind: Kind | None = None
    value: float = 0  # of a number, or of a noun that holds one


class Word(NamedTuple):
    part: str
    start: int
    end: int
    kind: Kind | None = None
    value: float = 0
    vague: bool = False
    guessed: bool = False  # a plural that may be people


class Glossary:
    def __init__(self, vocabulary: Vocabulary) -> None:
        script = vocabulary.script
        self._script = script
        word = f"{Patterns(vocabulary).letter}+" if script.spaced else r"[a-z]+|[\w\u0e31-\u0e4e]"
        digits = DIGITS if script.spaced else DIGITS.replace("' ", "")
        self._token = re.compile(
            rf"(?P<age>{_AGE})|{_NO_COUNT}|(?P<digits>{digits})|{word}|(?<![^\W\d])-|[,:()\[\]/&+~]"
        )
        self._prefixes = sorted(forms(script.prefixes), key=len)
        self._ands = tuple(forms(vocabulary.grammar.ands))
        self._plurals = tuple(forms(vocabulary.grammar.plurals))
        self._adjectives = tuple(forms(vocabulary.grammar.adjectives))
        written = self._senses(vocabulary)
        unaccented = {bare(phrase): sense for phrase, sense in written.items() if script.drops_accents}
        self._known = {
            phrase: it for phrase, it in unaccented.items() if phrase.partition(" ")[0] not in self._ands
        } | written
        self._longest = max(phrase.count(" ") for phrase in self._known) + 1
        numerals = (phrase for phrase, sense in self._known.items() if sense.part in ("N", _SCALE) and sense.value)
        self._numeral = re.compile("|".join(sorted([*numerals, *self._ands], key=len, reverse=True)))

    def gloss(self, clause: str) -> list[Word]:
        """The clause is tidy and in lower case."""
        words = _with_whole_numbers(list(self._words(fold(clause))), clause)
        words = _without_fillers(words)
        words = self._with_unlisted_people(_with_only_counts(words, clause), clause)
        return list(_with_implied(_with_victims(words)))

    def _with_unlisted_people(self, words: list[Word], clause: str) -> list[Word]:
        read: list[Word] = []
        for word in words:
            if word.part == "w" and read and clause[read[-1].end : word.start] in (" ", "-"):
                last, text = read[-1], fold(clause[word.start : word.end])
                is_means = len(read) > 1 and read[-2].part == "i"  # "killed with 15 stabs"
                if last.part == "N" and last.value > 1 and text.endswith(self._plurals) and not is_means:
                    word = word._replace(part="P", guessed=True)
                elif last.part == "P" and text.endswith(self._adjectives):
                    word = word._replace(part="P")
            read.append(word)
        return read

    def _senses(self, vocabulary: Vocabulary) -> dict[str, Sense]:
        """Of a phrase that is in two lists, the later sense counts."""
        grammar, numbers = vocabulary.grammar, vocabulary.numbers
        parts = {
            _FILLER: grammar.fillers,
            "t": grammar.articles,
            "i": grammar.prepositions,
            "o": grammar.of,
            "T": grammar.to,
            "&": grammar.ands,
            ",": grammar.pauses,
            "I": grammar.including,
            "R": grammar.rises,
            "P": grammar.people,
            "Z": grammar.animals,
            _MEASURE: grammar.measures,
            _LABEL: grammar.labels,
            "X": f"{grammar.others}, {vocabulary.truth.negations}",
        }
        lists = [(Sense(part), listed) for part, listed in parts.items()]
        lists.append((Sense(_VICTIMS, "dead"), grammar.victims))
        for kind, harm in vocabulary.harm.items():
            lists += [(Sense("K", kind), harm.causes), (Sense("H", kind), harm.nouns), (Sense("V", kind), harm.verbs)]
        for first, step, listed in (1, 1, numbers.units), (20, 10, numbers.tens), (100, 100, numbers.hundreds):
            lists += [(Sense("N", None, first + step * place), entry) for place, entry in enumerate(phrases(listed))]
        lists += [(Sense(_SCALE, None, value), listed) for value, listed in numbers.scales.items()]
        lists += [(Sense(_VAGUE, None, value), listed) for value, listed in numbers.vague.items()]
        lists.append((Sense("N"), numbers.none))
        senses = {self._key(form): sense for sense, listed in lists for form in forms(listed)}
        for value, listed in (1, numbers.one), (2, numbers.two):
            for key in map(self._key, forms(listed)):
                sense = senses.get(key, Sense("P"))
                senses[key] = sense._replace(part="n" if sense.part in "tN" else sense.part, value=value)
        return senses

    def _key(self, form: str) -> str:
        return form if "*" in form else " ".join(token[0] for token in self._token.finditer(form))

    def _words(self, clause: str) -> Iterator[Word]:
        tokens = list(self._token.finditer(clause))
        texts = [token[0] for token in tokens]
        place = unknown = 0
        while place < len(tokens):
            token = tokens[place]
            prefix, sense, length = self._longest_phrase(texts[place : place + self._longest])
            if token["digits"]:
                sense = Sense("N", None, value_of(token[0]))
            elif token["age"]:
                sense = Sense(_FILLER)
            elif sense.part == "w" and clause.endswith(" #", 0, token.start()) and texts[place - 1][-1].isdigit():
                sense = Sense("i")  # a tag after a number is not what it counts
            if prefix.startswith(self._ands):
                yield Word("&", token.start(), token.start())
            place += length
            unknown = unknown + 1 if sense.part == "w" else 0
            if self._script.spaced or not unknown or unknown % round(self._script.word_length + 1) == 1:
                yield Word(sense.part, token.start(), tokens[place - 1].end(), sense.kind, sense.value)

    def _longest_phrase(self, texts: list[str]) -> tuple[str, Sense, int]:
        """The one that these words begin with: its prefix, its sense and how many words it takes."""
        prefixes = ["", *(prefix for prefix in self._prefixes if texts[0].startswith(prefix))]
        for length in range(len(texts), 0, -1):
            phrase = " ".join(texts[:length])
            for prefix in prefixes:
                if sense := self._known.get(phrase.removeprefix(prefix)):
                    return prefix, sense, length
        for prefix in prefixes:
            if sense := self._guess(texts[0].removeprefix(prefix)):
                return prefix, sense, 1
        return prefixes[-1], Sense(_PUNCTUATION.get(texts[0], "w")), 1

    @lru_cache(1 << 14)  # noqa: B019 (glossaries live for ever)
    def _guess(self, word: str) -> Sense | None:
        """By its stem, as a number in one word such as "zweiundvierzig", or by its ending."""
        stems = (word[:length] + "*" for length in range(len(word), 1, -1))
        if stem := next(filter(self._known.__contains__, stems), None):
            return self._known[stem]
        pieces = self._numeral.findall(word)
        if "".join(pieces) == word and len(numerals := [it for it in pieces if it not in self._ands]) > 1:
            return Sense("N", None, _total([self._known[numeral] for numeral in numerals]))
        endings = ("*" + word[start:] for start in range(SHORTEST_STEM, len(word)))
        return next(filter(None, map(self._known.get, endings)), None)


_PUNCTUATION = dict.fromkeys(",()[]/", ",") | {":": ":", "-": "-", "~": "-", "&": "&", "+": _FILLER}


def value_of(digits: str) -> float:
    """In any script. A point or comma parts thousands, unless only one or two digits follow."""
    return float(digits.replace(",", ".") if _DECIMAL.fullmatch(digits) else "".join(filter(str.isdigit, digits)))


def _total(numerals: list[Sense] | list[Word]) -> float:
    total = group = 0.0
    for numeral in numerals:
        if numeral.part != _SCALE:
            group += numeral.value
        elif numeral.value > total:
            total, group = (total + group or 1) * numeral.value, 0
        else:
            total, group = total + (group or 1) * numeral.value, 0
    return total + group


def _with_whole_numbers(words: list[Word], clause: str) -> list[Word]:
    """Joins "treinta y dos", "3 mil" and "1万2000". The "of" in "dozens of" goes."""
    joined: list[Word] = []
    numerals: list[Word] = []
    for word in words:
        if word.part == "o" and numerals and numerals[-1].part in (_SCALE, _VAGUE):
            numerals = []
        elif word.part in ("N", "n", _SCALE, _VAGUE):
            if numerals and _goes_on(numerals[-1], word, clause):
                joined = [earlier for earlier in joined if earlier.start < numerals[0].start]
                numerals.append(word)
            else:
                numerals = [word]
            part = "n" if word.part == "n" and len(numerals) == 1 else "N"
            vague = numerals[0].part == _VAGUE or (numerals[0].part == _SCALE and numerals[0].value >= 10**6)
            joined.append(Word(part, numerals[0].start, word.end, None, _total(numerals), vague))
        else:
            joined.append(word)
            numerals = numerals if word.part == "&" else []
    return joined


def _goes_on(last: Word, word: Word, clause: str) -> bool:
    """Whether two numerals are one number, as "two and three" are not."""
    is_next = not clause[last.end : word.start].strip(" -")
    if word.part == _SCALE:
        return is_next and last.value > 0
    if _VAGUE in (last.part, word.part) or not word.value:
        return False
    if last.part == _SCALE:
        return word.value < last.value
    if clause[last.start : last.end].isdigit() or clause[word.end - 1].isdigit():
        return False
    is_round = last.value % 10 == 0 and word.value < min(last.value, 100 if last.value >= 100 else 20)
    return is_round or (0 < last.value < 10 and word.value % 10 == 0 and word.value >= (10 if is_next else 20))


def _without_fillers(words: list[Word]) -> list[Word]:
    """After one, a participle is a verb: "were injured"."""
    kept: list[Word] = []
    for before, word in zip([None, *words], words, strict=False):
        is_passive = word.part == "H" and before and before.part == _FILLER and kept and kept[-1].part in "PwN"
        if word.part != _FILLER:
            kept.append(word._replace(part="h") if is_passive else word)
    return kept


def _with_only_counts(words: list[Word], clause: str) -> list[Word]:
    """Years, measures, labels and fractions count nobody."""
    parts = " " + "".join(word.part for word in words) + " "
    ages = {place for age in _OF_MEASURE.finditer(parts) for place in range(*age.span())}
    counts = []
    for place, word in enumerate(words, 1):
        before, after = parts[place - 1], parts[place + 1 :]
        if word.part == "N" and before != _LABEL and _is_year(clause[word.start : word.end], before, after):
            counts.append(word._replace(part="Y"))
        elif place in ages or (word.part == _MEASURE and before in "Nn"):
            continue
        elif word.part in "Nn" and (before == _LABEL or _MEASURED.match(after) or not _is_whole(word)):
            counts.append(Word("w", word.start, word.start))
        else:
            counts.append(Word("w", word.start, word.start) if word.part in (_MEASURE, _LABEL) else word)
    return counts


def _is_whole(word: Word) -> bool:
    return abs(word.value - round(word.value)) < 0.001


def _is_year(digits: str, before: str, after: str) -> bool:
    if not YEAR.fullmatch(digits):
        return False
    if _MEASURE in (before, after[0]):
        return True
    counts_people = after[0] in ("P", "H", _VICTIMS)
    if int(digits) == 2000:
        return before in "io" and not counts_people
    return before == "i" or not (counts_people or before in "TR" or (after[0] == "h" and before != "o"))


def _with_victims(words: list[Word]) -> list[Word]:
    """They are the dead in "rises to 30 victims" and "the victims rise", and elsewhere just people."""
    parts = "".join(word.part for word in words)
    read = []
    for place, word in enumerate(words):
        if word.part == _VICTIMS:
            before, after = parts[:place], parts[place:]
            is_toll = "R" in before[-5:] or ("R" in after and not before.endswith(("N", "n")))
            word = word._replace(part="H") if is_toll else word._replace(part="P", kind=None)
        read.append(word)
    return read


def _with_implied(words: list[Word]) -> Iterator[Word]:
    """A noun that holds a number gets it, unless one is written. An article is "one" only before people or harm."""
    parts = "".join(word.part for word in words)
    for place, word in enumerate(words):
        before, after = parts[:place], parts[place + 1 :]
        if word.part == "n" and not re.match("w?P|H", after):
            word = word._replace(part="t")
        elif word.part == "n" and after[0] == "H":
            word = word._replace(part="N")
        elif word.part in "PHh" and word.value and not re.search("[Nn][Pwo]{0,2}$", before) and after[:1] != "N":
            yield word._replace(part="n" if (word.part, word.value) == ("P", 1) else "N", kind=None)
        yield word
