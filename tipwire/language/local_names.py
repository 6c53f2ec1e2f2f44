"""What a language other than English calls the gazetteer's places, and how those names are found in its text."""

import html
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import regex
from msgspec import Struct

from tipwire.core.errors import TipwireError
from tipwire.language.gazetteer import LONGEST_TEXT, Name, Span, gazetteer, unpack
from tipwire.language.tokens import URL, sanitise
from tipwire.models import LOCAL_NAMES, SHIPPED

FOLDER = SHIPPED / "en" / LOCAL_NAMES
SUFFIX = ".msgpack.gz"
SHORTEST_STEM = 2  # characters that are left of a word without its clitics

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー"
_PIECE = regex.compile(
    rf"{URL}|@\w+|(?P<tag>#\w+)|(?P<run>[{_UNSPACED}]+)|(?P<initials>(?:\p{{Lu}}\.){{2,}}|(?:\p{{Lu}}{{2}}\. ?){{2}})"
    rf"|(?P<word>[[\p{{L}}\p{{N}}\p{{M}}\u200c\u200d]--[{_UNSPACED}]]+)"
    rf"|(?P<mark>[,.:;!?|()\"/«»“”،、。।\n]|(?<= )[-–—])",
    regex.VERSION1,
)
# No word ends within one of these: a run of katakana, or a Thai consonant with its vowels.
_UNIT = regex.compile(r"[\p{Katakana}ー]+|[เ-ไ]?.[\p{M}ะาๅ]*")
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Arabic}])\p{Mn}+|[\u0301\u093c\u0640\u200c\u200d]")
# Letters that writers use for one another.
_LETTERS = dict(zip("ıёґةىیکۀँॉীূヶ", "iегهييكهंाিুケ", strict=True)) | {"ß": "ss"}


class Word(NamedTuple):
    written: str
    key: str


class Cues(Struct):
    """The words that show a name to be a place, or not one. Each is a key."""

    before: frozenset[str]  # "in Paris", "the city of Paris"
    after: frozenset[str]  # the same, where they follow the name
    links: frozenset[str]  # articles and "of", which may stand between a cue and its name
    events: frozenset[str]  # on either side: "Paris floods", "the hospital of Paris"
    games: frozenset[str]  # in a post with one of these, a bare name is a team
    titles: frozenset[str]  # before a person's name
    honorifics: frozenset[str]  # after one


