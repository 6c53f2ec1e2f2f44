"""The templates and static files that the live page and the report share."""

import gzip
import re
from base64 import b64encode
from datetime import datetime, timedelta
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import get_args
from urllib.parse import quote, urlsplit

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from msgspec import Struct

from tipwire.core.display import counted, plain
from tipwire.core.events import Category, Excerpt, Sentiment, Severity, StoryEvent, Verdict
from tipwire.core.posts import account
from tipwire.desk.board import Board
from tipwire.desk.index import MAX_LIMIT, Query, active_at, searched
from tipwire.desk.store import Story
from tipwire.desk.store.base import excerpts
from tipwire.ingest.sources.handles import Handles
from tipwire.language.tokens import is_web_address

# How the templates put a story's values into words.


# The tones are CSS classes. No verdict is green, because none confirms a story.
VERDICT_TONES = {
    "likely false": "bad",
    "disputed": "doubtful",
    "suspicious spread": "doubtful",
    "widely reported, not verified": "reported",
}
DEVELOPMENTS = {
    "first": ("First report", "low"),
    "toll": ("New toll", "critical"),
    "denial": ("Denial", "high"),
    "name": ("New name", "low"),
    "detail": ("New detail", "low"),
}
LEANING = 0.2  # the lead that one feeling needs over the other to name the mood
HANDLE_LENGTH, ADDRESS_LENGTH = 40, 48

_LINK = re.compile(r"https?://\S+")
_REPOST = re.compile(r"^RT @\w+:? ")


def headline(event: StoryEvent, length: int = 1000) -> str:
    """Its links and "RT @name:" are left out, unless nothing else is there."""
    if not event.headline:
        return "Its posts have been deleted"
    text = " ".join(event.headline.text.split())
    return shortened(without_links(_REPOST.sub("", text)) or text or "(no text)", length)


def without_links(text: str) -> str:
    return " ".join(_LINK.sub("", text).split())


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def handle(user: str) -> str:
    """Bluesky names many authors only by a DID."""
    user = plain(user)
    if user.startswith("did:plc:"):
        return f"{user[:14]}…{user[-4:]}" if len(user) > 20 else user
    return shortened("@" + user.removeprefix("did:web:").removeprefix("@"), HANDLE_LENGTH)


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
    return "just now" if minutes < 1 else f"{minutes} min ago" if minutes < 60 else f"{minutes // 60} h ago"


def figure(number: int) -> str:
    return f"{number:,}"


def percent(share: float) -> str:
    return "<1%" if 0 < share <= 0.005 else f"{share:.0%}"


def mood(crowd: Sentiment) -> str:
    if crowd.neutral > 0.5:
        return "Neutral"
    lead = crowd.positive - crowd.negative
    return "Mixed" if abs(lead) < LEANING else "Positive" if lead > 0 else "Negative"


def tone(verdict: str) -> str:
    return VERDICT_TONES.get(verdict, "unknown")


def doubt(event: StoryEvent) -> str:
    """Its verdict, if that speaks against it."""
    verdict = event.credibility.verdict
    return verdict if tone(verdict) in ("bad", "doubtful") else ""


def cited(event: StoryEvent, post_ids: list[str]) -> list[Excerpt]:
    """Those of the posts that the event quotes. Of the rest it has only the ids."""
    quoted = {excerpt.post_id: excerpt for excerpt in excerpts(event)}
    return [quoted[post_id] for post_id in post_ids if post_id in quoted]


# A story's growth as a line in a box of 100 by 100, for its sparkline and its chart.


class Line(Struct):
    points: str
    tip: str  # the last of them
    start: datetime
    end: datetime
    top: int  # the posts at its highest


