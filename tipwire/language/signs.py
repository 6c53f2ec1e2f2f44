"""Counts the signs in a post, such as an order to leave or a word of sympathy. `signs.toml` has their words."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from importlib.resources import files

from tipwire.language import WITHOUT_SPACES, Language
from tipwire.language.patterns import READ

SIGNS = (
    "now", "order", "evacuation", "alert", "attack", "worsening", "trapped", "plea", "rescue", "harm", "damage",
    "closure", "hazard", "responders", "sympathy", "relief", "aftermath",
)  # fmt: skip


class SignReader:
    """Finds the phrases of one language by their tokens."""

    def __init__(self, phrases: dict[str, str], language: Language) -> None:
        self._tokenise = language.tokenise
        self._by_first: defaultdict[int, set[tuple[str, tuple[int, ...]]]] = defaultdict(set)
        for phrase, sign in phrases.items():
            first, *rest = self._tokens(phrase)
            self._by_first[first].add((sign, tuple(rest)))

    def count(self, text: str) -> Counter[str]:
        """How many different phrases of each sign the text has."""
        tokens = self._tokens(text[:READ])
        found = {
            (sign, token, rest)
            for after, token in enumerate(tokens, 1)
            if token in self._by_first
            for sign, rest in self._by_first[token]
            if all(other in tokens[after : after + len(rest) + 1] for other in rest)
        }
        return Counter(sign for sign, _, _ in found)

    def _tokens(self, text: str) -> list[int]:
        return memoryview(*self._tokenise.packed([text])).cast("i").tolist()


class UnspacedSignReader:
    """Finds them by their characters, as text without spaces is cut differently in each context."""

    def __init__(self, phrases: dict[str, str]) -> None:
        self._signs = {_plain(phrase): sign for phrase, sign in phrases.items()}

    def count(self, text: str) -> Counter[str]:
        text = _plain(text[:READ])
        return Counter(sign for phrase, sign in self._signs.items() if phrase in text)


@cache
def sign_reader(language: Language) -> SignReader | UnspacedSignReader | None:
    """None if the language has no list."""
    lists = _lists().get(language.code)
    if lists is None:
        return None
    phrases = {phrase.strip(): sign for sign in SIGNS for phrase in re.split("[,\n]", lists[sign].strip())}
    return UnspacedSignReader(phrases) if language.code in WITHOUT_SPACES else SignReader(phrases, language)


@cache
def _lists() -> dict[str, dict[str, str]]:
    return tomllib.loads((files("tipwire.language") / "signs.toml").read_text("utf-8"))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
