"""One JSON record, in whichever format its keys show it to be."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

from msgspec import Raw, ValidationError
from msgspec.json import Decoder, decode

from tipwire.core.posts import Post, Record
from tipwire.ingest.formats import (
    bluesky,
    bluesky_views,
    columns,
    graphql,
    mastodon,
    outbox,
    snscrape,
    telegram,
    tools,
    twitter,
    twitter_v2,
)
from tipwire.ingest.formats.flat import FlatReader, Layout
from tipwire.ingest.formats.flat_json import MAX_LAYOUTS, FlatObjects, Shortcut, check_keys
from tipwire.ingest.formats.guessing import Row
from tipwire.ingest.formats.json_text import WRAPPERS, leniently
from tipwire.ingest.formats.times import YEARS
from tipwire.ingest.formats.values import MAX_RECORD_BYTES, TOO_LARGE, BadRecordError, LeftOutError
from tipwire.ingest.recording import checked, read_header, read_message

Parse = Callable[[bytes], list[Record]]

V1, V2, GRAPHQL, OWN = "Twitter API v1.1", "X API v2", "X's GraphQL", "tipwire's own format"
BLUESKY, JETSTREAM, MASTODON = "Bluesky's API", "Bluesky's Jetstream", "Mastodon's API"

_SHORT = 800  # bytes; in a longer record, looking at the keys costs as much as parsing it
# The keys by which Twitter's APIs give the fields that flattening moves.
_NATIVE = {"user", "author", "author_id", "created_at", "text", "full_text", "id", "id_str", "lang"}
_NATIVE |= {"in_reply_to_status_id_str", "quoted_status_id_str"}
_OWN_TEXTS = {"text", "full_text", "content", "rawContent", "tweet", "post", "data"}  # any other was added by the user
_decode_keys = Decoder(dict[str, Raw]).decode
_decode_row = Decoder(dict).decode
_decode_items = Decoder(list[Raw]).decode
_decode_own: Callable[[bytes], Record] = Decoder(Record).decode


class _Format(NamedTuple):
    name: str | None  # None for a wrapper or a notice
    parse: Parse


def parse_record(data: bytes) -> list[Record]:
    """The posts and deletions in one JSON object of any supported format: none for a notice, many for a page.

    Raises BadRecordError, with the cause as its message.
    """
    try:
        return _default_parser.parse(data)
    except LeftOutError:
        return []


class JsonParser:
    """Parses the JSON records of one file, whose `first` ones tell which keys of flat records to read.

    `on_skipped` hears of the bad and left out posts in a list whose others are kept.
    """

    def __init__(
        self,
        reader: FlatReader,
        on_skipped: Callable[[BadRecordError | LeftOutError], None],
        first: Sequence[bytes] = (),
        kind: str = "JSON",
    ) -> None:
        self.formats: set[str] = set()
        self._chosen, self._on_skipped = reader.chosen, on_skipped
        self._formats = lru_cache(MAX_LAYOUTS)(self._choose)
        self._objects = FlatObjects(
            reader, _decoded(first) if first else None, lambda names: self.formats.add(tools.titled(kind, names))
        )
        self._recent: dict[tuple[str, ...], Layout] = {}  # of records with nothing nested, which then skip the rest
        self._shortcut: Shortcut | None = None
        self._widest = 0  # keys
        self._table = _formats(bluesky.Screen(self._withhold), self._parse_response)

    def parse(self, data: bytes) -> list[Record]:
        if len(data) > MAX_RECORD_BYTES:
            raise BadRecordError(TOO_LARGE)
        if self._shortcut and (post := self._shortcut.post(data)):
            return [post]
        return leniently(self._parse, data)

    def _parse(self, data: bytes) -> list[Record]:
        if self._recent:
            row = _decode_row(data)
            if (layout := self._recent.get(tuple(row))) and dict not in map(type, row.values()):
                return [layout.post(row)]
        if len(data) > _SHORT and not self._chosen and (tweet := twitter.parse_if_untouched(data)):
            self._note(V1)
            return tweet
        if twitter.DELETION.match(data):  # most lines of a raw stream
            self._note(V1)
            return twitter.parse_deletion(data)
        name, parse = self._formats(*_decode_keys(data))
        records = parse(data)
        if name:
            self._note(name)
        return records

    def _choose(self, *names: str) -> _Format:
        """The format of records with these keys. A record that only resembles a known format is read as flat."""
        check_keys(names)
        keys, chosen = set(names), self._chosen
        is_nested = any("." in name and name.partition(".")[0] in keys for name in chosen.values())
        if is_nested or chosen.get("text") in keys - _OWN_TEXTS:
            return _Format(None, self._parse_flat)
        found = columns.candidates(names, chosen)
        if known := _known(keys, self._table) or _tweet_format(keys, found):
            return _Format(None, partial(self._parse_either, known)) if "text" in found else known
        if "thread" in keys and "text" not in found:
            return _Format(None, self._parse_thread)
        wrapper = next((key for key in WRAPPERS if key in keys), None)
        if wrapper and found.get("text") in (None, (wrapper,)):
            return _Format("Zeeschuimer" if "nav_index" in keys else None, partial(self._parse_wrapped, wrapper))
        return _Format(None, partial(self._parse_flat, always=True) if "text" in found else self._parse_unknown)

    def _parse_either(self, known: _Format, data: bytes) -> list[Record]:
        try:
            records = known.parse(data)
        except ValidationError:
            return self._parse_flat(data)
        if known.name:
            self._note(known.name)
        return records

    def _parse_unknown(self, data: bytes) -> list[Record]:
        """X's payloads begin with the name of their query, of which there are many."""
        data = bytes(data)
        if not any(sign in data for sign in graphql.SIGNS):
            return self._parse_flat(data)
        return self._parse_all(graphql.tweets_in(decode(data)))

    def _parse_thread(self, data: bytes) -> list[Record]:
        posts = bluesky_views.posts_in_thread(_decode_row(data)["thread"])
        return self._parse_all(posts) if posts else self._parse_unknown(data)

    def _parse_wrapped(self, key: str, data: bytes) -> list[Record]:
        items = _items(_decode_keys(data)[key])
        return self._parse_flat(data) if items is None else self._parse_all(items)

    def _parse_response(self, data: bytes) -> list[Record]:
        tweets, parse = twitter_v2.opened(data)
        items = [] if bytes(tweets) == b"null" else _items(tweets)
        return parse(bytes(tweets)) if items is None else self._parse_all(items, partial(leniently, parse))

    def _parse_all(self, items: Iterable[Any], parse: Parse | None = None) -> list[Record]:
        records: list[Record] = []
        skipped: list[BadRecordError | LeftOutError] = []
        for item in items:
            try:
                records += (parse or self.parse)(item)
            except (BadRecordError, LeftOutError) as error:
                skipped.append(error)
        last = skipped.pop() if skipped and not records else None  # else the record would pass for a notice
        for cause in skipped:
            self._on_skipped(cause)
        if last:
            raise last
        return records

    def _parse_flat(self, data: bytes, *, always: bool = False) -> list[Record]:
        """`always` says that its keys can mean nothing else."""
        record = _decode_row(data)
        if tools.is_filler(record):
            return []
        row = self._objects.row(record)
        layout = self._objects.layout(row)
        is_plain = always and row.keys() == record.keys() and "type" not in row and self._objects.is_settled(row)
        if not is_plain or len(self._recent) == MAX_LAYOUTS:
            self._recent.clear()
        if is_plain:
            self._recent[tuple(row)] = layout
            self._try_a_shortcut(layout, row, data)
        return [layout.post(row)]

    def _try_a_shortcut(self, layout: Layout, row: Row, data: bytes) -> None:
        """The widest serves records that leave some keys out."""
        if layout.is_simple and len(row) > self._widest:
            self._widest = len(row)
            with suppress(ValueError):  # a key that msgspec cannot take as a name
                shortcut = Shortcut(layout, row)
                self._shortcut = shortcut if shortcut.post(data) else self._shortcut

    def _note(self, name: str) -> None:
        self.formats.add(name)
        self._recent.clear()

    def _withhold(self) -> None:
        self._on_skipped(LeftOutError(bluesky_views.WITHHELD))


