"""What the languages' rules are made of: patterns that read `tidy` text in lower case, and their cue words."""

import re
import unicodedata
from functools import cached_property, lru_cache
from re import Match, Pattern

from tipwire.language.tokens import URL

READ = 600  # characters: a long post is read by how it begins
CACHED = 1 << 14  # texts, as a story's posts are read again with each of its events
RECENT = 1 << 10  # texts, as several rules read one in turn
HERE = "§"  # stands for the number or phrase in question, in the patterns that read what is around it
NEAR = 140  # the characters on each side of it that they see

_BREAK = re.compile(rf"{URL}|\n")
_CREDIT = re.compile(r"\b[RM]T @\w+:?")
_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": " - ", "İ": "I", HERE: " "}
_PLAIN |= {"。": ". ", "।": ". ", "、": ",", "،": ",", "٬": ",", "٫": ".", "؛": ";", "؟": "?", "\u200c": " "}
_PLAIN |= dict.fromkeys("«»„「」『』", '"')
_PLAIN |= dict.fromkeys("\u0640\u064b\u064c\u064d\u064e\u064f\u0650\u0651\u0652", "")  # Arabic's optional marks
_PLAIN |= dict.fromkeys("\u200b\u200e\u200f\u202a\u202b\u202c\u2066\u2067\u2069", "")  # invisible
_NOT_PLAIN = re.compile(f"[{''.join(_PLAIN)}]")
_SPACE_OUT = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


class Rule:
    """A pattern that is tried only on a text with a cue from each list. It is compiled when first tried."""

    def __init__(self, pattern: str, *cues: str) -> None:
        self._source = pattern
        self.cues = [frozenset(words.encode().split()) for words in cues]

    @cached_property
    def pattern(self) -> Pattern[str]:
        return re.compile(self._source)

    def is_cued(self, words: frozenset[bytes]) -> bool:
        for cues in self.cues:  # noqa: SIM110 (a loop is twice as quick)
            if cues.isdisjoint(words):
                return False
        return True

    def search(self, text: str) -> Match[str] | None:
        return self.pattern.search(text)


def any_of(words: str) -> str:
    """A pattern for one of these words, in which "_" is a space. Grouping by first letter makes it quick to fail."""
    by_letter: dict[str, list[str]] = {}
    for word in words.split():
        letter = word[0] if word[0].isalpha() else ""
        by_letter.setdefault(letter, []).append(word.removeprefix(letter).replace("_", " "))
    return "(?:" + "|".join(f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items()) + r")\b"


@lru_cache(RECENT)
def cue_words(text: str) -> frozenset[bytes]:
    """Its runs of ASCII letters, in lower case. Bytes split several times faster than a pattern would."""
    return frozenset(text[:READ].encode(errors="replace").lower().translate(_SPACE_OUT).split())


def word_count(text: str) -> int:
    return len(text.split())


@lru_cache(RECENT)
def tidy(text: str) -> str:
    """The start of a text with plain punctuation and spaces, without repost marks, and with "|" for links and lines."""
    text = _BREAK.sub(" | ", text[:READ]).replace("&nbsp;", " ")
    if "T @" in text:
        text = _CREDIT.sub(" | ", text)
    if not text.isascii():
        text = _NOT_PLAIN.sub(lambda mark: _PLAIN[mark[0]], unicodedata.normalize("NFKC", text))[:READ]
    return " ".join(text.split()).strip("| ")


def around(match: Match[str], start: int, end: int, mark: str = HERE) -> str:
    """The text near a match and within these bounds, with the mark in its place."""
    before = match.string[max(start, match.start() - NEAR) : match.start()]
    after = match.string[match.end() : min(end, match.end() + NEAR)]
    return (before + mark + after).strip()
