"""How a stored story follows its events."""

from datetime import datetime

from msgspec.structs import replace

from tipwire.events import Credibility, StoryEvent
from tipwire.stores.store import Story

GROWTH_POINTS = 48


def advanced(story: Story | None, event: StoryEvent) -> Story:
    """The story after a newer event of its own. The store gives it its change number."""
    growth = story.growth if story else [(min(event.first_seen, event.at), 1)]
    if event.type == "merged":
        event = _without_text(event)
    elif event.posts != growth[-1][1]:
        growth = _thinned([*growth, (event.at, event.posts)])
    return Story(event, story.opened_at if story else event.at, growth, 0)


def _thinned(growth: list[tuple[datetime, int]]) -> list[tuple[datetime, int]]:
    """Drops the point whose neighbours are closest in time, so that the rest stay spread out."""
    if len(growth) <= GROWTH_POINTS:
        return growth
    spare = min(range(1, len(growth) - 1), key=lambda place: growth[place + 1][0] - growth[place - 1][0])
    return growth[:spare] + growth[spare + 1 :]


def _without_text(event: StoryEvent) -> StoryEvent:
    """No later event would take a deleted post out of it."""
    return replace(
        event,
        headline=None,
        first_post=None,
        alternatives=[],
        developments=[],
        links=[],
        entities=[],
        post_ids=[],
        credibility=Credibility(),
    )
