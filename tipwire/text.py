"""Sanitise, tokenise and stem a post's text.

A token is a hash, so no vocabulary grows with the stream. Tokens below `TERMS` are terms, the stems that say what a
post is about. The rest are stop words and marks such as "!", which only say how it is written.
"""

import html
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, pairwise
from zlib import crc32

import regex
import Stemmer

TERMS = 1 << 20
TOKENS = TERMS + (1 << 14)

_URL = r"(?:https?:|www\.|pic\.twitter\.com/)\S*"
_NOISE = regex.compile(rf"{_URL}|@\w+(?:[.@]\w+)*|\bRT\b", regex.IGNORECASE)
_LINK = regex.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?)'…](?=[.,;:!?)'"]?(?:\s|$))""")
_HASHTAG = regex.compile(r"#(\w+)")
_WORD_BREAK = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})|(?<=\p{L})(?=\d)|(?<=\d)(?=\p{L})|_")
_WORD = regex.compile(r"(?:\p{L}\.){2,}|\d+(?:[.,:]\d+)+|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+)*")
_MARK = regex.compile(r"[!?#@]|\p{Extended_Pictographic}")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_APOSTROPHE = regex.compile(r"n['’]t$|['’]")


def sanitise(text: str) -> str:
    """The text without URLs, mentions and HTML entities, and with its hashtags split into words."""
    text = _NOISE.sub(" ", unicodedata.normalize("NFKC", html.unescape(text)))
    return " ".join(_HASHTAG.sub(lambda tag: " " + _WORD_BREAK.sub(" ", tag[1]), text).split())


def words(text: str) -> list[str]:
    """The words of the sanitised text, in lower case and without apostrophes: "I'm" gives "im"."""
    return [word.replace("'", "").replace("’", "") for word in _WORD.findall(sanitise(text).lower())]


def links(text: str) -> list[str]:
    """The URLs in the text, less those that a retweet cut off."""
    return _LINK.findall(text) if "://" in text else []


def terms_of(tokens: list[int]) -> list[int]:
    return [token for token in tokens if token < TERMS]


class Tokeniser:
    """Turns text in one language into its distinct tokens, in order of appearance."""

    def __init__(self, lang: str) -> None:
        self._stop_words = _stop_words(lang)
        self._stem = _stemmer(lang)
        self._chunk_tokens = lru_cache(1 << 17)(self._read_chunk)
        self._word_tokens = lru_cache(1 << 16)(self._read_word)

    def __call__(self, text: str) -> list[int]:
        return list(dict.fromkeys(chain.from_iterable(map(self._chunk_tokens, text.split()))))

    def _read_chunk(self, chunk: str) -> tuple[int, ...]:
        """The tokens of what stands between two spaces."""
        if chunk.startswith("http"):
            return ()
        found = chain.from_iterable(map(self._word_tokens, _WORD.findall(sanitise(chunk).lower())))
        return (*found, *map(_style_token, _MARK.findall(chunk)))

    def _read_word(self, word: str) -> tuple[int, ...]:
        if _UNSPACED.search(word):  # no spaces to go by, so pairs of characters stand in for words
            return tuple(_term(first + second) for first, second in pairwise(word))
        if word.endswith("."):
            return (_term(word.replace(".", "")),)
        return tuple(self._token(part) for part in _APOSTROPHE.split(word) if part)

    def _token(self, word: str) -> int:
        if word in self._stop_words or (len(word) == 1 and word.isalpha()):
            return _style_token(word)
        return _term(self._stem(_unaccented(word)))


@cache
def tokeniser(lang: str) -> Tokeniser:
    return Tokeniser(lang)


def _term(stem: str) -> int:
    return crc32(stem.encode()) % TERMS


def _style_token(word: str) -> int:
    return TERMS + crc32(word.encode()) % (TOKENS - TERMS)


def _unaccented(word: str) -> str:
    return word if word.isascii() else _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", word))


def _stop_words(lang: str) -> frozenset[str]:
    from spacy.util import get_lang_class  # slow to import

    try:
        listed = get_lang_class(lang).Defaults.stop_words
    except ImportError:
        return frozenset()
    return frozenset(word.strip("'’") for word in listed)


def _stemmer(lang: str) -> Callable[[str], str]:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(lang, 0).stemWord
    except KeyError:
        return str
    return stem
