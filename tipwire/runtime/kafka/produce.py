"""`tipwire produce`: the ingest stage, writing a replay, a live source or another topic to Kafka."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain, count, islice
from pathlib import Path
from threading import Event
from typing import Any
from zlib import crc32

from msgspec.structs import replace

from tipwire.core.errors import TipwireError
from tipwire.core.messages import End, Message, Raw
from tipwire.core.posts import Record
from tipwire.core.settings import SettingsLike, as_settings
from tipwire.ingest import Paths, read_stream
from tipwire.ingest.feed import DEFAULT_NAME, Feed, Listed, named_languages
from tipwire.ingest.recording import feed_for
from tipwire.ingest.sources import OwnSource, is_live, source_name
from tipwire.ingest.sources.base import Source
from tipwire.ingest.sources.feed import Bookmark, LiveFeed
from tipwire.ingest.stats import ReadStats
from tipwire.runtime.kafka import monitoring
from tipwire.runtime.kafka.broker import Broker, without_waiting
from tipwire.runtime.kafka.clients import DisplacedError
from tipwire.runtime.kafka.deployment import Deployment
from tipwire.runtime.kafka.feeds import FeedWriter, Follower, feed_writer, is_taken
from tipwire.runtime.kafka.relay import Relay
from tipwire.runtime.kafka.supervisor import run_daemon, supervise
from tipwire.runtime.kafka.topics import BOOKMARKS, HELD, INCOMING, VALUES, Outgoing
from tipwire.runtime.replay import batches, check_speed

FILES = "files"  # a replay's source, in its bookmark
BATCH = 5000
_MEDIA = re.compile(rb',"media":\[.*\]')  # a post's last field, which no bookmark's checksum covers

KAFKA = "kafka:"


def produce(
    source: Paths | OwnSource,
    *,
    feed: str | None = None,
    lang: Listed = (),
    track: Listed = (),
    columns: Mapping[str, str] | None = None,
    speed: float | None = None,
    record: Path | None = None,
    daily_cap: int | None = None,
    settings: SettingsLike = None,
    report: ReadStats | None = None,
    stop: Event | None = None,
    deployment: Deployment | None = None,
) -> Feed:
    """Write files into the pipeline, or follow a live source or "kafka:TOPIC" until `stop` is set. Returns the feed."""
    broker = Broker(deployment or Deployment.from_environment())
    stop = stop or Event()
    settings = as_settings(settings)
    window = settings.window_size_in_seconds
    lang = named_languages(lang, settings.model_folder)
    if feed == INCOMING:
        raise TipwireError(f"feed {feed} is made from the topic of that name: choose another name with --feed")
    paths, own = _paths_or_own(source)
    followed = followed_source(paths)
    if (followed or own) and (speed or columns):
        raise TipwireError("--speed and --columns are for files, not for a Kafka topic or a live source")
    if live := own or (followed if is_live(followed) else None):
        options: dict[str, Any] = {"lang": lang, "track": track, "feed": feed, "record": record, "daily_cap": daily_cap}
        return _follow(broker, LiveFeed(live, window=window, **options), stop)
    if record or daily_cap is not None:
        raise TipwireError("--record and --daily-cap are for live sources, not for files or a Kafka topic")
    if followed:
        topic = followed.removeprefix(KAFKA)
        return _relay(broker, Feed(feed or topic, lang, window, track), topic, stop)

    # Bad options and bad files are refused before a name is taken.
    check_speed(speed)
    stream = read_stream(paths, columns, report or ReadStats())
    feed_for(stream, feed, lang, window, track)
    records = iter(stream)
    records = chain([next(records)], records)
    if stop.is_set():
        raise TipwireError("stopped while reading, before anything was written")
    with without_waiting():
        broker.prepare()
        replayed = feed_for(stream, feed or _claim_name(broker), lang, window, track)
    upload = _Upload(broker, replayed, records, speed)
    supervise({"produce": upload.run}, stop)
    if not upload.ended:
        raise TipwireError(
            f"stopped before the end, so feed {replayed.name} is unfinished and its stories stay open. "
            f"To carry on where it stopped, repeat the command with --feed {replayed.name}"
        )
    return replayed


def followed_source(paths: list[str | os.PathLike[str]]) -> str | None:
    """The live source or Kafka topic that is named, or None for files."""
    names = [path for path in paths if isinstance(path, str) and (is_live(path) or path.startswith(KAFKA))]
    if names and is_live(names[0]):
        if len(paths) > 1:
            raise TipwireError("a live source stands alone: run one produce for each, and write a file x as ./x")
    elif names and (len(paths) > 1 or not re.fullmatch(r"kafka:[\w.-]+", names[0], re.ASCII)):
        raise TipwireError("a Kafka source stands alone, and names one topic, as in kafka:raw-tweets")
    return names[0] if names else None


def _paths_or_own(source: Any) -> tuple[list[str | os.PathLike[str]], OwnSource | None]:
    """An iterable is told from a list of paths by its first item."""
    if isinstance(source, str | os.PathLike):
        return [source], None
    if isinstance(source, Source) or not isinstance(source, Iterable):
        return [], source
    rest = iter(source)
    first = list(islice(rest, 1))
    if not first or isinstance(first[0], str | os.PathLike):
        return [*first, *rest], None

    def records() -> Iterator[Record]:
        return chain(first, rest)

    records.__name__ = source_name(source)
    return [], records


def _follow(broker: Broker, live: LiveFeed, stop: Event) -> Feed:
    monitoring.watch_source(live.status)
    with closing(Follower(broker, live)) as follower:
        run_daemon({"produce": follower.run}, stop, broker)
    return live.feed


def _relay(broker: Broker, feed: Feed, topic: str, stop: Event) -> Feed:
    if topic == broker.deployment.named(INCOMING):
        raise TipwireError(f"the filter stage reads {topic} by itself: this command is for a topic of your own")
    if topic in map(broker.deployment.named, (*VALUES, HELD, BOOKMARKS)):
        raise TipwireError(f"{topic} is one of tipwire's own topics: set TIPWIRE_NAMESPACE to keep them apart")
    run_daemon({"produce": Relay(broker, feed, topic).run}, stop, broker)
    return feed


def _claim_name(broker: Broker) -> str:
    """The first of replay, replay-2 and so on that is not in use."""
    for name in (DEFAULT_NAME if number == 1 else f"{DEFAULT_NAME}-{number}" for number in count(1)):
        if not is_taken(broker, name):
            with suppress(DisplacedError), feed_writer(broker, name, claiming=True) as writer:
                if writer.bookmark(FILES) is None:
                    writer.commit([], Bookmark(source=FILES, feed=name))
                    break
    return name


class _Upload:
    """Writes a replay of files. Its messages are the same every time, so one that was cut short can be resumed.

    `run` may be called again after an error.
    """

    def __init__(self, broker: Broker, feed: Feed, records: Iterable[Record], speed: float | None) -> None:
        self._broker = broker
        self._feed = feed
        self._messages = feed.messages(feed.surveying(records))
        self._speed = speed
        self._batches: Iterator[list[Message[Raw]]] | None = None
        self._batch: list[Message[Raw]] = []  # taken from the files, but not known to be committed
        self._done = Bookmark(source=FILES, feed=feed.name)

    @property
    def ended(self) -> bool:
        return self._done.ended

    def run(self, stop: Event, beat: Callable[[], None]) -> None:
        with feed_writer(self._broker, self._feed.name) as writer:
            stored = writer.bookmark(FILES) or self._done
            if self._batches is None:
                self._skip_to(stored, writer)
                self._batches = batches(self._messages, BATCH, self._speed)
            elif stored != self._done:  # the commit that seemed to fail did not
                self._confirm(stored, self._after(self._batch, writer)[1])
            while not stop.is_set() and (batch := self._batch or next(self._batches, [])):
                self._batch = batch
                messages, bookmark = self._after(batch, writer)
                writer.commit(messages, bookmark)
                self._batch, self._done = [], bookmark
                beat()

    def _skip_to(self, stored: Bookmark, writer: FeedWriter) -> None:
        if stored.ended:
            raise TipwireError(f"feed {self._feed.name} has already been replayed: choose another name with --feed")
        for batch in batches(islice(self._messages, stored.seq), BATCH, None):
            self._done = self._after(batch, writer)[1]
        self._confirm(stored, self._done)

    def _confirm(self, stored: Bookmark, expected: Bookmark) -> None:
        if stored != expected:
            raise TipwireError(
                f"feed {self._feed.name} was begun with other posts or options, or has another writer: "
                "choose another name with --feed"
            )
        self._batch, self._done = [], stored

    def _after(self, batch: list[Message[Raw]], writer: FeedWriter) -> tuple[list[Outgoing], Bookmark]:
        """The batch encoded, and the bookmark that follows it."""
        messages = writer.encode(batch, self._feed.lanes, live=False)
        checksum = self._done.checksum
        for message in messages:
            checksum = crc32(_MEDIA.sub(b"", message.value or b""), checksum)
        seq = self._done.seq + len(batch)
        ended = bool(batch) and isinstance(batch[-1].body, End) and batch[-1].lane == self._feed.lanes[-1]
        return messages, replace(self._done, seq=seq, checksum=checksum, ended=ended)
