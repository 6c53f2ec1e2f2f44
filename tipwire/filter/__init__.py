"""The filter stage: reads each post once, and marks it as news, a reaction or dropped."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, repeat

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tipwire.core.messages import MAX_TERMS, TERMS, TOKENS, Filtered, Message, NewsPost, Raw, Role, lane_language
from tipwire.core.posts import Deletion, Location, Post
from tipwire.core.settings import Settings
from tipwire.language import Language, language
from tipwire.language.subwords import packed_subwords
from tipwire.language.tokens import word_set, words
from tipwire.models.linear import Weights
from tipwire.models.outlets import links_to_outlet

OUTLET_ODDS = 3  # how far a link to a known outlet multiplies the odds that a post is news
PORTION = 1 << 18  # the characters that are read at once, which bounds the arrays


class Filter:
    def __init__(self, settings: Settings) -> None:
        self._judge = cache(lambda lang: _Judge(language(lang, settings), settings))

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

    def __init__(self, language: Language, settings: Settings) -> None:
        self._language = language
        self._ignored = frozenset(words(" ".join(settings.ignore).lower()))
        self._settings = settings

    def verdicts(self, posts: list[Post]) -> Iterator[NewsPost | Deletion | None]:
        """One for each post. An edit that is dropped takes the post that it replaces with it."""
        settings = self._settings
        batch = TokenBatch(self._language.tokenise.packed([post.text for post in posts]))
        scores = news_and_gravity(posts, batch, self._language)
        for post, terms, style, news, gravity in zip(posts, batch.terms(), batch.style(), *scores, strict=False):
            weak = len(terms) < settings.min_tokens or (news is not None and news < settings.min_news_to_join)
            if (weak and not post.parent) or (self._ignored and not self._ignored.isdisjoint(word_set(post.text))):
                yield Deletion(post.edit_of, post.created_at) if post.edit_of else None
            else:
                is_news = news is None or news >= settings.min_news_to_start
                kept = _blurred(post, post.location) if post.location else post
                role: Role = "news" if is_news else "reaction"
                yield NewsPost(kept, terms, style, news, "follower" if weak else role, gravity)


def news_and_gravity(
    posts: Sequence[Post], batch: "TokenBatch", language: Language
) -> tuple[Iterable[float | None], Iterable[float | None]]:
    """The two scores of each post, which are None in a language that has no model for them."""
    models = [language.weights("filter"), language.weights("gravity")]
    wanted = [post.text for post in posts] if any(model and model.subwords for model in models) else []
    cut = TokenBatch(packed_subwords(wanted)) if wanted else batch
    news, gravity = ((cut if model and model.subwords else batch).scores(model) for model in models)
    return map(_with_outlet, posts, news), gravity


def _with_outlet(post: Post, news: float | None) -> float | None:
    if news is None or not post.links or not links_to_outlet(post):
        return news
    return OUTLET_ODDS * news / (OUTLET_ODDS * news + 1 - news)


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


class TokenBatch:
    """Many posts' distinct tokens in one array, so that no Python code runs for each. `rows` gives each one's post."""

    def __init__(self, packed: list[bytes]) -> None:
        self._posts = len(packed)
        tokens = np.frombuffer(b"".join(packed), np.int32)
        rows = np.arange(self._posts).repeat(np.fromiter(map(len, packed), np.intp) // tokens.itemsize)
        first = _is_first(tokens, rows)
        self.tokens, self.rows = tokens[first], rows[first]

    def terms(self) -> list[tuple[int, ...]]:
        return self._by_post(self.tokens < TERMS, MAX_TERMS)

    def style(self) -> list[tuple[int, ...]]:
        return self._by_post(self.tokens >= TERMS, TOKENS)

    def scores(self, model: Weights | None) -> Iterable[float | None]:
        return model.probabilities(self.tokens, self.rows, self._posts) if model else repeat(None)

    def _by_post(self, chosen: NDArray[np.bool_], most: int) -> list[tuple[int, ...]]:
        distinct, places = np.unique(self.tokens.compress(chosen), return_inverse=True)
        tokens = tuple(distinct.astype(object).take(places).tolist())  # the posts share one object for each token
        counts = np.bincount(self.rows.compress(chosen), minlength=self._posts)
        starts = counts.cumsum() - counts
        ends = starts + np.minimum(counts, most)
        return [tokens[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _is_first(tokens: NDArray[np.int32], rows: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each token is new to its post. Sorted by token and then by place, a repeat follows what it repeats."""
    keys = np.sort(tokens.astype(np.int64) << 32 | np.arange(len(tokens)))
    places = keys & 0xFFFFFFFF
    repeated = (np.diff(keys >> 32) == 0) & (np.diff(rows[places]) == 0)
    first = np.ones(len(tokens), np.bool_)
    first[places[1:][repeated]] = False
    return first
