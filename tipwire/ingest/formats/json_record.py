"""One JSON record, in whichever format its keys show it to be."""

from collections.abc import Callable
from functools import cache, lru_cache, partial

from msgspec import Raw, ValidationError
from msgspec.json import Decoder

from tipwire.core.posts import Record
from tipwire.ingest.formats import bluesky, flat, mastodon, snscrape, twitter, twitter_v2
from tipwire.ingest.formats.flat import FlatReader
from tipwire.ingest.formats.json_text import leniently
from tipwire.ingest.formats.values import MAX_RECORD_BYTES, TOO_LARGE, BadRecordError
from tipwire.ingest.recording import checked, read_header, read_message

Parse = Callable[[bytes], list[Record]]

_MAX_KEYS_LENGTH = 20_000  # in all; it bounds the cache of parsers
_SHORT = 800  # bytes; in a longer record, looking at the keys costs as much as parsing it
_WRAPPERS = ("data", "statuses", "results", "tweets", "posts", "items", "records")  # keys that hold posts
_decode_keys = Decoder(dict[str, Raw]).decode
_decode_row = Decoder(dict).decode
_decode_items = Decoder(list[Raw]).decode
_decode_own: Callable[[bytes], Record] = Decoder(Record).decode


def parse_record(data: bytes) -> list[Record]:
    """The posts and deletions in one JSON object of any supported format: none for a notice, many for a page.

    Raises BadRecordError, with the cause as its message.
    """
    return _default_parser.parse(data)


class JsonParser:
    """Parses the JSON records of one file. `on_bad_item` hears of bad posts in a list whose others are kept."""

    def __init__(self, reader: FlatReader, on_bad_item: Callable[[BadRecordError], None]) -> None:
        self._flat, self._on_bad_item = reader, on_bad_item
        self._parsers = lru_cache(maxsize=512)(self._choose)

    def parse(self, data: bytes) -> list[Record]:
        if len(data) > MAX_RECORD_BYTES:
            raise BadRecordError(TOO_LARGE)
        return leniently(self._parse, data)

    def _parse(self, data: bytes) -> list[Record]:
        if len(data) > _SHORT and not self._flat.chosen and (tweet := twitter.parse_if_untouched(data)):
            return tweet
        return self._parsers(*_decode_keys(data))(data)

    def _choose(self, *names: str) -> Parse:
        """The parser for records with these keys. A record that only resembles a known format is read as flat."""
        if sum(map(len, names)) > _MAX_KEYS_LENGTH:
            raise BadRecordError(f"the record's keys are longer than the limit of {_MAX_KEYS_LENGTH:,} characters")
        keys = set(names)
        found = flat.match(names, self._flat.chosen)
        known = _known_post(keys, found) or _known_envelope(keys)
        wrapper = next((key for key in _WRAPPERS if key in keys), None)
        if not known and wrapper and found.get("text") in (None, wrapper):
            known = partial(self._parse_wrapped, wrapper)
        as_flat = self._flat_parser(names)
        return _either(known, as_flat) if known and "text" in found else known or as_flat

    def _flat_parser(self, names: tuple[str, ...]) -> Parse:
        layout = cache(partial(self._flat.layout, names))  # not before it is needed: it refuses records without text
        return lambda data: [layout().post(_decode_row(data))]

    def _parse_wrapped(self, key: str, data: bytes) -> list[Record]:
        inner = _decode_keys(data)[key]
        items = [inner] if memoryview(inner)[0] == ord("{") else _decode_items(inner)
        records: list[Record] = []
        for item in items:
            try:
                records += self.parse(item)
            except BadRecordError as error:
                if item is items[-1] and not records:  # else the record would pass for a notice
                    raise
                self._on_bad_item(error)
        return records


def _known_post(keys: set[str], found: dict[str, str]) -> Parse | None:
    """The parser for one post in a network's own format. `found` is what the keys would mean in a flat record."""
    if keys >= {"kind", "post_id", "deleted_at"} or keys >= {"kind", "id", "created_at", "user", "text"}:
        return _parse_own
    if keys == {"kind", "user", "deleted_at"}:
        return _parse_own
    if keys >= {"id", "date", "user", "renderedContent"}:
        return snscrape.parse_tweet
    if keys >= {"id", "created_at", "account", "content"}:
        return mastodon.parse_status
    if keys == {"tweet"}:
        return twitter.parse_archived
    if not {found.get("user"), found.get("created_at")} <= {None, "user", "author", "author_id", "created_at"}:
        return None  # a tweet that someone has flattened in their own way
    if keys & {"text", "full_text"} and keys & twitter.TWEET_KEYS:
        return twitter.parse_tweet
    if keys >= {"id", "text"} and "user" not in keys and keys & twitter_v2.TWEET_KEYS:
        return twitter_v2.parse_tweet
    return None


def _known_envelope(keys: set[str]) -> Parse | None:
    """The parser for a network's message that is not itself a post."""
    if keys == {"lane", "seq", "at", "body", "schema"}:
        return _parse_recorded
    if "tipwire_recording" in keys:
        return _parse_header
    if "delete" in keys:
        return twitter.parse_deletion
    if "data" in keys and keys & twitter_v2.RESPONSE_KEYS:
        return twitter_v2.parse_response
    if keys >= {"did", "time_us"} and keys & {"commit", "identity", "account"}:
        return bluesky.Screen().parse_v1
    if "$type" in keys and keys & {"payload", "error"}:
        return bluesky.Screen().parse_v2
    if {"event"} < keys <= {"event", "payload", "stream"}:
        return mastodon.parse_event
    if keys and (keys <= twitter.NOTICE_KEYS or keys <= twitter_v2.NOTICE_KEYS):
        return lambda data: []
    return None


def _either(first: Parse, second: Parse) -> Parse:
    def parse(data: bytes) -> list[Record]:
        try:
            return first(data)
        except ValidationError:
            return second(data)

    return parse


def _parse_own(data: bytes) -> list[Record]:
    """The output of `tipwire posts`."""
    return [checked(_decode_own(data))]


def _parse_recorded(data: bytes) -> list[Record]:
    body = read_message(data).body
    return [checked(body)] if isinstance(body, Record) else []


def _parse_header(data: bytes) -> list[Record]:
    read_header(data)
    return []


def _raise(error: BadRecordError) -> None:
    raise error


_default_parser = JsonParser(FlatReader(), _raise)
