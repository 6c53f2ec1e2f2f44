"""Sanitise, tokenise and stem a post's text.

A token is a hash, so no vocabulary grows with the stream. Tokens below `TERMS` are terms, the stems that say what a
post is about. The rest are stop words and marks such as "!", which only say how it is written.
"""

import html
import unicodedata
from collections.abc import Callable
from functools import cache
from itertools import chain, pairwise
from urllib.parse import urlsplit
from zlib import crc32

import regex
import Stemmer

TERMS = 1 << 20
TOKENS = TERMS + (1 << 14)
MEMO_SIZE, MEMO_LENGTH = 1 << 18, 40

_URL = r"(?:https?:|www\.|pic\.twitter\.com/)\S*"
_NOISE = regex.compile(rf"{_URL}|@\w+(?:[.@]\w+)*|\bRT\b|#(\w+)", regex.IGNORECASE)
_LINK = regex.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?)'…](?=[.,;:!?)'"]{0,2}(?:\s|$))""")
_WEB_ADDRESS = regex.compile(r"https?://(?![/\\])[^\s\p{Cc}]+", regex.IGNORECASE)
_WORD_BREAK = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})|_")
_WORD = regex.compile(r"(?:\p{L}\.){2,}|\d+(?:[.,:]\d+)+|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+)*")
_MARK = regex.compile(r"[!?#@]|(?<emoji>\p{Extended_Pictographic})")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_APOSTROPHE = regex.compile(r"n['’]t$|['’]")


def sanitise(text: str) -> str:
    """The text without URLs, mentions and HTML entities, and with its hashtags split into words."""
    return _NOISE.sub(_replacement, unicodedata.normalize("NFKC", html.unescape(text))).strip()


def words(text: str) -> list[str]:
    """The words of the sanitised text, in lower case and without apostrophes: "I'm" gives "im"."""
    return [word.replace("'", "").replace("’", "") for word in _WORD.findall(sanitise(text).lower())]


def word_set(text: str) -> set[str]:
    """The words that a user's word may match: a hashtag counts both split and whole."""
    return {*words(text), *words(text.lower())}


def links(text: str) -> list[str]:
    """The URLs in the text, less those that a retweet cut off."""
    return _LINK.findall(text) if "://" in text else []


def is_web_address(url: str | None) -> bool:
    """Whether it is safe to link to. A dump may give any URL, such as a script."""
    try:
        return bool(url and _WEB_ADDRESS.fullmatch(url) and urlsplit(url).hostname)
    except ValueError:
        return False


def terms_of(tokens: list[int]) -> list[int]:
    return [token for token in tokens if token < TERMS]


def style_of(tokens: list[int]) -> list[int]:
    return [token for token in tokens if token >= TERMS]


class Tokeniser:
    """Turns text in one language into its distinct tokens, in order of appearance."""

    def __init__(self, lang: str) -> None:
        self._stop_words = stop_words(lang)
        self._stem = stemmer(lang)
        self._chunk_tokens = _Memo(self._read_chunk).__getitem__
        self._word_tokens = _Memo(self._read_word).__getitem__

    def __call__(self, text: str) -> list[int]:
        return list(dict.fromkeys(chain.from_iterable(map(self._chunk_tokens, text.split()))))

    def _read_chunk(self, chunk: str) -> tuple[int, ...]:
        """The tokens of what stands between two spaces."""
        if chunk.startswith("http"):
            return ()
        if chunk[0] == "@" and chunk[1:].isidentifier():
            return (_MENTION,)
        tokens = [_SHOUTING] if len(chunk) > 4 and chunk.isupper() else []
        if not chunk.isalnum():
            tokens += [_style_token(mark.lastgroup or mark[0]) for mark in _MARK.finditer(chunk)]
        for word in _WORD.findall(sanitise(chunk).lower()):
            tokens += self._word_tokens(word)
        return tuple(tokens)

    def _read_word(self, word: str) -> tuple[int, ...]:
        if UNSPACED.search(word):  # no spaces to go by, so pairs of characters stand in for words
            return tuple(_term(first + second) for first, second in pairwise(word))
        if word.endswith("."):
            return (_term(word.replace(".", "")),)
        return tuple(self._token(part) for part in _APOSTROPHE.split(word) if part)

    def _token(self, word: str) -> int:
        if word in self._stop_words or (len(word) == 1 and word.isalpha()):
            return _style_token(word)
        return _term(self._stem(unaccented(word)))


class _Memo(dict[str, tuple[int, ...]]):
    """A cache that empties when full. A hit is one dictionary look-up, which `lru_cache` cannot match."""

    def __init__(self, read: Callable[[str], tuple[int, ...]]) -> None:
        self._read = read

    def __missing__(self, text: str) -> tuple[int, ...]:
        tokens = self._read(text)
        if len(self) >= MEMO_SIZE:
            self.clear()
        if len(text) <= MEMO_LENGTH:
            self[text] = tokens
        return tokens


@cache
def tokeniser(lang: str) -> Tokeniser:
    return Tokeniser(lang)


def _replacement(noise: regex.Match[str]) -> str:
    return " " + _WORD_BREAK.sub(" ", noise[1]) if noise[1] else " "


def _term(stem: str) -> int:
    return crc32(stem.encode()) % TERMS


def _style_token(word: str) -> int:
    return TERMS + crc32(word.encode()) % (TOKENS - TERMS)


_MENTION, _SHOUTING = _style_token("@"), _style_token("SHOUTING")


def unaccented(word: str) -> str:
    return word if word.isascii() else _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", word))


def stop_words(lang: str) -> frozenset[str]:
    from spacy.util import get_lang_class  # slow to import

    try:
        listed = get_lang_class(lang).Defaults.stop_words
    except ImportError:
        return frozenset()
    return frozenset(word.strip("'’") for word in listed)


def stemmer(lang: str) -> Callable[[str], str]:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(lang, 0).stemWord
    except KeyError:
        return str
    return stem
