"""A post's whole text, where the news is in its link card or in the alt text of its pictures."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from tipwire.ingest.formats.values import limited

MAX_ADDED = 300  # characters of a title, a description or all the alt texts, which is a post's own length

_LINK = re.compile(r"https?://\S+", re.IGNORECASE)
_HOST = re.compile(r"https?://([\w.-]+)")
_GIF_HOSTS = {"tenor", "giphy", "klipy"}  # their cards are reactions, under a stock title
_LAST_PART = re.compile(r"(.+) [|–—·•-] (.+)")
_LONG_WORD = re.compile(r"\w{5,}")


class Card(Struct, gc=False):
    uri: str | None = None
    title: str | None = None
    description: str | None = None


def whole_text(own: str, card: Card | None, alt_texts: Iterable[str | None]) -> str:
    """The author's words, and then a paragraph for each thing that the attachments add to them."""
    added = list(_about_the_page(card)) if card else []
    if not _introduces_a_link(limited(own)):  # else the picture is an illustration, or the outlet's logo
        added.append(_cut(" ".join(dict.fromkeys(filter(None, alt_texts)))))
    text = own
    for paragraph in added:
        if _letters(paragraph) not in _letters(_LINK.sub("", text)):
            text = f"{text.strip()}\n\n{paragraph}".strip()
    return text


def _about_the_page(card: Card) -> Iterator[str]:
    """Without what a site says on all its pages, as that would make them one story."""
    host = _HOST.match((card.uri or "").lower())
    site = host[1].split(".")[:-1] if host else []
    title, description = _cut(card.title or ""), _cut(card.description or "")
    if (parts := _LAST_PART.fullmatch(title)) and _is_name_of(site, parts[2]):
        title = parts[1]
    if _GIF_HOSTS.intersection(site) or _is_name_of(site, title):
        return
    yield title
    subject = set(_LONG_WORD.findall(title.lower()))
    is_vague = len(subject) < 2 and not _names(site, description)
    if is_vague or subject.intersection(_LONG_WORD.findall(description.lower())):
        yield description


def _is_name_of(site: list[str], words: str) -> bool:
    """As "The Harbour Gazette" is of harbourgazette.example, and "BBC News" of bbc.com."""
    name = _letters(re.sub(r"(?i)^the | (news|online)$|\.\w+$", "", words))
    return any(_letters(label) in (name, _letters(words)) for label in site)


def _names(site: list[str], text: str) -> bool:
    return any(len(label) > 4 and _letters(label) in _letters(text) for label in site)


def _introduces_a_link(text: str) -> bool:
    words, links = _LINK.subn("", text)
    return bool(links and words.strip())


def _cut(text: str) -> str:
    """On one line, and without half a word at its end."""
    line = " ".join(text.split())
    return line if len(line) <= MAX_ADDED else re.sub(r" \S{0,30}$", "", line[:MAX_ADDED]) + "…"


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.lower())