def growth(story: Story) -> Line:
    """From the first post to the latest news, without the quiet hours before the story closed."""
    start = story.event.first_seen
    end = max(start, active_at(story))
    seconds = (end - start).total_seconds()
    counts = [(1.0 if not seconds else (at - start).total_seconds() / seconds, posts) for at, posts in story.growth]
    counts = [(0.0, 1), *((max(0.0, share), posts) for share, posts in counts if share < 1), (1.0, story.event.posts)]
    top = max(posts for _, posts in counts)
    points = [f"{100 * share:.1f},{100 - 100 * posts / top:.1f}" for share, posts in counts]
    return Line(" ".join(points), points[-1], start, end, top)


STATIC = Path(__file__).with_name("static")
STYLES = ["base.css", "board.css", "story.css"]
SCRIPTS = ["page.js", "map.js"]  # after theme.js, and in this order: later ones call earlier ones
LIVE_SCRIPTS = ["patch.js", "news.js", "live.js", "editor.js", "check.js"]

_FILTERS = (
    *(account, counted, growth, address, age, cited, doubt, figure),
    *(headline, moment, mood, percent, tone),
)


def render(template: str, handles: Handles | None = None, **values: object) -> str:
    return _environment(handles).get_template(template).render(values)


@cache
def static(name: str) -> Markup:
    return Markup((STATIC / name).read_text(encoding="utf-8"))


@cache
def _edition() -> str:
    """Changes with the static files, so that no browser runs old ones after an upgrade."""
    return sha256("".join(static(path.name) for path in sorted(STATIC.iterdir())).encode()).hexdigest()[:8]


@lru_cache(4)
def _environment(handles: Handles | None) -> Environment:
    environment = Environment(
        loader=FileSystemLoader(STATIC.with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update({function.__name__: function for function in _FILTERS})
    environment.filters["handle"] = lambda user: handle(handles.shown(user) if handles else user)
    environment.filters["packed"] = lambda html: b64encode(gzip.compress(html.encode(), mtime=0)).decode()
    environment.filters["paired"] = lambda values: [(value, value) for value in values]
    environment.tests["web_address"] = is_web_address
    environment.globals.update(
        CATEGORIES=get_args(Category),
        SEVERITIES=get_args(Severity),
        VERDICTS=get_args(Verdict),
        DEVELOPMENTS=DEVELOPMENTS,
        STYLES=STYLES,
        SCRIPTS=SCRIPTS,
        LIVE_SCRIPTS=LIVE_SCRIPTS,
        edition=_edition,
        static=static,
    )
    return environment


# The desk as one file that needs no server, and asks nothing of the network.


MOST_STORIES = 3000


def render_report(board: Board, *, title: str) -> str:
    """The largest stories, up to MOST_STORIES. It says so if there were more."""
    stories, total = _largest(board)
    style = _joined(STYLES)
    script = _joined(["theme.js", *SCRIPTS, "report.js"])
    return render(
        "report.html",
        live=False,
        title=title,
        stories=stories,
        total=total,
        filters=Query(sort="posts"),
        facets=_facets,
        href=lambda event: f"#story={quote(event.story_id, safe='')}",
        icon_address=f"data:image/svg+xml,{quote(static('icon.svg'))}",
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )


def _largest(board: Board) -> tuple[list[Story], int]:
    pages = [
        board.find(Query(sort="posts", offset=offset, limit=min(MAX_LIMIT, MOST_STORIES - offset)))
        for offset in range(0, MOST_STORIES, MAX_LIMIT)
    ]
    return [story for page in pages for story in page.stories], pages[0].total


def _facets(story: Story) -> dict[str, object]:
    """What report.js searches, filters and sorts a card by."""
    event = story.event
    return {
        "data-words": " ".join(dict.fromkeys(without_links(" ".join(searched(event))).split())),
        "data-category": event.category,
        "data-severity": event.severity,
        "data-verdict": event.credibility.verdict,
        "data-where": event.place and event.place.country,
        "data-posts": event.posts,
        "data-newest": int(story.opened_at.timestamp()),
    }


def _joined(names: list[str]) -> Markup:
    return Markup("\n").join(map(static, names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
