"""What a search of the desk or of a report looks through."""

from functools import cache

from tipwire.events import StoryEvent
from tipwire.posts import account
from tipwire.sources.handles import is_did, is_handle
from tipwire.summarize.geo.gazetteer import gazetteer


def searched(event: StoryEvent) -> list[str]:
    """A DID has no words: it is among the `whole_names`."""
    texts = [excerpt.text for excerpt in (event.headline, *event.alternatives) if excerpt]
    authors = [user for user in _authors(event) if not is_did(user)]
    place = event.place
    where = (place.name, place.region or "", _countries().get(place.country, "")) if place else ()
    return [*texts, *authors, *(entity.name for entity in event.entities), *where]


def whole_names(event: StoryEvent) -> set[str]:
    """The authors that are named as Bluesky names them."""
    return {name for name in map(account, _authors(event)) if is_did(name) or is_handle(name)}


def _authors(event: StoryEvent) -> list[str]:
    return [excerpt.user for excerpt in (event.headline, *event.alternatives) if excerpt and excerpt.user]


@cache
def _countries() -> dict[str, str]:
    return {code: gazetteer().sites[number].name for code, number in gazetteer().countries.items()}
