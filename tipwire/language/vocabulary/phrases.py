"""Reads a vocabulary's lists of phrases, and makes patterns of them."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby

from tipwire.language.patterns import HERE, tidy
from tipwire.language.vocabulary import Script

GAP = "…"
NEVER = "(?!)"

_SEPARATOR = re.compile(r"[,\n]")
_CHOICE = re.compile(r"\(([^()]*)\)")
_SPACED_GAP = re.compile(rf" ?{GAP} ?")
_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_PIECE = re.compile(rf"[^{GAP}{HERE}]+")
_SAME = {"ا": "أإآ", "ه": "ة", "ي": "ىی", "ك": "ک", "е": "ё", "i": "ı"}  # letters that are typed for each other
_FOLDS = str.maketrans({other: letter for letter, others in _SAME.items() for other in others})


def entries(listed: str) -> list[str]:
    return [entry.strip() for entry in _SEPARATOR.split(listed) if entry.strip()]


def forms(listed: str) -> list[str]:
    """Every phrase that a list stands for, as it would be in tidy, folded text."""
    return [_PIECE.sub(_plain, form) for entry in entries(listed) for form in _spelt_out(entry)]


def bare(form: str, script: Script) -> str:
    """As it is typed in haste."""
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", form))) if script.drops_accents else form


def fold(text: str) -> str:
    return text.translate(_FOLDS)


class Patterns:
    """Makes the patterns of one script."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self.letter = rf"[^\W\d_]|[{script.marks}]" if script.marks else r"[^\W\d_]"
        letter = rf"[\w{script.marks}]" if script.marks else r"\w"
        self._symbols = {letter: f"[{letter}{others}]" for letter, others in _SAME.items()}
        self._symbols |= {"ا": "[آ-ا]", "'": "['’]"}  # a range is quicker to compile
        if script.spaced:
            prefixes = f"{self._tree(forms(script.prefixes), '')}?" if script.prefixes else ""
            self._start, self._end = rf"(?<!{letter}){prefixes}", rf"(?:(?!{letter})|(?<!{letter}))"
            self.gap = r"[,:]?(?: [^ .!?|;,]+){0,4}? [#\"]?"
            self._symbols |= {"*": f"{letter}*", " ": "[ _-]#?", "#": rf"{letter}[\w.,]*", GAP: self.gap}
        else:
            self._start = self._end = ""
            self.gap = rf"[^.!?|;]{{0,{round(6 * script.word_length)}}}?"
            self._symbols |= {"*": "", " ": " ?", "#": r"[\d一二三四五六七八九十数]+ ?", GAP: self.gap}

    def any_of(self, *lists: str, slot: str = HERE) -> str:
        """A pattern for any phrase of these lists, with `slot` for §."""
        return self.of_forms([form for listed in lists for form in forms(listed)], slot)

    def of_forms(self, phrases: Iterable[str], slot: str = HERE) -> str:
        spellings = {_SPACED_GAP.sub(GAP, spelling) for phrase in phrases for spelling in (phrase, bare(phrase, self._script))}
        return f"(?:{self._start}{self._tree(spellings, slot)}{self._end})" if spellings else NEVER

    def anchors(self, *lists: str) -> str:
        """A quick pattern that matches wherever a phrase of these lists does: its longest plain stretch."""
        phrases = (form for listed in lists for form in forms(listed))
        return self.of_forms(max(map(str.strip, _PIECE.findall(phrase)), key=len) for phrase in phrases)

    def _tree(self, phrases: Iterable[str], slot: str) -> str:
        """Phrases share their beginnings, so that a pattern fails at once. The more literal ones are tried first."""
        branches = []
        for first, group in groupby(sorted(phrases, key=_literal_first), lambda phrase: phrase[:1]):
            symbol = slot if first == HERE else self._symbols.get(first, re.escape(first))
            rests = [phrase[1:] for phrase in group]
            branches.append(symbol + self._tree(rests, slot) if any(rests) else symbol)
        return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


def _literal_first(phrase: str) -> tuple[int, str]:
    return {"*": 1, GAP: 2, HERE: 3, "": 4}.get(phrase[:1], 0), phrase


def _spelt_out(entry: str) -> list[str]:
    choice = _CHOICE.search(entry)
    if not choice:
        return [" ".join(entry.split())]
    options = choice[1].split("|") if "|" in choice[1] else ["", choice[1]]
    spelt = (form for option in options for form in _spelt_out(entry[: choice.start()] + option + entry[choice.end() :]))
    return list(dict.fromkeys(spelt))


def _plain(piece: re.Match[str]) -> str:
    return piece[0] if piece[0].isascii() else fold(tidy(f".{piece[0]}.")[1:-1].lower())
