"""What becomes of a lane's stories when it begins again."""

from collections.abc import Iterator

from msgspec.structs import replace

from tipwire.stores.store import Store, Story


def retire(store: Store, lane: str, *, live: bool) -> None:
    """A replay replaces its stories. A live feed keeps them, but they are over."""
    events = (story.event for story in _everything(store) if story.event.lane == lane)
    if live:
        ongoing = [event for event in events if event.type in ("opened", "updated")]
        store.put(replace(event, type="closed", revision=event.revision + 1) for event in ongoing)
    else:
        store.forget([event.story_id for event in events])


def _everything(store: Store) -> Iterator[Story]:
    after = 0
    while stories := store.changes(after):
        yield from stories
        after = stories[-1].change
