"""X API v2: stream lines, pages of results, and tweets that twarc2 has flattened.

Some fields have two spellings, as in `note_tweet` and `note_post`. Both are read.
"""

from collections.abc import Callable
from functools import partial

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from tipwire.core.posts import Media, MediaKind, Post, Profile, Record
from tipwire.ingest.formats import twitter
from tipwire.ingest.formats.times import time_if_readable
from tipwire.ingest.formats.values import BadRecordError, language, media, unescaped

TWEET_KEYS = frozenset(
    {"edit_history_tweet_ids", "referenced_tweets", "note_tweet", "public_metrics", "reply_settings", "__twarc"}
    | {"edit_history_post_ids", "referenced_posts", "note_post", "conversation_id"}
)
RESPONSE_KEYS = frozenset({"includes", "matching_rules", "__twarc"})
NOTICE_KEYS = RESPONSE_KEYS | {"errors", "meta"}

_KEY_KINDS: dict[str, MediaKind] = {"3": "image", "7": "video", "13": "video", "16": "video"}  # by how a key begins


class _Metrics(Struct, gc=False):
    followers_count: int | None = None
    following_count: int | None = None
    tweet_count: int | None = None
    post_count: int | None = None


class _User(Struct, gc=False):
    id: str | None = None
    username: str | None = None
    public_metrics: _Metrics = field(default_factory=_Metrics)
    verified: bool | None = None
    created_at: str | None = None
    location: str | None = None


class _Note(Struct, gc=False):
    text: str
    entities: twitter.Entities | None = None


class _Geo(twitter.TweetPlace, gc=False):
    """Flattening copies the place's fields in here."""

    place_id: str | None = None
    coordinates: twitter.Point | None = None


class _Media(Struct, gc=False):
    media_key: str | None = None
    url: str | None = None  # only a picture has one


class _Attachments(Struct, gc=False):
    media_keys: list[str] | None = None
    media: list[_Media] | None = None  # once flattened


class _Tweet(Struct, gc=False):
    """A tweet, or a reference to one: that has a type, and the tweet's fields too once flattened."""

    id: str
    type: str | None = None
    text: str | None = None
    created_at: str | None = None
    author_id: str | None = None
    author: _User | None = None
    lang: str | None = None
    entities: twitter.Entities | None = None
    attachments: _Attachments | None = None
    geo: _Geo | None = None
    note_tweet: _Note | None = None
    note_post: _Note | None = None
    referenced_tweets: "list[_Tweet] | None" = None
    referenced_posts: "list[_Tweet] | None" = None
    edit_history_tweet_ids: list[str] | None = None
    edit_history_post_ids: list[str] | None = None


class _Includes(Struct, gc=False):
    users: tuple[_User, ...] = ()
    tweets: tuple[_Tweet, ...] = ()
    posts: tuple[_Tweet, ...] = ()
    places: tuple[twitter.TweetPlace, ...] = ()
    media: tuple[_Media, ...] = ()


class _Response(Struct, gc=False):
    data: Raw
    includes: _Includes = field(default_factory=_Includes)


class _Index:
    """A response's includes, by id."""

    def __init__(self, includes: _Includes) -> None:
        self.users = {user.id: user for user in includes.users if user.id}
        self.tweets = {tweet.id: tweet for tweet in includes.tweets + includes.posts}
        self.places = {place.id: place for place in includes.places if place.id}
        self.media = {item.media_key: item.url for item in includes.media}


_NO_INCLUDES = _Index(_Includes())
_responses = Decoder(_Response, strict=False)
_tweets = Decoder(_Tweet, strict=False)


def parse_tweet(data: bytes, index: _Index = _NO_INCLUDES) -> list[Record]:
    return [_post(_tweets.decode(data), index)]


def opened(data: bytes) -> tuple[Raw, Callable[[bytes], list[Record]]]:
    """A response's tweet or list of tweets, and how to read each. So one bad tweet need not cost the page."""
    response = _responses.decode(data)
    return response.data, partial(parse_tweet, index=_Index(response.includes))


def _post(tweet: _Tweet, index: _Index) -> Post:
    references = {other.type: other for other in tweet.referenced_tweets or tweet.referenced_posts or ()}
    ids = {kind: other.id for kind, other in references.items()}
    original = references.get("retweeted")
    original = index.tweets.get(original.id, original) if original else None
    shown = original if original and original.text else tweet
    body = shown.note_tweet or shown.note_post or shown
    if body.text is None:
        raise BadRecordError("the tweet has no text")
    author, writer = (post and (post.author or index.users.get(post.author_id or "")) for post in (tweet, original))
    handle = author.username if author else None
    geo = tweet.geo
    return Post(
        id=tweet.id,
        created_at=twitter.tweet_time(tweet.created_at, tweet.id),
        user=handle or tweet.author_id,
        text=unescaped(body.text),
        lang=language(shown.lang or tweet.lang),
        url=twitter.permalink(handle, tweet.id),
        links=twitter.links_in(body.entities),
        reply_to=ids.get("replied_to"),
        quote_of=None if original else ids.get("quoted"),
        repost_of=ids.get("retweeted"),
        repost_user=writer.username if writer else None,
        edit_of=twitter.edited_id(tweet.id, tweet.edit_history_tweet_ids or tweet.edit_history_post_ids),
        profile=_profile(author) if author else None,
        location=twitter.tweet_location(geo.coordinates, index.places.get(geo.place_id or "", geo)) if geo else None,
        media=_media(shown, index),
    )


def _media(tweet: _Tweet, index: _Index) -> tuple[Media, ...]:
    """A tweet whose attachments were not asked for still links to their page."""
    attached = tweet.attachments
    if attached and attached.media_keys:
        urls = {item.media_key: item.url for item in attached.media} if attached.media else index.media
        return media((_KEY_KINDS.get(key.partition("_")[0], "unknown"), urls.get(key)) for key in attached.media_keys)
    links = tweet.entities and tweet.entities.urls
    return twitter.linked_media(link.expanded_url for link in links) if links else ()


def _profile(user: _User) -> Profile:
    metrics = user.public_metrics
    return Profile(
        followers=metrics.followers_count,
        following=metrics.following_count,
        posts=metrics.post_count if metrics.tweet_count is None else metrics.tweet_count,
        verified=user.verified,
        created_at=time_if_readable(user.created_at),
        location=user.location or None,
    )
