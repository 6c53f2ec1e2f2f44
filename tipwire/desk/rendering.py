"""Renders the live page and the report, which share their templates, static files and wording."""

import gzip
import re
from base64 import b64encode
from datetime import datetime, timedelta
from functools import cache, lru_cache, partial
from hashlib import sha256
from itertools import islice
from math import ceil
from pathlib import Path
from typing import get_args
from urllib.parse import quote, urlsplit

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from msgspec import Struct

from tipwire.core.display import DOUBTING_VERDICTS, casualties, counted, doubted_claim, plain, shortened, toll_words
from tipwire.core.events import Category, Credibility, Excerpt, Reason, Sentiment, Severity, StoryEvent, Verdict
from tipwire.core.messages import lane_language
from tipwire.core.posts import account
from tipwire.desk import Names, is_id
from tipwire.desk.board import Board
from tipwire.desk.queries import MAX_LIMIT, Page, PostQuery, Query
from tipwire.desk.store import Story, excerpts
from tipwire.desk.store.terms import post_words, searched_words
from tipwire.language.codes import name_of
from tipwire.language.matching import for_browser
from tipwire.language.tokens import is_web_address

# The tones are CSS classes. No verdict is green, because none confirms a story.
VERDICT_TONES = {
    "likely false": "bad",
    "disputed": "doubtful",
    "suspicious spread": "doubtful",
    "sourced to a news outlet": "reported",
    "from a trusted source": "reported",
    "widely reported, not verified": "reported",
}
GROUNDS = {  # the kinds of evidence that lead to each verdict
    "likely false": ("official_denials", "denials"),
    "disputed": ("official_denials", "denials"),
    "suspicious spread": ("coordination", "flooding", "distrusted"),
    "not enough evidence": ("sources", "one_origin"),
    "sourced to a news outlet": ("outlets",),
    "from a trusted source": ("trusted",),
    "widely reported, not verified": ("sources", "outlets"),
}
DEVELOPMENTS = {
    "first": ("First report", "low"),
    "toll": ("New toll", "critical"),
    "denial": ("Denial", "high"),
    "name": ("New name", "low"),
    "detail": ("New detail", "low"),
}
LEANING = 0.2  # the lead that one feeling needs over the other to name the mood
NAME_LENGTH, ADDRESS_LENGTH = 40, 48

_LINK = re.compile(r"https?://\S+")
_REPOST = re.compile(r"^RT @\w+:? ")

MOST_STORIES = 3000  # in a report
MOST_POSTS = 50_000  # whose words a report can search
RELATED = 20  # the newest stories of its topic that a story's page lists

STATIC = Path(__file__).with_name("static")
STYLES = ["base.css", "board.css", "story.css", "posts.css"]
SCRIPTS = ["page.js", "map.js"]  # after theme.js, and in this order: later ones call earlier ones
LIVE_SCRIPTS = ["patch.js", "memory.js", "news.js", "live.js", "editor.js", "check.js", "posts.js"]


class Line(Struct):
    """A story's growth in a box of 100 by 100, for its sparkline and its chart."""

    points: str
    tip: str  # the last of them
    start: datetime
    end: datetime
    top: int  # the posts at its highest


def render(template: str, names: Names | None = None, **values: object) -> str:
    return _environment(names).get_template(template).render(values)


def render_report(board: Board, *, title: str) -> str:
    """The largest stories as one file that needs no server, and asks nothing of the network."""
    stories, total = _largest(board)
    addresses = {it.event.story_id: f"#story={quote(it.event.story_id, safe='')}" for it in stories}
    share = min(1.0, MOST_POSTS / max(1, sum(story.event.posts for story in stories)))
    passages = [_passages(board, story.event, share) for story in stories]
    style = _joined(STYLES)
    script = _joined(["theme.js", *SCRIPTS, "report.js"])
    return render(
        "report.html",
        board.names(),
        live=False,
        title=title,
        stories=stories,
        total=total,
        filters=Query(sort="posts"),
        facets=_facets,
        share=share,
        passages=[sorted(" ".join(sorted(words)) for words in posts) for posts in passages],
        lexicon=_lexicon(stories, passages),
        href=lambda event: addresses.get(event.story_id),
        followed=board.mutes.followed_by,
        topics=_topics(board, stories),
        icon_address=f"data:image/svg+xml,{quote(static('icon.svg'))}",
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {digest(style)}; script-src {digest(script)}",
    )


