"""Counts the signs in a post, such as an order to leave or a word of sympathy. `signs.toml` has their words."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache
from importlib.resources import files

from tipwire.language import WITHOUT_SPACES, Language

SIGNS = (
    "now", "order", "evacuation", "alert", "attack", "worsening", "trapped", "plea", "rescue", "harm", "damage",
    "closure", "hazard", "responders", "sympathy", "relief", "aftermath",
)  # fmt: skip


class SignReader:
    """Finds the phrases of one language by their tokens."""

    def __init__(self, phrases: dict[str, str], language: Language) -> None:
        self._tokenise = language.tokenise
        self._by_first: defaultdict[int, set[tuple[str, tuple[int, ...]]]] = defaultdict(set)
        for (first, *rest), sign in zip(self._tokens(list(phrases)), phrases.values(), strict=True):
            self._by_first[first].add((sign, tuple(rest)))

    def count(self, texts: list[str]) -> list[dict[str, int]]:
        """For each text, how many different phrases of each sign it has."""
        return [_counted(self._signs_in(tokens)) for tokens in self._tokens(texts)]

    def _signs_in(self, tokens: list[int]) -> list[str]:
        signs = []
        for first in self._by_first.keys() & tokens:
            for sign, rest in self._by_first[first]:
                if not rest or (rest[0] in tokens and _has_phrase(tokens, first, rest)):
                    signs.append(sign)
        return signs

    def _tokens(self, texts: list[str]) -> list[list[int]]:
        return [memoryview(packed).cast("i").tolist() for packed in self._tokenise.packed(texts)]


class UnspacedSignReader:
    """Finds them by their characters, as text without spaces is cut differently in each context."""

    def __init__(self, phrases: dict[str, str]) -> None:
        self._signs = {_plain(phrase): sign for phrase, sign in phrases.items()}

    def count(self, texts: list[str]) -> list[dict[str, int]]:
        phrases = self._signs.items()
        return [_counted([sign for phrase, sign in phrases if phrase in text]) for text in map(_plain, texts)]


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


def _has_phrase(tokens: list[int], first: int, rest: tuple[int, ...]) -> bool:
    """One other word may stand within it."""
    stretches = (tokens[after : after + len(rest) + 1] for after, token in enumerate(tokens, 1) if token == first)
    return any(map(set(rest).issubset, stretches))


def _counted(signs: list[str]) -> dict[str, int]:
    return {sign: signs.count(sign) for sign in signs}


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower()