def _formats(screen: bluesky.Screen, parse_response: Parse) -> dict[str, _Format]:
    """Each by the keys that it always has. "a|b" is either, and a final "." allows no others."""
    return {
        "kind post_id deleted_at": _Format(OWN, _parse_own),
        "kind id created_at user text": _Format(OWN, _parse_own),
        "kind user deleted_at .": _Format(OWN, _parse_own),
        "lane seq at body schema .": _Format("a recording", _parse_recorded),
        "tipwire_recording": _Format("a recording", _parse_header),
        "id date user renderedContent": _Format("snscrape", snscrape.parse_tweet),
        "id date user rawContent": _Format("twscrape", snscrape.parse_tweet),
        "tweet .": _Format("X's account archive", twitter.parse_archived),
        "legacy rest_id|type": _Format(GRAPHQL, graphql.parse_tweet),
        "__typename tweet": _Format(GRAPHQL, graphql.parse_tweet),
        "delete": _Format(V1, twitter.parse_deletion),
        "data " + "|".join(twitter_v2.RESPONSE_KEYS): _Format(V2, parse_response),
        "did time_us commit|identity|account": _Format(JETSTREAM, screen.parse_v1),
        "$type payload|error": _Format(JETSTREAM, screen.parse_v2),
        "uri author record": _Format(BLUESKY, partial(bluesky_views.parse_view, screen)),
        "uri cid value": _Format(BLUESKY, partial(bluesky_views.parse_view, screen)),
        "id created_at account content": _Format(MASTODON, mastodon.parse_status),
        "event payload|stream .": _Format(MASTODON, mastodon.parse_event),
        "id type actor object": _Format("Mastodon's archive", outbox.parse_activity),
        "id type date text from|from_id|actor|action|date_unixtime": _Format(
            "Telegram's export", telegram.parse_message
        ),
        "post": _Format(BLUESKY, partial(bluesky_views.parse_feed_item, screen)),
        "|".join(twitter.NOTICE_KEYS) + " .": _NOTICE,
        "|".join(twitter_v2.NOTICE_KEYS) + " .": _NOTICE,
        "noResults|demo .": _NOTICE,  # Apify's
    }


