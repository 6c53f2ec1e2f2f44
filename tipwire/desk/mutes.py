"""What editors have chosen not to see: dismissed stories, and muted terms and accounts."""

import re
import sys
import time
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, pairwise
from secrets import token_bytes
from typing import Literal

import regex
from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.posts import account
from tipwire.desk.store import Store
from tipwire.language.tokens import UNSPACED, unaccented, word_set

# The words by which a story is searched for, or muted.


LONGEST_WORD = 40
LONGEST_CHUNK = 300

_MENTION = regex.compile(r"@(\w+)")
_POSSESSIVE = regex.compile(r"['’]s\b", regex.IGNORECASE)


def words_in(texts: Iterable[str]) -> set[str]:
    """In lower case and without accents. A hashtag counts both split and whole."""
    return set(chain.from_iterable(map(_chunk_words, " ".join(texts).split())))


def words_asked(text: str) -> set[str]:
    """What a story must have to match: "#ZanzibarFerry" asks for the whole tag, as a post may spell it so."""
    return words_in([text.lower()])


@lru_cache(1 << 17)
def _chunk_words(chunk: str) -> tuple[str, ...]:
    chunk = _POSSESSIVE.sub("", chunk[:LONGEST_CHUNK])
    found = {chunk.lower()} if chunk.isascii() and chunk.isalnum() else word_set(_MENTION.sub(r" \1", chunk))
    return tuple(sys.intern(part[:LONGEST_WORD]) for word in found for part in _parts(word))


def _parts(word: str) -> list[str]:
    if word.isascii():
        return [word.replace(".", "") if word.endswith(".") else word]
    if UNSPACED.search(word):  # no spaces to go by, so characters and their pairs stand in for words
        return [*word, *map("".join, pairwise(word))]
    return [unaccented(word)]


MAX_MUTES = 500
MAX_MUTE_LENGTH = 100
OWN_SOURCES = 2  # a story with more independent sources is not one account's
FRESH_SECONDS = 0.25  # how soon another process's choice is seen

_DISMISSED, _MUTES, _VERSION = "dismissed", "mutes", "choices"


class Mute(Struct, frozen=True, order=True, forbid_unknown_fields=True):
    kind: Literal["term", "account"]
    value: str

    def marks(self) -> set[str]:
        """It hides the stories that have all of these among their `marks`."""
        return {f"@{self.value}"} if self.kind == "account" else {f"={word}" for word in words_asked(self.value)}


class Hidden(Struct, frozen=True):
    """The choices at one moment."""

    version: bytes | None = None
    dismissed: frozenset[str] = frozenset()
    mutes: dict[Mute, set[str]] = {}  # each with its marks


def marks(event: StoryEvent) -> set[str]:
    """What a mute may go by: the words on a story's card, and its author if few others report it."""
    headline = event.headline
    found = {f"={word}" for word in words_in([headline.text if headline else "", *(it.name for it in event.entities)])}
    if headline and headline.user and event.sources <= OWN_SOURCES:
        found.add(f"@{account(headline.user)}")
    return found


class Mutes:
    """Kept in the store, so that every desk and the alerts agree. Nothing is deleted, and each can be undone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._chosen, self._fresh_until = Hidden(), 0.0

    def current(self) -> Hidden:
        if time.monotonic() >= self._fresh_until:
            version = self._store.notes(_VERSION).get("version")
            if version != self._chosen.version:
                mutes = sorted(Mute(*key.split(" ", 1)) for key in self._store.notes(_MUTES))  # type: ignore[arg-type]
                dismissed = frozenset(self._store.notes(_DISMISSED))
                self._chosen = Hidden(version, dismissed, {mute: mute.marks() for mute in mutes})
            self._fresh_until = time.monotonic() + FRESH_SECONDS
        return self._chosen

    def hides(self, event: StoryEvent) -> bool:
        return self.is_dismissed(event.story_id) or bool(self.muted_by(event))

    def is_dismissed(self, story_id: str) -> bool:
        return story_id in self.current().dismissed

    def muted_by(self, event: StoryEvent) -> list[Mute]:
        mutes = self.current().mutes
        found = marks(event) if mutes else set()
        return [mute for mute, needed in mutes.items() if needed <= found]

    def mutes(self) -> list[Mute]:
        return list(self.current().mutes)

    def shown(self, event: StoryEvent) -> StoryEvent:
        """A story that many report outlives a mute of its headline's author, under the next best headline."""
        mutes = self.current().mutes
        if not (mutes and event.headline) or event.sources <= OWN_SOURCES:
            return event
        best = (event.headline, *event.alternatives)
        heard = [excerpt for excerpt in best if Mute("account", account(excerpt.user or "")) not in mutes]
        return replace(event, headline=heard[0], alternatives=heard[1:]) if heard else event

    def dismiss(self, story_id: str) -> None:
        self._note(_DISMISSED, story_id, b"")

    def restore(self, story_id: str) -> None:
        self._note(_DISMISSED, story_id, None)

    def mute(self, mute: Mute) -> Mute:
        """Returns it as it is kept: in lower case, and an account without its "@"."""
        mute = _checked(mute)
        if mute not in (mutes := self.current().mutes) and len(mutes) >= MAX_MUTES:
            raise TipwireError(f"there are {MAX_MUTES} mutes, which is the limit: remove one first")
        self._note(_MUTES, f"{mute.kind} {mute.value}", b"")
        return mute

    def unmute(self, mute: Mute) -> None:
        mute = _checked(mute)
        self._note(_MUTES, f"{mute.kind} {mute.value}", None)

    def _note(self, shelf: str, key: str, value: bytes | None) -> None:
        self._store.write_notes({shelf: {key: value}, _VERSION: {"version": token_bytes(8)}})
        self._fresh_until = 0.0


def _checked(mute: Mute) -> Mute:
    value = " ".join(mute.value.lower().split())
    if len(value) > MAX_MUTE_LENGTH or re.search(r"[\x00-\x1f\x7f-\x9f]", value):
        raise TipwireError(f"a mute has at most {MAX_MUTE_LENGTH} characters, and no control characters")
    if mute.kind == "account" and not (value := account(value)):
        raise TipwireError("name the account to mute, such as @example")
    if mute.kind == "term" and not words_asked(value):
        raise TipwireError("a muted term needs a word: links, emoji and punctuation are not matched")
    return Mute(mute.kind, value)
