"""Sanitise, tokenise and stem a post's text.

A token is a hash, so no vocabulary grows with the stream. Tokens below `TERMS` are terms, the stems that say what a
post is about. The rest are stop words and marks such as "!", which only say how it is written.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from importlib.metadata import distribution
from pathlib import Path
from runpy import run_path
from struct import Struct
from urllib.parse import urlsplit
from zlib import crc32

import regex
import Stemmer

from tipwire.core.messages import TERMS, TOKENS

MEMO_SIZE, MEMO_LENGTH = 1 << 17, 40
STEM_LENGTHS = {"bn": 5, "ko": 2, "uk": 5}  # these have no stemmer, so a word's start stands for it

URL = r"(?:https?:|www\.|pic\.twitter\.com/)\S*"
_NOISE = regex.compile(rf"{URL}|@\w[\w-]*+(?:[.@]\w[\w-]*+)++|@\w+|\bRT\b|#(\w+)", regex.IGNORECASE)
_LINK = regex.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?)'…](?=[.,;:!?)'"]{0,2}(?:\s|$))""")
_WEB_ADDRESS = regex.compile(r"https?://(?![/\\])[^\s\p{Cc}]+", regex.IGNORECASE)
_WORD_BREAK = regex.compile(r"\p{Ll}\K(?=\p{Lu})|\p{Lu}\K(?=\p{Lu}\p{Ll})|\p{L}\K(?=\d)|\d\K(?=\p{L})|_")
WORD = regex.compile(r"(?:\p{L}\.){2,}|\d+(?:[.,:]\d+)+|[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:['’]\p{L}+)*")
_MARK = regex.compile(r"[!?#@\p{Extended_Pictographic}]")
_ASCII_MARK = re.compile("[!?#@]")  # `re` is the quicker
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+")
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]")
_PARTICLE = regex.compile(r"[\p{Hiragana}ー]+|[^\p{Han}\d]")  # of the words of text without spaces
_APOSTROPHE = regex.compile(r"n['’]t$|['’]")
_PUNCTUATION = """.,:;"'()[]*-/|~‘’“”«»"""  # around a word, these make no token
_NOISE_ENDS = ("rt", "www", "http", "https")  # how a word ends that _NOISE may match
_pack = Struct("i").pack

Segment = Callable[[str], list[str]]


def sanitise(text: str) -> str:
    """The text without URLs, mentions and HTML entities, and with its hashtags split into words."""
    return _NOISE.sub(_replacement, unicodedata.normalize("NFKC", html.unescape(text))).strip()


def spaced(text: str) -> str:
    """The sanitised text on one line, with single spaces."""
    return " ".join(sanitise(text).split())


def is_headline_case(text: str) -> bool:
    """Whether It Is Written Like This, or in CAPITALS, so that a capital marks no name."""
    chunks = text.split()
    return sum(map(str.islower, chunks)) * 3 < len(chunks)


def words(text: str) -> list[str]:
    """The words of the sanitised text, in lower case and without apostrophes: "I'm" gives "im"."""
    return [word.replace("'", "").replace("’", "") for word in WORD.findall(sanitise(text).lower())]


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
    """Turns text in one language into tokens. `segment` finds the words of a script without spaces."""

    def __init__(self, stop_words: frozenset[str], stem: Callable[[str], str], segment: Segment | None = None) -> None:
        self._words = _Words(stop_words, stem, segment)
        self._chunks = _Chunks(self._words)

    def __call__(self, text: str) -> list[int]:
        """The distinct tokens, in order of appearance."""
        return list(dict.fromkeys(memoryview(*self.packed([text])).cast("i")))

    def packed(self, texts: list[str]) -> list[bytes]:
        """Each text's tokens, repeats too, as 32-bit integers."""
        tokens_of = self._chunks.__getitem__
        packed = [b"".join(map(tokens_of, text.split())) for text in texts]
        for memo in self._chunks, self._words:
            if len(memo) >= MEMO_SIZE:
                memo.clear()
        return packed


