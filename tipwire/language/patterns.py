"""What the languages' rules are made of: patterns that read `tidy` text in lower case, and their cue words."""

import re
from functools import cached_property
from re import Match, Pattern

from tipwire.language.tokens import URL

READ = 600  # characters: a long post is read by how it begins
CACHED = 1 << 14  # texts, as a story's posts are read again with each of its events
HERE = "§"  # stands for the number or phrase in question, in the patterns that read what is around it
NEAR = 140  # the characters on each side of it that they see

_BREAK = re.compile(rf"{URL}|\n")
_CREDIT = re.compile(r"\b[RM]T @\w+:?")
_PLAIN = {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": " - ", "…": "...", "İ": "I", HERE: " "}
_SPACE_OUT = bytes(byte if bytes([byte]).isalpha() else ord(" ") for byte in range(256))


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


def around(match: Match[str], start: int, end: int, mark: str = HERE) -> str:
    """The text near a match and within these bounds, with the mark in its place."""
    before = match.string[max(start, match.start() - NEAR) : match.start()]
    after = match.string[match.end() : min(end, match.end() + NEAR)]
    return (before + mark + after).strip()
