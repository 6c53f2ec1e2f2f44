"""A story's growth as a line in a box of 100 by 100, for its sparkline and its chart."""

from datetime import datetime

from msgspec import Struct

from tipwire.desk.index import active_at
from tipwire.stores.store import Story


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
