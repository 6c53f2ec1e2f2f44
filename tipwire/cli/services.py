"""The commands that follow live sources, serve the desk, or work with Kafka and Redis."""

from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from tipwire.cli import output
from tipwire.cli.options import (
    DEFAULT_DESK,
    DEFAULT_FEED,
    DEFAULT_SETTINGS,
    Columns,
    DeskOptions,
    FeedOptions,
    SettingOptions,
    column_map,
)
from tipwire.cli.terminal import desk_address, logging_to_stderr, note, stop_on_signals, warn
from tipwire.core.display import plain
from tipwire.core.errors import TipwireError

_LIVE_SOURCES = "bluesky, mastodon:HOST, x, x-search, python:MODULE:FUNCTION or an installed source"


def watch(
    source: Annotated[str, Parameter(help=f"{_LIVE_SOURCES}.")],
    /,
    *,
    db: Path = Path("tipwire.db"),
    json: bool = False,
    record: Path | None = None,
    daily_cap: int | None = None,
    desk: DeskOptions = DEFAULT_DESK,
    feed: FeedOptions = DEFAULT_FEED,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Follow a live source, and serve the desk, until Ctrl-C.

    Args:
        db: The SQLite file that keeps the stories, and lets the next run carry on.
        json: Print every story event as a line of JSON.
        record: Add what arrives to this file, which replay turns into the same stories.
        daily_cap: The most that X may bill in a day, in reads of $0.005. The default is 1,000, which is $5.
    """
    import tipwire
    from tipwire.cli import player, summary

    stop = stop_on_signals()
    options = {"db": db, "record": record, "daily_cap": daily_cap, **asdict(desk), **feed.keywords()}
    with (
        logging_to_stderr(as_json=False),
        tipwire.Watch(source, settings=settings.load(), stop=stop, **options) as run,
        output.printer(json=json, updates=False) as show,
        player.preparing(run.missing_models),
    ):
        note(f"Watching {run.live.name}. Stories appear here as they break, and at {desk_address(run.desk.url)}")
        for event in run:
            show(event)
    summary.summarise_source(run.live.status())
    summary.summarise_feed(run.live.feed)


def serve(*, db: Path | None = None, desk: DeskOptions = DEFAULT_DESK) -> None:
    """Serve the desk over Kafka and Redis, or over a SQLite file.

    Args:
        db: The file that `tipwire watch` keeps. Without it, the stories come from Kafka.
    """
    import tipwire

    stop = stop_on_signals()
    with logging_to_stderr(as_json=False):
        tipwire.serve(
            db=db, stop=stop, on_ready=lambda url: note(f"The desk is at {desk_address(url)}"), **asdict(desk)
        )


def produce(
    source: Annotated[
        list[str],
        Parameter(help=f"Files, folders or - to replay. To follow: kafka:TOPIC, {_LIVE_SOURCES}."),
    ],
    /,
    *,
    speed: float | None = None,
    columns: Columns = (),
    record: Path | None = None,
    daily_cap: int | None = None,
    feed: FeedOptions = DEFAULT_FEED,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Push posts into Kafka.

    Args:
        speed: Pace a replay: 1 is real time, and 60 is a minute a second.
        record: Also append a live source to this file, which replay turns into the same stories.
        daily_cap: The most that X may bill in a day, in reads of $0.005. The default is 1,000, which is $5.
    """
    import tipwire
    from tipwire.cli import summary
    from tipwire.ingest.stats import ReadStats
    from tipwire.runtime.kafka.produce import followed_source

    live = followed_source([*source])
    report = ReadStats(on_problem=warn)
    stop = stop_on_signals(started=lambda: bool(live or report.posts))
    with logging_to_stderr(as_json=bool(live)):
        written = tipwire.produce(
            source, columns=column_map(columns), speed=speed, settings=settings.load(), report=report, stop=stop,
            record=record, daily_cap=daily_cap, **feed.keywords(),
        )  # fmt: skip
    if not live:
        summary.summarise_reading(report)
        summary.summarise_feed(written)
        note(f"Wrote {written.seq:,} messages as feed {written.name}. See: tipwire stories --feed {written.name}")
        summary.require_whole(report)


def run(
    stage: Annotated[list[str], Parameter(help="filter, cluster, summarize or classify, several of them, or all.")],
    /,
    *,
    start_over: bool = False,
    settings: SettingOptions = DEFAULT_SETTINGS,
) -> None:
    """Run stages as Kafka daemons, until SIGTERM or Ctrl-C.

    Args:
        start_over: Where a partition cannot be resumed exactly, forget its open stories and go on.
    """
    stop = stop_on_signals()
    import tipwire

    with logging_to_stderr(as_json=True):
        tipwire.run(stage, settings=settings.load(), start_over=start_over, stop=stop)


def stories(*, follow: bool = False, json: bool = False, posts: bool = False, feed: str | None = None) -> None:
    """Read the breaking-stories topic.

    Args:
        follow: Keep waiting for new events.
        json: Print every story event as a line of JSON.
        posts: Read story-posts instead, and print each post or removal as a line of JSON.
        feed: Show only this feed's stories.
    """
    import tipwire

    read: Callable[..., Iterator[Any]] = tipwire.story_posts if posts else tipwire.stories
    with logging_to_stderr(as_json=False), output.printer(json=json or posts, updates=True) as show:
        update = None
        for update in read(follow=follow, feed=feed):
            show(update)
    if update is None:
        note(f"Kafka holds no stories of feed {feed}." if feed else "Kafka holds no stories.")


def status(*, json: bool = False) -> None:
    """Show workers, lag, live stories and dead letters. Exits 1 if something is down, or messages are being refused.

    Args:
        json: Print one JSON object.
    """
    import tipwire

    with logging_to_stderr(as_json=False):
        found = tipwire.status()
    if json:
        output.write_json(found)
    else:
        width = max(map(len, ["dead letters ", *found.lanes]))
        for name, stage in found.stages.items():
            print(f"{name:<{width}} workers {stage.workers}, lag {stage.lag:,}")
        print(f"{'incoming':<{width}} lag {found.incoming_lag:,}")
        for name, lane in found.lanes.items():
            age = lane.checkpoint_age_seconds
            print(f"{name:<{width}} partition {lane.partition}, {lane.live_stories:,} live stories as of {age} s ago")
        print(f"{'dead letters':<{width}} {'' if found.dead_letters_exact else 'about '}{found.dead_letters:,}")
        if not found.dead_letters_exact:
            print("  among the newest:")
        for cause in found.dead_letter_causes:
            print(plain(f"  {cause.count:,} from {cause.topic}, by {cause.stage}: {cause.cause}"))
    if found.problems:
        raise TipwireError("; ".join(found.problems))


def schema(topic: str = "breaking-stories", /) -> None:
    """Print the JSON Schema of a topic's values.

    Args:
        topic: tweets, news-tweets, story-clusters, story-summaries, breaking-stories, story-posts or dead-letters.
    """
    from tipwire.runtime.kafka.topics import json_schema

    print(msgspec.json.format(msgspec.json.encode(json_schema(topic))).decode())
