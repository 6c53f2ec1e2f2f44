"""A recording as a feed again. Its messages keep their order and their clock, so they give the same stories."""

from collections.abc import Iterable, Iterator
from typing import Any

from tipwire.ingest.lanes import DEFAULT_NAME, Feed, Listed, items
from tipwire.ingest.recording import Recording
from tipwire.messages import Message, Raw, lane_language
from tipwire.posts import Post


def feed_for(stream: Iterable[object], name: str | None, lang: Listed, window: int, track: Listed) -> Feed:
    """A recording keeps its own name and languages, unless others are given."""
    if isinstance(stream, Recording):
        return _Retelling(name or stream.feed, items(lang) or stream.languages, window, track)
    return Feed(name or DEFAULT_NAME, lang, window, track)


class _Retelling(Feed):
    def extend(self, records: Iterable[Any]) -> Iterator[Message[Raw]]:
        """Takes recorded messages, where other feeds take records."""
        for message in records:
            self.clock.now, lang = message.at, lane_language(message.lane)
            if lane := self._lane_for(message.body, lang) if isinstance(message.body, Post) else self._lanes.get(lang):
                self.seq += 1
                yield Message(lane, self.seq, message.at, message.body)
