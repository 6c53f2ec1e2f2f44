"""X's GraphQL payloads, whole or as Zeeschuimer saves their tweets. Each wraps a tweet of API v1.1."""

from collections.abc import Iterator

from msgspec import Struct, field
from msgspec.json import Decoder, encode

from tipwire.core.posts import Record
from tipwire.ingest.formats import twitter
from tipwire.ingest.formats.values import BadRecordError, LeftOutError

SIGNS = (b'"tweet_results"', b'"tweetResult"', b'"rest_id"', b'"TimelineAddEntries"', b'"TimelineReplaceEntry"')


class _Location(Struct, gc=False):
    location: str | None = None


class _Account(Struct, gc=False):
    """Newer payloads move some of its fields out of `legacy`."""

    rest_id: str | None = None
    legacy: twitter.User = field(default_factory=twitter.User)
    core: twitter.User | None = None
    verification: twitter.User | None = None
    location: _Location | None = None


class _AccountResult(Struct, gc=False):
    result: _Account | None = None


class _Core(Struct, gc=False):
    user_results: _AccountResult | None = None
    user_result: _AccountResult | None = None  # in the mobile apps


class _Note(Struct, gc=False):
    text: str
    entity_set: twitter.Entities | None = None


class _NoteResult(Struct, gc=False):
    result: _Note | None = None


class _NoteTweet(Struct, gc=False):
    note_tweet_results: _NoteResult | None = None


class _TweetResult(Struct, gc=False):
    result: "_Tweet | None" = None


class _Legacy(twitter.Tweet, gc=False):
    user_id_str: str | None = None
    retweeted_status_result: _TweetResult | None = None


class _Edits(twitter.Edits, gc=False):
    edit_control_initial: twitter.Edits | None = None


class _Tweet(Struct, gc=False):
    rest_id: str | None = None
    legacy: _Legacy | None = None
    core: _Core | None = None
    note_tweet: _NoteTweet | None = None
    edit_control: _Edits | None = None
    quoted_status_result: _TweetResult | None = None
    tweet: "_Tweet | None" = None  # one whose reach is limited is a level down
    user: twitter.User | None = None  # Zeeschuimer adds these two
    promoted: bool | None = None


_tweets = Decoder(_Tweet, strict=False)


def parse_tweet(data: bytes) -> list[Record]:
    tweet = _tweets.decode(data)
    if tweet.promoted:
        raise LeftOutError("promoted post")
    if not (legacy := _as_v1(tweet)):
        raise BadRecordError("the tweet has no text")
    return [twitter.to_post(legacy)]


def tweets_in(node: object, promoted: bool = False) -> Iterator[bytes]:
    """Those of a timeline, a search or a thread, wherever they are in it, but not those that they quote or repost."""
    if isinstance(node, list):
        for child in node:
            yield from tweets_in(child, promoted)
    elif isinstance(node, dict):
        promoted = promoted or bool(node.get("promotedMetadata")) or str(node.get("entryId")).startswith("promoted")
        if isinstance(node.get("legacy"), dict) and "full_text" in node["legacy"]:
            yield encode(node | {"promoted": promoted})
        else:
            yield from tweets_in(list(node.values()), promoted)


def _as_v1(wrapped: _Tweet | None) -> twitter.Tweet | None:
    """None for one that is unavailable."""
    tweet = wrapped and (wrapped.tweet or wrapped)
    if not tweet or not (legacy := tweet.legacy):
        return None
    legacy.id_str = legacy.id_str or tweet.rest_id
    legacy.user = _author(tweet) or twitter.User(id_str=legacy.user_id_str)
    if legacy.retweeted_status_result:
        legacy.retweeted_status = _as_v1(legacy.retweeted_status_result.result)
    if tweet.quoted_status_result and (quoted := tweet.quoted_status_result.result):
        legacy.quoted_status_id_str = legacy.quoted_status_id_str or (quoted.tweet or quoted).rest_id
    if tweet.edit_control:
        legacy.edit_history = tweet.edit_control.edit_control_initial or tweet.edit_control
    notes = tweet.note_tweet and tweet.note_tweet.note_tweet_results
    if notes and (note := notes.result):
        legacy.extended_tweet = twitter.LongText(
            note.text, note.entity_set or legacy.entities, legacy.extended_entities
        )
    return legacy


def _author(tweet: _Tweet) -> twitter.User | None:
    results = tweet.core and (tweet.core.user_results or tweet.core.user_result)
    if not results or not (account := results.result):
        return tweet.user
    user = account.legacy
    user.id_str = account.rest_id
    if account.core:
        user.screen_name = account.core.screen_name or user.screen_name
        user.created_at = account.core.created_at or user.created_at
    if account.verification:
        user.verified = account.verification.verified
    if account.location:
        user.location = account.location.location
    return user