class LocalNames(Struct, dict=True, eq=False):
    """These go before the gazetteer's own names, which serve for the rest."""

    names: dict[str, Name]  # by key. One with no sites is a word, which a name must not be cut out of
    forms: dict[str, str]  # the name that each inflected form stands for
    cues: Cues
    prefixes: dict[str, str]  # clitics, each with what it swallows of the word
    suffixes: frozenset[str]
    variants: dict[str, str]  # the simplified character for each traditional one
    home: frozenset[str]  # the countries where the language is written, or much reported on
    capital_nouns: bool
    landmarks: dict[str, tuple[int, ...]]  # the surest names as they are written, with the levels of `countries`
    sites: int  # how many the gazetteer had, as the names give their numbers
    credit: str
    format: Literal[1] = 1

    def entry(self, name: str) -> Name | None:
        """Of the gazetteer's names, those that are only second names are too often another language's."""
        if own := self.names.get(name):
            return own
        common = gazetteer().names.get(name)
        return common if common and (common.sites or not common.lesser) else None

    def fold(self, word: str) -> str:
        """A word's key: in lower case, without accents, and in one of its spellings."""
        if word.isascii():
            return word.lower()
        plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", word)))
        return plain.lower().translate(self._letters)

    def key(self, name: str) -> str:
        pieces = _PIECE.finditer(unicodedata.normalize("NFKC", name))
        return " ".join(self.fold(_undotted(piece[0])) for piece in pieces if piece.lastgroup != "mark")

    def split(self, text: str) -> list[Word]:
        """Words and punctuation. A name stands apart from its clitics, and from its neighbours in unspaced scripts."""
        words: list[Word] = []
        for piece in _PIECE.finditer(unicodedata.normalize("NFKC", html.unescape(text[:LONGEST_TEXT]))):
            if piece.lastgroup == "tag":
                words += self.split(" ".join(map(_capitalised, sanitise(piece[0]).split())))
                words.append(Word("#", "#"))
            elif piece.lastgroup == "run":
                words += self._segments(piece[0])
            elif piece.lastgroup == "mark":
                words.append(Word(piece[0], "," if piece[0] == "،" else piece[0]))
            elif piece.lastgroup:
                words += _parts(self, _undotted(piece[0]))
        return words

    def spans(self, keys: list[str]) -> list[Span]:
        """The start, end and key of each name. The longest wins."""
        found, reached, openers = [], 0, gazetteer().openers
        for start, first in enumerate(keys):
            if start < reached:
                continue
            longest = max(self._openers.get(first, 1), openers.get(first, 1))
            for end in range(min(start + longest, len(keys)), start, -1):
                phrase = " ".join(keys[start:end])
                if self.entry(name := self.forms.get(phrase, phrase)):
                    found.append((start, reached := end, name))
                    break
        return found

    def without_clitics(self, word: str) -> list[Word]:
        key = self.fold(word)
        if not (self.prefixes or self.suffixes) or key in self._vocabulary:
            return [Word(word, key)]
        for prefix, swallowed in self.prefixes.items():
            stem = swallowed + key.removeprefix(prefix)
            if key.startswith(prefix) and len(stem) > SHORTEST_STEM and stem in self._vocabulary:
                return [Word(prefix, prefix), Word(swallowed + word[len(prefix) :], stem)]
        for cut in range(len(key) - 1, SHORTEST_STEM - 1, -1):
            if key[cut:] in self.suffixes and key[:cut] in self._vocabulary:
                return [Word(word[:cut], key[:cut]), Word(word[cut:], key[cut:])]
        return [Word(word, key)]

    def _segments(self, run: str) -> Iterator[Word]:
        """From the left, the longest known word each time."""
        units = _UNIT.findall(run)
        keys = [unit.translate(self._letters) for unit in units]
        start = 0
        while start < len(units):
            end = min(start + self._longest.get(keys[start][0], 1), len(units))
            while end > start + 1 and "".join(keys[start:end]) not in self._vocabulary:
                end -= 1
            yield Word("".join(units[start:end]), "".join(keys[start:end]))
            start = end

    @cached_property
    def _letters(self) -> dict[int, str]:
        return str.maketrans(_LETTERS | self.variants)

    @cached_property
    def _openers(self) -> dict[str, int]:
        """The first words of longer names, and the most words that such a name has."""
        longer = sorted((name.count(" ") + 1, name) for name in (*self.names, *self.forms) if " " in name)
        return {name.partition(" ")[0]: length for length, name in longer}

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        cues = self.cues
        words = [word for name in self.names for word in name.split(" ")]
        return frozenset(words).union(cues.before, cues.after, cues.events, cues.games, cues.titles, cues.honorifics)

    @cached_property
    def _longest(self) -> dict[str, int]:
        """The length of the longest word that begins with each character."""
        return {word[0]: len(word) for word in sorted(self._vocabulary, key=len)}


@cache
def local_names(lang: str, folder: Path = FOLDER) -> LocalNames | None:
    """None for English, and for a language that has only the gazetteer's own names."""
    path = folder / f"{lang}{SUFFIX}"
    if not (lang.isalpha() and path.exists()):
        return None
    names = unpack(path, LocalNames)
    if names.sites != len(gazetteer().sites):
        raise TipwireError(f"{path} was built for another gazetteer: run tipwire model train place-names")
    return names


_parts = lru_cache(1 << 14)(LocalNames.without_clitics)


def _undotted(word: str) -> str:
    """As "EEUU" for "EE. UU."."""
    return word.replace(".", "").replace(" ", "")


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:]