@cache
def static(name: str) -> Markup:
    return Markup((STATIC / name).read_text(encoding="utf-8"))


def headline(event: StoryEvent, length: int = 1000) -> str:
    return _title(event.headline, length)


def gist(event: StoryEvent, length: int) -> str:
    """For one line with its verdict beside it, where a denial would seem to be what is doubted."""
    return _title(doubted_claim(event) or event.headline, length)


def author(user: str, names: Names | None = None) -> str:
    """Its display name, or else both ends of its id."""
    user = plain(names.shown(user) if names else user)
    if is_id(user):
        return f"{user[:14]}…{user[-4:]}" if len(user) > 20 else user
    return shortened("@" + user.removeprefix("@"), NAME_LENGTH)


def address(url: str) -> str:
    """Without what comes before an "@", which would pass for the host."""
    parts = urlsplit(url.replace("\\", "/"))
    shown = (parts.hostname or "").removeprefix("www.") + shortened(parts.path.rstrip("/"), ADDRESS_LENGTH)
    return plain(shown)


def moment(time: datetime) -> str:
    return f"{time.day} {time:%b %Y, %H:%M %Z}"


def age(time: datetime, now: datetime | None) -> str:
    """A date, if it is two days old or there is no present to count from."""
    if now is None or now - time >= timedelta(days=2):
        return moment(time)
    minutes = (now - time) // timedelta(minutes=1)
    if minutes < 1:
        return "just now"
    return f"{minutes} min ago" if minutes < 60 else f"{minutes // 60} h ago"


def figure(number: int) -> str:
    return f"{number:,}"


