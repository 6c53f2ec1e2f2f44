"""Decides which posts go on, and in what role."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, repeat

from msgspec.structs import replace

from tipwire import models
from tipwire.filter.tokens import TokenBatch
from tipwire.messages import Filtered, Message, NewsPost, Raw, lane_language
from tipwire.posts import Deletion, Location, Post
from tipwire.settings import Settings
from tipwire.text import tokeniser, word_set, words

PORTION = 1 << 18  # the characters that are read at once, which bounds the arrays


class Filter:
    def __init__(self, settings: Settings) -> None:
        self._judge = cache(lambda lang: _Judge(lang, settings))

    def process(self, batch: Iterable[Message[Raw]]) -> list[Message[Filtered]]:
        messages = list(batch)
        lanes: defaultdict[str, list[Post]] = defaultdict(list)
        for message in messages:
            if isinstance(message.body, Post):
                lanes[message.lane].append(message.body)
        verdicts = {
            lane: chain.from_iterable(map(self._judge(lane_language(lane)).verdicts, _portions(posts)))
            for lane, posts in lanes.items()
        }
        return [
            Message(message.lane, message.seq, message.at, body)
            for message in messages
            if (body := next(verdicts[message.lane]) if isinstance(message.body, Post) else message.body) is not None
        ]


class _Judge:
    """Judges the posts of one language."""

    def __init__(self, lang: str, settings: Settings) -> None:
        self._model = models.load("filter", lang, settings)
        self._tokenise = tokeniser(lang)
        self._ignored = frozenset(words(" ".join(settings.ignore).lower()))
        self._settings = settings

    def verdicts(self, posts: list[Post]) -> Iterator[NewsPost | Deletion | None]:
        """One for each post. An edit that is dropped takes the post that it replaces with it."""
        batch, settings = TokenBatch(self._tokenise.packed([post.text for post in posts])), self._settings
        scores = self._model.probabilities(batch.tokens, batch.rows, len(posts)) if self._model else repeat(None)
        for post, terms, style, news in zip(posts, batch.terms(), batch.style(), scores, strict=False):
            weak = len(terms) < settings.min_tokens or (news is not None and news < settings.min_news_to_join)
            if (weak and not post.parent) or (self._ignored and not self._ignored.isdisjoint(word_set(post.text))):
                yield Deletion(post.edit_of, post.created_at) if post.edit_of else None
            else:
                is_news = news is None or news >= settings.min_news_to_start
                kept = _blurred(post, post.location) if post.location else post
                yield NewsPost(kept, terms, style, news, "follower" if weak else "news" if is_news else "reaction")


def _portions(posts: list[Post]) -> list[list[Post]]:
    half = len(posts) // 2
    if not half or sum([len(post.text) for post in posts]) <= PORTION:
        return [posts]
    return _portions(posts[:half]) + _portions(posts[half:])


def _blurred(post: Post, point: Location) -> Post:
    """No later stage, topic or checkpoint gets a person's coordinates to better than about 10 km."""
    if point.lat is None or point.lon is None:
        return post
    return replace(post, location=replace(point, lat=round(point.lat, 1), lon=round(point.lon, 1)))
