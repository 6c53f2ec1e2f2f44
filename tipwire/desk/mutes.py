"""What editors have hidden: dismissed stories, and muted terms and accounts."""

import re
import time
from secrets import token_bytes
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tipwire.core.display import topic_of
from tipwire.core.errors import TipwireError
from tipwire.core.events import StoryEvent
from tipwire.core.messages import lane_language
from tipwire.core.posts import account
from tipwire.desk.store import Notes, Store, carrying_on
from tipwire.language.matching import matcher, spellings

MAX_MUTES = 500
MAX_MUTE_LENGTH = 100
OWN_SOURCES = 2  # a story with more independent sources is not one account's
FRESH_SECONDS = 0.25  # how soon another process's change is seen

_DISMISSED, _MUTES, _VERSION = "dismissed", "mutes", "choices"


class Mute(Struct, frozen=True, order=True, forbid_unknown_fields=True):
    kind: Literal["term", "account"]
    value: str


class Hidden(Struct, frozen=True):
    """The dismissals and mutes at one moment."""

    version: bytes | None = None
    dismissed: frozenset[str] = frozenset()
    mutes: tuple[Mute, ...] = ()
    terms: tuple[str, ...] = ()  # of the mutes, as they are matched
    accounts: frozenset[str] = frozenset()

    def is_muted(self, event: StoryEvent) -> bool:
        if sole_author(event) in self.accounts:
            return True
        return bool(self.terms and matcher(self.terms, lane_language(event.lane)).found_in(card_texts(event)))


class Mutes:
    """Kept in the store, so that every desk and the alerts agree. Nothing is deleted, and each can be undone."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._hidden = Hidden()
        self._fresh_until = 0.0

    def current(self) -> Hidden:
        if time.monotonic() >= self._fresh_until:
            version = self._store.notes(_VERSION).get("version")
            if version != self._hidden.version:
                self._hidden = self._read(version)
            self._fresh_until = time.monotonic() + FRESH_SECONDS
        return self._hidden

    def hides(self, event: StoryEvent) -> bool:
        if self.is_dismissed(event.story_id):
            self._fresh_until = 0.0  # a merge may just have restored it
        return self.is_dismissed(event.story_id) or self.current().is_muted(event)

    def is_dismissed(self, story_id: str) -> bool:
        return story_id in self.current().dismissed

    def shown(self, event: StoryEvent) -> StoryEvent:
        """A story that many report outlives a mute of its headline's author, under the next best headline."""
        muted = self.current().accounts
        if not (muted and event.headline) or event.sources <= OWN_SOURCES:
            return event
        best = [post for post in (event.headline, *event.alternatives) if account(post.user or "") not in muted]
        return replace(event, headline=best[0], alternatives=best[1:]) if best else event

    def followed_by(self, event: StoryEvent) -> StoryEvent | None:
        """The first story of a follow-up's topic as it is shown now, unless it is unknown, hidden or deleted."""
        if topic_of(event) == event.story_id:
            return None
        first = carrying_on(self._store, topic_of(event))
        if not first or first.event.story_id == event.story_id or self.hides(first.event):
            return None
        return self.shown(first.event) if first.event.headline else None

    def dismiss(self, story_id: str) -> None:
        self._note(_DISMISSED, story_id, b"")

    def restore(self, story_id: str) -> None:
        self._note(_DISMISSED, story_id, None)

    def mute(self, mute: Mute) -> Mute:
        """Returns it as it is kept: in lower case, and an account without its "@"."""
        mute = _checked(mute)
        mutes = self.current().mutes
        if mute not in mutes and len(mutes) >= MAX_MUTES:
            raise TipwireError(f"there are {MAX_MUTES} mutes, which is the limit: remove one first")
        self._note(_MUTES, f"{mute.kind} {mute.value}", b"")
        return mute

    def unmute(self, mute: Mute) -> None:
        mute = _checked(mute)
        self._note(_MUTES, f"{mute.kind} {mute.value}", None)

    def _read(self, version: bytes | None) -> Hidden:
        mutes = sorted(Mute(*key.split(" ", 1)) for key in self._store.notes(_MUTES))  # type: ignore[arg-type]
        return Hidden(
            version,
            dismissed=frozenset(self._store.notes(_DISMISSED)),
            mutes=tuple(mutes),
            terms=tuple(with_mentions(mute.value) for mute in mutes if mute.kind == "term"),
            accounts=frozenset(mute.value for mute in mutes if mute.kind == "account"),
        )

    def _note(self, shelf: str, key: str, value: bytes | None) -> None:
        self._store.write_notes(_choice(shelf, key, value))
        self._fresh_until = 0.0


def restoring(store: Store, story_id: str, *, unless_hidden: StoryEvent) -> Notes:
    """The notes that undo a story's dismissal, when one that was in view merges into it."""
    if not store.notes(_DISMISSED, [story_id]) or Mutes(store).hides(unless_hidden):
        return {}
    return _choice(_DISMISSED, story_id, None)


def card_texts(event: StoryEvent) -> list[str]:
    """Where a muted term is sought."""
    headline = event.headline.text if event.headline else ""
    return [with_mentions(headline), *(with_mentions(entity.name) for entity in event.entities)]


def sole_author(event: StoryEvent) -> str | None:
    """The account whose mute hides the story: its headline's author, if few others report it."""
    if event.headline and event.headline.user and event.sources <= OWN_SOURCES:
        return account(event.headline.user)
    return None


def with_mentions(text: str) -> str:
    """The matcher skips mentions, but a reader sees them on the page, so the desk makes them words."""
    return text.replace("@", " ")


def _choice(shelf: str, key: str, value: bytes | None) -> Notes:
    return {shelf: {key: value}, _VERSION: {"version": token_bytes(8)}}


def _checked(mute: Mute) -> Mute:
    value = " ".join(mute.value.lower().split())
    if len(value) > MAX_MUTE_LENGTH or re.search(r"[\x00-\x1f\x7f-\x9f]", value):
        raise TipwireError(f"a mute has at most {MAX_MUTE_LENGTH} characters, and no control characters")
    if mute.kind == "account":
        value = account(value)
        if not value:
            raise TipwireError("name the account to mute, such as @example")
    elif not spellings(with_mentions(value)):
        raise TipwireError("a muted term needs a word: links, emoji and punctuation are not matched")
    return Mute(mute.kind, value)
