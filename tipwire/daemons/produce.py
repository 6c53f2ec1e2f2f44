"""`tipwire produce`: the ingest stage, writing to Kafka."""

import os
import re
from collections.abc import Mapping
from itertools import chain
from threading import Event

from tipwire.daemons.broker import Broker, without_waiting
from tipwire.daemons.deployment import Deployment
from tipwire.daemons.relay import Relay
from tipwire.daemons.supervisor import supervise
from tipwire.daemons.topics import VALUES
from tipwire.daemons.upload import Upload, claim_name
from tipwire.errors import TipwireError
from tipwire.ingest import Paths, read_posts
from tipwire.ingest.lanes import DEFAULT_NAME, Feed, Listed
from tipwire.ingest.report import ReadReport
from tipwire.runners import pacing
from tipwire.settings import SettingsLike, as_settings

KAFKA = "kafka:"


def produce(
    source: Paths,
    *,
    feed: str | None = None,
    lang: Listed = "en",
    track: Listed = (),
    columns: Mapping[str, str] | None = None,
    speed: float | None = None,
    settings: SettingsLike = None,
    report: ReadReport | None = None,
    stop: Event | None = None,
    deployment: Deployment | None = None,
) -> Feed:
    """Write files into the pipeline, or follow "kafka:TOPIC" until `stop` is set. Returns the feed, with its name."""
    broker, stop = Broker(deployment or Deployment.from_environment()), stop or Event()
    window = as_settings(settings).window_size_in_seconds
    paths = [source] if isinstance(source, str | os.PathLike) else list(source)
    if topic := source_topic(paths):
        if speed or columns:
            raise TipwireError("--speed and --columns are for files, not for a Kafka topic")
        if topic in map(broker.deployment.named, VALUES):
            raise TipwireError(f"{topic} is one of tipwire's own topics: set TIPWIRE_NAMESPACE to keep them apart")
        live = Feed(feed or topic, lang, window, track)
        supervise({"produce": Relay(broker, live, topic).run}, stop, broker.deployment.metrics)
        return live

    # Bad options and bad files are refused before a name is taken.
    Feed(feed or DEFAULT_NAME, lang, window, track)
    pacing.check(speed)
    records = read_posts(paths, columns=columns, report=report)
    records = chain([next(records)], records)
    with without_waiting():
        broker.prepare()
        replayed = Feed(feed or claim_name(broker), lang, window, track)
    upload = Upload(broker, replayed, records, speed, stop)
    supervise({"produce": upload.run}, stop, None)
    if not upload.ended:
        raise TipwireError(f"stopped before feed {replayed.name} was ended: resume it with --feed {replayed.name}")
    return replayed


def source_topic(paths: list[str | os.PathLike[str]]) -> str | None:
    topics = [path.removeprefix(KAFKA) for path in paths if isinstance(path, str) and path.startswith(KAFKA)]
    if topics and (len(paths) > 1 or not re.fullmatch(r"[\w.-]+", topics[0], re.ASCII)):
        raise TipwireError("a Kafka source stands alone, and names one topic, as in kafka:raw-tweets")
    return topics[0] if topics else None
