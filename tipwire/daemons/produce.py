"""`tipwire produce`: the ingest stage, writing to Kafka."""

import os
import re
from collections.abc import Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from threading import Event

from tipwire.daemons import metrics
from tipwire.daemons.broker import Broker, without_waiting
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.follower import Follower
from tipwire.daemons.relay import Relay
from tipwire.daemons.supervisor import supervise
from tipwire.daemons.topics import VALUES
from tipwire.daemons.upload import Upload, claim_name
from tipwire.errors import TipwireError
from tipwire.ingest import Paths, listed, read_stream
from tipwire.ingest.lanes import Feed, Listed
from tipwire.ingest.report import ReadReport
from tipwire.ingest.retelling import feed_for
from tipwire.runners import pacing
from tipwire.settings import SettingsLike, as_settings
from tipwire.sources import is_live
from tipwire.sources.feed import LiveFeed

KAFKA = "kafka:"


def produce(
    source: Paths,
    *,
    feed: str | None = None,
    lang: Listed = (),
    track: Listed = (),
    columns: Mapping[str, str] | None = None,
    speed: float | None = None,
    record: Path | None = None,
    daily_cap: int | None = None,
    settings: SettingsLike = None,
    report: ReadReport | None = None,
    stop: Event | None = None,
    deployment: Deployment | None = None,
) -> Feed:
    """Write files into the pipeline, or follow a live source or "kafka:TOPIC" until `stop` is set. Returns the feed."""
    broker, stop = Broker(deployment or Deployment.from_environment()), stop or Event()
    window, paths = as_settings(settings).window_size_in_seconds, listed(source)
    followed = followed_source(paths)
    if followed and (speed or columns):
        raise TipwireError("--speed and --columns are for files, not for a Kafka topic or a live source")
    if followed and is_live(followed):
        live = LiveFeed(followed, window=window, lang=lang, track=track, feed=feed, record=record, daily_cap=daily_cap)
        return _follow(broker, live, stop)
    if record or daily_cap is not None:
        raise TipwireError("--record and --daily-cap are for live sources, not for files or a Kafka topic")
    if followed:
        topic = followed.removeprefix(KAFKA)
        return _relay(broker, Feed(feed or topic, lang, window, track), topic, stop)

    # Bad options and bad files are refused before a name is taken.
    pacing.check(speed)
    stream = read_stream(paths, columns, report or ReadReport())
    feed_for(stream, feed, lang, window, track)
    records = iter(stream)
    records = chain([next(records)], records)
    with without_waiting():
        broker.prepare()
        replayed = feed_for(stream, feed or claim_name(broker), lang, window, track)
    upload = Upload(broker, replayed, records, speed, stop)
    supervise({"produce": upload.run}, stop, None)
    if not upload.ended:
        raise TipwireError(f"stopped before feed {replayed.name} was ended: resume it with --feed {replayed.name}")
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


def _follow(broker: Broker, live: LiveFeed, stop: Event) -> Feed:
    metrics.watch_source(live.status)
    with closing(Follower(broker, live)) as follower:
        supervise({"produce": follower.run}, stop, broker.deployment.metrics)
    return live.feed


def _relay(broker: Broker, feed: Feed, topic: str, stop: Event) -> Feed:
    if topic in map(broker.deployment.named, VALUES):
        raise TipwireError(f"{topic} is one of tipwire's own topics: set TIPWIRE_NAMESPACE to keep them apart")
    supervise({"produce": Relay(broker, feed, topic).run}, stop, broker.deployment.metrics)
    return feed
