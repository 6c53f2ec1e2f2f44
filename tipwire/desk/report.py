"""The desk as one file that needs no server, and asks nothing of the network."""

from base64 import b64encode
from hashlib import sha256
from urllib.parse import quote

from markupsafe import Markup

from tipwire.desk import rendering
from tipwire.desk.board import Board
from tipwire.desk.query import MAX_LIMIT, Query
from tipwire.desk.searched import searched
from tipwire.desk.wording import without_links
from tipwire.stores.store import Story

MOST_STORIES = 3000


def render(board: Board, *, title: str) -> str:
    """The largest stories, up to MOST_STORIES. It says so if there were more."""
    stories, total = _largest(board)
    style = _joined(rendering.STYLES)
    script = _joined(["theme.js", *rendering.SCRIPTS, "report.js"])
    return rendering.render(
        "report.html",
        live=False,
        title=title,
        stories=stories,
        total=total,
        filters=Query(sort="posts"),
        facets=_facets,
        href=lambda event: f"#story={quote(event.story_id, safe='')}",
        icon_address=f"data:image/svg+xml,{quote(rendering.static('icon.svg'))}",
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
    return Markup("\n").join(map(rendering.static, names))


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
