"""Decides which posts go on, and in what role."""

from collections.abc import Iterable
from functools import cache

from msgspec.structs import replace

from tipwire import models
from tipwire.messages import MAX_TERMS, Filtered, Message, NewsPost, Raw, lane_language
from tipwire.posts import Deletion, Post
from tipwire.settings import Settings
from tipwire.text import style_of, terms_of, tokeniser, word_set, words


class Filter:
    def __init__(self, settings: Settings) -> None:
        self._judge = cache(lambda lang: _Judge(lang, settings))

    def process(self, batch: Iterable[Message[Raw]]) -> list[Message[Filtered]]:
        return [
            Message(message.lane, message.seq, message.at, body)
            for message in batch
            if (body := self._filtered(message)) is not None
        ]

    def _filtered(self, message: Message[Raw]) -> Filtered | None:
        body = message.body
        if not isinstance(body, Post):
            return body
        judged = self._judge(lane_language(message.lane))(body)
        return Deletion(body.edit_of, body.created_at) if judged is None and body.edit_of else judged


class _Judge:
    """Judges the posts of one language."""

    def __init__(self, lang: str, settings: Settings) -> None:
        self._model = models.load("filter", lang, settings)
        self._tokenise = tokeniser(lang)
        self._ignored = frozenset(words(" ".join(settings.ignore).lower()))
        self._settings = settings

    def __call__(self, post: Post) -> NewsPost | None:
        if self._ignored and not self._ignored.isdisjoint(word_set(post.text)):
            return None
        post, tokens = _blurred(post), self._tokenise(post.text)
        terms = tuple(terms_of(tokens)[:MAX_TERMS])
        news = self._model.probability(tokens) if self._model else None
        settings, style = self._settings, tuple(style_of(tokens))
        if len(terms) < settings.min_tokens or (news is not None and news < settings.min_news_to_join):
            return NewsPost(post, terms, style, news, "follower") if post.parent else None
        is_news = news is None or news >= settings.min_news_to_start
        return NewsPost(post, terms, style, news, "news" if is_news else "reaction")


def _blurred(post: Post) -> Post:
    """No later stage, topic or checkpoint gets a person's coordinates to better than about 10 km."""
    if (point := post.location) is None or point.lat is None or point.lon is None:
        return post
    return replace(post, location=replace(point, lat=round(point.lat, 1), lon=round(point.lon, 1)))
