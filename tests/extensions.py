"""A user's own sources and steps."""

import tipwire
from tests.streams import FERRY, posts


def ferry(place="Zanzibar"):
    yield from posts([text.replace("Zanzibar", place) for text in FERRY])


class Archive:
    """Gives the posts that follow its cursor."""

    name = "archive"

    def __init__(self, records):
        self._records = records

    def read(self, cursor, sink, stop):
        for number in range(int(cursor or 0), len(self._records)):
            sink.put([self._records[number]], str(number + 1))


def large_only(event):
    """The demo's fire is held however large it gets."""
    is_fire = bool(event.place) and event.place.name == "Rotterdam"
    return {"size": event.posts} if event.posts >= 15 and not is_fire else tipwire.DROP


def drop_all(event):
    return tipwire.DROP


def broken(event):
    return {"country": event.place.continent}
