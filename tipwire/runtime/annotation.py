"""Adds to each post what can be told from it alone: its language, news score, priority, tags and toll."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import field
from msgspec.structs import astuple

from tipwire.core.posts import Post, Record
from tipwire.core.settings import Settings
from tipwire.core.story_posts import Tag
from tipwire.filter import TokenBatch, news_and_gravity
from tipwire.ingest.languages import Identifier
from tipwire.language import Language, language
from tipwire.language.detection import UNKNOWN
from tipwire.language.figures import Figure
from tipwire.language.triage import triage

BATCH = 256


class AnnotatedPost(Post, gc=False, tag="post"):
    news: float | None = None
    priority: float = 0.0
    tags: tuple[Tag, ...] = ()
    toll: dict[str, int] = field(default_factory=dict)


def annotated(records: Iterable[Record], settings: Settings) -> Iterator[Record]:
    """The records in their order, with each post as an `AnnotatedPost`."""
    records = iter(records)
    identifier = Identifier()
    while batch := list(islice(records, BATCH)):
        by_language: defaultdict[str | None, list[AnnotatedPost]] = defaultdict(list)
        for place, record in enumerate(batch):
            if isinstance(record, Post):
                post = batch[place] = AnnotatedPost(*astuple(record))
                found = identifier.language(post)
                post.lang = post.lang or found
                by_language[post.lang].append(post)
        for code, posts in by_language.items():
            _annotate(posts, language(code or UNKNOWN, settings))
        yield from batch


def _annotate(posts: list[AnnotatedPost], language: Language) -> None:
    batch = TokenBatch(language.tokenise.packed([post.text for post in posts]))
    news_scores, _ = news_and_gravity(posts, batch, language)
    for post, news, triaged in zip(posts, news_scores, triage(posts, language), strict=False):
        post.news = news
        post.priority, post.tags = triaged
        post.toll = _toll(language.claims(post.text).figures)


def _toll(figures: tuple[Figure, ...]) -> dict[str, int]:
    """The first count of each kind. An exact total comes before "dozens", a part or "a man"."""
    toll: dict[str, int] = {}
    for figure in sorted(
        figures, key=lambda figure: (bool(figure.vague), figure.partial, figure.implied, not figure.count)
    ):
        toll.setdefault(figure.kind, figure.count)
    return toll
