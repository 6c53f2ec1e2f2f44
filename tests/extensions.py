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
    return {"size": event.posts} if event.posts >= 34 else tipwire.DROP


def drop_all(event):
    return tipwire.DROP


def broken(event):
    return {"country": event.place.continent}
