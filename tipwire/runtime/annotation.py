"""Adds to each post what can be told from it alone: its language, news score, priority, tags and toll."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from math import log10

from msgspec import field
from msgspec.structs import astuple

from tipwire.core.messages import USUAL_GRAVITY
from tipwire.core.posts import Post, Record
from tipwire.core.settings import Settings
from tipwire.filter import TokenBatch, news_and_gravity
from tipwire.ingest.languages import Identifier
from tipwire.language import Language, language
from tipwire.language.claims import Claims
from tipwire.language.detection import UNKNOWN
from tipwire.language.figures import Figure

BATCH = 256

# Each closes this share of the gap between a post's priority and 1.
GRAVITY_WEIGHT = 0.5
FIGURE_WEIGHT = 0.3
TENFOLD_WEIGHT = 0.05  # more for each power of ten in a figure
HAZARD_WEIGHT = 0.35
HELP_WEIGHT = 0.85


class AnnotatedPost(Post, gc=False, tag="post"):
    news: float | None = None
    priority: float = 0.0
    tags: list[str] = field(default_factory=list)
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
    news_scores, gravities = news_and_gravity(posts, batch, language)
    for post, news, gravity in zip(posts, news_scores, gravities, strict=False):
        said = language.claims(post.text)
        asks_for_help = bool(language.rules and language.rules.asks_for_help(post.text))
        post.news = news
        post.priority = _priority(said, news, gravity, asks_for_help)
        post.tags = _tags(said, asks_for_help)
        post.toll = _toll(said.figures)


def _priority(said: Claims, news: float | None, gravity: float | None, asks_for_help: bool) -> float:
    if gravity is None:
        gravity = USUAL_GRAVITY * (news or 0)
    weights = [GRAVITY_WEIGHT * gravity]
    most = max([figure.count for figure in said.figures], default=0)
    if most:
        weights.append(FIGURE_WEIGHT + TENFOLD_WEIGHT * min(log10(most), 4))
    if said.hazards:
        weights.append(HAZARD_WEIGHT)
    if asks_for_help:
        weights.append(HELP_WEIGHT)
    gap = 1.0
    for weight in weights:
        gap *= 1 - weight
    return round(1 - gap, 4)


def _tags(said: Claims, asks_for_help: bool) -> list[str]:
    tags: list[str] = [figure.kind for figure in said.figures if figure.count]
    tags += [hazard.kind for hazard in said.hazards]
    if said.denies:
        tags.append("denial")
    if asks_for_help:
        tags.append("help")
    return list(dict.fromkeys(tags))


def _toll(figures: tuple[Figure, ...]) -> dict[str, int]:
    """The first count of each kind. An exact total comes before "dozens", a part or "a man"."""
    toll: dict[str, int] = {}
    for figure in sorted(
        figures, key=lambda figure: (bool(figure.vague), figure.partial, figure.implied, not figure.count)
    ):
        toll.setdefault(figure.kind, figure.count)
    return toll