class _Chunks(dict[str, bytes]):
    """The tokens of what stands between two spaces. A hit is one look-up, which `lru_cache` cannot match."""

    __slots__ = ("_words",)  # without them, the attributes of a dictionary's subclass are slow to reach

    def __init__(self, words: "_Words") -> None:
        self._words = words

    def __missing__(self, chunk: str) -> bytes:
        if chunk[0] == "@" and chunk[1:].isidentifier():  # mentions and links seldom come again, so they are not kept
            return _MENTION
        if chunk[:4] == "http":
            return b""
        tokens = _SHOUTING if len(chunk) > 4 and chunk.isupper() else b""
        word, is_ascii = chunk.strip(_PUNCTUATION), chunk.isascii()
        if not (word if is_ascii else chunk).isalnum():  # there is an emoji that is also a letter
            for mark in (_ASCII_MARK if is_ascii else _MARK).findall(word):
                tokens += _MARKS.get(mark, _EMOJI)
            word = word.rstrip(_PUNCTUATION + "!?")
            if word[2:].islower():  # as a hashtag, it is one word
                word = word.removeprefix("#")
        word = word.lower()
        if word.isalpha() and not word.endswith(_NOISE_ENDS) and (is_ascii or unicodedata.is_normalized("NFKC", chunk)):
            tokens += self._words[word]  # most chunks have nothing to sanitise
        else:
            tokens += b"".join(map(self._words.__getitem__, WORD.findall(sanitise(chunk).lower())))
        if len(chunk) <= MEMO_LENGTH:
            self[chunk] = tokens
        return tokens


class _Words(dict[str, bytes]):
    """The tokens of a word in lower case."""

    __slots__ = ("_segment", "_stem", "_stop_words")

    def __init__(self, stop_words: frozenset[str], stem: Callable[[str], str], segment: Segment | None) -> None:
        self._segment = segment
        self._stop_words = stop_words
        self._stem = stem

    def __missing__(self, word: str) -> bytes:
        if self._segment and UNSPACED.search(word):
            tokens = b"".join(map(self._part_token, self._segment(word)))
        elif word.isalnum():
            tokens = self._token(word)
        elif word.endswith("."):
            tokens = _term(word.replace(".", ""))
        else:
            tokens = b"".join([self._token(part) for part in _APOSTROPHE.split(word) if part])
        if len(word) <= MEMO_LENGTH:
            self[word] = tokens
        return tokens

    def _part_token(self, part: str) -> bytes:
        return _style_token(part) if part in self._stop_words or _PARTICLE.fullmatch(part) else _term(part)

    def _token(self, word: str) -> bytes:
        if word in self._stop_words or (len(word) == 1 and word.isalpha()):
            return _style_token(word)
        if word.isascii():
            return _term(self._stem(word))
        return _term("".join(str(int(digit)) for digit in word) if word.isdecimal() else self._stem(unaccented(word)))


def _replacement(noise: regex.Match[str]) -> str:
    return " " + _WORD_BREAK.sub(" ", noise[1]) if noise[1] else " "


def _term(stem: str) -> bytes:
    return _pack(crc32(stem.encode()) % TERMS)


def _style_token(word: str) -> bytes:
    return _pack(TERMS + crc32(word.encode()) % (TOKENS - TERMS))


_MARKS = {mark: _style_token(mark) for mark in "!?#@"}
_MENTION, _EMOJI, _SHOUTING = _MARKS["@"], _style_token("emoji"), _style_token("SHOUTING")


def unaccented(word: str) -> str:
    return word if word.isascii() else _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", word))


def stop_words(lang: str) -> frozenset[str]:
    """spaCy's. Its list is read alone, as importing spaCy and one of its languages takes seconds."""
    path = Path(str(distribution("spacy").locate_file(f"spacy/lang/{lang}/stop_words.py")))
    listed = run_path(str(path))["STOP_WORDS"] if path.exists() else ()
    return frozenset(word.strip("'’") for word in listed)


def stemmer(lang: str) -> Callable[[str], str]:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(lang, 0).stemWord
    except KeyError:
        return str
    return stem


def term_stemmer(lang: str) -> Callable[[str], str]:
    """For clustering, where a rough stem is better than none."""
    if length := STEM_LENGTHS.get(lang):
        return lambda word: unicodedata.normalize("NFC", word)[:length]
    return stemmer(lang)
