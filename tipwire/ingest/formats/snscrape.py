"""Tweets as `snscrape --jsonl` writes them, in its older and newer spellings, and as twscrape does."""

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from tipwire.core.posts import Media, Post, Record
from tipwire.ingest.formats import twitter
from tipwire.ingest.formats.times import parse_time
from tipwire.ingest.formats.values import language, location, media, unescaped


class _User(twitter.User, gc=False):
    screen_name: str | None = field(default=None, name="username")
    followers_count: int | None = field(default=None, name="followersCount")
    friends_count: int | None = field(default=None, name="friendsCount")
    statuses_count: int | None = field(default=None, name="statusesCount")
    created_at: str | None = field(default=None, name="created")


class _Point(Struct, gc=False):
    latitude: float | None = None
    longitude: float | None = None


class _Place(Struct, gc=False, rename="camel"):
    full_name: str | None = None
    country_code: str | None = None


class _Media(Struct, gc=False, rename="camel"):
    full_url: str | None = None  # only a picture has one


class _Photo(Struct, gc=False):
    url: str | None = None


class _MediaByKind(Struct, gc=False):
    photos: tuple[_Photo, ...] = ()
    videos: tuple[Raw, ...] = ()
    animated: tuple[Raw, ...] = ()


class _Reference(Struct, gc=False):
    id: int | str


class _Tweet(Struct, gc=False, rename="camel"):
    id: int | str
    date: str
    user: _User = field(default_factory=_User)
    raw_content: str = ""
    content: str = ""
    lang: str | None = None
    links: list[twitter.Link] | None = None
    outlinks: list[str] | None = None
    in_reply_to_tweet_id: int | str | None = None
    quoted_tweet: _Reference | None = None
    retweeted_tweet: "_Tweet | None" = None
    coordinates: _Point | None = None
    place: _Place | None = None
    media: list[_Media] | _MediaByKind | None = None


_tweets = Decoder(_Tweet, strict=False)


def parse_tweet(data: bytes) -> list[Record]:
    tweet = _tweets.decode(data)
    original, user = tweet.retweeted_tweet, tweet.user
    shown = original or tweet
    point, place = tweet.coordinates or _Point(), tweet.place or _Place()
    post = Post(
        id=str(tweet.id),
        created_at=parse_time(tweet.date),
        user=user.screen_name,
        text=unescaped(shown.raw_content or shown.content),
        lang=language(shown.lang),
        url=twitter.permalink(user.screen_name, str(tweet.id)),
        links=twitter.outbound(shown.outlinks or [link.url for link in shown.links or ()]),
        reply_to=str(tweet.in_reply_to_tweet_id) if tweet.in_reply_to_tweet_id else None,
        quote_of=str(tweet.quoted_tweet.id) if tweet.quoted_tweet and not original else None,
        repost_of=str(original.id) if original else None,
        repost_user=original.user.screen_name if original else None,
        profile=twitter.profile(user),
        location=location(point.latitude, point.longitude, place.full_name, place.country_code),
        media=_media(shown.media) if shown.media else (),
    )
    return [post]


def _media(attached: list[_Media] | _MediaByKind) -> tuple[Media, ...]:
    if isinstance(attached, list):
        urls = [item.full_url for item in attached]
    else:
        urls = [*(photo.url for photo in attached.photos), *(None for _ in attached.videos + attached.animated)]
    return media(("image" if url else "video", url) for url in urls)