def _known(keys: set[str], formats: dict[str, _Format]) -> _Format | None:
    for signs, known in formats.items():
        choices = [set(choice.split("|")) for choice in signs.removesuffix(".").split()]
        if all(keys & choice for choice in choices) and (not signs.endswith(".") or keys <= set().union(*choices)):
            return known
    return None


def _tweet_format(keys: set[str], found: columns.Candidates) -> _Format | None:
    """That of a tweet from one of Twitter's APIs, unless someone has flattened it in their own way."""
    fields = ("text", "user", "created_at", "reply_to", "quote_of", "repost_of")
    if any(found[field][0] not in _NATIVE for field in fields if field in found):
        return None
    if keys & {"text", "full_text"} and keys & twitter.TWEET_KEYS:
        return _Format(V1, twitter.parse_tweet)
    if keys >= {"id", "text"} and "user" not in keys and keys & twitter_v2.TWEET_KEYS:
        return _Format(V2, twitter_v2.parse_tweet)
    return None


def _items(wrapped: Raw) -> list[Raw] | None:
    """None for a value that holds no records."""
    if memoryview(wrapped)[0] == ord("["):
        return _decode_items(wrapped)
    return [wrapped] if memoryview(wrapped)[0] == ord("{") else None


def _decoded(texts: Iterable[bytes]) -> Iterator[Row]:
    """The readable records, and those that they wrap."""
    for text in texts:
        with suppress(BadRecordError):
            yield from _with_wrapped(leniently(_decode_row, text))


def _with_wrapped(value: object) -> Iterator[Row]:
    if isinstance(value, dict):
        yield value
        for key in filter(value.__contains__, WRAPPERS):
            yield from _with_wrapped(value[key])
    elif isinstance(value, list):
        for item in value:
            yield from _with_wrapped(item)


def _parse_own(data: bytes) -> list[Record]:
    """The output of `tipwire posts`."""
    record = _decode_own(data)
    if isinstance(record, Post) and record.created_at.year not in YEARS:
        raise BadRecordError(f"{record.created_at.isoformat()} is not a possible time for a post")
    return [checked(record)]


def _parse_recorded(data: bytes) -> list[Record]:
    body = read_message(data).body
    return [checked(body)] if isinstance(body, Record) else []


def _parse_header(data: bytes) -> list[Record]:
    read_header(data)
    return []


def _raise_if_bad(error: BadRecordError | LeftOutError) -> None:
    if isinstance(error, BadRecordError):
        raise error


_NOTICE = _Format(None, lambda data: [])
_default_parser = JsonParser(FlatReader(), _raise_if_bad)