def percent(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def mood(crowd: Sentiment) -> str:
    if crowd.neutral > 0.5:
        return "Neutral"
    lead = crowd.positive - crowd.negative
    if abs(lead) < LEANING:
        return "Mixed"
    return "Positive" if lead > 0 else "Negative"


def tone(verdict: str) -> str:
    return VERDICT_TONES.get(verdict, "unknown")


def doubt(event: StoryEvent) -> str:
    """Its verdict, if that speaks against it."""
    verdict = event.credibility.verdict
    return verdict if verdict in DOUBTING_VERDICTS else ""


def ground(credibility: Credibility) -> Reason | None:
    """The reason that best explains its verdict, which need not be the one that weighs most in its score."""
    kinds = GROUNDS.get(credibility.verdict, ())
    return max(credibility.reasons, key=lambda reason: reason.kind in kinds, default=None)


def worded(reason: Reason, event: StoryEvent) -> str:
    """Credibility counts reports more strictly than the story counts its sources, so it says how the two relate."""
    text = reason.text[:1].upper() + reason.text[1:]
    count = re.match(r"(?:at least )?(\d+) independent report", reason.text)
    if count and int(count[1]) < event.sources:
        return f"{text}, among its {event.sources:,} sources"
    return text


def quoted(event: StoryEvent, post_ids: list[str]) -> list[Excerpt]:
    """Those of the posts that the event quotes. Of the rest it has only the ids."""
    by_id = {excerpt.post_id: excerpt for excerpt in excerpts(event)}
    return [by_id[post_id] for post_id in post_ids if post_id in by_id]


def growth(story: Story) -> Line:
    start, end = story.growth[0][0], max(at for at, _ in story.growth)
    seconds = (end - start).total_seconds()
    counts = [((at - start).total_seconds() / seconds, posts) for at, posts in story.growth] if seconds else []
    counts = counts or [(0.0, 1), (1.0, story.event.posts)]  # they all came at once
    top = max(posts for _, posts in counts)
    points = [f"{100 * share:.1f},{100 - 100 * posts / top:.1f}" for share, posts in counts]
    return Line(" ".join(points), points[-1], start, end, top)


def _title(post: Excerpt | None, length: int) -> str:
    """Its links and "RT @name:" are left out, unless nothing else is there."""
    if not post:
        return "Its posts have been deleted"
    text = " ".join(post.text.split())
    without_links = " ".join(_LINK.sub("", _REPOST.sub("", text)).split())
    return shortened(without_links or text or "(no text)", length)


@cache
def _edition() -> str:
    """Changes with the static files, so that no browser runs old ones after an upgrade."""
    return sha256("".join(static(path.name) for path in sorted(STATIC.iterdir())).encode()).hexdigest()[:8]


@lru_cache(4)
def _environment(names: Names | None) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(STATIC.with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    for function in (
        account,
        address,
        age,
        casualties,
        counted,
        doubt,
        doubted_claim,
        figure,
        gist,
        ground,
        growth,
        headline,
        lane_language,
        moment,
        mood,
        name_of,
        percent,
        quoted,
        tone,
        worded,
    ):
        environment.filters[function.__name__] = function
    environment.filters["author"] = partial(author, names=names)
    environment.filters["packed"] = lambda text: b64encode(gzip.compress(text.encode(), mtime=0)).decode()
    environment.filters["paired"] = lambda values: [(value, value) for value in values]
    environment.tests["web_address"] = is_web_address
    environment.globals.update(
        CATEGORIES=get_args(Category),
        SEVERITIES=get_args(Severity),
        VERDICTS=get_args(Verdict),
        DEVELOPMENTS=DEVELOPMENTS,
        toll_words=toll_words,
        STYLES=STYLES,
        SCRIPTS=SCRIPTS,
        LIVE_SCRIPTS=LIVE_SCRIPTS,
        edition=_edition,
        static=static,
    )
    return environment


def _largest(board: Board) -> tuple[list[Story], int]:
    pages = [
        board.find(Query(sort="posts", offset=offset, limit=min(MAX_LIMIT, MOST_STORIES - offset)))
        for offset in range(0, MOST_STORIES, MAX_LIMIT)
    ]
    return [story for page in pages for story in page.stories], pages[0].total


def _topics(board: Board, stories: list[Story]) -> dict[str, Page]:
    """For each of a report's stories, the newest that it has of the same topic."""
    pages: dict[str, Page] = {}
    for group in board.by_topic(sorted(stories, key=lambda story: story.opened_at, reverse=True)):
        page = Page(group[:RELATED], len(group), offset=0, limit=RELATED, change=0)
        pages.update((story.event.story_id, page) for story in group)
    return pages


def _facets(story: Story) -> dict[str, object]:
    """What report.js searches, filters and sorts a card by."""
    event = story.event
    return {
        "data-words": " ".join(sorted(searched_words(event))),
        "data-lang": lane_language(event.lane),
        "data-category": event.category,
        "data-severity": event.severity,
        "data-verdict": event.credibility.verdict,
        "data-where": event.place and event.place.country,
        "data-posts": event.posts,
        "data-newest": int(story.opened_at.timestamp()),
    }


def _passages(board: Board, event: StoryEvent, share: float) -> set[frozenset[str]]:
    """The words of each of a story's posts, or of the most urgent share of them."""
    posts = board.all_posts(event.story_id, PostQuery(sort="priority", fold=False, limit=MAX_LIMIT))
    return {frozenset(post_words(post)) for post in islice(posts, ceil(share * event.posts) if share < 1 else None)}


def _lexicon(stories: list[Story], passages: list[set[frozenset[str]]]) -> dict[str, object]:
    """The stories' words with their inflections, so that report.js needs no language's rules."""
    vocabularies: dict[str, set[str]] = {}
    for story, posts in zip(stories, passages, strict=True):
        vocabularies.setdefault(lane_language(story.event.lane), set()).update(searched_words(story.event), *posts)
    return for_browser(vocabularies)


def _joined(names: list[str]) -> Markup:
    return Markup("\n").join(map(static, names))


def digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
