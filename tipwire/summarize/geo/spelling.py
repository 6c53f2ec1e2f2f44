"""Cuts text into words that keep their case, and finds the gazetteer's names among them."""

import re
import unicodedata
from functools import lru_cache

from tipwire.summarize.geo.gazetteer import Gazetteer

LONGEST_TEXT = 400  # characters: a long post is read by how it begins

_WORD = re.compile(
    r" ?(?:https?:\S*|@\w+|&\w+;"
    r"|([A-Z]\.(?:[A-Z]\.)+|[SFM]t\.|\w+|#\w+|[,.:;!?|()\"/]|(?<= )-))",
)
_ACCENT = re.compile("[\u0300-\u036f]")
_HUMP = re.compile(r"[A-Z]+(?![a-z])|(?:Mc)?[A-Z]?[^\W\dA-Z_]+|\d+")
_SLOGAN = re.compile(r"(pray(?:for|4))?(.+?)((?:earth)?quake|floods?|(?:bush|wild)?fires?|storm|attacks?|strong)?")


def split(text: str) -> list[str]:
    """Words without accents, and punctuation. A hashtag gives its words, with capitals; "U.S." gives "US"."""
    text = text[:LONGEST_TEXT]
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    words = []
    for word in filter(None, _WORD.findall(text)):
        if word.isalnum() or len(word) == 1:
            words.append(word)
        else:
            words += _hashtag(word[1:]) if word[0] == "#" else [word.replace(".", "")]
    return words


def key(name: str) -> str:
    return " ".join(filter(str.isalnum, split(name))).lower()


def spans(lowered: list[str], known: Gazetteer) -> list[tuple[int, int, str]]:
    """The start, end and key of each name among lower-case words. The longest wins."""
    names, beginnings = known.names, known.beginnings
    found, reached, last = [], 0, len(lowered) - 1
    for start, name in enumerate(lowered):
        if name in beginnings and start >= reached:
            end = start + 1
            if start < last and f"{name} {lowered[end]}" in beginnings:
                end = min(start + known.openers[name], last + 1)
                while (name := " ".join(lowered[start:end])) not in names and end > start + 1:
                    end -= 1
            if name in names:
                found.append((start, reached := end, name))
    return found


@lru_cache(1 << 12)
def _hashtag(tag: str) -> tuple[str, ...]:
    """Its words, then a mark that keeps them from forming a name with the next."""
    slogan = _SLOGAN.fullmatch(tag) if tag.islower() else None
    words = filter(None, slogan.groups()) if slogan else _HUMP.findall(tag)
    return (*(word.capitalize() if word.islower() else word for word in words), "#")
