"""What a source delivers: posts, deletions and purges, the same for every network and file format."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Literal

from msgspec import Meta, Struct

Moment = Annotated[datetime, Meta(tz=True)]
MediaKind = Literal["image", "video", "unknown"]

NEW_ACCOUNT = timedelta(days=30)
FEW_FOLLOWERS, MANY_FOLLOWERS = 5, 20_000

_RETWEET = re.compile(r"RT @(\w+)")
_HOST = re.compile(r"https?://(?:[^\s/?#\\]*@)?([\w.-]{1,253})", re.IGNORECASE)


class Profile(Struct, gc=False):
    """The author's account as it stood when the post was made."""

    followers: int | None = None
    following: int | None = None
    posts: int | None = None
    verified: bool | None = None
    created_at: datetime | None = None
    location: str | None = None


class Location(Struct, gc=False):
    """Where the post says it was sent from."""

    lat: float | None = None
    lon: float | None = None
    place: str | None = None
    country: str | None = None


class Media(Struct, frozen=True, gc=False):
    """A picture or video in a post."""

    kind: MediaKind
    url: str | None = None  # of the file, or of a page that shows it


class Post(Struct, gc=False, tag_field="kind", tag="post"):
    """One post. What its source does not say is None."""

    id: str
    created_at: Moment  # in UTC
    user: str | None  # the handle, or the account's id where there is none
    text: str  # whole and unescaped; a repost has the text of its original where the source gives it
    lang: str | None = None  # lower case, without a region: "en"
    url: str | None = None
    links: tuple[str, ...] = ()
    reply_to: str | None = None
    quote_of: str | None = None
    repost_of: str | None = None
    repost_user: str | None = None  # who wrote the original
    edit_of: str | None = None  # an edit replaces the post with this id, which may be its own
    profile: Profile | None = None
    location: Location | None = None
    media: tuple[Media, ...] = ()

    @property
    def author(self) -> str:
        """Who counts as the author. A post with no user is its own."""
        return account(self.user) if self.user else self.id

    @property
    def is_repost(self) -> bool:
        """Flat files often mark one only in its text."""
        return bool(self.repost_of or self.repost_user) or self.text.startswith("RT @")

    @property
    def writer(self) -> str:
        """Whose words these are: for a repost, the original's author, or the original itself if that is unknown."""
        if self.repost_user:
            return self.repost_user.lower()
        if self.text.startswith("RT @") and (credit := _RETWEET.match(self.text)):
            return credit[1].lower()
        return self.repost_of or self.author

    @property
    def is_from_new_account(self) -> bool:
        created = self.profile and self.profile.created_at
        if not created:
            return False
        return timedelta(0) <= self.created_at - created.replace(tzinfo=created.tzinfo or UTC) < NEW_ACCOUNT

    @property
    def is_from_throwaway(self) -> bool:
        """Whether the account is new, or has next to no followers."""
        if self.profile is None:
            return False
        followers = self.profile.followers
        return (followers is not None and followers < FEW_FOLLOWERS) or self.is_from_new_account

    @property
    def is_from_prominent_account(self) -> bool:
        """A repost is not: its words are another's."""
        return self.profile is not None and (self.profile.followers or 0) >= MANY_FOLLOWERS and not self.is_repost

    @property
    def hosts(self) -> tuple[str, ...]:
        """Those that it links to."""
        return _hosts(" ".join(self.links) or self.text)

    @property
    def parent(self) -> str | None:
        """The id of the post that this one repeats, answers or quotes."""
        return self.repost_of or self.reply_to or self.quote_of


class Deletion(Struct, gc=False, tag_field="kind", tag="deletion"):
    """Notice that a post was deleted."""

    post_id: str
    deleted_at: datetime | None = None


class Purge(Struct, gc=False, tag_field="kind", tag="purge"):
    """Notice that an account is gone, and all its posts with it."""

    user: str  # as its posts name it
    deleted_at: datetime | None = None

    @property
    def author(self) -> str:
        """To compare with a post's."""
        return account(self.user)


Record = Post | Deletion | Purge


def account(user: str) -> str:
    """The one spelling of a user, by which two are compared."""
    return user.lower().removeprefix("@")


@lru_cache(1 << 14)
def _hosts(text: str) -> tuple[str, ...]:
    return tuple([host.lower().rstrip(".") for host in _HOST.findall(text)]) if "://" in text else ()


def domains(host: str) -> list[str]:
    """The host and those that it is under, the longest first: news.example.com, then example.com."""
    labels = host.split(".")
    return [".".join(labels[start:]) for start in range(len(labels) - 1)]
