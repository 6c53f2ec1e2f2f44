"""Reads a vocabulary's lists of phrases: as the forms that they stand for, or as patterns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from tipwire.language.patterns import HERE, tidy
from tipwire.language.vocabulary import Vocabulary

GAP = "…"
NEVER = "(?!)"

_SEPARATOR = re.compile(r"[,\n]")
_CHOICE = re.compile(r"\(([^()]*)\)")
_PIECE = re.compile(rf"[^{GAP}{HERE}]+")
_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_SAME = {"ا": "آأإ", "ه": "ة", "ي": "ىی", "ك": "ک", "е": "ё", "i": "ı"}  # letters that are typed for each other
_FOLDS = str.maketrans({other: letter for letter, others in _SAME.items() for other in others})


def phrases(*lists: str) -> list[str]:
    """With their letters and punctuation as in tidy, folded text."""
    written = (phrase.strip() for listed in lists for phrase in _SEPARATOR.split(listed))
    return [phrase if phrase.isascii() else _PIECE.sub(_plain, phrase) for phrase in written if phrase]


def forms(listed: str) -> list[str]:
    """Every wording that a list stands for."""
    return [form for phrase in phrases(listed) for form in _spelt_out(phrase)]


def _spelt_out(phrase: str) -> Iterator[str]:
    if not (choice := _CHOICE.search(phrase)):
        yield " ".join(phrase.split())
        return
    for option in _options(choice):
        yield from _spelt_out(phrase[: choice.start()] + option + phrase[choice.end() :])


def bare(form: str) -> str:
    """Without its accents."""
    return form if form.isascii() else unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", form)))


def fold(text: str) -> str:
    return text.translate(_FOLDS)


class Patterns:
    """Makes the patterns of one language."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        script, numbers = vocabulary.script, vocabulary.numbers
        named = ",".join([*phrases(numbers.units)[1:], numbers.tens, numbers.hundreds, *numbers.scales.values()])
        numeral = "|".join(forms(named))
        self._drops_accents = script.drops_accents
        self.letter = rf"(?:[^\W\d_]|[{script.marks}])" if script.marks else r"[^\W\d_]"
        self._symbols = {letter: f"[{letter}{others}]" for letter, others in _SAME.items()}
        self._symbols |= {"ا": "[آ-ا]", "'": "['’]", "(": "(?:", "|": "|", ")": ")"}  # a range is quick to compile
        if script.spaced:
            inside = rf"[\w{script.marks}]"
            prefixes = f"(?:{'|'.join(forms(script.prefixes))})?" if script.prefixes else ""
            self._start, self._end = f"(?<!{inside}){prefixes}", f"(?:(?!{inside})|(?<!{inside}))"
            self.gap = r"[,:]?(?: [^ .!?|;,]+){0,4}? [#\"]?"
            space = r"(?:[ _-]#?|\b|(?<= )|(?= ))"  # or none, beside a gap or a word that is left out
            self._symbols |= {"*": f"{inside}*", " ": space, "#": rf"(?:\d|{numeral})[\w.,]*", GAP: self.gap}
        else:
            self._start = self._end = ""
            self.gap = rf"[^.!?|;]{{0,{round(6 * script.word_length)}}}?"
            self._symbols |= {" ": " ?", "#": rf"(?:\d|{numeral}){{1,6}} ?", GAP: self.gap}

    def any_of(self, *lists: str, slot: str = HERE) -> str:
        """A pattern for any phrase of these lists, with `slot` for §."""
        return self.one_of(phrases(*lists), slot)

    def anchors(self, *lists: str) -> str:
        """A quick pattern that matches wherever a phrase of these lists does: its longest plain stretch."""
        return self.one_of(max(_PIECE.findall(phrase), key=_least_length).strip() for phrase in phrases(*lists))

    def one_of(self, listed: Iterable[str], slot: str = HERE) -> str:
        """Phrases are grouped by their first letter, so that the pattern fails at once on most words."""
        by_letter: defaultdict[str, list[str]] = defaultdict(list)
        for phrase in dict.fromkeys(opened for each in listed for opened in _opened(_with_empty_options(each))):
            by_letter[phrase[0]].append(phrase[1:])
        if not by_letter:
            return NEVER
        notation = "|".join(f"{letter}({'|'.join(rests)})" for letter, rests in by_letter.items())
        symbols = {symbol: self._pattern(symbol) for symbol in set(notation)} | {HERE: slot}
        return f"(?:{self._start}(?:{notation.translate(str.maketrans(symbols))}){self._end})"

    def _pattern(self, symbol: str) -> str:
        if self._drops_accents and bare(symbol) != symbol:
            return f"[{symbol}{bare(symbol)}]"
        return self._symbols.get(symbol) or re.escape(symbol)


def _plain(piece: re.Match[str]) -> str:
    return fold(tidy(f".{piece[0]}.")[1:-1].lower())


def _options(choice: re.Match[str]) -> list[str]:
    return choice[1].split("|") if "|" in choice[1] else [choice[1], ""]


def _with_empty_options(phrase: str) -> str:
    """Each (s) becomes (s|), within other brackets too."""
    while _CHOICE.search(phrase):
        phrase = _CHOICE.sub(lambda choice: "{" + "/".join(_options(choice)) + "}", phrase)
    return phrase.translate(str.maketrans("{/}", "(|)"))


def _opened(phrase: str) -> Iterator[str]:
    """The phrase for each option of a bracket that it begins with."""
    if not phrase.startswith("(") or not (choice := _CHOICE.search(phrase)):
        yield phrase
        return
    for option in _options(choice):
        yield from _opened((phrase[: choice.start()] + option + phrase[choice.end() :]).lstrip())


def _least_length(piece: str) -> int:
    while _CHOICE.search(piece):
        piece = _CHOICE.sub(lambda choice: min(_options(choice), key=len), piece)
    return len(piece.strip())
